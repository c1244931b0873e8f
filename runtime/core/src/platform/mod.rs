//! All that is tied to Linux or to x86-64.

mod cgroup;
mod limits;
mod perf;

use std::sync::atomic::AtomicU32;
use std::time::Duration;

pub use limits::{
    MappingLimits, assume_processors, is_limited_by_control_group, machine_processors, physical_memory,
    processors,
};
pub(crate) use perf::PerfCounters;

/// Starts to fetch the cache line at `pointer`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(pointer: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(pointer.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = pointer;
}

/// Like [`prefetch`], for a line that is about to be written: other processors give up their copies now.
#[inline(always)]
pub fn prefetch_to_write<T>(pointer: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and x86-64 processors that lack this one ignore it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) pointer.addr(), options(nomem, nostack, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = pointer;
}

/// Copies four cells at once, each as if by an acquiring load and a releasing store. All are read before any is written.
#[inline(always)]
pub(crate) fn copy_four(from: &[AtomicU32; 4], to: &[AtomicU32; 4]) {
    // SAFETY: both are valid, and may be written through a shared reference. An x86-64 processor splits no aligned cell of a vector
    // access, and orders it like any other. The compiler moves no access across the block.
    unsafe {
        std::arch::asm!(
            "movdqu {cells}, [{from}]",
            "movdqu [{to}], {cells}",
            from = in(reg) from.as_ptr(),
            to = in(reg) to.as_ptr(),
            cells = out(xmm_reg) _,
            options(nostack, preserves_flags),
        );
    }
}

/// The bytes of a cache line.
pub const CACHE_LINE: usize = 64;

/// Copies whole cache lines straight to memory, which saves reading the lines that are overwritten.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`] of that many lines, and `to` starts a line.
#[inline]
pub(crate) unsafe fn stream_lines(from: *const u8, to: *mut u8, lines: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: by the caller's promise. The fence orders the streaming stores before any later access.
    unsafe {
        use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
        type Line = [__m128i; CACHE_LINE / size_of::<__m128i>()];
        for line in 0..lines {
            let parts = from.cast::<Line>().add(line).read_unaligned();
            for (index, part) in parts.into_iter().enumerate() {
                _mm_stream_si128(to.cast::<Line>().add(line).cast::<__m128i>().add(index), part);
            }
        }
        _mm_sfence();
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: by the caller's promise.
    unsafe {
        to.copy_from_nonoverlapping(from, lines * CACHE_LINE)
    }
}

/// Runs `work` with the instructions that count and scan bits, if this processor has them. Only code that
/// is inlined into `work` gains, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn with_bit_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "popcnt,bmi1,bmi2,avx2")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        use std::arch::is_x86_feature_detected as has;
        if has!("popcnt") && has!("bmi1") && has!("bmi2") && has!("avx2") {
            // SAFETY: the processor has every feature that `run` is compiled for.
            return unsafe { run(work) };
        }
    }
    work()
}

fn clock(id: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    let status = unsafe { libc::clock_gettime(id, &mut time) };
    assert_eq!(status, 0, "Linux has CPU-time clocks");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The processor time that all threads of this process have used.
pub fn process_cpu_time() -> Duration {
    clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

/// The processor time that the calling thread has used.
pub fn thread_cpu_time() -> Duration {
    clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// The reading of the clock that never goes back.
pub fn monotonic_time() -> Duration {
    clock(libc::CLOCK_MONOTONIC)
}

/// [`process_cpu_time`], split into the time in the program and the time in the kernel.
pub(crate) fn user_and_system_time() -> [Duration; 2] {
    // SAFETY: `rusage` is made of integers, so zero is valid, and it is a valid place for the result.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
}

/// Allows writes to `bytes` bytes of a mapping, from the page at `start`.
///
/// # Safety
/// The range must lie in a private mapping that the caller owns.
pub(crate) unsafe fn make_writable(start: *mut u8, bytes: usize) -> std::io::Result<()> {
    // SAFETY: by the caller's promise.
    let status = unsafe { libc::mprotect(start.cast(), bytes, libc::PROT_READ | libc::PROT_WRITE) };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

/// Reserves `bytes` bytes of zeroes that can only be read. Unlike `memmap2`'s, the mapping is never writable on
/// the way, so `ulimit -d` does not count it.
pub(crate) fn map_read_only(bytes: usize) -> std::io::Result<memmap2::MmapRaw> {
    let zeroes = std::fs::File::open("/dev/zero")?;
    // SAFETY: the mapping is private, and nothing can change what this file holds.
    let map = unsafe { memmap2::MmapOptions::new().len(bytes).no_reserve_swap().map_copy_read_only(&zeroes) };
    map.map(Into::into)
}

/// The kernel's number for the calling thread.
pub(crate) fn thread_number() -> i32 {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}

/// The machine's name.
pub(crate) fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the length is that of the buffer, less a byte that stays zero.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}
