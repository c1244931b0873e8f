//! One run: its command line, its process and its record.

use super::process::{self, Finished};
use super::vm::Vm;
use crate::hotspot;
use crate::measure::{hand_in, trace};
use crate::plan::Heap;
use crate::results::{FORMAT, Machine, Record, Setup, Status};
use crate::text::size_option;
use crate::workloads::{Program, Workload};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

/// The line with which a built-in workload ends its output.
pub const RESULT_PREFIX: &str = "result ";

/// One combination of VM, collector, workload, heap and options, checked and ready to run.
#[derive(Clone)]
pub struct Cell {
    pub(super) vm: Rc<Vm>,
    pub(super) collector: String,
    pub(super) workload: Rc<Workload>,
    /// The arguments of `java`, or `None` for a Rust workload.
    pub(super) java_arguments: Option<Rc<[String]>>,
    pub(super) heap: Heap,
    /// Unknown for the VM's default, and for a multiple until the minimum has been found.
    pub(super) heap_bytes: Option<u64>,
    pub(super) options: Vec<String>,
    pub(super) directory: Rc<Path>,
}

/// A finished run, whose raw trace or log lasts as long as this does.
pub struct Run {
    /// What was measured.
    pub record: Record,
    /// The raw trace or log.
    pub raw: PathBuf,
    _scratch: TempDir,
}

impl Cell {
    /// What its records say was run.
    pub fn setup(&self) -> Setup {
        Setup {
            vm: self.vm.name.clone(),
            build: self.vm.build.clone(),
            collector: self.collector.clone(),
            workload: self.workload.name.clone(),
            definition: self.workload.definition(),
            heap: self.heap.to_string(),
            heap_bytes: self.heap_bytes,
            options: self.options.clone(),
        }
    }

    /// The options that choose the collector and the heap, followed by the plan's.
    pub(super) fn vm_options(&self) -> Result<Vec<String>> {
        let mut options = self.vm.collector_options(&self.collector)?;
        if let Some(size) = self.heap_bytes.map(size_option) {
            options.extend([format!("-Xms{size}"), format!("-Xmx{size}")]);
        } else if self.heap == Heap::AsNeeded {
            // Staying under 32 GB keeps references as narrow as the other collectors have them.
            let spare_mb = (gclab_core::platform::physical_memory() / 4 * 3).min(31 << 30) >> 20;
            options.push(format!("-Xmx{spare_mb}m"));
        }
        options.extend_from_slice(&self.options);
        Ok(options)
    }

    fn command(&self, seed: u64, raw: &Path, latencies: &Path) -> Result<Vec<String>> {
        let (raw, latencies) = (raw.display(), latencies.display());
        let mut words = vec![self.vm.executable.clone()];
        if self.vm.is_gclab() {
            words.extend(["measure".to_owned(), format!("--trace={raw}")]);
        } else {
            words.push(format!(
                "-Xlog:gc*,safepoint:file=\"{raw}\":timemillis,uptimenanos,level,tags:filecount=0"
            ));
        }
        if let Some(arguments) = &self.java_arguments {
            words.extend(self.vm.is_gclab().then(|| "--".to_owned()));
            words.extend(self.vm_options()?);
            words.push(format!("-D{}={latencies}", hand_in::PROPERTY));
            words.extend_from_slice(arguments);
            words.extend(
                matches!(self.workload.program, Program::Builtin(..)).then(|| format!("seed={seed}")),
            );
        } else {
            words.extend([format!("--latencies={latencies}"), format!("--seed={seed}")]);
            words.extend(self.vm_options()?);
            let mut definition = self.workload.definition().into_iter();
            words.extend(
                definition.next().into_iter().chain(definition.map(|param| format!("--set={param}"))),
            );
        }
        Ok(words)
    }

    /// Runs it once. A run that goes wrong is a record too; an error means that nothing could be run.
    pub fn run(&self, run: u32, seed: u64, timeout: Duration) -> Result<Run> {
        let scratch = tempfile::Builder::new()
            .prefix("gclab-")
            .tempdir()
            .context("cannot create a temporary folder")?;
        let raw = scratch.path().join(if self.vm.is_gclab() { "trace.jsonl" } else { "gc.log" });
        let latencies = scratch.path().join("latencies.txt");
        let command = self.command(seed, &raw, &latencies)?;
        let started = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        if self.vm.is_gclab() {
            // The kernel marks the path of a replaced executable as deleted.
            ensure!(
                std::env::current_exe()?.exists(),
                "gclab has been rebuilt while it ran, so later runs would measure another build"
            );
        }
        let finished = process::run(&command, &self.directory, timeout)?;
        let (status, failure) = classify(&finished, timeout);
        let result = finished.output.lines().rev().find_map(|line| line.strip_prefix(RESULT_PREFIX));
        let mut record = Record {
            format: FORMAT,
            setup: self.setup(),
            held_out: self.workload.held_out,
            run,
            seed,
            command,
            directory: std::path::absolute(&self.directory)?.to_string_lossy().into_owned(),
            started,
            machine: Some(Machine::this()),
            status,
            failure,
            result: result
                .filter(|_| matches!(self.workload.program, Program::Builtin(..)))
                .map(String::from),
            output: finished.output.clone(),
            wall_ns: Some(finished.wall.as_nanos() as u64),
            cpu_ns: Some(finished.cpu_ns),
            peak_rss_bytes: Some(finished.peak_rss_bytes),
            ..Record::default()
        };
        if let Err(error) = self.read_measures(&mut record, &finished, &raw, &latencies)
            && record.status == Status::Ok
        {
            (record.status, record.failure) = (Status::Failed, Some(format!("{error:#}")));
        }
        Ok(Run { record, raw, _scratch: scratch })
    }

    fn read_measures(
        &self,
        record: &mut Record,
        finished: &Finished,
        raw: &Path,
        latencies: &Path,
    ) -> Result<()> {
        let hand_in = hand_in::read(latencies)?;
        record.latencies = hand_in.latencies;
        if let Some(warmed_up) = hand_in.warmed_up {
            let wall_ns = finished
                .end_epoch_ns
                .checked_sub(warmed_up.epoch_ns)
                .filter(|&ns| Some(ns) <= record.wall_ns);
            record.wall_ns = Some(wall_ns.context("the `measure` line gives a time outside the run")?);
            record.cpu_ns = Some(finished.cpu_ns.saturating_sub(warmed_up.cpu_ns));
        }
        let from = hand_in.warmed_up.map(|warmed_up| warmed_up.epoch_ns);
        if self.vm.is_gclab() {
            let whole;
            (record.profile, whole) = trace::read(raw, from).context("the run left no trace")?;
            ensure!(whole, "the run's trace ends early");
        } else if let Some(logged) = hotspot::read(&[raw.to_owned()], from)?.pop() {
            (record.profile, record.unread) = (logged.profile, logged.unread);
        }
        Ok(())
    }
}

fn classify(finished: &Finished, timeout: Duration) -> (Status, Option<String>) {
    let failed = !finished.status.success();
    // A thread other than the main one can die of it without changing the exit code.
    let out_of_memory = finished.output.lines().map(str::trim).find(|line| {
        let uncaught = line.starts_with("Exception in thread") || line.contains("UncaughtExceptionHandler");
        (failed || uncaught)
            && (line.contains("OutOfMemoryError") || line.starts_with("gclab: out of memory"))
    });
    match out_of_memory {
        Some(line) => (Status::OutOfMemory, Some(line.to_owned())),
        None if finished.timed_out => {
            (Status::Timeout, Some(format!("killed after {}", humantime::format_duration(timeout))))
        }
        None if failed => (Status::Failed, Some(finished.status.to_string())),
        None => (Status::Ok, None),
    }
}
