//! When revocations of one shape's biases turn into a bulk operation.

use std::collections::HashMap;
use std::time::Duration;

use super::protocol::bias::Remedy;
use crate::options::flags;
use crate::{Options, SetupError, ShapeId};

#[derive(Clone, Copy, Default)]
struct History {
    revocations: usize,
    rebiased_at: Option<Duration>,
}

#[derive(Default)]
pub(super) struct BiasPolicy {
    rebias_threshold: usize,
    revoke_threshold: usize,
    decay: Duration,
    shapes: HashMap<ShapeId, History>,
}

impl BiasPolicy {
    pub(super) fn from_options(options: &Options) -> Result<Self, SetupError> {
        let rebias_threshold = options.get(&flags::BIASED_LOCKING_BULK_REBIAS_THRESHOLD);
        let revoke_threshold = options.get(&flags::BIASED_LOCKING_BULK_REVOKE_THRESHOLD);
        if rebias_threshold > revoke_threshold {
            return Err(SetupError::conflict(format!(
                "BiasedLockingBulkRebiasThreshold ({rebias_threshold}) must not exceed \
                 BiasedLockingBulkRevokeThreshold ({revoke_threshold})"
            )));
        }
        let decay = Duration::from_millis(options.get(&flags::BIASED_LOCKING_DECAY_TIME) as u64);
        Ok(Self { rebias_threshold, revoke_threshold, decay, shapes: HashMap::new() })
    }

    /// A bulk rebias that has lasted for the decay time has worked, so the count starts again.
    fn history(&mut self, shape: ShapeId, now: Duration) -> &mut History {
        let history = self.shapes.entry(shape).or_default();
        if history.rebiased_at.is_some_and(|at| now.saturating_sub(at) >= self.decay) {
            *history = History::default();
        }
        history
    }

    pub(super) fn remedy(&mut self, shape: ShapeId, now: Duration) -> Remedy {
        let History { revocations, rebiased_at } = *self.history(shape, now);
        if revocations + 1 >= self.revoke_threshold {
            Remedy::BulkRevoke
        } else if revocations + 1 >= self.rebias_threshold && rebiased_at.is_none() {
            Remedy::BulkRebias
        } else {
            Remedy::Revoke
        }
    }

    pub(super) fn revoked(&mut self, shape: ShapeId, remedy: Remedy, now: Duration) {
        let history = self.history(shape, now);
        history.revocations += 1;
        if remedy == Remedy::BulkRebias {
            history.rebiased_at = Some(now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers, from 1, of the revocations at these seconds that are bulk operations.
    fn bulk_operations(seconds: impl IntoIterator<Item = u64>) -> Vec<(usize, Remedy)> {
        let (mut policy, shape) = (BiasPolicy::from_options(&Options::new()).unwrap(), ShapeId::new(7));
        let remedies = seconds.into_iter().map(Duration::from_secs).map(|now| {
            let remedy = policy.remedy(shape, now);
            policy.revoked(shape, remedy, now);
            remedy
        });
        (1..).zip(remedies).filter(|&(_, remedy)| remedy != Remedy::Revoke).collect()
    }

    #[test]
    fn the_twentieth_rebiases_and_the_fortieth_revokes() {
        let expected = [(20, Remedy::BulkRebias), (40, Remedy::BulkRevoke)];
        assert_eq!(bulk_operations([0; 40]), expected);
        assert_eq!(bulk_operations([[100; 20], [124; 20]].concat()), expected);
    }

    #[test]
    fn the_count_starts_again_once_a_rebias_has_lasted() {
        let seconds = [&[0; 30][..], &[25; 40]].concat();
        let expected = [(20, Remedy::BulkRebias), (50, Remedy::BulkRebias), (70, Remedy::BulkRevoke)];
        assert_eq!(bulk_operations(seconds), expected);
    }
}
