//! Runs one child process under a time limit, and reads what it cost.

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// So much of the beginning of the output is kept, and so much of its end.
const KEPT_OUTPUT_BYTES: u64 = 8 << 10;

/// A process that has ended.
pub(super) struct Finished {
    pub status: ExitStatus,
    pub timed_out: bool,
    pub wall: Duration,
    pub end_epoch_ns: u64,
    pub cpu_ns: u64,
    pub peak_rss_bytes: u64,
    /// Standard output and error together.
    pub output: String,
}

/// Runs `words` in `directory`. Nothing that it starts outlives it, and it does not outlive gclab.
pub(super) fn run(words: &[String], directory: &Path, timeout: Duration) -> Result<Finished> {
    let output = tempfile::tempfile().context("cannot create a temporary file")?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(directory).process_group(0);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
    // These would add options that the recorded command does not show.
    for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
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

    let start = Instant::now();
    let child = Pid::from_child(&command.spawn().with_context(|| format!("cannot start {}", words[0]))?);
    let (ended, watched) = mpsc::channel::<()>();
    let watchdog = std::thread::spawn(move || {
        watched.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout)
            && kill_process_group(child, Signal::KILL).is_ok()
    });
    // The child stays a zombie until `reap`, so that its number cannot be reused before the kills.
    let waited = rustix::io::retry_on_intr(|| {
        waitid(WaitId::Pid(child), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
    });
    let (wall, end_epoch_ns) = (start.elapsed(), crate::measure::epoch_ns());
    drop(ended);
    let killed = watchdog.join().expect("the watchdog does not panic");
    // This fails if the group is empty, as it usually is.
    let _ = kill_process_group(child, Signal::KILL);
    waited?;
    let (status, usage) = reap(child)?;
    let ns = |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000;
    Ok(Finished {
        status,
        timed_out: killed && !status.success(),
        wall,
        end_epoch_ns,
        cpu_ns: ns(usage.ru_utime) + ns(usage.ru_stime),
        peak_rss_bytes: usage.ru_maxrss as u64 * 1024,
        output: excerpt(&output)?,
    })
}

fn reap(child: Pid) -> io::Result<(ExitStatus, libc::rusage)> {
    // SAFETY: `rusage` is plain integers, for which zero is valid.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    // SAFETY: both pointers are to live local variables of the right types.
    if unsafe { libc::wait4(child.as_raw_nonzero().get(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage))
}

fn excerpt(file: &File) -> io::Result<String> {
    let read = |start: u64, length: u64| {
        let mut bytes = vec![0; length as usize];
        file.read_exact_at(&mut bytes, start).map(|()| String::from_utf8_lossy(&bytes).into_owned())
    };
    match file.metadata()?.len() {
        length if length <= 2 * KEPT_OUTPUT_BYTES => read(0, length),
        length => {
            let (head, tail) =
                (read(0, KEPT_OUTPUT_BYTES)?, read(length - KEPT_OUTPUT_BYTES, KEPT_OUTPUT_BYTES)?);
            Ok(format!("{head}\n[{} bytes left out]\n{tail}", length - 2 * KEPT_OUTPUT_BYTES))
        }
    }
}
