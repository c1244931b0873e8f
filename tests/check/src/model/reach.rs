//! What is reachable in the model, how firmly, and by which path.

use std::fmt;

use gclab_core::Strength;

use super::{Id, Model};

/// A place outside the heap that holds an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Root {
    Register(usize),
    Operand(usize),
    Lock(usize),
    Pin(usize),
    /// A thread, and the number of older frames on its stack.
    Frame(usize, usize),
    Pending(usize),
    Sealed(usize),
    WeakHandle(usize),
    Class(usize),
}

/// A place that holds an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Root(Root),
    Field(Id, usize),
    Referent(Id),
    /// From an instance to the anchor of its class.
    ClassOf(Id),
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(Root::Register(register)) => write!(f, "r{register}"),
            Self::Root(Root::Operand(_)) => write!(f, "a local handle"),
            Self::Root(Root::Lock(_)) => write!(f, "a held lock"),
            Self::Root(Root::Pin(_)) => write!(f, "a pin"),
            Self::Root(Root::Frame(thread, depth)) => write!(f, "frame {depth} of thread {thread}"),
            Self::Root(Root::Sealed(_)) => write!(f, "the sealed references"),
            Self::Root(Root::Pending(_)) => write!(f, "the pending queue"),
            Self::Root(Root::WeakHandle(handle)) => write!(f, "weak{handle}"),
            Self::Root(Root::Class(class)) => write!(f, "class{class}"),
            Self::Field(holder, index) => write!(f, "{holder}[{index}]"),
            Self::Referent(holder) => write!(f, "{holder}.referent"),
            Self::ClassOf(holder) => write!(f, "{holder}.class"),
        }
    }
}

/// How firmly a link holds its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hold {
    Strong,
    /// A collector may treat a class's anchor as a root, or unload it.
    Anchor,
    Soft,
    /// Also a final reference that is not yet due.
    Weak,
    /// Also a weak handle.
    Phantom,
}

/// The objects that a trace came to, and how.
pub(crate) struct Reach {
    pub(crate) objects: Vec<Id>,
    links: Vec<Option<Link>>,
}

impl Reach {
    pub(crate) fn contains(&self, id: Id) -> bool {
        self.links[id.0 as usize].is_some()
    }

    /// Such as "r2 -> #4[1] -> #9".
    pub(crate) fn path(&self, id: Id) -> String {
        let links = std::iter::successors(self.links[id.0 as usize], |link| match *link {
            Link::Root(_) => None,
            Link::Field(holder, _) | Link::Referent(holder) | Link::ClassOf(holder) => {
                self.links[holder.0 as usize]
            }
        });
        let mut parts: Vec<_> =
            std::iter::once(id.to_string()).chain(links.map(|link| link.to_string())).collect();
        parts.reverse();
        if let hidden @ 2.. = parts.len().saturating_sub(10) {
            parts.splice(5..5 + hidden, [format!("({hidden} more)")]);
        }
        parts.join(" -> ")
    }
}

impl Model {
    pub(crate) fn roots(&self) -> impl Iterator<Item = (Root, Id)> {
        fn numbered(
            root: impl Fn(usize) -> Root,
            ids: impl Iterator<Item = Option<Id>>,
        ) -> impl Iterator<Item = (Root, Id)> {
            ids.enumerate().filter_map(move |(index, id)| Some((root(index), id?)))
        }
        let frames = self.frames.iter().enumerate().flat_map(|(thread, frames)| {
            numbered(move |depth| Root::Frame(thread, depth), frames.iter().copied())
        });
        numbered(Root::Register, self.registers.into_iter())
            .chain(numbered(Root::Operand, self.operands.iter().copied().map(Some)))
            .chain(numbered(Root::Lock, self.locks.iter().map(|lock| Some(lock.object))))
            .chain(numbered(Root::Pin, self.pins.iter().map(|pin| Some(pin.object))))
            .chain(frames)
            .chain(numbered(Root::Pending, self.pending.iter().copied().map(Some)))
            .chain(numbered(Root::Sealed, self.sealed.iter().copied().map(Some)))
            .chain(numbered(Root::WeakHandle, self.weak_handles.into_iter()))
            .chain(numbered(Root::Class, self.classes.iter().map(|class| class.anchor)))
    }

    pub(crate) fn hold(&self, link: Link) -> Hold {
        match link {
            Link::Root(Root::WeakHandle(_)) => Hold::Phantom,
            Link::Root(Root::Class(_)) => Hold::Anchor,
            Link::Referent(reference) => match self[reference].strength() {
                Some(Strength::Soft) => Hold::Soft,
                Some(Strength::Final) if self[reference].enqueued => Hold::Strong,
                Some(Strength::Phantom) => Hold::Phantom,
                _ => Hold::Weak,
            },
            _ => Hold::Strong,
        }
    }

    /// Traces breadth first, along the links that `follows` accepts.
    pub(crate) fn reach(&self, follows: impl Fn(Link) -> bool) -> Reach {
        let mut reach = Reach { objects: Vec::new(), links: vec![None; self.objects.len()] };
        let visit = |reach: &mut Reach, link, target: Option<Id>| {
            if let Some(target) = target.filter(|&target| !reach.contains(target) && follows(link)) {
                reach.links[target.0 as usize] = Some(link);
                reach.objects.push(target);
            }
        };
        self.roots().for_each(|(root, id)| visit(&mut reach, Link::Root(root), Some(id)));
        let mut next = 0;
        while let Some(&id) = reach.objects.get(next) {
            let object = &self[id];
            for (index, &field) in object.fields.iter().enumerate() {
                if field.is_some() {
                    visit(&mut reach, Link::Field(id, index), field);
                }
            }
            visit(&mut reach, Link::Referent(id), object.referent);
            visit(&mut reach, Link::ClassOf(id), object.class.and_then(|class| self.classes[class].anchor));
            next += 1;
        }
        reach
    }

    /// What is held at least as firmly as `weakest`.
    pub(crate) fn held(&self, weakest: Hold) -> Reach {
        self.reach(|link| self.hold(link) <= weakest)
    }

    /// A complaint about an object, with its firmest path from a root.
    pub(crate) fn blame(&self, id: Id, problem: &str) -> String {
        let reach = [Hold::Strong, Hold::Phantom].map(|hold| self.held(hold));
        let path = reach.iter().find(|reach| reach.contains(id)).map(|reach| reach.path(id));
        self.complaint(id, problem, path.as_deref().unwrap_or("none"))
    }

    pub(super) fn complaint(&self, id: Id, problem: &str, path: &str) -> String {
        format!("{id} ({}, last seen {:?}) {problem}\npath: {path}", self[id], self[id].place)
    }
}
