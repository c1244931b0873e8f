//! Measures what else had the processors during a run.
//!
//! Over any interval, on the processors that the run may use,
//!
//! ```text
//! processors × elapsed time = idle + the run's own CPU time + steal + other processes
//! ```
//!
//! and all but the last can be read. Threads of the run that wait for each other change nothing in this sum, so a
//! program with more threads than processors does not disturb itself. The kernel's count of busy time is not used,
//! because it is only a sample taken at each timer tick, whereas idle time and CPU time are measured.

use crate::results::Disturbance;
use crate::text::parse_number;
use anyhow::{Context, Result, ensure};
use rustix::thread::CpuSet;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// The kernel rounds idle time to hundredths of a second, which no longer matters in a window of this length.
const LEAST_WINDOW: Duration = Duration::from_millis(400);

/// The time between samples, until the run is a hundred times as old.
const PERIOD: Duration = Duration::from_millis(100);

/// A sample that is this late, while the run used no processor, shows that both were stopped or frozen.
const FROZEN_AFTER: Duration = Duration::from_millis(250);

/// The percentage of the processors' time that may go elsewhere during a run that is not disturbed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tolerance(f64);

impl Tolerance {
    /// No run counts as disturbed.
    pub const ANY: Self = Self(100.0);
    const USUAL: Self = Self(5.0);
    const VARIABLE: &str = "GCLAB_MAX_DISTURBANCE";

    /// The usual tolerance, unless the environment gives one for this machine.
    pub fn of_this_machine() -> Result<Self> {
        let Some(text) = std::env::var_os(Self::VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(Self::USUAL);
        };
        let text = text.to_string_lossy();
        let percent = parse_number(text.trim().trim_end_matches('%')).context(Self::VARIABLE)?;
        ensure!(percent <= 100.0, "{}: `{text}` is not a percentage from 0 to 100", Self::VARIABLE);
        Ok(Self(percent))
    }
}

/// Times that only grow, at one moment.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sample {
    at_ns: u64,
    idle_ns: u64,
    steal_ns: u64,
    own_ns: u64,
}

/// What the processors did during a run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Load {
    processors: u32,
    start_epoch_ns: u64,
    samples: Vec<Sample>,
    stopped_ns: u64,
}

impl Load {
    /// The disturbance of the whole run, or of its part after a warm-up.
    pub fn disturbance(&self, from_epoch_ns: Option<u64>, tolerance: Tolerance) -> Disturbance {
        let last = self.samples[self.samples.len() - 1];
        let from_ns = from_epoch_ns.map_or(0, |from| from.saturating_sub(self.start_epoch_ns));
        let from_ns = from_ns.min(last.at_ns.saturating_sub(LEAST_WINDOW.as_nanos() as u64));
        let first = self.samples.iter().rfind(|sample| sample.at_ns <= from_ns).unwrap_or(&self.samples[0]);
        let grown = |time: fn(&Sample) -> u64| time(&last).saturating_sub(time(first)) as f64;

        let elapsed = grown(|sample| sample.at_ns).max(1.0);
        let capacity = elapsed * f64::from(self.processors);
        let busy = (capacity - grown(|sample| sample.idle_ns)).max(0.0);
        let steal = grown(|sample| sample.steal_ns);
        let others = (busy - grown(|sample| sample.own_ns) - steal).max(0.0);
        Disturbance {
            others_percent: 100.0 * others / capacity,
            // The host steals only from processors that have work, so idle ones must not dilute it.
            steal_percent: 100.0 * steal / busy.max(elapsed),
            stopped_ns: self.stopped_ns,
            tolerated_percent: tolerance.0,
        }
    }

    /// Whether the run looks disturbed, but by so little that the kernel's rounding could be the cause.
    fn is_in_doubt(&self, tolerance: Tolerance) -> bool {
        let elapsed_ns = self.samples[self.samples.len() - 1].at_ns;
        // Each processor's idle time, wait for input and steal are rounded separately.
        let error_ns = 2.0 * tick_ns() as f64 * f64::from(self.processors);
        let error_percent = 100.0 * error_ns / (elapsed_ns as f64 * f64::from(self.processors));
        let found = self.disturbance(None, tolerance);
        found.is_excessive()
            && found.percent() - error_percent <= tolerance.0
            && elapsed_ns < LEAST_WINDOW.as_nanos() as u64
    }
}

/// The unit of the times in /proc.
pub(super) fn tick_ns() -> u64 {
    1_000_000_000 / procfs::ticks_per_second()
}

/// The number of `allowed` processors in the text of /proc/stat, and their idle and steal ticks. The procfs
/// crate drops the processors' numbers, which are needed where some are offline.
fn idle_and_steal(stat: &str, allowed: impl Fn(usize) -> bool) -> (u32, u64, u64) {
    let (mut processors, mut idle, mut steal) = (0, 0, 0);
    for line in stat.lines().filter_map(|line| line.strip_prefix("cpu")).filter(|line| !line.starts_with(' '))
    {
        let numbers: Vec<u64> = line.split(' ').map_while(|word| word.parse().ok()).collect();
        if let [number, _user, _nice, _system, idling, waiting, _irq, _soft_irq, stolen, ..] = numbers[..]
            && allowed(number as usize)
        {
            processors += 1;
            idle += idling + waiting;
            steal += stolen;
        }
    }
    (processors, idle, steal)
}

/// Takes the samples of one run.
pub(super) struct Watch {
    allowed: CpuSet,
    start: Instant,
    frozen: Duration,
    load: Load,
}

impl Watch {
    pub fn start() -> Result<Self> {
        let load = Load {
            processors: 0,
            start_epoch_ns: crate::measure::epoch_ns(),
            samples: Vec::new(),
            stopped_ns: 0,
        };
        let allowed = rustix::thread::sched_getaffinity(None)?;
        let mut watch = Self { allowed, start: Instant::now(), frozen: Duration::ZERO, load };
        watch.sample(0)?;
        Ok(watch)
    }

    /// How long to wait for the next sample. It grows, so that a run of days has few samples too.
    pub fn period(&self) -> Duration {
        PERIOD.max(self.start.elapsed() / 100)
    }

    /// The time for which this process and the run were both stopped, as by a batch system or a container's pause.
    pub fn frozen(&self) -> Duration {
        self.frozen
    }

    /// Takes a sample, at which the run has used `cpu_ns`.
    pub fn sample(&mut self, cpu_ns: u64) -> Result<()> {
        let stat = std::fs::read_to_string("/proc/stat").context("cannot read /proc/stat")?;
        let (processors, idle, steal) =
            idle_and_steal(&stat, |number| number < CpuSet::MAX_CPU && self.allowed.is_set(number));
        ensure!(processors > 0, "/proc/stat lists none of this process's processors");
        let sample = Sample {
            at_ns: self.start.elapsed().as_nanos() as u64,
            idle_ns: idle * tick_ns(),
            steal_ns: steal * tick_ns(),
            own_ns: cpu_ns + gclab_core::platform::process_cpu_time().as_nanos() as u64,
        };
        if let Some(previous) = self.load.samples.last() {
            // The run's own threads can also keep this one waiting, but then they have used that time.
            let used = Duration::from_nanos(sample.own_ns.saturating_sub(previous.own_ns));
            let late =
                Duration::from_nanos(sample.at_ns - previous.at_ns).saturating_sub(self.period() + used);
            if late > FROZEN_AFTER {
                self.frozen += late;
            }
        }
        self.load.processors = processors;
        self.load.samples.push(sample);
        Ok(())
    }

    /// Ends the watch. After a run that was too short to judge, it looks at the machine for a moment longer.
    pub fn finish(mut self, cpu_ns: u64, stopped: Duration, tolerance: Tolerance) -> Result<Load> {
        self.sample(cpu_ns)?;
        self.load.stopped_ns = stopped.max(self.frozen).as_nanos() as u64;
        while self.load.is_in_doubt(tolerance) {
            std::thread::sleep(PERIOD / 5);
            self.sample(cpu_ns)?;
        }
        Ok(self.load)
    }
}

/// Whether a run that started now would probably not be disturbed.
pub fn machine_is_quiet(tolerance: Tolerance) -> Result<bool> {
    let mut watch = Watch::start()?;
    std::thread::sleep(LEAST_WINDOW);
    watch.sample(0)?;
    Ok(!watch.load.disturbance(None, tolerance).is_excessive())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A load from samples of elapsed, idle, steal and own milliseconds.
    fn load(processors: u32, samples: &[[u64; 4]]) -> Load {
        let sample = |times: &[u64; 4]| {
            let [at_ns, idle_ns, steal_ns, own_ns] = times.map(|ms| ms * 1_000_000);
            Sample { at_ns, idle_ns, steal_ns, own_ns }
        };
        let samples = [Sample::default()].into_iter().chain(samples.iter().map(sample)).collect();
        Load { processors, start_epoch_ns: 0, samples, stopped_ns: 0 }
    }

    fn judged(load: &Load, from_epoch_ns: Option<u64>) -> (f64, f64, bool) {
        let found = load.disturbance(from_epoch_ns, Tolerance::USUAL);
        (found.others_percent, found.steal_percent, found.is_excessive())
    }

    #[test]
    fn a_run_that_fills_every_processor_does_not_disturb_itself() {
        assert_eq!(judged(&load(2, &[[1000, 0, 0, 1990]]), None), (0.5, 0.0, false));
    }

    #[test]
    fn other_processes_and_steal_time_disturb() {
        assert_eq!(judged(&load(2, &[[1000, 0, 0, 1000]]), None), (50.0, 0.0, true));
        assert_eq!(judged(&load(64, &[[1000, 63_000, 300, 700]]), None), (0.0, 30.0, true));
    }

    #[test]
    fn only_the_part_after_a_warm_up_is_judged() {
        let late_burst = load(2, &[[19_000, 19_000, 0, 19_000], [20_000, 19_000, 0, 20_000]]);
        assert_eq!(judged(&late_burst, None), (2.5, 0.0, false));
        assert_eq!(judged(&late_burst, Some(19_050_000_000)), (50.0, 0.0, true));
    }

    #[test]
    fn rounding_in_a_short_run_is_not_taken_for_a_disturbance() {
        assert!(load(2, &[[15, 10, 0, 11]]).is_in_doubt(Tolerance::USUAL));
        assert!(!load(2, &[[15, 20, 0, 11]]).is_in_doubt(Tolerance::USUAL));
        assert!(!load(2, &[[55, 0, 0, 11]]).is_in_doubt(Tolerance::USUAL));
    }

    #[test]
    fn only_the_allowed_processors_count() {
        let stat =
            "cpu  9 9 9 999 9 9 9 99 0 0\ncpu0 1 0 1 10 1 0 0 2 0 0\ncpu2 1 0 1 20 3 0 0 4 0 0\nintr 5\n";
        assert_eq!(idle_and_steal(stat, |_| true), (2, 34, 6));
        assert_eq!(idle_and_steal(stat, |number| number == 2), (1, 23, 4));
    }
}
