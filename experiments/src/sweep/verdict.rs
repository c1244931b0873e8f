//! Decides whether a run did its work.
//!
//! gclab counts heap exhaustions and uncaught exceptions, so its output only supplies the words for them. HotSpot
//! can log exceptions too, but at a cost for each one thrown. It is therefore told to exit when its heap is
//! exhausted, and a thread's death is taken from the notice that it prints.

use super::printed::Printed;
use crate::measure::Mishaps;
use crate::results::Status;
use crate::text::counted;
use crate::workloads::{Expected, Mishap};
use std::process::ExitStatus;
use std::time::Duration;

/// The exit code of a VM that `-XX:+ExitOnOutOfMemoryError` has ended.
const OUT_OF_MEMORY_EXIT: i32 = 3;

/// What is known of how a run went.
pub(super) struct Evidence<'a> {
    pub status: ExitStatus,
    /// The time limit, if it was killed there.
    pub killed_after: Option<Duration>,
    /// What the VM counted, if it tells.
    pub mishaps: Option<Mishaps>,
    pub printed: &'a Printed,
}

/// Whether a line names an `OutOfMemoryError` that a larger heap would cure. The limit on direct buffers
/// follows the heap's size, so theirs is one.
fn is_want_of_heap(line: &str) -> bool {
    let other_limits = ["Metaspace", "class space", "native thread", "exceeds VM limit"];
    line.contains("OutOfMemoryError") && !other_limits.iter().any(|limit| line.contains(limit))
}

impl Evidence<'_> {
    fn terminating(&self) -> Option<&String> {
        self.printed.terminating.as_ref().filter(|_| self.status.code() == Some(OUT_OF_MEMORY_EXIT))
    }

    /// The death of a thread, unless that is expected and the program then exited as it should.
    fn death(&self, expected: &Expected) -> Option<String> {
        if expected.allows(Mishap::UncaughtException) && self.status.success() {
            return None;
        }
        match self.mishaps.map(|mishaps| mishaps.uncaught_exceptions) {
            None => self.printed.uncaught.clone(),
            Some(0) => None,
            Some(count) => Some(
                self.printed
                    .uncaught
                    .clone()
                    .unwrap_or_else(|| format!("{} died of an uncaught exception", counted(count, "thread"))),
            ),
        }
    }

    fn exhaustion(&self, expected: &Expected) -> Option<String> {
        let notice = self.terminating().cloned().or_else(|| self.death(expected));
        if let Some(notice) = notice.filter(|notice| is_want_of_heap(notice)) {
            return Some(notice);
        }
        if self.printed.could_not_start && self.printed.names_out_of_memory && !self.status.success() {
            return Some("the heap is too small for the VM to start".to_owned());
        }
        let count = self.mishaps.map_or(0, |mishaps| mishaps.heap_exhaustions);
        let is_excused = expected.allows(Mishap::OutOfMemory) && self.status.success();
        (count > 0 && !is_excused).then(|| format!("the heap was exhausted {}", counted(count, "time")))
    }

    /// The run's status, and the cause unless that is `Ok`.
    pub fn verdict(&self, expected: &Expected) -> (Status, Option<String>) {
        if let Some(cause) = self.exhaustion(expected) {
            return (Status::OutOfMemory, Some(cause));
        }
        if let Some(limit) = self.killed_after {
            return (Status::Timeout, Some(format!("killed after {}", humantime::format_duration(limit))));
        }
        let exit = (!self.status.success()).then(|| self.status.to_string());
        let failure = match (exit, self.terminating().cloned().or_else(|| self.death(expected))) {
            (Some(exit), Some(notice)) => Some(format!("{exit}; {notice}")),
            (exit, notice) => exit.or(notice),
        };
        let missing = || Some(format!("the output lacks the line `{}`", self.printed.missing.as_ref()?));
        match failure.or_else(missing) {
            Some(cause) => (Status::Failed, Some(cause)),
            None => (Status::Ok, None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::process::ExitStatusExt;

    const NULL: &str = "Exception in thread \"a\" java.lang.NullPointerException";
    const HEAP: &str = "Exception in thread \"a\" java.lang.OutOfMemoryError: Java heap space";
    const THREADS: &str =
        "Exception in thread \"a\" java.lang.OutOfMemoryError: unable to create native thread";

    fn status(code: i32, counts: Option<(u64, u64)>, uncaught: Option<&str>, allowed: &[Mishap]) -> Status {
        let printed = Printed { uncaught: uncaught.map(String::from), ..Printed::default() };
        let mishaps = counts
            .map(|(heap_exhaustions, uncaught_exceptions)| Mishaps { heap_exhaustions, uncaught_exceptions });
        let evidence = Evidence {
            status: ExitStatus::from_raw(code << 8),
            killed_after: None,
            mishaps,
            printed: &printed,
        };
        evidence.verdict(&Expected::new(allowed.iter().copied().collect(), None)).0
    }

    #[test]
    fn the_vms_counts_outrank_the_output() {
        assert_eq!(status(0, Some((0, 0)), Some(HEAP), &[]), Status::Ok);
        assert_eq!(status(0, Some((1, 0)), None, &[]), Status::OutOfMemory);
        assert_eq!(status(0, Some((0, 1)), None, &[]), Status::Failed);
    }

    #[test]
    fn without_counts_the_vms_notice_decides() {
        assert_eq!(status(0, None, Some(NULL), &[]), Status::Failed);
        assert_eq!(status(0, None, Some(HEAP), &[]), Status::OutOfMemory);
        assert_eq!(status(1, None, Some(THREADS), &[]), Status::Failed);
    }

    #[test]
    fn an_expectation_excuses_only_its_own_mishap_and_no_exit_code() {
        let (memory, death) = (Mishap::OutOfMemory, Mishap::UncaughtException);
        assert_eq!(status(0, Some((1, 0)), None, &[memory]), Status::Ok);
        assert_eq!(status(0, Some((1, 1)), Some(NULL), &[memory]), Status::Failed);
        assert_eq!(status(0, Some((1, 1)), Some(HEAP), &[death]), Status::OutOfMemory);
        assert_eq!(status(0, Some((1, 1)), Some(HEAP), &[memory, death]), Status::Ok);
        assert_eq!(status(1, Some((0, 1)), Some(NULL), &[death]), Status::Failed);
        assert_eq!(status(1, Some((1, 0)), None, &[memory]), Status::OutOfMemory);
    }
}
