//! From a seed to a case.
//!
//! Each case draws its own weights for the families of steps, and leaves some out. One fixed mix would make
//! every long program look alike, where this gives some that only fill the heap and some that only rewire it.

use std::time::Duration;

use fastrand::Rng;
use gclab_core::CollectorSpec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::episodes::{self, Episode};
use super::{Case, Step};

/// The heap of the smallest cases, unless the collector needs more.
pub(crate) const SMALLEST_HEAP: usize = 64 << 10;
/// The setting that turns on all verification.
pub(crate) const VERIFY: &str = "-XX:+VerifyBeforeGC -XX:+VerifyDuringGC -XX:+VerifyAfterGC";
/// The setting that only poisons.
pub(crate) const POISON: &str = "-XX:+PoisonFreedMemory";

/// What is varied under every collector, in the form of [`CollectorSpec::check_settings`].
const RUNTIME_SETTINGS: &[&[&str]] = &[
    &["-XX:-UseCompressedOops"],
    &["-XX:-UseTLAB", "-XX:TLABSize=256", "-XX:TLABSize=4k"],
    // Some cases go unverified, since poison hides what reads stale memory and gets away with it.
    &[VERIFY, VERIFY, VERIFY, POISON],
    &["-Xms64k"],
    &[
        "-XX:-UseBiasedLocking",
        "-XX:BiasedLockingBulkRebiasThreshold=1 -XX:BiasedLockingBulkRevokeThreshold=3",
        "-XX:BiasedLockingBulkRebiasThreshold=1 -XX:BiasedLockingBulkRevokeThreshold=2",
    ],
];

/// A case whose steps can still be simplified.
pub(crate) struct Draft {
    heap_bytes: usize,
    tick: Duration,
    pub(crate) settings: Vec<String>,
    pub(crate) steps: Vec<Box<dyn ValueTree<Value = Step>>>,
}

impl Draft {
    pub(crate) fn case(&self) -> Case {
        let steps = self.steps.iter().map(|step| step.current()).collect();
        Case { heap_bytes: self.heap_bytes, tick: self.tick, settings: self.settings.clone(), steps }
    }
}

/// The size of a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    /// A heap of at most 2 MB, and some dozens of steps.
    Ordinary,
    /// A heap and objects of tens of megabytes.
    Large,
    /// Hundreds of collections.
    Long,
}

impl Scale {
    /// The rare scales take turns, and are not drawn, so that no check of some hundreds of cases goes without them.
    fn of(seed: u64) -> Self {
        match seed % 128 {
            63 => Self::Long,
            127 => Self::Large,
            _ => Self::Ordinary,
        }
    }
}

pub(crate) struct Generator {
    collector_settings: Vec<&'static [&'static str]>,
    opening: Episode,
    weighted: Vec<(usize, Episode)>,
    large: Episode,
    long: Episode,
}

impl Generator {
    pub(crate) fn new(spec: &CollectorSpec) -> Self {
        Self {
            collector_settings: spec.check_settings.clone(),
            opening: episodes::opening(),
            weighted: episodes::weighted(),
            large: episodes::large(),
            long: episodes::long(),
        }
    }

    pub(crate) fn draft(&self, seed: u64) -> Draft {
        self.draft_at(Scale::of(seed), seed)
    }

    pub(crate) fn draft_at(&self, scale: Scale, seed: u64) -> Draft {
        let mut rng = Rng::with_seed(seed);
        let heap_kb = match scale {
            Scale::Large => [48 << 10, 64 << 10][rng.usize(..2)],
            // A few heaps are large enough for collectors to split their work.
            Scale::Ordinary if rng.usize(..32) == 0 => 2048,
            _ => [64, 64, 96, 128, 128, 192, 256, 512][rng.usize(..8)],
        };
        // A collector's own settings are for small heaps. In a large one they would cause thousands of collections.
        let own_settings = if scale == Scale::Large { &[] } else { &self.collector_settings[..] };
        let choose = |choice: &&[&str]| Some(choice.get(rng.usize(..=choice.len()))?.to_string());
        let settings = RUNTIME_SETTINGS.iter().chain(own_settings).filter_map(choose).collect();

        let mut deck = Vec::new();
        while deck.is_empty() {
            for (weight, episode) in &self.weighted {
                deck.extend(std::iter::repeat_n(episode, weight * [0, 1, 1, 3][rng.usize(..4)]));
            }
        }
        let entropy = TestRng::from_seed(RngAlgorithm::XorShift, &rng.u128(..).to_le_bytes());
        let mut runner = TestRunner::new_with_rng(Config::default(), entropy);
        let (mut episode, least_steps) = match scale {
            Scale::Ordinary => (&self.opening, rng.usize(10..100)),
            Scale::Large => (&self.large, 1),
            Scale::Long => (&self.long, 1),
        };
        let mut steps = Vec::new();
        while steps.len() < least_steps {
            for (family, least, most) in episode {
                let step = || family.new_tree(&mut runner).expect("no strategy rejects a value");
                steps.extend(std::iter::repeat_with(step).take(rng.usize(*least..=*most)));
            }
            episode = deck[rng.usize(..deck.len())];
        }
        Draft {
            heap_bytes: heap_kb << 10,
            tick: Duration::from_micros([1, 30, 1000, 30_000][rng.usize(..4)]),
            settings,
            steps,
        }
    }
}
