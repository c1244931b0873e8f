//! One run: its process and its record.

use super::cell::Cell;
use super::printed::Printed;
use super::verdict::Evidence;
use crate::measure::{Account, hand_in, peer, trace};
use crate::process::{self, Ending, Job, Scratch};
use crate::results::{FORMAT, Machine, Record, Status};
use crate::text::{MB, mb, plain};
use crate::workloads::Program;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A VM rounds its heap up to whole pages or regions: by at most this, or an eighth if that is more.
const MOST_ROUNDING_BYTES: u64 = 8 * MB;

/// A finished run, whose raw trace or log lasts as long as this does.
pub struct Run {
    /// What was measured.
    pub record: Record,
    /// The raw trace or log.
    pub raw: PathBuf,
    /// The exit code, unless a signal ended it.
    pub exit_code: Option<i32>,
    /// Whether the VM came as far as the program.
    pub vm_started: bool,
    pub(super) _scratch: Scratch,
}

impl Run {
    /// Gives up the raw trace or log.
    pub fn into_record(self) -> Record {
        self.record
    }
}

impl Cell {
    /// Runs it once. A run that goes wrong is a record too; an error means that nothing could be run.
    pub fn run(&self, run: u32, seed: u64, timeout: Duration) -> Result<Run> {
        let scratch = Scratch::new()?;
        let words = self.command(seed, scratch.path())?;
        let job = Job { words, timeout, tolerance: self.tolerance, is_peer: !self.vm.is_gclab() };
        let started = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        if self.vm.is_gclab() {
            // The kernel marks the path of a replaced executable as deleted.
            ensure!(
                std::env::current_exe()?.exists(),
                "gclab has been rebuilt while it ran, so later runs would measure another build"
            );
        }
        let finished = process::run(&job, &self.directory, &scratch)?;
        if let Some(java) = &self.java {
            java.content.check_unchanged()?;
        }

        let (ending, expected) = (&finished.ending, &self.workload.expected);
        let printed = Printed::read(&finished, expected.lines.as_deref().unwrap_or_default())?;
        let is_builtin = matches!(self.workload.program, Program::Builtin(..));
        let mut record = Record {
            format: FORMAT,
            setup: self.setup(),
            held_out: self.workload.held_out,
            run,
            seed,
            command: job.words,
            directory: std::path::absolute(&self.directory)?.to_string_lossy().into_owned(),
            started,
            machine: Some(Machine::this()),
            result: printed.result.clone().filter(|_| is_builtin),
            answer: (!is_builtin && expected.lines.is_none()).then(|| printed.hash.clone()),
            output: finished.output()?,
            wall_ns: Some(ending.wall.as_nanos() as u64),
            cpu_ns: Some(ending.cpu_ns),
            child_cpu_percent: (100 * ending.child_cpu_ns).checked_div(ending.all_cpu_ns),
            peak_rss_bytes: Some(ending.peak_rss_bytes),
            disturbance: Some(ending.load.disturbance(None, self.tolerance)),
            roles: Some(self.roles.clone()),
            ..Record::default()
        };

        let handed_in = self.read_hand_in(&mut record, ending, scratch.path());
        let from = handed_in.as_ref().ok().copied().flatten();
        let mut raw = scratch.path().join(Self::TRACE);
        let account = if self.vm.is_gclab() {
            read_trace(&mut record, &raw, from)
        } else {
            read_log(&mut record, &mut raw, scratch.path(), ending.pid, from)
        };
        let collector_cpu = &mut record.profile.collector_cpu_ns;
        *collector_cpu = ending.collector_cpu.since(from).max(*collector_cpu);
        let evidence = Evidence {
            status: ending.status(),
            killed_after: ending.timed_out.then_some(timeout),
            mishaps: account.as_ref().ok().and_then(|account| account.mishaps),
            printed: &printed,
        };
        (record.status, record.failure) = evidence.verdict(expected);

        let as_asked = account.as_ref().map_or(Ok(()), |account| self.check_as_asked(&mut record, account));
        let is_whole = account.and_then(|account| {
            ensure!(account.mishaps.is_some() || !self.vm.is_gclab(), "the run's trace ends early");
            Ok(())
        });
        // A run that went wrong explains its own missing measures, but not a heap that nobody asked for.
        let measured = if record.status == Status::Ok { handed_in.and(is_whole) } else { Ok(()) };
        if let Err(error) = as_asked.and(measured) {
            (record.status, record.failure) = (Status::Failed, Some(format!("{error:#}")));
        }
        let (exit_code, vm_started) = (ending.status().code(), !printed.could_not_start);
        Ok(Run { record, raw, exit_code, vm_started, _scratch: scratch })
    }

    /// Takes in the program's latencies and leaves its warm-up out. Returns the time at which that ended.
    fn read_hand_in(&self, record: &mut Record, ending: &Ending, scratch: &Path) -> Result<Option<u64>> {
        let hand_in = hand_in::read(&scratch.join(Self::LATENCIES))?;
        record.latencies = hand_in.latencies;
        let Some(warmed_up) = hand_in.warmed_up else { return Ok(None) };
        let wall_ns =
            ending.end_epoch_ns.checked_sub(warmed_up.epoch_ns).filter(|&ns| Some(ns) <= record.wall_ns);
        record.wall_ns = Some(wall_ns.context("the `measure` line gives a time outside the run")?);
        record.cpu_ns = Some(ending.cpu_ns.saturating_sub(warmed_up.cpu_ns));
        record.disturbance = Some(ending.load.disturbance(Some(warmed_up.epoch_ns), self.tolerance));
        Ok(Some(warmed_up.epoch_ns))
    }

    /// Gives the record the heap and collector that the VM really had, and fails if the plan asked for others.
    /// A wrapper script or a file of flags can change them in ways that the harness cannot see beforehand.
    fn check_as_asked(&self, record: &mut Record, account: &Account) -> Result<()> {
        let mut changes = Vec::new();
        if let Some(real) = &account.collector
            && real != self.vm.name_in_log(&self.collector)
        {
            changes.push(format!("{real} in place of {}", self.collector));
            record.setup.collector = real.clone();
        }
        record.max_heap_bytes = account.max_heap_bytes;
        if let Some((real, asked)) = account.max_heap_bytes.zip(self.heap_bytes)
            && real.abs_diff(asked) > MOST_ROUNDING_BYTES.max(asked / 8)
        {
            changes.push(format!("a heap of {} MB in place of {} MB", plain(mb(real)), plain(mb(asked))));
        }
        ensure!(
            changes.is_empty(),
            "something overrode the options: the VM ran with {}",
            changes.join(" and ")
        );
        Ok(())
    }
}

fn read_trace(record: &mut Record, path: &Path, from_epoch_ns: Option<u64>) -> Result<Account> {
    let (profile, account) = trace::read(path, from_epoch_ns).context("the run left no trace")?;
    record.profile = profile;
    Ok(account)
}

fn read_log(
    record: &mut Record,
    raw: &mut PathBuf,
    scratch: &Path,
    pid: i32,
    from_epoch_ns: Option<u64>,
) -> Result<Account> {
    let log = peer::Log::find(scratch, pid).context("the run left no log")?;
    raw.clone_from(&log.path);
    if log.is_of_child {
        // The child is the JVM that was asked for, and its own children cannot be told from it.
        record.child_cpu_percent = None;
    }
    let (logged, account) = log.read(from_epoch_ns)?;
    (record.profile, record.unread) = (logged.profile, logged.unread);
    Ok(account)
}
