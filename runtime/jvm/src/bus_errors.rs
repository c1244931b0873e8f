//! Surviving an access to a mapped file that has been cut short, which Linux answers with `SIGBUS`.
//!
//! - Rust code makes such accesses within [`guarded`]. The handler abandons that call, as `longjmp` would.
//! - In compiled code the handler sets a flag and goes on where the compiler has said. The code deoptimises,
//!   and the interpreter repeats the access within [`guarded`].
//!
//! Either way the error is thrown by the very access that faulted. Any other `SIGBUS` ends the process.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

thread_local! {
    /// The stack pointer within [`call_guarded`] while that runs, and otherwise zero.
    static GUARD: Cell<usize> = const { Cell::new(0) };
    /// The flag that this thread's compiled code tests after a raw access.
    static FLAG: Cell<*const AtomicU32> = const { Cell::new(std::ptr::null()) };
}

/// What handled the signal before [`install`].
static EARLIER: OnceLock<libc::sigaction> = OnceLock::new();

/// An access has faulted.
pub struct BusError;

/// Saves the registers that a callee must keep, and the stack pointer in `guard`, and calls `function(argument)`.
#[unsafe(naked)]
unsafe extern "C" fn call_guarded(
    argument: *mut c_void,
    function: unsafe extern "C" fn(*mut c_void),
    guard: *mut usize,
) {
    std::arch::naked_asm!(
        "push rbp", "push rbx", "push r12", "push r13", "push r14", "push r15",
        // The seventh word aligns the stack.
        "push rdx",
        "mov [rdx], rsp",
        "call rsi",
        "jmp {leave}",
        leave = sym leave_guarded,
    )
}

/// Clears the guard and returns from [`call_guarded`], given the stack pointer that it saved.
#[unsafe(naked)]
unsafe extern "C" fn leave_guarded() {
    std::arch::naked_asm!(
        "pop rdx",
        "mov qword ptr [rdx], 0",
        "pop r15",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "pop rbp",
        // A copy may have been going backwards.
        "cld",
        "ret",
    )
}

/// Runs `access`, or as much of it as comes before a bus error.
///
/// # Safety
/// `access` may be abandoned wherever it touches memory. So it must own nothing that needs dropping, take no
/// lock, and not call this function. It must not panic.
#[inline]
pub unsafe fn guarded<T, F: Fn() -> T>(access: F) -> Result<T, BusError> {
    unsafe extern "C" fn run<T, F: Fn() -> T>(call: *mut c_void) {
        // SAFETY: this is the pair that `guarded` passes.
        let (access, result) = unsafe { &mut *call.cast::<(F, Option<T>)>() };
        let value = access();
        // The result must not be seen to be there before the access has succeeded.
        std::sync::atomic::compiler_fence(Ordering::SeqCst);
        *result = Some(value);
    }
    let mut call = (access, None);
    // SAFETY: the function suits its argument, and the guard lasts as long as the thread.
    unsafe { call_guarded((&raw mut call).cast(), run::<T, F>, GUARD.with(Cell::as_ptr)) };
    call.1.ok_or(BusError)
}

/// Names the flag of the compiled code that this thread is about to run. It must outlast that code's frames.
#[inline(always)]
pub fn report_to(flag: *const AtomicU32) {
    FLAG.set(flag);
}

/// Makes the interrupted thread go on past its fault, if that is one that it expects. Returns whether it was.
fn recover(registers: &mut [libc::greg_t]) -> bool {
    const NEXT_INSTRUCTION: usize = libc::REG_RIP as usize;
    if GUARD.get() != 0 {
        registers[libc::REG_RSP as usize] = GUARD.get() as libc::greg_t;
        registers[NEXT_INSTRUCTION] = leave_guarded as *const () as libc::greg_t;
        return true;
    }
    if FLAG.get().is_null() {
        return false;
    }
    let faulted = registers[NEXT_INSTRUCTION] as usize;
    let Some(landing) = crate::compiler::compilation().and_then(|compilation| compilation.landing(faulted))
    else {
        return false;
    };
    registers[NEXT_INSTRUCTION] = landing as libc::greg_t;
    // SAFETY: the thread is in compiled code, so the flag that it last named is still there.
    unsafe { &*FLAG.get() }.store(1, Ordering::Relaxed);
    true
}

extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let is_fault = info.si_code == libc::BUS_ADRERR;
    if is_fault && recover(&mut context.uc_mcontext.gregs) {
        return;
    }
    // The instruction faults again once this returns, and the earlier handler hears of it.
    // SAFETY: the action is one that the system gave, and both calls may be made from a handler.
    unsafe {
        libc::sigaction(signal, EARLIER.wait(), std::ptr::null_mut());
        if !is_fault {
            libc::raise(signal);
        }
    }
}

/// Takes over `SIGBUS`.
pub fn install() {
    // SAFETY: all zeros is a valid `sigaction`, and `handle` takes what `SA_SIGINFO` passes.
    EARLIER.get_or_init(|| unsafe {
        let mut earlier: libc::sigaction = std::mem::zeroed();
        let action = libc::sigaction {
            sa_sigaction: handle as *const () as usize,
            sa_flags: libc::SA_SIGINFO,
            ..earlier
        };
        libc::sigaction(libc::SIGBUS, &action, &mut earlier);
        earlier
    });
}
