//! Running many cases, or rounds of stress, until one fails.

mod job;
mod panics;
mod report;
mod shrink;
mod worker;

use std::ffi::OsString;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use gclab_core::CollectorSpec;
use job::Job;
pub(crate) use panics::catching;
use parking_lot::Mutex;
pub(crate) use report::Fault;
pub use report::{CheckError, Failure, Reached, Report, Rule};
use shrink::{Shrunk, shrink};
pub use worker::serve_if_worker;
use worker::{Verdict, Worker};

use crate::program::Generator;

/// A failure of this many steps is not worth trying to better.
const READABLE_STEPS: usize = 8;
/// How many failures are shrunk in search of such a one.
const MOST_FAILURES: usize = 5;
/// How long stress keeps one heap and its settings.
const ROUND: Duration = Duration::from_millis(250);

/// What the cases so far have shown, short of a failure of safety.
#[derive(Default)]
struct Findings {
    reached: Reached,
    /// The first case to break a rule of space, by its index.
    wasteful: Option<(u64, Verdict)>,
}

impl Findings {
    /// Takes in the verdict on a case or a round. Gives it back if that broke a rule of safety.
    fn add(&mut self, index: u64, verdict: Verdict) -> Option<Verdict> {
        match &verdict.result {
            Ok(counts) => self.reached.merge(counts),
            Err(Fault { rule: Rule::Safety, .. }) => return Some(verdict),
            Err(Fault { rule: Rule::Space, .. }) => {
                if self.wasteful.as_ref().is_none_or(|&(first, _)| index < first) {
                    self.wasteful = Some((index, verdict));
                }
            }
        }
        None
    }
}

/// A check of one collector. Case `n` is made from the seed plus `n`, so any case can be run alone.
#[derive(Clone)]
pub struct Check {
    spec: CollectorSpec,
    seed: u64,
    cases: u64,
    jobs: usize,
    patience: Duration,
    worker_arguments: Option<Vec<OsString>>,
}

impl Check {
    /// A check of 1000 cases from seed 0, one at a time.
    pub fn new(spec: CollectorSpec) -> Self {
        Self {
            spec,
            seed: 0,
            cases: 1000,
            jobs: 1,
            patience: Duration::from_secs(10),
            worker_arguments: None,
        }
    }

    /// Sets the seed of the first case.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of cases.
    pub fn cases(self, cases: u64) -> Self {
        Self { cases, ..self }
    }

    /// Sets how many cases run at once.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }

    /// Sets how long a step of a case may take before it counts as hung.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience: patience.max(Duration::from_millis(1)), ..self }
    }

    /// Runs the collector in other processes, where an abort or a stack overflow is caught like a panic, and
    /// a hang can be ended. They are this program, which given `arguments` must call [`serve_if_worker`].
    pub fn in_processes(self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { worker_arguments: Some(arguments.into_iter().map(Into::into).collect()), ..self }
    }

    /// Runs the cases, and shrinks the first that fails. If that stays long, as a failure does that needs a
    /// lucky interleaving, a few later ones are shrunk too and the shortest is reported.
    ///
    /// A case that only breaks a rule of space does not end the search, and is reported if no other fails.
    pub fn run(&self) -> Result<Report, CheckError> {
        let (start, findings) = (Instant::now(), Mutex::new(Findings::default()));
        let (mut first, mut failures) = (0, Vec::new());
        while let Some((index, verdict)) = self.search(first, &findings)? {
            let shrunk = self.shrink(index, verdict)?;
            let enough = shrunk.verdict.steps.len() <= READABLE_STEPS || shrunk.verdict.hung;
            failures.push((index, shrunk));
            if enough || failures.len() == MOST_FAILURES {
                break;
            }
            first = index + 1;
        }
        if let Some((index, shrunk)) =
            failures.into_iter().min_by_key(|(_, shrunk)| shrunk.verdict.steps.len())
        {
            return Err(self.failure(index, false, shrunk));
        }
        let Findings { reached, wasteful } = findings.into_inner();
        match wasteful {
            Some((index, verdict)) => Err(self.failure(index, false, self.shrink(index, verdict)?)),
            None => Ok(self.report(self.cases, false, start, reached)),
        }
    }

    fn shrink(&self, index: u64, verdict: Verdict) -> io::Result<Shrunk> {
        let draft = Generator::new(&self.spec).draft(self.seed.wrapping_add(index));
        shrink(&mut Worker::new(self), draft, verdict)
    }

    /// The first case from `first` on that breaks a rule of safety.
    fn search(&self, first: u64, findings: &Mutex<Findings>) -> io::Result<Option<(u64, Verdict)>> {
        let next = AtomicU64::new(first);
        let take = || next.try_update(Relaxed, Relaxed, |index| (index < self.cases).then(|| index + 1)).ok();
        let search = || {
            let (generator, mut worker) = (Generator::new(&self.spec), Worker::new(self));
            while let Some(index) = take() {
                let case = generator.draft(self.seed.wrapping_add(index)).case();
                let verdict = worker.run(&Job::Case { case, narrated: false }, self.patience)?;
                if let Some(verdict) = findings.lock().add(index, verdict) {
                    next.store(self.cases, Relaxed);
                    return Ok(Some((index, verdict)));
                }
            }
            Ok(None)
        };
        let failures = std::thread::scope(|scope| {
            let searches: Vec<_> = (0..self.jobs).map(|_| scope.spawn(search)).collect();
            let results =
                searches.into_iter().map(|search| search.join().expect("a search runs no collector"));
            results.collect::<io::Result<Vec<_>>>()
        })?;
        Ok(failures.into_iter().flatten().min_by_key(|&(index, _)| index))
    }

    /// Runs `threads` real mutator threads against the collector's own for `duration`, with verification, in
    /// a series of heaps with generated settings.
    pub fn stress(&self, threads: usize, duration: Duration) -> Result<Report, CheckError> {
        let (start, mut rounds) = (Instant::now(), 0);
        let (mut worker, mut findings) = (Worker::new(self), Findings::default());
        let failure = |round, verdict| self.failure(round, true, Shrunk { verdict, racy: true });
        while rounds == 0 || start.elapsed() < duration {
            let seed = self.seed.wrapping_add(rounds);
            let job = Job::Stress { seed, threads: threads.max(1), duration: ROUND.min(duration) };
            let verdict = worker.run(&job, self.patience * threads.div_ceil(4).max(1) as u32)?;
            if let Some(verdict) = findings.add(rounds, verdict) {
                return Err(failure(rounds, verdict));
            }
            rounds += 1;
        }
        match findings.wasteful {
            Some((round, verdict)) => Err(failure(round, verdict)),
            None => Ok(self.report(rounds, true, start, findings.reached)),
        }
    }

    fn report(&self, cases: u64, stress: bool, start: Instant, reached: Reached) -> Report {
        Report {
            collector: self.spec.name,
            seed: self.seed,
            cases,
            stress,
            elapsed: start.elapsed(),
            reached,
        }
    }

    fn failure(&self, index: u64, stress: bool, Shrunk { verdict, racy }: Shrunk) -> CheckError {
        let Verdict { result, collections, options, steps, stderr, .. } = verdict;
        let steps = (!stress).then(|| steps.into_iter().map(|(_, step)| step).collect());
        let Fault { rule, text: fault } = result.expect_err("only failures are reported");
        CheckError::Failed(Box::new(Failure {
            collector: self.spec.name,
            seed: self.seed.wrapping_add(index),
            options,
            steps,
            fault,
            rule,
            collections,
            racy,
            stderr,
        }))
    }
}
