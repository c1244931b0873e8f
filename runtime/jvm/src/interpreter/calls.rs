//! Entering a method, whatever its body.

use std::sync::atomic::Ordering;

use crate::class::Arguments;
use crate::class::{Body, Class, Method};
use crate::code::{Code, InterfaceSite};
use crate::meta::Meta;
use crate::thread::{Frame, Ref, Registers, Result, Thread, Thrown};
use crate::{compiler, jni};

pub(super) enum Entered {
    /// The method has bytecode, and this is its new frame.
    Running(*mut Frame),
    /// The method has run, with this result.
    Returned(u64),
}

/// Calls `method`, as far as that needs no interpreter.
///
/// # Safety
/// As for [`Stack::push`](crate::thread::Stack::push).
#[inline(always)]
pub(super) unsafe fn enter(t: &mut Thread, method: Meta<Method>, registers: Registers) -> Result<Entered> {
    let entry = method.entry.load(Ordering::Acquire);
    // SAFETY: by the caller's promise.
    unsafe {
        if entry == compiler::interpreter_entry() {
            enter_uncompiled(t, method, registers)
        } else {
            enter_compiled(t, entry, method, registers)
        }
    }
}

#[inline(always)]
unsafe fn enter_compiled(
    t: &mut Thread,
    entry: usize,
    method: Meta<Method>,
    registers: Registers,
) -> Result<Entered> {
    // Code that makes no calls does not check the native stack. But it nests on it if it deoptimises, and the
    // interpreter may then call it again.
    t.check_native_stack()?;
    let caller = t.stack.top();
    // SAFETY: by `enter`'s caller's promise; the entry has just been read. The caller is innermost again afterwards.
    unsafe {
        let outcome = compiler::run(t, entry, method, registers, caller.sub(1));
        t.stack.return_to(t, caller);
        if outcome.status == compiler::RETURNED {
            Ok(Entered::Returned(outcome.bits))
        } else {
            Err(t.thrown())
        }
    }
}

/// Like [`enter`], but passes over any compiled code that the method itself has.
#[inline(always)]
pub(super) unsafe fn enter_uncompiled(
    t: &mut Thread,
    method: Meta<Method>,
    registers: Registers,
) -> Result<Entered> {
    // SAFETY: by the caller's promise.
    unsafe {
        match method.code() {
            Some(code) => enter_code(t, method, code, registers),
            None => enter_other(t, method, registers),
        }
    }
}

#[inline(always)]
unsafe fn enter_code(
    t: &mut Thread,
    method: Meta<Method>,
    code: &Code,
    registers: Registers,
) -> Result<Entered> {
    // SAFETY: by `enter`'s caller's promise, and the frame starts at the method's first instruction.
    let frame =
        unsafe { t.stack.push(Frame { method, pc: code.ops.as_ptr(), registers }, code.registers.into()) };
    let frame = frame.ok_or_else(|| t.throw_stack_overflow())?;
    t.poll();
    if let Some(compilation) = crate::compiler::compilation() {
        compilation.entered(t, method, code);
    }
    Ok(Entered::Running(frame))
}

/// What became of a frame in a hot loop. It is still on the stack.
pub(super) enum Looped {
    /// Nothing: there is no code for it yet.
    Interpreted,
    Returned(u64),
    Threw(Thrown),
    /// The interpreter goes on in the innermost frame, perhaps with an exception.
    Resumed(Result<()>),
}

/// Moves a frame into the compiled code for its loop, if there is any.
///
/// # Safety
/// `frame` must be the innermost, and at a loop's instruction.
#[cold]
#[inline(never)]
pub(super) unsafe fn enter_loop(t: &mut Thread, frame: *mut Frame) -> Looped {
    // SAFETY: by the caller's promise. Unless the code hands frames back, this one is innermost again.
    unsafe {
        let interpreted @ Frame { method, pc, registers } = *frame;
        let index = method.code().expect("the frame runs bytecode").index_of(pc) as u32;
        let Some(compilation) = compiler::compilation() else { return Looped::Interpreted };
        let Some(entry) = compilation.looped(t, method, index) else { return Looped::Interpreted };
        let outcome = compiler::run(t, entry, method, registers, frame);
        if outcome.status == compiler::RESUMED {
            if outcome.bits != 0 {
                compilation.request(t, method, Some(index), gclab_jit::Level::Full);
            }
            return Looped::Resumed(t.check_pending());
        }
        frame.write(interpreted);
        t.stack.set_top(frame);
        if outcome.status == compiler::RETURNED {
            Looped::Returned(outcome.bits)
        } else {
            Looped::Threw(t.thrown())
        }
    }
}

#[inline(never)]
unsafe fn enter_other(t: &mut Thread, mut method: Meta<Method>, registers: Registers) -> Result<Entered> {
    loop {
        // SAFETY: by `enter`'s caller's promise. A linker's target takes the same arguments, or all but the last.
        unsafe {
            return match method.body() {
                Body::Bytecode(code) => enter_code(t, method, code, registers),
                Body::Builtin(builtin) => {
                    in_frame(t, method, registers, |t| builtin(t, Arguments::new(registers)))
                }
                Body::Jni => in_frame(t, method, registers, |t| jni::call(t, method, registers)),
                Body::Linker(linker) => {
                    method = linker.target(t, &method, registers)?;
                    match method.entry.load(Ordering::Acquire) {
                        entry if entry == compiler::interpreter_entry() => continue,
                        entry => enter_compiled(t, entry, method, registers),
                    }
                }
                Body::Abstract => Err(t.throw(
                    "java/lang/AbstractMethodError",
                    &format!("Missing implementation of '{method}'"),
                )),
                Body::Refused(why) => {
                    Err(t.throw("java/lang/VerifyError", &format!("gclab cannot run '{method}': {why}")))
                }
            };
        }
    }
}

/// Runs a method that has no bytecode, with a frame, a handle scope and any monitor.
#[inline(always)]
unsafe fn in_frame(
    t: &mut Thread,
    method: Meta<Method>,
    registers: Registers,
    body: impl FnOnce(&mut Thread) -> Result<u64>,
) -> Result<Entered> {
    // SAFETY: by `enter`'s caller's promise; the method has no instructions.
    let frame = unsafe {
        t.stack.push(Frame { method, pc: std::ptr::null(), registers }, method.argument_slots.into())
    };
    let frame = frame.ok_or_else(|| t.throw_stack_overflow())?;
    let result = t.scope(|t| {
        if !method.flags.is_synchronized() {
            return body(t);
        }
        // SAFETY: an instance method's first register holds its receiver, and is a root.
        let receiver = (!method.flags.is_static()).then(|| unsafe { Ref::in_slot(registers.slot(0u8)) });
        t.with_monitor(receiver.flatten().unwrap_or_else(|| method.class.mirror(t)), body)
    });
    // SAFETY: whatever the body called has been popped.
    unsafe { t.stack.pop(t, frame) };
    result.map(Entered::Returned)
}

/// The method that an interface call runs on an instance of `class`, when that is not yet known.
#[cold]
pub(super) fn select(t: &mut Thread, class: Meta<Class>, site: &InterfaceSite) -> Result<Meta<Method>> {
    match site.named {
        Some(named) if !class.is_subtype_of(&named) => Err(class.does_not_implement(t, &named)),
        _ => class.select(t, site.method),
    }
}
