//! The system calls on child processes that neither the standard library nor rustix offers safely.

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// What has become of a child.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Stopped,
    Continued,
    Exited,
}

/// The cost of one process or of several.
pub(super) struct Usage {
    pub cpu_ns: u64,
    pub peak_rss_bytes: u64,
}

impl From<libc::rusage> for Usage {
    fn from(usage: libc::rusage) -> Self {
        let ns = |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000;
        Self {
            cpu_ns: ns(usage.ru_utime) + ns(usage.ru_stime),
            peak_rss_bytes: usage.ru_maxrss as u64 * 1024,
        }
    }
}

/// Starts a process, in a group of its own, that the kernel kills if the calling thread dies.
pub(super) fn spawn_tied(command: &mut Command) -> io::Result<Pid> {
    let parent = rustix::process::getpid();
    let die_with_parent = move || {
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if rustix::process::getppid() == Some(parent) {
            Ok(())
        } else {
            Err(io::ErrorKind::BrokenPipe.into())
        }
    };
    // SAFETY: the closure only makes system calls, which is allowed between fork and exec.
    unsafe { command.pre_exec(die_with_parent) };
    Ok(Pid::from_child(&command.process_group(0).spawn()?))
}

/// Waits until `child` changes, and meanwhile reaps the orphans that this process has adopted. A `child` that
/// exits stays a zombie until [`reap`], so that its number cannot be reused while signals are sent to it.
pub(super) fn next_change(child: Pid) -> io::Result<Change> {
    let pauses = WaitIdOptions::STOPPED | WaitIdOptions::CONTINUED;
    loop {
        let (pid, has_exited) = peek_at_any_child()?;
        if pid != child {
            let any = pauses | WaitIdOptions::EXITED;
            rustix::process::waitid(WaitId::Pid(pid), any | WaitIdOptions::NOHANG)?;
        } else if has_exited {
            return Ok(Change::Exited);
        } else if let Ok(Some(notice)) =
            rustix::process::waitid(WaitId::Pid(pid), pauses | WaitIdOptions::NOHANG)
        {
            // This may be a later notice than the one seen above. If the child has exited since, there is none.
            return Ok(if notice.continued() { Change::Continued } else { Change::Stopped });
        }
    }
}

/// Waits until any child changes, leaves the notice in place, and returns the child and whether it has exited.
fn peek_at_any_child() -> io::Result<(Pid, bool)> {
    let options = libc::WEXITED | libc::WSTOPPED | libc::WCONTINUED | libc::WNOWAIT;
    // SAFETY: `siginfo_t` is plain integers, for which zero is valid.
    let mut info = unsafe { std::mem::zeroed::<libc::siginfo_t>() };
    // SAFETY: the pointer is to a live local variable of the right type.
    if unsafe { libc::waitid(libc::P_ALL, 0, &mut info, options) } < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: a `waitid` that succeeds fills in the child's number.
    let pid = Pid::from_raw(unsafe { info.si_pid() }).ok_or(io::ErrorKind::InvalidData)?;
    Ok((pid, matches!(info.si_code, libc::CLD_EXITED | libc::CLD_KILLED | libc::CLD_DUMPED)))
}

/// Waits for a child to exit, and returns its wait status and its cost.
pub(super) fn reap(child: Pid) -> io::Result<(i32, Usage)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is valid.
    let mut usage = unsafe { std::mem::zeroed::<libc::rusage>() };
    // SAFETY: both pointers are to live local variables of the right types.
    if unsafe { libc::wait4(child.as_raw_nonzero().get(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((status, usage.into()))
}

/// The cost of all the children that have been reaped.
pub(super) fn usage_of_reaped() -> Usage {
    // SAFETY: `rusage` is plain integers, for which zero is valid, and it is a valid place for the result.
    unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage.into()
    }
}

/// Kills and reaps every descendant of this process, which must be a subreaper. Each child that dies hands
/// its own children to this process, so the loop reaches even those that have left the group and the session.
pub(super) fn kill_descendants() -> anyhow::Result<()> {
    let me = rustix::process::getpid().as_raw_nonzero().get();
    // The wait fails once there is no child left, which is usually at once.
    while rustix::process::wait(WaitOptions::NOHANG).is_ok() {
        let stats = procfs::process::all_processes()?.filter_map(|process| process.ok()?.stat().ok());
        let children = stats.filter(|stat| stat.ppid == me).filter_map(|stat| Pid::from_raw(stat.pid));
        let killed: Vec<Pid> =
            children.filter(|&child| rustix::process::kill_process(child, Signal::KILL).is_ok()).collect();
        if killed.is_empty() {
            // What is left has become another user's, and cannot be killed.
            break;
        }
        for child in killed {
            reap(child)?;
        }
    }
    Ok(())
}
