//! Concurrent mark and the two kinds of preclean.
//!
//! Each is made of passes. A pass makes grey what the survivor space refers to, if that is new; a pass of
//! precleaning then rescans the modified cards. It ends when nothing is grey.
//!
//! New old objects are white, whether promoted or allocated there. The marking finds the live ones as it
//! finds any other, so those that die before the remark are not floating garbage.

use std::time::Duration;

use gclab_core::{CARD, Concurrent, Heap, Level, ObjRef, Span, Step, Width};
use gclab_policies::cms::{Next, Precleaning};

use super::Cms;
use super::cycle::{Cycle, Phase};
use super::rescan::OldOnly;
use crate::generational::OldGeneration;
use crate::parts::{BATCH, Batch, Greys};

/// The most cards that are rescanned at once.
const CARDS_AT_ONCE: usize = 128;
/// How long a thread that finds nothing to steal sleeps.
const NAP: Duration = Duration::from_micros(500);

/// What is left of a pass.
#[derive(Debug)]
pub(super) struct Pass {
    survivors: Span,
    /// The rest of an array in the survivor space.
    elements: Span,
    cards: Span,
    work_before: usize,
    interrupted: bool,
}

impl Pass {
    /// Tells that a young collection has moved the survivors.
    pub(super) fn interrupt(&mut self) {
        (self.survivors, self.elements, self.interrupted) = (Span::default(), Span::default(), true);
    }

    fn has_survivors(&self) -> bool {
        !(self.survivors.is_empty() && self.elements.is_empty())
    }

    /// Scans one survivor or a part of one. The marker never hears of a young address, since it would go stale.
    fn scan_survivor(&mut self, heap: Heap<'_>, budget: usize, greys: &mut Greys<'_, OldOnly<'_>>) -> usize {
        let shade = |slot| {
            if let Some(target) = heap.load(slot) {
                greys.object(target);
            }
        };
        if !self.elements.is_empty() {
            let part;
            (part, self.elements) =
                self.elements.split(self.elements.len().min(budget * heap.width().bytes()));
            heap.for_each_element(part, shade);
            return 1 + part.len() / 16;
        }
        let object = ObjRef::at(self.survivors.start);
        let layout = heap.layout_of(object);
        self.survivors.start += heap.size(object, layout);
        if layout.is_reference_array() {
            self.elements = heap.elements(object);
        } else {
            heap.for_each_strong_slot(object, layout, shade);
        }
        1
    }
}

impl Cms {
    /// A step of any background thread but the first.
    pub(super) fn help(&self, concurrent: &Concurrent<'_>) -> Step {
        let cycle = self.cycle.read();
        if !self.phase().is_marking() || self.phase() == Phase::AbortablePreclean && cycle.pass.is_none() {
            return Step::Idle(None);
        }
        let traced = self.trace(concurrent.heap(), concurrent.worker(), concurrent.budget().min(BATCH));
        if traced { Step::Worked } else { Step::Idle(Some(NAP)) }
    }

    /// Scans grey objects, if it finds any. The caller shares the cycle's lock.
    fn trace(&self, heap: Heap<'_>, worker: usize, budget: usize) -> bool {
        let done = self.marker().step(heap, &self.old_only(heap), worker, budget);
        self.pacer().worked(done);
        done != 0
    }

    /// Does about `budget` units of whatever the marking needs next.
    pub(super) fn advance_marking(&self, heap: Heap<'_>, worker: usize, budget: usize) -> Batch {
        {
            let cycle = self.cycle.read();
            // The survivors go first, since the next young collection takes them away.
            let is_under_way = cycle.pass.as_ref().is_some_and(|pass| !pass.has_survivors());
            if is_under_way && self.trace(heap, worker, budget) {
                return Batch::Worked(budget);
            }
        }
        let cycle = &mut *self.cycle.write();
        if self.phase() == Phase::Remark {
            return Batch::NeedsPause;
        }
        self.driver.announce();
        if cycle.is_waiting
            && let Next::Wait(time) = self.consult_schedule(cycle, None)
        {
            return Batch::Idle(Some(time));
        }
        cycle.is_waiting = false;
        let mut pass = cycle.pass.take().unwrap_or_else(|| self.begin_pass(cycle));
        if pass.has_survivors() || !pass.cards.is_empty() {
            self.scan(heap, &mut pass, worker, budget);
        } else if self.marker().is_drained() {
            return self.end_pass(cycle, &pass);
        }
        cycle.pass = Some(pass);
        Batch::Worked(budget)
    }

    fn begin_pass(&self, cycle: &mut Cycle) -> Pass {
        let are_new = !std::mem::replace(&mut cycle.survivors_are_scanned, true);
        Pass {
            survivors: cycle.survivors.filter(|_| are_new).unwrap_or_default(),
            elements: Span::default(),
            cards: if self.phase() == Phase::Mark { Span::default() } else { self.old().occupied() },
            work_before: self.pacer().done(),
            interrupted: false,
        }
    }

    fn scan(&self, heap: Heap<'_>, pass: &mut Pass, worker: usize, budget: usize) {
        let (mut objects, mut pieces) = (0, 0);
        self.marker().greys(heap, &self.old_only(heap), worker, |greys| {
            while objects < budget && pass.has_survivors() {
                objects += pass.scan_survivor(heap, budget, greys);
            }
            while objects + pieces < budget && !pass.cards.is_empty() {
                let piece;
                (piece, pass.cards) =
                    pass.cards.split(pass.cards.len().min(budget.min(CARDS_AT_ONCE) * CARD));
                objects += self.rescan(heap, piece, greys).1;
                pieces += 1;
            }
        });
        self.pacer().worked(objects);
    }

    fn end_pass(&self, cycle: &mut Cycle, pass: &Pass) -> Batch {
        let next = match self.phase() {
            Phase::Mark if self.settings.precleans => {
                (cycle.precleaning, cycle.precleaning_began) = (Precleaning::default(), self.events().now());
                self.enter(cycle, Phase::Preclean);
                return Batch::Worked(0);
            }
            Phase::Mark => Next::Remark("precleaning is off"),
            _ => self.consult_schedule(cycle, Some(pass)),
        };
        self.stop_pacing(cycle);
        if next != Next::Pass {
            self.record_marking(cycle, false);
        }
        if let Next::Remark(reason) = next {
            self.enter(cycle, Phase::Remark);
            self.events()
                .note("gc,ergo", Level::Debug, Some(self.driver.id()), || format!("Remark is due: {reason}"));
            self.waker.wake();
            return Batch::NeedsPause;
        }
        if self.phase() == Phase::Preclean {
            self.enter(cycle, Phase::AbortablePreclean);
            self.driver.announce();
        }
        cycle.is_waiting = next != Next::Pass;
        if let Next::Wait(time) = next { Batch::Idle(Some(time)) } else { Batch::Worked(0) }
    }

    /// A wait counts as a pass that did nothing. Unless the answer is to wait on, a real pass follows it.
    fn consult_schedule(&self, cycle: &mut Cycle, pass: Option<&Pass>) -> Next {
        let eden = self.generations.young().eden();
        let work = pass.map_or(0, |pass| self.pacer().done() - pass.work_before);
        let precleaning = Precleaning {
            passes: cycle.precleaning.passes + 1,
            elapsed: self.events().now() - cycle.precleaning_began,
            interrupted: pass.is_some_and(|pass| pass.interrupted),
            work,
            eden_used: eden.used(),
            eden_capacity: eden.capacity(),
            urgent: self.driver.is_requested() || self.room_is_short(cycle),
            ..cycle.precleaning
        };
        cycle.precleaning =
            Precleaning { previous_work: pass.filter(|pass| !pass.interrupted).map(|_| work), ..precleaning };
        cycle.schedule.next(&precleaning)
    }
}
