//! What a mutator owes a cycle that is late. [`crate::pacing`] has the idea.

use std::time::Duration;

use crate::pacing::{Race, remaining_work};

/// Background threads have this share of the room to themselves.
const GRACE: f64 = 0.125;

/// What a mutator does about work that is due and not done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lag {
    /// Nothing, until memory runs out: ZGC's way.
    Ignore,
    /// It sleeps until background threads have done the work, or for at most this long: Shenandoah's pacing.
    Sleep(Duration),
    /// It does the work. No processor then idles while the program waits.
    Assist,
    /// It works for this *quantum* of time, and then gets as much memory as the [`ration`] allows.
    Ration(Duration),
}

impl Lag {
    /// Whether mutators do the collector's work.
    pub fn is_working(self) -> bool {
        matches!(self, Self::Assist | Self::Ration(_))
    }
}

/// The share of its room that mutators may have taken from a race of which `done` units of work are done.
///
/// It grows evenly up to 70%, which it reaches with the `expected` work. From then on, each doubling of the work is worth
/// half of what is left. So it stays below the whole room, however wrong the forecast is.
pub fn ration(done: usize, expected: usize) -> f64 {
    const PLANNED: f64 = 0.7;
    let progress = done as f64 / expected.max(1) as f64;
    if progress <= 1.0 { GRACE + (PLANNED - GRACE) * progress } else { 1.0 - (1.0 - PLANNED) / progress }
}

/// The work that an allocation of `bytes` must wait for, if `room_left` bytes are to last until the work is done. It
/// is nothing while the race is on time. Otherwise it is the allocation's share of what remains, so that the
/// work ends before the room does, even if it was underestimated.
pub fn charge(race: &Race, bytes: usize, room_left: usize) -> usize {
    let (quota, done) =
        (race.expected.saturating_sub(race.done_before), race.done.saturating_sub(race.done_before));
    if done < quota && race.debt(quota, GRACE) == 0 {
        return 0;
    }
    (remaining_work(quota, done) as f64 * bytes as f64 / room_left.max(bytes) as f64).ceil() as usize
}

/// Predicts the units of work in one part of a cycle, from the last such part.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorkForecast {
    /// Its units, and the bytes that they were for.
    last: Option<(usize, usize)>,
}

impl WorkForecast {
    /// About the size of an object, which is a unit.
    const BYTES_PER_UNIT: usize = 32;

    /// The work for `bytes` of heap, with a margin.
    pub fn predict(&self, bytes: usize) -> usize {
        let scaled = |(units, then): (usize, usize)| {
            units as f64 * (bytes as f64 / then.max(1) as f64).clamp(0.5, 4.0)
        };
        1 + self.last.map_or(bytes / Self::BYTES_PER_UNIT, |last| (scaled(last) * 1.125) as usize)
    }

    /// Learns what `bytes` took.
    pub fn record(&mut self, units: usize, bytes: usize) {
        self.last = Some((units, bytes));
    }

    /// Learns that the last work was in truth for `bytes`.
    pub fn rebase(&mut self, bytes: usize) {
        self.last = self.last.map(|(units, _)| (units, bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ration_grows_with_any_work_and_never_takes_all_the_room() {
        let shares = [0, 500, 1000, 1001, 2000, 4000, 1_000_000_000].map(|done| ration(done, 1000));
        assert!(shares.is_sorted_by(|less, more| less < more) && shares[6] < 1.0, "{shares:?}");
        assert_eq!([0, 2, 4, 5].map(|index| (shares[index] * 1000.0).round()), [125.0, 700.0, 850.0, 925.0]);
    }

    #[test]
    fn only_a_late_race_is_charged_and_more_as_room_runs_out() {
        let owed = |done: usize, eden_fill: f64| {
            let race = Race { expected: 1100, done_before: 100, done: 100 + done, eden_fill };
            charge(&race, 10, (1000.0 * (1.0 - eden_fill)).round() as usize)
        };
        assert_eq!([owed(0, 0.1), owed(500, 0.5), owed(0, 0.5), owed(0, 0.9)], [0, 0, 20, 100]);
        assert_eq!([owed(2000, 0.5), owed(2000, 1.0)], [5, 250]);
    }

    #[test]
    fn a_forecast_scales_with_the_heap() {
        let mut forecast = WorkForecast::default();
        assert_eq!(forecast.predict(3200), 101);
        forecast.record(80, 1000);
        assert_eq!([1000, 2000, 100_000].map(|bytes| forecast.predict(bytes)), [91, 181, 361]);
        forecast.rebase(500);
        assert_eq!(forecast.predict(1000), 181);
    }
}
