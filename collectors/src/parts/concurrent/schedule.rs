//! Which cycle comes next: what the program has asked for, and what the policies find due.

use std::time::Duration;

use gclab_core::{Cause, Cycles, Usage};
use gclab_policies::concurrent::{Coverage, Occupancy, Outcome, Policies, Reason};

/// How long a complete old marking waits for allocation to start the cycle that uses it.
const LINGER: Duration = Duration::from_millis(200);

/// What has started a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    /// A policy, or a failed allocation.
    Due(Reason),
    /// The program or the runtime.
    Asked(Cause),
}

/// The start of a cycle.
#[derive(Clone, Debug)]
pub struct Start {
    /// Its number in the log.
    pub id: u64,
    /// What it covers.
    pub coverage: Coverage,
    /// Why it runs.
    pub why: Why,
    /// The heap as it began.
    pub heap: Occupancy,
    /// Whether it must leave no garbage, and nothing young.
    pub is_thorough: bool,
    pub(super) usage: Usage,
}

/// The policies, and the cycles that are wanted.
///
/// A request for a whole cycle counts as a started cycle at once, so that whoever has made it can wait for
/// [`Cycles::finished`] to catch up, even if other cycles must end first.
pub(super) struct Schedule {
    pub(super) policies: Policies,
    pub(super) counts: Cycles,
    /// What `counts.finished` becomes when the present cycle ends.
    serving: u64,
    /// How many cycles in a row have left the same request unmet.
    repeats: usize,
    /// A whole cycle that has been asked for, and whether it must be thorough.
    request: Option<(Why, bool)>,
    /// Any cycle that is wanted, and whether it must be major.
    due: Option<(Why, bool)>,
    /// When the old marking ran out of grey objects.
    old_marked_at: Option<Duration>,
    /// The cycle that is under way.
    pub(super) running: Option<Start>,
    /// The cycle that began the old marking.
    pub(super) major: Option<Start>,
    /// What the last cycle left in use.
    pub(super) left_in_use: usize,
    /// Set for the last attempt before memory runs out.
    pub(super) clears_soft_references: bool,
}

impl Schedule {
    pub(super) fn new(policies: Policies) -> Self {
        Self {
            policies,
            counts: Cycles::default(),
            serving: 0,
            repeats: 0,
            request: None,
            due: None,
            old_marked_at: None,
            running: None,
            major: None,
            left_in_use: 0,
            clears_soft_references: false,
        }
    }

    /// Whether a cycle should start as soon as none is under way.
    pub(super) fn is_wanted(&self) -> bool {
        self.request.or(self.due).is_some()
    }

    /// Whether the program or the runtime has asked for the present cycle or the next, and so may be waiting.
    pub(super) fn is_asked_for(&self) -> bool {
        self.request.is_some()
            || self.running.as_ref().is_some_and(|start| matches!(start.why, Why::Asked(_)))
    }

    /// Asks for a whole cycle that has yet to start. Returns the count of finished cycles that shows its end.
    pub(super) fn request(&mut self, why: Why, is_thorough: bool) -> u64 {
        self.counts.started += u64::from(self.request.is_none());
        self.request = Some((why, is_thorough || self.request.is_some_and(|(_, was_thorough)| was_thorough)));
        self.counts.started
    }

    /// Asks for a cycle of any kind, unless one is under way. Returns the count of finished cycles that shows its end.
    pub(super) fn want(&mut self, why: Why) -> u64 {
        if self.running.is_some() || self.request.is_some() {
            return self.counts.started;
        }
        self.due.get_or_insert((why, false));
        self.counts.started + 1
    }

    /// What the next cycle would cover.
    fn coverage(&self, heap: &Occupancy) -> Coverage {
        let Some(majors) = &self.policies.majors else { return Coverage::Whole };
        let must_be_major = self.request.is_some() || self.due.is_some_and(|(_, is_major)| is_major);
        match &self.major {
            Some(_) if must_be_major || self.old_marked_at.is_some() || majors.is_urgent(heap) => {
                Coverage::EndOld
            }
            Some(_) => Coverage::Young,
            None if must_be_major => Coverage::Whole,
            None => majors.coverage(heap),
        }
    }

    /// Asks the trigger, after mutators have taken memory.
    pub(super) fn ask_trigger(&mut self, heap: &Occupancy) {
        if self.running.is_none() && !self.is_wanted() {
            let coverage = self.coverage(heap);
            self.due = self.policies.trigger.is_due(heap, coverage).map(|reason| (Why::Due(reason), false));
            self.ask_timers(heap);
        }
    }

    /// Asks the timers, between cycles.
    pub(super) fn ask_timers(&mut self, heap: &Occupancy) {
        let has_lingered = self.old_marked_at.is_some_and(|at| heap.now.saturating_sub(at) >= LINGER);
        // An old marking that is under way is the major cycle that a timer wants.
        let timer =
            self.policies.timers.is_due(heap).filter(|&(_, is_major)| !is_major || self.major.is_none());
        let due = timer.or(has_lingered.then_some((Reason::OldMarked, true)));
        self.due = self.due.or(due.map(|(reason, is_major)| (Why::Due(reason), is_major)));
    }

    /// Notes that the old marking has run out of grey objects.
    pub(super) fn old_is_marked(&mut self, now: Duration) {
        self.old_marked_at.get_or_insert(now);
    }

    /// Whether the old marking has work that mutators may have to pay for.
    pub(super) fn is_marking_old(&self) -> bool {
        self.major.is_some() && self.old_marked_at.is_none()
    }

    /// Starts the cycle that is wanted. `id` gets the number of the major collection that it ends, if any.
    pub(super) fn begin(
        &mut self,
        heap: Occupancy,
        usage: Usage,
        id: impl FnOnce(Option<u64>) -> u64,
    ) -> Start {
        let coverage = self.coverage(&heap);
        let (why, _) = self.request.or(self.due.take()).expect("a cycle is wanted");
        let served = self.request.take_if(|_| coverage == Coverage::Whole);
        if self.request.is_none() {
            self.counts.started += u64::from(served.is_none());
            self.serving = self.counts.started;
        }
        let id = id(self.major.as_ref().filter(|_| coverage == Coverage::EndOld).map(|major| major.id));
        let is_thorough = served.is_some_and(|(_, is_thorough)| is_thorough);
        let start = Start { id, coverage, why, heap, is_thorough, usage };
        if coverage == Coverage::BeginOld {
            self.major = Some(start.clone());
        }
        self.running.insert(start).clone()
    }

    /// Before the present cycle ends: if it was asked to leave no garbage but `was_cramped`, another follows, and whoever
    /// asked waits for that too.
    pub(super) fn repeat_if(&mut self, was_cramped: bool) {
        /// Each has the room that the last has made, so few are needed. The program may make garbage as fast, though.
        const MOST_REPEATS: usize = 16;
        let asked =
            self.running.as_ref().filter(|start| start.is_thorough && matches!(start.why, Why::Asked(_)));
        match asked.filter(|_| was_cramped && self.repeats < MOST_REPEATS) {
            Some(start) => {
                self.request = Some((self.request.map_or(start.why, |(why, _)| why), true));
                (self.serving, self.repeats) = (self.counts.finished, self.repeats + 1);
            }
            None => self.repeats = 0,
        }
    }

    /// Ends the present cycle, and tells the policies.
    pub(super) fn end(&mut self, outcome: &Outcome) {
        (self.running, self.counts.finished, self.left_in_use) = (None, self.serving, outcome.after.used);
        if outcome.coverage.frees_old() {
            (self.major, self.old_marked_at) = (None, None);
        }
        let Policies { trigger, timers, majors, sizing, .. } = &mut self.policies;
        trigger.record(outcome);
        timers.record(outcome);
        sizing.record(outcome);
        if let Some(majors) = majors {
            majors.record(outcome);
        }
    }

    /// Has a full collection stand for whatever cycle was wanted.
    pub(super) fn supersede(&mut self) {
        self.counts.started += u64::from(self.due.take().is_some() && self.request.is_none());
        (self.request, self.serving) = (None, self.counts.started);
    }
}
