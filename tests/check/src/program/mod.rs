//! The programs that the checker runs.
//!
//! A step names its operands loosely, as "a suitable object near this register", so every list of steps
//! is a valid program and any step can be removed while shrinking. A step that finds no operand does nothing.

mod episodes;
mod generate;
mod steps;

use std::time::Duration;

pub(crate) use generate::{Draft, Generator, POISON, SMALLEST_HEAP, Scale, VERIFY};
use serde::{Deserialize, Serialize};

/// How many strong roots a program has.
pub(crate) const REGISTERS: usize = 8;
/// How many weak handles it has.
pub(crate) const WEAK_HANDLES: usize = 4;
/// How many mutators it can attach.
pub(crate) const THREADS: usize = 3;
/// How many frames each can push. Against background threads, a thread scans 64 for itself at a time.
pub(crate) const FRAMES: usize = 256;

/// A heap's settings, and a program to run in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Case {
    pub(crate) heap_bytes: usize,
    /// The pace of the simulated clock, which makes the collector's pauses seem short or long.
    pub(crate) tick: Duration,
    /// Each holds one or more options, which stay or go together.
    pub(crate) settings: Vec<String>,
    pub(crate) steps: Vec<Step>,
}

/// An object: follow up to `depth` fields, chosen by `route`, from a register.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) register: usize,
    pub(crate) depth: u8,
    pub(crate) route: u16,
}

/// A reference field or element. The index wraps, so -1 is the last.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Field {
    pub(crate) holder: Place,
    pub(crate) index: i16,
}

/// Bytes, in 1024ths of the heap.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Share(pub(crate) usize);

/// The length of an array.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Length {
    Exactly(usize),
    Filling(Share),
}

/// An object to allocate.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Kind {
    Record { references: usize, words: usize, data_first: bool },
    References(Length),
    Data { element_bytes: usize, length: Length },
}

/// How the nodes of a structure are linked.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Outline {
    List,
    Tree,
    /// All hang from one array.
    Fan,
    /// A tree whose leaves point anywhere in it.
    Tangle,
}

/// Many allocations in one step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Bulk {
    pub(crate) share: Share,
    /// The budget of the concurrent steps taken among them, or 0 for none.
    pub(crate) pace: usize,
}

/// Where a reference comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    Null,
    New(Kind),
    Structure(Outline, Bulk),
    Object(Place),
    /// The field's value, after which the field is set to null.
    Take(Field),
    Clone(Place),
    /// A new reference object, with this index in `Strength::ALL`.
    Reference(usize, Box<Source>),
    Referent(Place),
    /// The oldest pending reference.
    Pending,
    WeakHandle(usize),
    /// A new instance of an unloadable class.
    Instance(usize),
    /// The anchor of such a class.
    Anchor(usize),
    /// Pops up to this many frames, and gives what the oldest of them held.
    Return(usize),
}

/// How a register holds its object.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Rooting {
    Local,
    Global,
    Frame,
}

/// Where a reference goes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Target {
    Register(usize, Rooting),
    Field(Field),
    /// A compare-and-swap that expects what the field holds, or something else.
    Swap {
        field: Field,
        succeeds: bool,
    },
    WeakHandle(usize),
    /// The anchor of a new unloadable class.
    Class,
    /// A new frame on the thread's stack.
    Frame,
}

/// A request to the collector.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Collect {
    /// This many young collections.
    Young(usize),
    Full,
    LastResort,
    StartCycle,
    Advance {
        steps: usize,
        budget: usize,
        worker: usize,
    },
    /// Takes concurrent steps up to the cycle's next pause.
    UntilPause,
    FinishCycle,
    /// Empties the young generation and runs two whole cycles, after which no garbage may float.
    TwoCycles,
}

/// Something to do with a lock.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Locking {
    Hash,
    /// Locks, unless another thread holds the object.
    Lock,
    /// Locks and unlocks.
    Visit,
    /// Like the next two, this takes a lock that the thread holds, chosen by the place's depth.
    Unlock,
    Wait,
    Notify,
    /// Has a real thread block and wait on the object.
    Contend,
    Deflate,
}

/// One step of a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Step {
    Assign(Source, Target),
    /// Changes an object's data.
    Write(Place),
    /// Copies between arrays. `count` wraps, so -1 is all that fit.
    Copy {
        from: Field,
        to: Field,
        count: i16,
    },
    /// Sets to null all but one in this many of an array's elements.
    Thin(Place, usize),
    /// Puts this many new objects into an array, spread over all its length.
    Scatter(Place, usize),
    /// Exchanges the contents of random pairs of fields, with a concurrent step of `pace` before each.
    Shuffle {
        pairs: usize,
        pace: usize,
        seed: u8,
    },
    ClearReferent(Place),
    Locking(Locking, Place),
    /// Pushes this many frames, each with a new object.
    Recurse(usize),
    Pin(Place),
    /// Ends one of the pins. The index wraps.
    Unpin(usize),
    /// Allocates objects that die at once.
    Churn(Bulk),
    /// Empties every register, the pending queue and the thread's stack, and releases every pin and the thread's locks.
    DropAll,
    /// Goes on as this mutator, which is attached if need be.
    Switch(usize),
    /// Detaches the present mutator, with its roots.
    Detach,
    Collect(Collect),
    /// Runs some steps this many times.
    Repeat(usize, Vec<Step>),
}
