//! Counts and times of what locks do.

use std::time::Duration;

use super::Locker;

macro_rules! transitions {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// Something that a lock does. Biased and recursive acquisitions change nothing, and are not counted.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Transition {
            $($(#[$doc])* $variant,)*
        }

        impl Transition {
            /// Every transition, from the lightest state to the heaviest.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// What reports call it, in the plural.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

transitions! {
    /// A thread claimed an anonymous bias.
    Bias = "biases claimed",
    /// A thread claimed an expired bias.
    Rebias = "expired biases claimed",
    /// An anonymous or expired bias gave way to a hash or a lightweight lock.
    DropBias = "unowned biases dropped",
    /// A thread revoked its own bias, to hash, wait or notify. Timed.
    RevokeOwn = "own biases revoked",
    /// A thread stopped another to revoke its bias. Timed.
    Revoke = "biases revoked by handshake",
    /// A thread revoked the bias of one that had detached. Timed.
    RevokeDetached = "biases of detached threads revoked",
    /// A shape began a new epoch. Timed.
    BulkRebias = "bulk rebiases",
    /// A shape ceased to be biasable. Timed.
    BulkRevoke = "bulk revocations",
    /// An unlocked object became a lightweight lock.
    Lightweight = "lightweight locks",
    /// A lightweight lock was inflated because a second thread wanted it. Timed.
    InflateOnContention = "inflations on contention",
    /// A lightweight lock was inflated for a wait. Timed.
    InflateOnWait = "inflations on wait",
    /// A lightweight lock was inflated for a hash. Timed.
    InflateOnHash = "inflations on hash",
    /// A thread entered a monitor at once.
    MonitorEntry = "uncontended monitor entries",
    /// A thread entered a monitor that it had found owned.
    ContendedEntry = "contended monitor entries",
    /// A thread slept in a monitor's entry queue. Timed.
    Block = "sleeps for a monitor",
    /// A thread waited. Timed.
    Wait = "waits",
    /// A thread notified one or all.
    Notify = "notifications",
    /// An idle monitor was deflated. Timed.
    Deflate = "deflations",
    /// An object got its identity hash.
    Hash = "identity hashes",
}

/// What a runtime's locks have done so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LockStatistics {
    tallies: Box<[(u64, Duration); Transition::ALL.len()]>,
    /// The monitors in use.
    pub monitors: usize,
    /// The most monitors that have been in use at once.
    pub peak_monitors: usize,
}

impl LockStatistics {
    /// How often a transition has been made.
    pub fn count(&self, transition: Transition) -> u64 {
        self.tallies[transition as usize].0
    }

    /// The time that threads have spent on a transition. It is zero for those that take less time than
    /// reading a clock does.
    pub fn time(&self, transition: Transition) -> Duration {
        self.tallies[transition as usize].1
    }

    /// The transitions that have been made, each with its count and time.
    pub fn iter(&self) -> impl Iterator<Item = (Transition, u64, Duration)> {
        let all = Transition::ALL.into_iter().zip(*self.tallies);
        all.map(|(transition, (count, time))| (transition, count, time)).filter(|&(_, count, _)| count != 0)
    }

    pub(super) fn add(&mut self, transition: Transition, count: u64, time: Duration) {
        let tally = &mut self.tallies[transition as usize];
        *tally = (tally.0 + count, tally.1 + time);
    }

    pub(super) fn add_thread(&mut self, locker: &Locker) {
        for transition in Transition::ALL {
            let (count, time) = locker.tally(transition);
            self.add(transition, count, time);
        }
    }
}
