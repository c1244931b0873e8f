//! What a thread keeps for native code.

use std::cell::Cell;
use std::ptr::NonNull;

use gclab_core::Pinned;

use super::Thread;

thread_local! {
    /// This thread, once it has run native code.
    pub static CURRENT: Cell<Option<NonNull<Thread>>> = const { Cell::new(None) };
}

/// The start of a [`Thread`], which makes a pointer to one a `JNIEnv *`.
#[repr(C)]
pub struct Environment {
    functions: *const usize,
    pub locals: Locals,
    /// The critical arrays that the thread holds.
    pub critical: Vec<Critical>,
    /// Whether `AttachCurrentThread` made the thread, and so owns it.
    pub attached: bool,
}

impl Environment {
    pub(super) fn new(functions: &'static [usize]) -> Self {
        Self {
            functions: functions.as_ptr(),
            locals: Locals::default(),
            critical: Vec::new(),
            attached: false,
        }
    }
}

impl Drop for Environment {
    fn drop(&mut self) {
        CURRENT.set(None);
    }
}

/// Where a local frame starts.
pub struct LocalFrame {
    pub handles: usize,
    pub deleted: usize,
}

/// A thread's local frames. The references themselves are handles on its stack.
#[derive(Default)]
pub struct Locals {
    pub frames: Vec<LocalFrame>,
    /// How many of the frames `PopLocalFrame` may not pop: up to that of the innermost native method.
    pub floor: usize,
    /// The addresses of slots to use again. Each frame uses only those deleted while it was innermost, which outlive it.
    pub deleted: Vec<usize>,
}

/// An array that C holds.
pub struct Critical {
    /// What C was given.
    pub pointer: *mut u8,
    pub hold: Hold,
}

pub enum Hold {
    Pinned(#[expect(dead_code, reason = "it acts by being dropped")] Pinned),
    /// The words make the copy aligned for any element. It holds the array twice: for C, and as it was.
    Copied(Vec<u64>),
}
