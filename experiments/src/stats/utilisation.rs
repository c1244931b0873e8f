//! Minimum and bounded mutator utilisation, computed exactly.
//!
//! MMU(w) is the smallest share of any window of length w in which the program could run. BMU(w) is
//! the smallest share in any window of length w or more, so unlike MMU it never falls as w grows.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// One point of the MMU and BMU curves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Utilisation {
    /// The length of the window.
    pub window_ns: u64,
    /// Minimum mutator utilisation, from 0 to 1.
    pub mmu: f64,
    /// Bounded mutator utilisation, from 0 to 1.
    pub bmu: f64,
}

impl Utilisation {
    /// The window by which low-pause collectors are judged. Every curve that spans it has a point there.
    pub const BRIEF_WINDOW_NS: u64 = 2_000_000;
}

/// The times at which a program was paused or stalled.
pub struct Interruptions {
    /// Disjoint and ascending: each one's start, and the time lost before it. A last, empty one
    /// stands at the end of the run.
    marks: Vec<(u64, u64)>,
    longest: u64,
}

/// A stretch of the run, and the time lost in it.
#[derive(Clone, Copy)]
struct Window {
    lost: u64,
    length: u64,
}

impl Window {
    fn lost_share(self) -> f64 {
        self.lost as f64 / self.length as f64
    }
}

impl Interruptions {
    /// Takes (start, end) pairs in any order, overlapping or not, from a run that lasted `elapsed`.
    pub fn new(mut spans: Vec<(u64, u64)>, elapsed: u64) -> Self {
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1;
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
        spans.retain(|&(start, _)| start < elapsed);
        let (mut lost, mut longest) = (0, 0);
        for span in &mut spans {
            let length = span.1.min(elapsed) - span.0;
            span.1 = lost;
            lost += length;
            longest = longest.max(length);
        }
        spans.push((elapsed, lost));
        Self { marks: spans, longest }
    }

    /// Both curves, from the longest interruption (where they leave zero) to the whole run.
    pub fn curve(&self) -> Vec<Utilisation> {
        if self.longest == 0 {
            return Vec::new();
        }
        // Each window costs a few passes over the marks, so very long logs get a coarser curve.
        let per_decade = if self.marks.len() < 200_000 { 12.0 } else { 3.0 };
        let grid = (0..).map(|step| 10f64.powf(f64::from(step) / per_decade).round() as u64);
        let mut windows = vec![self.longest];
        windows.extend(grid.skip_while(|&w| w <= self.longest).take_while(|&w| w < self.elapsed()));
        windows
            .extend(Some(Utilisation::BRIEF_WINDOW_NS).filter(|&w| self.longest < w && w < self.elapsed()));
        windows.push(self.elapsed());
        windows.sort_unstable();
        windows.dedup();
        windows.into_par_iter().map(|window| self.at(window)).collect()
    }

    /// MMU and BMU for one window, which is no longer than the run.
    pub fn at(&self, window_ns: u64) -> Utilisation {
        let exact = self.worst_of_length(window_ns);
        // Dinkelbach's method: find the window that most exceeds the worst share so far, until none does.
        let mut worst = exact;
        while let Some(worse) = self.most_above(worst.lost_share(), window_ns)
            && worse.lost_share() > worst.lost_share()
        {
            worst = worse;
        }
        Utilisation { window_ns, mmu: 1.0 - exact.lost_share(), bmu: 1.0 - worst.lost_share() }
    }

    fn elapsed(&self) -> u64 {
        self.marks[self.marks.len() - 1].0
    }

    /// Sliding a window until it opens with an interruption, or closes with the run, never helps the
    /// program, so only those windows need trying.
    fn worst_of_length(&self, length: u64) -> Window {
        let last_start = self.elapsed() - length;
        let (mut close, mut lost) = (0, 0);
        let mut opening = self.marks.partition_point(|&(start, _)| start < last_start);
        for &(start, before) in &self.marks[..opening] {
            lost = lost.max(self.lost_until(start + length, &mut close) - before);
        }
        let before_last = self.lost_until(last_start, &mut opening);
        lost = lost.max(self.lost_until(self.elapsed(), &mut close) - before_last);
        Window { lost, length }
    }

    /// The time lost before `time`. `next` is the first mark after the previous, earlier `time`.
    fn lost_until(&self, time: u64, next: &mut usize) -> u64 {
        while *next + 1 < self.marks.len() && self.marks[*next].0 <= time {
            *next += 1;
        }
        let Some(current) = next.checked_sub(1) else { return 0 };
        let (start, before) = self.marks[current];
        (before + (time - start)).min(self.marks[*next].1)
    }

    /// Among windows of `shortest` or more that open and close with an interruption, the one whose
    /// lost time most exceeds `share` of its length.
    fn most_above(&self, share: f64, shortest: u64) -> Option<Window> {
        // A signed number converts in one instruction, and no run lasts the 292 years that would overflow it.
        let excess = |(time, lost): (u64, u64)| lost as i64 as f64 - share * time as i64 as f64;
        let (mut next_open, mut best_open, mut least) = (0, (0, 0), f64::INFINITY);
        let (mut best, mut most) = (None, 0.0);
        for pair in self.marks.windows(2) {
            let close = (pair[0].0 + (pair[1].1 - pair[0].1), pair[1].1);
            while self.marks[next_open].0 + shortest <= close.0 {
                let open = self.marks[next_open];
                if excess(open) < least {
                    (best_open, least) = (open, excess(open));
                }
                next_open += 1;
            }
            if excess(close) - least > most {
                most = excess(close) - least;
                best = Some(Window { lost: close.1 - best_open.1, length: close.0 - best_open.0 });
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn both_curves_match_trying_every_window(
            raw in prop::collection::vec((0u64..90, 0u64..9), 0..14),
            elapsed in 1u64..90,
        ) {
            let spans: Vec<_> = raw.iter().map(|&(start, length)| (start, start + length)).collect();
            let runs: Vec<bool> = (0..elapsed).map(|t| !spans.iter().any(|s| (s.0..s.1).contains(&t))).collect();
            let interruptions = Interruptions::new(spans, elapsed);
            let mut bmu = 1f64;
            for window in (1..=runs.len()).rev() {
                let least = runs.windows(window).map(|w| w.iter().filter(|&&r| r).count()).min().unwrap();
                let mmu = least as f64 / window as f64;
                bmu = bmu.min(mmu);
                let found = interruptions.at(window as u64);
                prop_assert!((found.mmu - mmu).abs() < 1e-9 && (found.bmu - bmu).abs() < 1e-9, "{found:?} {mmu} {bmu}");
            }
        }
    }

    #[test]
    fn the_curve_runs_from_the_longest_pause_to_the_whole_run() {
        let curve = Interruptions::new(vec![(100, 150), (600, 650)], 1000).curve();
        assert_eq!(curve[0], Utilisation { window_ns: 50, mmu: 0.0, bmu: 0.0 });
        assert_eq!(curve[curve.len() - 1], Utilisation { window_ns: 1000, mmu: 0.9, bmu: 0.9 });
    }
}
