//! Folds a stream of entries into a profile, holding 16 bytes for each pause.

use super::timeline::Timeline;
use super::{Entry, HeapSample, Occupancy, Profile, Span, Tally, pause_kind};
use crate::stats::{Interruptions, Recorder};
use crate::text::printable;
use std::collections::BTreeMap;

/// Values by name. Names are few, so a search beats hashing; past a limit they share one value.
#[derive(Default)]
struct Named<T>(Vec<(String, T)>);

impl<T: Default> Named<T> {
    const MOST_NAMES: usize = 100;

    fn get(&mut self, name: &str) -> &mut T {
        let index = self.0.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            if self.0.len() <= Self::MOST_NAMES {
                let name = if self.0.len() < Self::MOST_NAMES { name } else { "(all others)" };
                self.0.push((name.to_owned(), T::default()));
            }
            self.0.len() - 1
        });
        &mut self.0[index].1
    }

    fn finish<U>(self, convert: impl Fn(T) -> U) -> BTreeMap<String, U> {
        self.0.into_iter().map(|(name, value)| (printable(&name), convert(value))).collect()
    }
}

fn accumulate(sum: &mut Option<u64>, amount: u64) {
    *sum = Some(sum.unwrap_or(0).saturating_add(amount));
}

/// Builds a [`Profile`] from entries in the order in which they happened.
#[derive(Default)]
pub struct ProfileBuilder {
    profile: Profile,
    measure_from_epoch_ns: Option<u64>,
    /// Entries that end before this belong to the warm-up.
    start_ns: u64,
    warming_up: bool,
    warm_up_concurrent_ns: u64,
    pauses: Named<Recorder>,
    causes: Named<Tally>,
    phases: Named<Named<Tally>>,
    concurrent: Named<Tally>,
    counters: Named<u64>,
    locks: Named<Tally>,
    lanes: Named<Timeline<Span>>,
    heap: Timeline<HeapSample>,
    to_safepoint: Recorder,
    stalls: Recorder,
    interruptions: Vec<(u64, u64)>,
    next_phases: Named<Tally>,
    next_promoted: Option<u64>,
    /// Occupancy after the last collection; unknown at first in a log that lacks its beginning.
    used_bytes: Option<u64>,
}

impl ProfileBuilder {
    /// A builder for a run that is seen from its start, when the heap is empty. Whatever ended before
    /// `measure_from_epoch_ns` is left out as warm-up.
    pub fn from_start(measure_from_epoch_ns: Option<u64>) -> Self {
        let warming_up = measure_from_epoch_ns.is_some();
        Self { measure_from_epoch_ns, warming_up, used_bytes: Some(0), ..Self::default() }
    }

    /// Takes the next entry.
    pub fn push(&mut self, entry: Entry<'_>) {
        match entry {
            Entry::Clock { epoch_ns } => {
                self.start_ns = self.measure_from_epoch_ns.map_or(0, |from| from.saturating_sub(epoch_ns));
            }
            Entry::Start { .. } => {}
            Entry::Phase { name, ns } => self.next_phases.get(&name).add(1, ns),
            Entry::Promoted { bytes } => accumulate(&mut self.next_promoted, bytes),
            Entry::Pause { what, end_ns, ns } => self.pause(&what, end_ns, ns),
            Entry::Heap { end_ns, occupancy } => self.occupancy(end_ns, occupancy),
            Entry::Cycle { end_ns, occupancy, reclaimed, promoted } => {
                let used = self.used_bytes.replace(occupancy.after);
                let allocated =
                    used.map(|used| occupancy.after.saturating_add(reclaimed).saturating_sub(used));
                self.sample(Some(end_ns), occupancy, allocated);
                if !self.warming_up {
                    accumulate(&mut self.profile.promoted_bytes, promoted);
                }
            }
            Entry::Concurrent { name, end_ns, ns } => {
                self.place(&name, end_ns, ns);
                if self.warming_up {
                    self.warm_up_concurrent_ns += ns;
                } else {
                    self.concurrent.get(&name).add(1, ns);
                }
            }
            Entry::Stall { end_ns, ns } => {
                let span = self.place("Stall", end_ns, ns);
                self.interruptions.extend(span);
                if !self.warming_up {
                    self.stalls.record(ns);
                }
            }
            Entry::End { end_ns, allocated } => {
                self.advance(Some(end_ns));
                // The VM's total would include the warm-up.
                if allocated.is_some() && self.measure_from_epoch_ns.is_none() {
                    self.profile.allocated_bytes = allocated;
                }
            }
            Entry::Lock { name, count, ns } => self.locks.get(&name).add(count, ns),
            _ if self.warming_up => {}
            Entry::ToSafepoint { ns } => self.to_safepoint.record(ns),
            Entry::Cpu { ns } => accumulate(&mut self.profile.collector_cpu_ns, ns),
            Entry::ConcurrentCpu { ns } => {
                // The warm-up's part is taken out in proportion to its concurrent phases' length.
                let measured: u64 = self.concurrent.0.iter().map(|(_, tally)| tally.total_ns).sum();
                let share = (measured + 1) as f64 / (measured + self.warm_up_concurrent_ns + 1) as f64;
                accumulate(&mut self.profile.collector_cpu_ns, (ns as f64 * share) as u64);
            }
            Entry::Counter { name, value } => {
                let counter = self.counters.get(&name);
                *counter = counter.saturating_add(value);
            }
        }
    }

    /// Notes that the run has reached `end_ns`, and returns that time counted from the warm-up's end.
    fn advance(&mut self, end_ns: Option<u64>) -> Option<u64> {
        let measured = end_ns?.checked_sub(self.start_ns)?;
        self.warming_up = false;
        self.profile.elapsed_ns = self.profile.elapsed_ns.max(Some(measured));
        Some(measured)
    }

    /// Puts an activity on its lane, and returns its start and end.
    fn place(&mut self, lane: &str, end_ns: Option<u64>, ns: u64) -> Option<(u64, u64)> {
        let end = self.advance(end_ns)?;
        let start = end.saturating_sub(ns);
        self.lanes.get(lane).push(Span(start, end - start));
        Some((start, end))
    }

    fn pause(&mut self, what: &str, end_ns: Option<u64>, ns: u64) {
        let kind = pause_kind(what);
        let span = self.place(kind, end_ns, ns);
        self.interruptions.extend(span);
        if !self.warming_up {
            self.pauses.get(kind).record(ns);
            self.causes.get(what).add(1, ns);
            for (name, tally) in &self.next_phases.0 {
                self.phases.get(kind).get(name).add(tally.count, tally.total_ns);
            }
            if let Some(bytes) = self.next_promoted {
                accumulate(&mut self.profile.promoted_bytes, bytes);
            }
        }
        self.next_phases.0.clear();
        self.next_promoted = None;
    }

    fn occupancy(&mut self, end_ns: Option<u64>, occupancy: Occupancy) {
        let allocated =
            self.used_bytes.replace(occupancy.after).map(|used| occupancy.before.saturating_sub(used));
        self.sample(end_ns, occupancy, allocated);
    }

    /// Like [`Entry::Heap`], for a source that works out by itself what was `allocated` since the last sample.
    pub fn sample(&mut self, end_ns: Option<u64>, occupancy: Occupancy, allocated: Option<u64>) {
        let Occupancy { before, after, capacity } = occupancy;
        if let Some(at_ns) = self.advance(end_ns) {
            self.heap.push(HeapSample { at_ns, before, after });
        }
        if let Some(bytes) = allocated.filter(|_| !self.warming_up) {
            accumulate(&mut self.profile.allocated_bytes, bytes);
        }
        self.profile.capacity_bytes = self.profile.capacity_bytes.max(capacity);
    }

    /// The profile of everything pushed.
    pub fn finish(self) -> Profile {
        let elapsed = self.profile.elapsed_ns.unwrap_or(0);
        Profile {
            utilisation: Interruptions::new(self.interruptions, elapsed).curve(),
            pauses: self.pauses.finish(|recorder| recorder.finish()),
            causes: self.causes.finish(|tally| tally),
            phases: self.phases.finish(|phases| phases.finish(|tally| tally)),
            concurrent: self.concurrent.finish(|tally| tally),
            counters: self.counters.finish(|value| value),
            locks: self.locks.finish(|tally| tally),
            lanes: self.lanes.finish(|lane| lane.points),
            heap: self.heap.points,
            to_safepoint: self.to_safepoint.finish(),
            stalls: self.stalls.finish(),
            ..self.profile
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(measure_from_epoch_ns: Option<u64>) -> Profile {
        let mut builder = ProfileBuilder::from_start(measure_from_epoch_ns);
        builder.push(Entry::Clock { epoch_ns: 5000 });
        for (end, before) in [(100, 40), (300, 60), (500, 70)] {
            builder.push(Entry::Phase { name: "Copy".into(), ns: 8 });
            builder.push(Entry::Promoted { bytes: 3 });
            builder.push(Entry::Pause { what: "Young (Test)".into(), end_ns: Some(end), ns: 10 });
            builder.push(Entry::Heap {
                end_ns: Some(end),
                occupancy: Occupancy { before, after: 10, capacity: None },
            });
            builder.push(Entry::Cpu { ns: 20 });
        }
        builder.push(Entry::Stall { end_ns: Some(700), ns: 50 });
        builder.push(Entry::End { end_ns: 1000, allocated: Some(155) });
        builder.finish()
    }

    #[test]
    fn stalls_count_against_utilisation_but_are_not_pauses() {
        let profile = profile(None);
        assert_eq!((profile.pause_count(), profile.pause_total_ns(), profile.stalls.total_ns()), (3, 30, 50));
        assert_eq!(profile.utilisation.last().unwrap().mmu, 0.92);
        assert_eq!(profile.phases["Young"]["Copy"], Tally { count: 3, total_ns: 24 });
        assert_eq!((profile.allocated_bytes, profile.promoted_bytes), (Some(155), Some(9)));
    }

    #[test]
    fn the_warm_up_is_left_out() {
        let profile = profile(Some(5200));
        assert_eq!((profile.pause_count(), profile.elapsed_ns), (2, Some(800)));
        assert_eq!(profile.lanes["Young"], [Span(90, 10), Span(290, 10)]);
        assert_eq!((profile.allocated_bytes, profile.collector_cpu_ns), (Some(110), Some(40)));
    }
}
