//! The functions that compiled code calls, and the way into it.
//!
//! A reference is passed as a register holds it. Compiled code leaves the stack's top alone, so a helper
//! that may reach a safepoint first sets it to the frame that it is given.

use std::mem::offset_of;

use gclab_core::{Obj, ObjRef, ShapeId, SharedRoot, SlotBits};
use gclab_jit::{CompiledFrame, Entry, Helpers, Machine, Outcome, ThreadOffsets};

use super::deoptimize::{self, outcome};
use crate::class::{Class, Method, MethodId};
use crate::code::unit::Unit;
use crate::meta::Meta;
use crate::thread::{Context, Frame, Registers, Thread};
use crate::vm::vm;
use crate::{bus_errors, interpreter};

pub(super) fn machine(t: &Thread) -> Machine {
    let offset = |within: usize| (offset_of!(Thread, compiled) + within) as i32;
    Machine {
        heap_base: t.compiled.heap_base,
        width: t.heap().width(),
        barriers: t.runtime().barriers().clone(),
        prototypes: t.lock_layout().prototypes.expose_provenance(),
        entry_offset: offset_of!(Method, entry) as i32,
        countdown_offset: offset_of!(Unit, countdown),
        thread: ThreadOffsets {
            mutator: offset(offset_of!(Context, mutator)),
            locks: offset(offset_of!(Context, locks)),
            native_stack_limit: offset(offset_of!(Context, native_stack_limit)),
            has_faulted: offset(offset_of!(Context, has_faulted)),
            heap_base: offset(offset_of!(Context, heap_base)),
            scratch: offset(offset_of!(Context, scratch)),
        },
        helpers: Helpers {
            refuse: refuse as *const () as usize,
            deoptimize: deoptimize::deoptimize as *const () as usize,
            poll: poll as *const () as usize,
            allocate: allocate as *const () as usize,
            lock: lock as *const () as usize,
            record_lock: record_lock as *const () as usize,
            unlock: unlock as *const () as usize,
            return_to: return_to as *const () as usize,
            read: read as *const () as usize,
            read_root: read_root as *const () as usize,
            before_write: before_write as *const () as usize,
            after_write: after_write as *const () as usize,
        },
    }
}

/// What a method without compiled code has as its entry.
#[inline(always)]
pub fn interpreter_entry() -> usize {
    interpret as *const () as usize
}

/// Runs the code at `entry`, with its frame at `frame`.
///
/// # Safety
/// `entry` must have been read for `method` since the last safepoint. For a call, `registers` hold its
/// arguments as for [`Stack::push`](crate::thread::Stack::push), and `frame` is just below the innermost.
/// For a loop, they are the innermost frame and its registers, at that loop.
#[inline(always)]
pub unsafe fn run(
    t: &mut Thread,
    entry: usize,
    method: Meta<Method>,
    registers: Registers,
    frame: *mut Frame,
) -> Outcome {
    bus_errors::report_to(&raw const t.compiled.has_faulted);
    // SAFETY: by the caller's promise, this is the contract of `Entry`.
    unsafe {
        std::mem::transmute::<usize, Entry>(entry)(
            std::ptr::from_mut(t).cast(),
            registers.as_ptr(),
            method.address(),
            frame.cast(),
        )
    }
}

unsafe extern "C" fn interpret(
    t: &mut Thread,
    registers: Registers,
    method: Meta<Method>,
    frame: *mut Frame,
) -> Outcome {
    // SAFETY: the caller's frame lies just above the place for this one, and the registers hold the arguments.
    unsafe {
        t.stack.set_top(frame.add(1));
        // Each turn from compiled code to the interpreter and back nests on the native stack.
        outcome(t.check_native_stack().and_then(|()| interpreter::run_uncompiled(t, method, registers)))
    }
}

unsafe extern "C" fn refuse(
    t: &mut Thread,
    registers: Registers,
    unit: Meta<Unit>,
    frame: *mut Frame,
) -> Outcome {
    t.stack.frameless_units.borrow_mut().push(unit);
    // SAFETY: compiled code passes on what it was entered with.
    let outcome = unsafe { interpret(t, registers, unit.method, frame) };
    t.stack.frameless_units.borrow_mut().pop();
    outcome
}

#[inline(always)]
fn object(t: &Thread, bits: u64) -> Option<Obj<'_>> {
    ObjRef::decode(bits).map(|object| t.adopt(object))
}

#[inline(always)]
pub(super) fn present(t: &Thread, bits: u64) -> Obj<'_> {
    object(t, bits).expect("compiled code has checked for null")
}

fn bits(object: Option<Obj<'_>>) -> u64 {
    ObjRef::encode(object.map(Obj::raw))
}

unsafe extern "C" fn poll(t: &mut Thread, frame: *mut CompiledFrame) {
    // SAFETY: it is the innermost frame, and at a site.
    unsafe { t.stack.set_top(frame.cast()) };
    t.poll();
}

unsafe extern "C" fn allocate(t: &mut Thread, frame: *mut CompiledFrame, shape: u32, length: usize) -> u64 {
    // SAFETY: it is the innermost frame, and at a site.
    unsafe { t.stack.set_top(frame.cast()) };
    let shape = ShapeId::new(shape);
    let is_array = t.heap().layout(shape).is_array();
    bits(if is_array { t.allocate_array_unrooted(shape, length) } else { t.allocate_unrooted(shape) }.ok())
}

unsafe extern "C" fn lock(t: &mut Thread, frame: *mut CompiledFrame, object: u64) {
    // SAFETY: it is the innermost frame, and at a site.
    unsafe { t.stack.set_top(frame.cast()) };
    if !t.try_lock_fast(present(t, object)) {
        t.scope(|t| t.enter_monitor(t.handle(present(t, object))));
    }
}

unsafe extern "C" fn record_lock(t: &mut Thread, object: u64, displaced: u64) {
    // SAFETY: compiled code calls this only as it deoptimises in a brief section, with what that section's lock gave.
    unsafe { t.record_lock(present(t, object), displaced) };
}

extern "C" fn unlock(t: &mut Thread, object: u64) -> u64 {
    t.unlock(present(t, object)).is_ok().into()
}

extern "C" fn return_to(t: &mut Thread, frame: usize) {
    t.return_to(frame);
}

extern "C" fn read(t: &mut Thread, holder: u64, offset: usize, loaded: u64) -> u64 {
    bits(t.read_slowly_at(present(t, holder), offset, SlotBits(loaded)))
}

unsafe extern "C" fn read_root(t: &mut Thread, root: usize, loaded: u64) -> u64 {
    // SAFETY: the root is an anchor, or a handle of the code that is running.
    bits(t.read_root_slowly(unsafe { SharedRoot::at(root) }, SlotBits(loaded)))
}

extern "C" fn before_write(t: &mut Thread, holder: u64, offset: usize) {
    t.before_write_slowly_at(present(t, holder), offset);
}

extern "C" fn after_write(t: &mut Thread, holder: u64, offset: usize, value: u64) {
    t.after_write_slowly_at(present(t, holder), offset, object(t, value));
}

pub(super) extern "C" fn compare_exchange(
    t: &mut Thread,
    holder: u64,
    offset: usize,
    expected: u64,
    value: u64,
) -> u64 {
    bits(t.compare_exchange_at(present(t, holder), offset, object(t, expected), object(t, value)))
}

/// Makes an exception pending, and returns the status that says so.
pub(super) extern "C" fn throw(t: &mut Thread, exception: u64) -> u64 {
    outcome(t.scope(|t| Err(t.throw_object(t.handle(present(t, exception)))))).status
}

pub(super) extern "C" fn referent(t: &mut Thread, reference: u64) -> u64 {
    bits(t.referent(present(t, reference)))
}

pub(super) extern "C" fn refers_to(t: &mut Thread, reference: u64, other: u64) -> u64 {
    t.refers_to(present(t, reference), object(t, other)).into()
}

/// An object's identity hash, or -1 if it has yet to be given one.
pub(super) extern "C" fn existing_hash(t: &mut Thread, hashed: u64) -> i32 {
    object(t, hashed).and_then(|hashed| t.existing_hash(hashed)).map_or(-1, |hash| hash as i32)
}

pub(super) extern "C" fn method_with_id(_: &mut Thread, id: u64) -> Option<Meta<Method>> {
    MethodId(id).method()
}

/// Twice the index of `shape`, plus one if `class` is a subtype of its class.
pub(super) extern "C" fn is_subtype(_: &mut Thread, class: Meta<Class>, shape: u32) -> u32 {
    let other = vm().class_of_shape(ShapeId::new(shape)).expect("the code keeps the class alive");
    shape << 1 | u32::from(class.cache_subtype(&other))
}

/// What `class` selects for `resolved`, or null if the interpreter has yet to work that out.
pub(super) extern "C" fn select(
    _: &mut Thread,
    class: Meta<Class>,
    resolved: Meta<Method>,
) -> Option<Meta<Method>> {
    class.cache_selection(&resolved)
}

pub(super) extern "C" fn float_remainder(_: &mut Thread, a: u32, b: u32) -> u32 {
    (f32::from_bits(a) % f32::from_bits(b)).to_bits()
}

pub(super) extern "C" fn double_remainder(_: &mut Thread, a: u64, b: u64) -> u64 {
    (f64::from_bits(a) % f64::from_bits(b)).to_bits()
}
