//! The System V calling convention of x86-64, for calls whose signature is known only at run time.

use std::arch::naked_asm;
use std::ffi::c_void;

use gclab_classfile::bytecode::Kind;

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("gclab's JVM calls native code only on Linux x86-64");

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
/// The bytes that a variadic function saves of each kind of register.
const INTEGER_BYTES: u32 = 8;
const FLOAT_BYTES: u32 = 16;
const FLOATS_START: u32 = INTEGER_BYTES * INTEGER_REGISTERS as u32;
const FLOATS_END: u32 = FLOATS_START + FLOAT_BYTES * FLOAT_REGISTERS as u32;

fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

/// A result or last parameter of any scalar type. It takes an integer and a floating-point register, so one
/// function can serve for a whole family such as `Get<Type>Field`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Scalar {
    integer: u64,
    float: f64,
}

impl Scalar {
    /// A value that is the same whichever type C takes it for.
    pub fn new(bits: u64) -> Self {
        Self { integer: bits, float: f64::from_bits(bits) }
    }

    /// The bits of a value of `kind`. Those above its width are arbitrary.
    pub fn bits(self, kind: Kind) -> u64 {
        if is_float(kind) { self.float.to_bits() } else { self.integer }
    }
}

/// The arguments of a call to C.
#[derive(Default)]
#[repr(C)]
pub struct Call {
    integers: [u64; INTEGER_REGISTERS],
    floats: [u64; FLOAT_REGISTERS],
    integers_used: usize,
    floats_used: usize,
    stack: Vec<u64>,
}

impl Call {
    /// Adds the next argument.
    #[inline]
    pub fn push(&mut self, kind: Kind, bits: u64) {
        let (registers, used) = match is_float(kind) {
            true => (&mut self.floats[..], &mut self.floats_used),
            false => (&mut self.integers[..], &mut self.integers_used),
        };
        match registers.get_mut(*used) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        *used += 1;
    }

    /// # Safety
    /// `function` must be the address of a C function that takes these arguments.
    #[inline]
    pub unsafe fn invoke(&self, function: usize) -> Scalar {
        // SAFETY: by the caller's promise.
        unsafe {
            trampoline(function, std::ptr::from_ref(self).cast(), self.stack.as_ptr(), self.stack.len())
        }
    }
}

/// Loads the argument registers from the start of a [`Call`], pushes `count` words, and calls `function`.
#[unsafe(naked)]
unsafe extern "C" fn trampoline(
    function: usize,
    call: *const c_void,
    stack: *const u64,
    count: usize,
) -> Scalar {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "mov r11, rdi",
        "mov r10, rsi",
        // The stack must be aligned to 16 bytes at the call.
        "test cl, 1",
        "jz 3f",
        "push rax",
        "jmp 3f",
        "2: push qword ptr [rdx + 8 * rcx]",
        "3: sub rcx, 1",
        "jnc 2b",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movsd xmm\\n, qword ptr [r10 + 48 + 8 * \\n]",
        ".endr",
        "call r11",
        "leave",
        "ret",
    )
}

/// What C's `va_list` points to.
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved_registers: *const u8,
}

impl VaList {
    /// The next argument, after C's default promotions.
    ///
    /// # Safety
    /// There must be one, and of this kind.
    pub unsafe fn next(&mut self, kind: Kind) -> u64 {
        let (offset, step, end) = match is_float(kind) {
            true => (&mut self.float_offset, FLOAT_BYTES, FLOATS_END),
            false => (&mut self.integer_offset, INTEGER_BYTES, FLOATS_START),
        };
        let place = if *offset < end {
            *offset += step;
            self.saved_registers.wrapping_add((*offset - step) as usize).cast()
        } else {
            self.stack = self.stack.wrapping_add(1);
            self.stack.wrapping_sub(1)
        };
        // SAFETY: by the caller's promise.
        let bits = unsafe { place.read() };
        if kind == Kind::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
    }
}

/// Defines a C-variadic function with two to four named integer parameters. It calls `$target` with those
/// and a [`VaList`] of the rest.
macro_rules! variadic {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident($named:tt, ...) => $target:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                // The list is at rsp, and the saved registers at rsp + 32.
                "sub rsp, 216",
                "mov [rsp + 48], rdx",
                "mov [rsp + 56], rcx",
                "mov [rsp + 64], r8",
                "mov [rsp + 72], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps [rsp + 80 + 16 * \\n], xmm\\n",
                ".endr",
                "mov dword ptr [rsp], 8 * {named}",
                "mov dword ptr [rsp + 4], 48",
                "lea rax, [rsp + 224]",
                "mov [rsp + 8], rax",
                "lea rax, [rsp + 32]",
                "mov [rsp + 16], rax",
                concat!("mov ", $crate::jni::abi::variadic!(@after $named), ", rsp"),
                "call {target}",
                "add rsp, 216",
                "ret",
                named = const $named,
                target = sym $target,
            )
        }
    };
    (@after 2) => { "rdx" };
    (@after 3) => { "rcx" };
    (@after 4) => { "r8" };
}
pub(crate) use variadic;
