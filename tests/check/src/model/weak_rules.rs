//! Java's rules for references, as bounds on what a collector may do and on what it must.
//!
//! A young or concurrent collection may keep any garbage, so the model does not predict which references
//! are cleared. It is told, and then judges:
//!
//! 1. A reference is cleared exactly when it becomes pending, and only once. A final one keeps its referent.
//! 2. The object of a cleared soft or weak reference, or of a due final one, was not reachable by links that
//!    are still there, other than phantom ones. So soft goes before weak, weak before final, and all the
//!    weak references to an object go together.
//! 3. The object of a cleared phantom reference, weak handle or anchor is not reachable at all: not even
//!    for a finalizer.
//! 4. After a thorough collection, nothing is left that only weak links hold.
//!
//! A collector that processes references concurrently *seals* them first. That is judged as one event, in which they
//! are all cleared and made pending. Each must then join the queue once, in any order.

use gclab_core::Strength;

use super::{Hold, Id, Link, Model, Root};

/// What collections have done since the heap was last compared.
#[derive(Default)]
pub(crate) struct Changes {
    /// Each link that has become null, and what it held.
    pub(crate) cleared: Vec<(Link, Id)>,
    /// The references that have been made pending or sealed, whichever came first.
    pub(crate) enqueued: Vec<Id>,
    /// The references that have joined the queue, in order.
    pub(crate) arrived: Vec<Id>,
}

impl Model {
    /// Takes in `changes`, if rules 1 to 3 allow them.
    pub(crate) fn accept(&mut self, changes: &Changes) -> Result<(), String> {
        self.judge(changes)?;
        self.sealed.retain(|id| !changes.arrived.contains(id));
        self.pending.extend(&changes.arrived);
        Ok(())
    }

    fn judge(&mut self, changes: &Changes) -> Result<(), String> {
        let Changes { cleared, enqueued, .. } = changes;
        if cleared.is_empty() && enqueued.is_empty() {
            return Ok(());
        }
        self.check_queue(changes)?;
        let is_cleared = |link| cleared.iter().any(|&(gone, _)| gone == link);
        let due = enqueued.iter().filter(|&&id| self[id].strength() == Some(Strength::Final));
        let due: Vec<_> = due.filter_map(|&id| Some((Link::Referent(id), self[id].referent?))).collect();
        let firm = self.reach(|link| match self.hold(link) {
            Hold::Strong => true,
            Hold::Soft | Hold::Weak => !is_cleared(link) && due.iter().all(|&(fired, _)| fired != link),
            Hold::Anchor | Hold::Phantom => false,
        });
        for &(link, target) in cleared.iter().chain(&due) {
            if firm.contains(target) {
                let problem = format!("was taken for dead: {link} has been cleared or made pending");
                return Err(self.complaint(target, &problem, &firm.path(target)));
            }
        }

        let is_last = |link| matches!(self.hold(link), Hold::Anchor | Hold::Phantom);
        let gone: Vec<_> = cleared.iter().filter(|&&(link, _)| is_last(link)).collect();
        for &(link, _) in cleared {
            match link {
                Link::Referent(reference) => self[reference].referent = None,
                Link::Root(Root::WeakHandle(handle)) => self.weak_handles[handle] = None,
                Link::Root(Root::Class(class)) => self.classes[class].anchor = None,
                _ => unreachable!("{link} is strong"),
            }
        }
        enqueued.iter().for_each(|&id| self[id].enqueued = true);
        self.sealed.extend(enqueued);
        let left = self.held(Hold::Phantom);
        if let Some((link, target)) = gone.into_iter().find(|&&(_, target)| left.contains(target)) {
            return Err(self.blame(*target, &format!("is still there, but {link} has been cleared")));
        }
        let is_orphan = |&id: &Id| self[id].class.is_some_and(|class| self.classes[class].anchor.is_none());
        let orphan = left.objects.into_iter().find(is_orphan);
        orphan.map_or(Ok(()), |id| Err(self.blame(id, "has had its class unloaded")))
    }

    /// Rule 1.
    fn check_queue(&self, Changes { cleared, enqueued, .. }: &Changes) -> Result<(), String> {
        for (position, &id) in enqueued.iter().enumerate() {
            let is_cleared = cleared.iter().any(|&(link, _)| link == Link::Referent(id));
            let is_final = self[id].strength() == Some(Strength::Final);
            let problem = if self[id].enqueued || enqueued[..position].contains(&id) {
                "was made pending twice"
            } else if self[id].referent.is_none() {
                "was made pending with no referent"
            } else if is_final && is_cleared {
                "lost its referent before the finalizer could run"
            } else if !is_final && !is_cleared {
                "was made pending, but not cleared"
            } else {
                continue;
            };
            return Err(self.blame(id, problem));
        }
        cleared.iter().try_for_each(|&(link, _)| match link {
            Link::Referent(id) if !enqueued.contains(&id) => {
                Err(self.blame(id, "was cleared, but not made pending"))
            }
            _ => Ok(()),
        })
    }

    /// Rule 4, where links weaker than `weakest` should not have kept anything.
    pub(crate) fn check_no_garbage(&self, weakest: Hold, after: &str) -> Result<(), String> {
        let justified = self.held(weakest);
        let garbage = self.held(Hold::Phantom).objects.into_iter().find(|&id| !justified.contains(id));
        garbage.map_or(Ok(()), |id| {
            Err(self.blame(id, &format!("is garbage, but is still there after {after}")))
        })
    }
}
