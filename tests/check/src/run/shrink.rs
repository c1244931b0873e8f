//! Makes a failing case as small as it will go: drops runs of steps, then settings, then puts plain
//! collections in place of steps, then has proptest simplify each step, and goes round until nothing helps.

use std::io;
use std::time::{Duration, Instant};

use proptest::strategy::Just;

use super::Rule;
use super::job::Job;
use super::worker::{Verdict, Worker};
use crate::program::{Case, Collect, Draft, POISON, Step};

/// How long shrinking may take.
const TIME_LIMIT: Duration = Duration::from_secs(15);
/// How often a case is run before it counts as passing, if the failure comes and goes.
const RACY_TRIES: usize = 100;

struct Shrinker<'a, 'c> {
    worker: &'a mut Worker<'c>,
    draft: Draft,
    /// The kind of rule that the failure breaks. A case that breaks the other kind is not taken for it.
    rule: Option<Rule>,
    /// Whether the failure is a hang. If not, a slow case is not taken for it.
    hangs: bool,
    poisoned: bool,
    tries: usize,
    end: Instant,
    /// Each case that has failed, largest first.
    failures: Vec<Case>,
}

/// A shrunk failure.
pub(super) struct Shrunk {
    pub(super) verdict: Verdict,
    /// Whether it fails in some runs only.
    pub(super) racy: bool,
}

pub(super) fn shrink(worker: &mut Worker<'_>, draft: Draft, first: Verdict) -> io::Result<Shrunk> {
    let (failures, end) = (vec![draft.case()], Instant::now() + TIME_LIMIT);
    let mut shrinker = Shrinker {
        worker,
        draft,
        rule: first.broken(),
        hangs: first.hung,
        poisoned: false,
        tries: 1,
        end,
        failures,
    };
    for _ in 0..4 {
        if !shrinker.fails()? {
            shrinker.tries = RACY_TRIES;
        }
    }
    // Poison turns an odd symptom of a stale reference into a plain one, so it stays on if the failure does.
    shrinker.poisoned = true;
    shrinker.poisoned = shrinker.fails()?;
    while shrinker.drop_steps()? | shrinker.drop_settings()?
        || shrinker.ask_outright()?
        || shrinker.simplify_steps()?
    {}

    // The smallest is run again with full patience, to tell its steps.
    let Shrinker { worker, failures, tries, .. } = shrinker;
    let mut racy = tries > 1;
    let mut passed = None;
    for case in [failures.last(), failures.first()].into_iter().flatten() {
        for _ in 0..4 * RACY_TRIES {
            let verdict =
                worker.run(&Job::Case { case: case.clone(), narrated: true }, worker.check.patience)?;
            if verdict.broken() == first.broken() {
                return Ok(Shrunk { verdict, racy });
            }
            (racy, passed) = (true, Some(verdict));
        }
    }
    let Verdict { options, steps, .. } = passed.expect("the first case has been run");
    Ok(Shrunk { verdict: Verdict { options, steps, ..first }, racy })
}

impl Shrinker<'_, '_> {
    /// Whether the draft as it stands fails.
    fn fails(&mut self) -> io::Result<bool> {
        let (mut case, patience) = (self.draft.case(), self.worker.check.patience);
        case.settings.extend(self.poisoned.then(|| POISON.into()));
        let job = Job::Case { case: case.clone(), narrated: false };
        for _ in (0..self.tries).take_while(|_| Instant::now() < self.end) {
            let verdict = self.worker.run(&job, patience / if self.hangs { 40 } else { 10 })?;
            if verdict.broken() == self.rule && (self.hangs || !verdict.hung) {
                self.failures.push(case);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Drops runs of the items of `list`, from long runs to single items. Returns whether any went.
    fn drop_from<T>(&mut self, list: fn(&mut Draft) -> &mut Vec<T>) -> io::Result<bool> {
        let before = list(&mut self.draft).len();
        let mut run = before.div_ceil(2);
        while run > 0 {
            let mut end = list(&mut self.draft).len();
            while end > 0 {
                let start = end.saturating_sub(run);
                let dropped: Vec<_> = list(&mut self.draft).drain(start..end).collect();
                if !self.fails()? {
                    list(&mut self.draft).splice(start..start, dropped);
                }
                end = start;
            }
            run /= 2;
        }
        Ok(list(&mut self.draft).len() < before)
    }

    fn drop_steps(&mut self) -> io::Result<bool> {
        self.drop_from(|draft| &mut draft.steps)
    }

    fn drop_settings(&mut self) -> io::Result<bool> {
        self.drop_from(|draft| &mut draft.settings)
    }

    /// Tries a request for a collection in place of each step that may be there only to cause one. Returns
    /// whether any was replaced.
    fn ask_outright(&mut self) -> io::Result<bool> {
        let failures = self.failures.len();
        for index in 0..self.draft.steps.len() {
            for request in [Collect::Young(1), Collect::Full, Collect::StartCycle, Collect::FinishCycle] {
                if matches!(self.draft.steps[index].current(), Step::Collect(_)) {
                    break;
                }
                let step =
                    std::mem::replace(&mut self.draft.steps[index], Box::new(Just(Step::Collect(request))));
                if !self.fails()? {
                    self.draft.steps[index] = step;
                }
            }
        }
        Ok(self.failures.len() > failures)
    }

    /// Returns whether any step became simpler.
    fn simplify_steps(&mut self) -> io::Result<bool> {
        let failures = self.failures.len();
        for index in 0..if self.hangs { 0 } else { self.draft.steps.len() } {
            let mut changed = self.draft.steps[index].simplify();
            while changed {
                let (fails, step) = (self.fails()?, &mut self.draft.steps[index]);
                changed = if fails { step.simplify() } else { step.complicate() };
            }
        }
        Ok(self.failures.len() > failures)
    }
}
