//! From a seed to a case.
//!
//! Each case draws its own weights for the families of steps, and leaves some out. One fixed mix would make
//! every long program look alike, where this gives some that only fill the heap and some that only rewire it.
//! Episodes add the orders of steps that chance would seldom find.

use std::time::Duration;

use fastrand::Rng;
use gclab_core::CollectorSpec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::steps::{self, Steps};
use super::{Case, Collect, Step};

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

/// Steps in order: each family, and the least and most times that it comes.
type Episode = Vec<(Steps, usize, usize)>;

pub(crate) struct Generator {
    choices: Vec<&'static [&'static str]>,
    /// Each with its weight. Most are a single step.
    episodes: Vec<(usize, Episode)>,
    opening: Episode,
}

impl Generator {
    pub(crate) fn new(spec: &CollectorSpec) -> Self {
        use Collect::*;
        use steps::*;
        let singles = [
            (12, allocate()),
            (3, build(1..24)),
            (1, build(24..400)),
            (12, rewire()),
            (4, drop()),
            (2, duplicate()),
            (2, write()),
            (4, copy()),
            (1, thin()),
            (2, shuffle()),
            (2, churn()),
            (5, weaken()),
            (5, read_weakly()),
            (8, lock()),
            (3, threads()),
            (4, young()),
            (1, full()),
            (1, collect(StartCycle)),
            (4, advance()),
        ];
        let racing = prop_oneof![
            6 => advance(), 8 => rewire(), 3 => shuffle(), 3 => read_weakly(), 2 => allocate(), 1 => copy(), 1 => drop(),
            1 => duplicate(), 2 => lock(), 1 => threads(), 1 => young(),
        ];
        let pressure =
            prop_oneof![3 => build(60..200), 1 => thin(), 1 => young(), 1 => churn(), 1 => advance()];
        let (start, finish) = (collect(StartCycle), collect(FinishCycle));
        let episodes = [
            // The graph changes under a concurrent marker.
            vec![
                (full(), 0, 1),
                (weaken(), 0, 3),
                (start.clone(), 1, 1),
                (racing.boxed(), 3, 24),
                (finish.clone(), 0, 1),
            ],
            // The heap fills, perhaps in the middle of a cycle.
            vec![(start.clone(), 0, 1), (pressure.boxed(), 2, 8)],
            // Old objects die among live ones, and their space is won back.
            vec![
                (build(40..200), 1, 2),
                (full(), 1, 1),
                (thin(), 1, 3),
                (start, 1, 1),
                (finish, 1, 1),
                (prop_oneof![young(), rewire()].boxed(), 3, 8),
            ],
            // The old generation is nearly full, and then more survives than it has been led to expect.
            vec![
                (build(300..600), 1, 1),
                (full(), 1, 1),
                (young(), 1, 3),
                (lock(), 0, 3),
                (weaken(), 0, 2),
                (build(80..300), 1, 2),
                (young(), 1, 2),
            ],
            // Threads take turns with the same locks.
            vec![(prop_oneof![6 => lock(), 3 => threads(), 1 => young()].boxed(), 4, 20)],
            // All that has died must go.
            vec![
                (prop_oneof![weaken(), drop(), Just(Step::DropAll)].boxed(), 1, 3),
                (prop_oneof![full(), collect(TwoCycles)].boxed(), 1, 1),
            ],
        ];
        let singles = singles.into_iter().map(|(weight, steps)| (weight, vec![(steps, 1, 1)]));
        Self {
            choices: RUNTIME_SETTINGS.iter().chain(&spec.check_settings).copied().collect(),
            episodes: singles.chain([2, 1, 1, 1, 1, 1].into_iter().zip(episodes)).collect(),
            opening: vec![(root(), 1, 4), (build(1..16), 0, 2)],
        }
    }

    pub(crate) fn draft(&self, seed: u64) -> Draft {
        let mut rng = Rng::with_seed(seed);
        // A few heaps are large enough for collectors to split their work.
        let heap_kb =
            if rng.usize(..32) == 0 { 2048 } else { [64, 64, 96, 128, 128, 192, 256, 512][rng.usize(..8)] };
        let choose = |choice: &&[&str]| Some(choice.get(rng.usize(..=choice.len()))?.to_string());
        let settings = self.choices.iter().filter_map(choose).collect();

        let mut deck = Vec::new();
        while deck.is_empty() {
            for (weight, episode) in &self.episodes {
                deck.extend(std::iter::repeat_n(episode, weight * [0, 1, 1, 3][rng.usize(..4)]));
            }
        }
        let entropy = TestRng::from_seed(RngAlgorithm::XorShift, &rng.u128(..).to_le_bytes());
        let mut runner = TestRunner::new_with_rng(Config::default(), entropy);
        let (length, mut steps, mut episode) = (rng.usize(10..100), Vec::new(), &self.opening);
        while steps.len() < length {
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
