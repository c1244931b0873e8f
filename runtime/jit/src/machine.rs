//! The contract between compiled code and the virtual machine.
//!
//! Compiled code keeps a [`CompiledFrame`] and its references on the interpreter's own stack, so no native
//! stack is ever walked. Arguments are passed in that stack's registers, as the interpreter passes them.

use gclab_core::{Barriers, RefWidth};

use crate::Virtual;

/// What a call gives back.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outcome {
    /// The result, as a register holds it.
    pub bits: u64,
    /// Zero if the call returned. Anything else is passed up unchanged by code that has no handler.
    pub status: u64,
}

/// A method's code. It takes the thread, the registers that start with the arguments, the method, and the
/// place for its frame, just below its caller's.
pub type Entry = unsafe extern "C" fn(*mut u8, *mut u64, usize, *mut CompiledFrame) -> Outcome;

/// A function of the virtual machine. It takes the thread and then values, as registers hold them.
/// Those that may reach a safepoint take the frame first.
pub type Helper = usize;

/// A frame of compiled code. It is written before each call or safepoint.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CompiledFrame {
    /// What [`Compiler::compile`](crate::Compiler::compile) was given.
    pub owner: usize,
    /// Twice the number of the [`Site`], plus one, which no pointer to an instruction is.
    pub site: usize,
    /// The first of the frame's registers.
    pub registers: *mut u64,
}

/// The helpers that lowering itself calls.
#[derive(Clone, Copy, Debug)]
pub struct Helpers {
    /// `(thread, registers, owner, frame) -> Outcome`: interprets a call that the code has not begun. The code has no frame
    /// meanwhile, but is returned to.
    pub refuse: Helper,
    /// `(thread, frame) -> Outcome`: goes on from the frame's site in the interpreter.
    pub deoptimize: Helper,
    /// `(thread, frame)`: stops.
    pub poll: Helper,
    /// `(thread, frame, shape, length) -> object`, or null if there is no room.
    pub allocate: Helper,
    /// `(thread, frame, object)`: takes a monitor.
    pub lock: Helper,
    /// `(thread, object, displaced)`: [`Mutator::record_lock`](gclab_core::Mutator::record_lock).
    pub record_lock: Helper,
    /// `(thread, object) -> bool`: releases a monitor.
    pub unlock: Helper,
    /// `(thread, frame)`: [`Mutator::return_to`](gclab_core::Mutator::return_to).
    pub return_to: Helper,
    /// `(thread, object, offset, bits) -> object`: the slow path of the barrier after a load.
    pub read: Helper,
    /// `(thread, root, bits) -> object`: the same for a shared root.
    pub read_root: Helper,
    /// `(thread, object, offset)`: the slow path of the barrier before a store.
    pub before_write: Helper,
    /// `(thread, object, offset, value)`: the slow path of the barrier after a store.
    pub after_write: Helper,
}

/// Offsets within the virtual machine's thread.
#[derive(Clone, Copy, Debug)]
pub struct ThreadOffsets {
    /// Of [`MutatorLayout::thread`](gclab_core::MutatorLayout::thread).
    pub mutator: i32,
    /// Of [`LockLayout::thread`](gclab_core::LockLayout::thread).
    pub locks: i32,
    /// Of the lowest address that the native stack may reach.
    pub native_stack_limit: i32,
    /// Of 32 bits that are set when a [raw](crate::Place::Raw) access has faulted. The code then
    /// deoptimises, and the virtual machine clears them.
    pub has_faulted: i32,
    /// Of a copy of [`Machine::heap_base`].
    pub heap_base: i32,
    /// Of four words for compiled code's own use.
    pub scratch: i32,
}

/// All that generated code needs to know of the runtime that it runs in.
#[derive(Clone, Debug)]
pub struct Machine {
    /// The address of the heap's first byte.
    pub heap_base: usize,
    /// The width of references in fields.
    pub width: RefWidth,
    /// The collector's barriers.
    pub barriers: Barriers,
    /// [`LockLayout::prototypes`](gclab_core::LockLayout::prototypes).
    pub prototypes: usize,
    /// Where a method holds its [`Entry`].
    pub entry_offset: i32,
    /// Where the [owner](CompiledFrame::owner) of code holds the 32 bits that [`CountDown`](crate::Op::CountDown) changes.
    pub countdown_offset: usize,
    /// See [`ThreadOffsets`].
    pub thread: ThreadOffsets,
    /// See [`Helpers`].
    pub helpers: Helpers,
}

/// Where a deoptimisation has left a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Location {
    /// A number or null, with these bits.
    Constant(u64),
    /// A reference in the root slot at this address.
    Root(usize),
    /// A number in this register of the frame.
    Number(u32),
    /// A reference in this register of the frame.
    Reference(u32),
    /// The object at this index of [`Site::objects`].
    Virtual(u32),
}

/// A place where compiled code can be stopped, or deoptimises.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// See [`State::position`](crate::State::position).
    pub position: u32,
    /// The registers of the frame that hold references while it is stopped here.
    pub references: Box<[u32]>,
    /// After a deoptimisation: what the interpreter's registers are to hold.
    pub registers: Box<[(u32, Location)]>,
    /// After a deoptimisation: the objects to allocate first.
    pub objects: Box<[Virtual<Location>]>,
}
