//! The record of collections that the memory beans read.

use std::sync::mpsc::Sender;
use std::time::Duration;

use gclab_core::{Cause, Collection, Event, Observer, PauseKind, SpaceRole, Usage};
use parking_lot::{Mutex, MutexGuard};

use crate::vm::vm;

/// How full a memory pool is.
#[derive(Clone, Copy)]
pub struct Space {
    pub name: &'static str,
    /// `None` for the metaspace, which is outside the heap.
    pub role: Option<SpaceRole>,
    pub used: usize,
    pub capacity: usize,
}

/// The heap's spaces, and then the metaspace.
pub fn spaces(heap: &Usage, metadata: usize) -> Vec<Space> {
    let of_heap = heap.spaces.iter().map(|space| Space {
        name: space.name,
        role: Some(space.role),
        used: space.used,
        capacity: space.capacity,
    });
    of_heap.chain([Space { name: "Metaspace", role: None, used: metadata, capacity: metadata }]).collect()
}

/// The two collector beans, by their position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    Young,
    Old,
}

impl Generation {
    pub const BOTH: [Self; 2] = [Self::Young, Self::Old];

    fn of(kind: PauseKind) -> Self {
        if matches!(kind, PauseKind::Young | PauseKind::Mixed) { Self::Young } else { Self::Old }
    }

    /// Whether the bean of a generation or, for `None`, the metaspace's manager looks after a space.
    pub fn manages(manager: Option<Self>, role: Option<SpaceRole>) -> bool {
        match manager {
            Some(Self::Young) => role.is_some_and(|role| role != SpaceRole::Old),
            Some(Self::Old) => role.is_some(),
            None => role.is_none(),
        }
    }
}

/// One collection, as `GcInfo` shows it.
#[derive(Clone)]
pub struct Entry {
    pub generation: Generation,
    /// Its number among those of its generation, from 1.
    pub number: u64,
    pub cause: Cause,
    pub start: Duration,
    pub end: Duration,
    pub before: Vec<Space>,
    pub after: Vec<Space>,
    frees_young: bool,
    frees_old: bool,
}

impl Entry {
    /// Whether it freed the garbage of a space.
    pub fn collected(&self, role: Option<SpaceRole>) -> bool {
        role.is_some_and(|role| if role == SpaceRole::Old { self.frees_old } else { self.frees_young })
    }
}

#[derive(Default)]
pub struct Account {
    pub time: Duration,
    pub latest: Option<Entry>,
}

impl Account {
    pub fn count(&self) -> u64 {
        self.latest.as_ref().map_or(0, |entry| entry.number)
    }
}

/// The history of one space.
pub struct Pool {
    pub initial: Space,
    pub peak: Space,
    pub after_collection: Space,
}

impl Pool {
    pub fn note_peak(&mut self, now: &Space) {
        self.peak.used = self.peak.used.max(now.used);
        self.peak.capacity = self.peak.capacity.max(now.capacity);
    }
}

#[derive(Default)]
pub struct Books {
    pub accounts: [Account; 2],
    pub pools: Vec<Pool>,
    /// When the old generation was last collected, or zero.
    pub old_collected: Duration,
    /// Where to send each collection, once a program listens for them.
    pub listener: Option<Sender<Entry>>,
}

impl Books {
    fn record(&mut self, collection: &Collection) {
        let Collection { kind, cause, start, duration, before, after, .. } = collection;
        let generation = Generation::of(*kind);
        let account = &mut self.accounts[generation as usize];
        let entry = Entry {
            generation,
            number: account.count() + 1,
            cause: *cause,
            start: *start,
            end: *start + *duration,
            before: spaces(before, vm().metaspace.used()),
            after: spaces(after, vm().metaspace.used()),
            frees_young: matches!(kind, PauseKind::Young | PauseKind::Mixed | PauseKind::Full),
            frees_old: matches!(kind, PauseKind::Mixed | PauseKind::Cleanup | PauseKind::Full),
        };
        for ((pool, before), after) in self.pools.iter_mut().zip(&entry.before).zip(&entry.after) {
            pool.note_peak(before);
            pool.note_peak(after);
            if entry.collected(after.role) {
                pool.after_collection = *after;
            }
        }
        if entry.frees_old {
            self.old_collected = entry.end;
        }
        self.listener.take_if(|listener| listener.send(entry.clone()).is_err());
        account.time += *duration;
        account.latest = Some(entry);
    }
}

/// An observer that keeps the [`Books`].
#[derive(Default)]
pub struct Ledger(Mutex<Books>);

impl Ledger {
    /// The books. No safepoint may be reached while they are open.
    pub(super) fn open(&self) -> MutexGuard<'_, Books> {
        self.0.lock()
    }
}

impl Observer for Ledger {
    fn observe(&self, event: &Event) {
        match event {
            Event::Start { usage, .. } => {
                let pool = |initial| Pool {
                    initial,
                    peak: initial,
                    after_collection: Space { used: 0, capacity: 0, ..initial },
                };
                self.open().pools = spaces(usage, 0).into_iter().map(pool).collect();
            }
            Event::Pause(pause) => {
                pause.collections.iter().for_each(|collection| self.open().record(collection))
            }
            _ => {}
        }
    }
}
