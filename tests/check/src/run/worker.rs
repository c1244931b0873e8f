//! Runs jobs at arm's length, so that a collector that crashes or hangs is a result like any other.
//!
//! A worker is a thread, or this program started again. A process talks JSON lines over a socket that is its
//! standard input, which leaves the collector free to print.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use gclab_core::{CollectorSpec, Registry};
use serde::Serialize;

use super::job::{Job, Message};
use super::{Check, Fault, Reached, Rule};

/// In a worker process, names the collector.
const WORKER_VARIABLE: &str = "GCLAB_CHECK_WORKER";

/// If this process was started by [`Check::in_processes`], serves it and exits. Otherwise returns at once.
pub fn serve_if_worker(registry: &Registry) {
    let Ok(name) = std::env::var(WORKER_VARIABLE) else { return };
    let serve = || -> Result<(), Box<dyn std::error::Error>> {
        let (spec, socket) =
            (registry.find(&name)?, UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
        let (jobs, queue) = channel::<Job>();
        let reader = BufReader::new(socket.try_clone()?);
        // The socket is watched meanwhile, so that a job that hangs does not outlive the checker.
        std::thread::spawn(move || {
            let mut received = reader.lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
            let _ = received.try_for_each(|job| jobs.send(job));
            std::process::exit(0);
        });
        queue.iter().for_each(|job| job.perform(spec, &|message| _ = send_line(&socket, &message)));
        Ok(())
    };
    let served = serve().inspect_err(|error| eprintln!("error: {WORKER_VARIABLE} is set, but: {error}"));
    std::process::exit(i32::from(served.is_err()));
}

fn send_line(mut socket: &UnixStream, value: &impl Serialize) -> io::Result<()> {
    socket.write_all((serde_json::to_string(value)? + "\n").as_bytes())
}

/// What came of a job.
pub(super) struct Verdict {
    pub(super) result: Result<Reached, Fault>,
    pub(super) hung: bool,
    pub(super) collections: u64,
    pub(super) options: Vec<String>,
    /// The steps that did something, if they were narrated.
    pub(super) steps: Vec<(usize, String)>,
    /// What a process wrote to its standard error during a job that failed.
    pub(super) stderr: String,
}

impl Verdict {
    /// The kind of rule that was broken, if any.
    pub(super) fn broken(&self) -> Option<Rule> {
        self.result.as_ref().err().map(|fault| fault.rule)
    }
}

enum Link {
    Thread { jobs: Sender<Job>, messages: Receiver<Message> },
    Process { child: Child, socket: BufReader<UnixStream>, stderr: File },
}

impl Link {
    fn thread(spec: CollectorSpec) -> io::Result<Self> {
        let ((jobs, queue), (outbox, messages)) = (channel::<Job>(), channel());
        let serve =
            move || queue.iter().for_each(|job| job.perform(&spec, &|message| _ = outbox.send(message)));
        std::thread::Builder::new().stack_size(8 << 20).spawn(serve)?;
        Ok(Self::Thread { jobs, messages })
    }

    fn process(spec: &CollectorSpec, arguments: &[std::ffi::OsString]) -> io::Result<Self> {
        if std::env::var_os(WORKER_VARIABLE).is_some() {
            return Err(io::Error::other("a worker must call serve_if_worker before it runs a check"));
        }
        let ((ours, theirs), stderr) = (UnixStream::pair()?, tempfile::tempfile()?);
        let child = Command::new(std::env::current_exe()?)
            .args(arguments)
            .env(WORKER_VARIABLE, spec.name)
            .env("RUST_BACKTRACE", "0")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(stderr.try_clone()?)
            .spawn()?;
        Ok(Self::Process { child, socket: BufReader::new(ours), stderr })
    }

    /// A worker that has gone is noticed by [`receive`](Self::receive).
    fn send(&mut self, job: &Job) -> io::Result<()> {
        match self {
            Self::Thread { jobs, .. } => _ = jobs.send(job.clone()),
            Self::Process { socket, stderr, .. } => {
                stderr.set_len(0)?;
                stderr.rewind()?;
                _ = send_line(socket.get_ref(), job);
            }
        }
        Ok(())
    }

    /// The next message, or `None` if there is none in time.
    fn receive(&mut self, limit: Duration) -> io::Result<Option<Message>> {
        let crashed = |how: String| Some(Message::Done(Err(format!("the collector crashed: {how}").into())));
        Ok(match self {
            Self::Thread { messages, .. } => match messages.recv_timeout(limit) {
                Ok(message) => Some(message),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => crashed("its thread has gone".into()),
            },
            Self::Process { child, socket, .. } => {
                socket.get_ref().set_read_timeout(Some(limit))?;
                let mut line = String::new();
                match socket.read_line(&mut line) {
                    Ok(_) if line.ends_with('\n') => Some(serde_json::from_str(&line)?),
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => None,
                    _ => crashed(child.wait()?.to_string()),
                }
            }
        })
    }

    fn stderr(&mut self) -> io::Result<String> {
        let mut text = Vec::new();
        if let Self::Process { stderr, .. } = self {
            stderr.rewind()?;
            stderr.take(16 << 10).read_to_end(&mut text)?;
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Self::Process { child, .. } = self {
            // Both fail only if it has been reaped already.
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

pub(super) struct Worker<'a> {
    pub(super) check: &'a Check,
    /// Started when needed, and again after each failure of safety, which may have left anything behind.
    link: Option<Link>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(check: &'a Check) -> Self {
        Self { check, link: None }
    }

    /// Runs `job`, which has hung if it is silent for `patience` longer than it is meant to take.
    pub(super) fn run(&mut self, job: &Job, patience: Duration) -> io::Result<Verdict> {
        let mut link = match (self.link.take(), &self.check.worker_arguments) {
            (Some(link), _) => link,
            (None, Some(arguments)) => Link::process(&self.check.spec, arguments)?,
            (None, None) => Link::thread(self.check.spec.clone())?,
        };
        link.send(job)?;
        let (mut options, mut steps) = (Vec::new(), Vec::<(usize, String)>::new());
        let mut collections = 0;
        let result = loop {
            match (link.receive(job.duration() + patience)?, steps.last_mut()) {
                (Some(Message::Options(given)), _) => options = given,
                (Some(Message::Step(index, text)), Some((last, line))) if *last == index => {
                    *line += &format!("; {text}")
                }
                (Some(Message::Step(index, text)), _) => steps.push((index, text)),
                (Some(Message::Progress(count)), _) => collections = count,
                (Some(Message::Done(result)), _) => break Some(result),
                (None, _) => break None,
            }
        };
        let hung = result.is_none();
        let result = result.unwrap_or_else(|| {
            Err(format!("the collector hangs: nothing has happened for {patience:?}").into())
        });
        let stderr = if result.is_err() { link.stderr()? } else { String::new() };
        let verdict = Verdict { result, hung, collections, options, steps, stderr };
        self.link = (verdict.broken() != Some(Rule::Safety)).then_some(link);
        Ok(verdict)
    }
}
