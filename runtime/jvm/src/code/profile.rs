//! What the interpreter and quick code observe of a method, for the compiler. Threads update it without locking, and may
//! lose each other's updates.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use gclab_core::ShapeId;

const SHAPE_BITS: u32 = ShapeId::COUNT.ilog2();
const SHAPE: u64 = ShapeId::COUNT as u64 - 1;
const MANY: u64 = 1 << (2 * SHAPE_BITS);
const NULL: u64 = MANY << 1;
const ONE_CALL: u64 = NULL << 1;

/// The first two receiver shapes of a call, whether there were more, and how often it ran. For a type test it has
/// the shapes of the operand, and for a store into an array those of the array. For a conditional branch it has two counts instead.
#[derive(Default)]
pub struct CallProfile(AtomicU64);

impl CallProfile {
    /// The count stays here once it gets here.
    pub const MAX_COUNT: u32 = (u64::MAX / ONE_CALL) as u32;

    /// The bits that a shape adds.
    #[inline(always)]
    fn news(old: u64, shape: ShapeId) -> u64 {
        let shape = shape.index() as u64;
        match (old & SHAPE, old >> SHAPE_BITS & SHAPE) {
            (first, second) if first == shape || second == shape => 0,
            (0, _) => shape,
            (_, 0) => shape << SHAPE_BITS,
            _ => MANY,
        }
    }

    #[inline(always)]
    fn update(&self, old: u64, new: u64) {
        if new != old {
            self.0.store(new, Relaxed);
        }
    }

    #[inline(always)]
    pub fn record(&self, receiver: Option<ShapeId>) {
        let old = self.0.load(Relaxed);
        let counted = old.checked_add(ONE_CALL).unwrap_or(old);
        self.update(old, counted | receiver.map_or(0, |shape| Self::news(old, shape)));
    }

    /// Unlike a call, this is not counted, so that threads soon only read it.
    #[inline(always)]
    pub fn record_operand(&self, shape: Option<ShapeId>) {
        let old = self.0.load(Relaxed);
        self.update(old, old | shape.map_or(NULL, |shape| Self::news(old, shape)));
    }

    /// How often quick code has taken this branch, and how often not.
    pub fn edge_counts(&self) -> [u32; 2] {
        let bits = self.0.load(Relaxed);
        [bits as u32, (bits >> u32::BITS) as u32]
    }

    /// Leaves at most one in each.
    pub fn forget_edge_counts(&self) {
        let [taken, not_taken] = self.edge_counts().map(|count| u64::from(count.min(1)));
        self.0.store(not_taken << u32::BITS | taken, Relaxed);
    }

    /// Where quick code keeps those.
    pub fn edge_counters(&self) -> [usize; 2] {
        let address = self.0.as_ptr().expose_provenance();
        [address, address + size_of::<u32>()]
    }

    pub fn has_seen_null(&self) -> bool {
        self.0.load(Relaxed) & NULL != 0
    }

    pub fn count(&self) -> u32 {
        (self.0.load(Relaxed) / ONE_CALL) as u32
    }

    /// The first receiver shapes, and whether they are all that there have been.
    pub fn receivers(&self) -> (impl Iterator<Item = ShapeId> + use<>, bool) {
        let bits = self.0.load(Relaxed);
        let shapes = [bits & SHAPE, bits >> SHAPE_BITS & SHAPE].into_iter().filter(|&shape| shape != 0);
        (shapes.map(|shape| ShapeId::new(shape as u32)), bits & MANY == 0)
    }
}

/// How often quick code has met each class at a call that has had several. Shapes with the same low bits share an entry,
/// which names the latest, and so mostly the commonest.
#[derive(Default)]
pub struct Receivers([[AtomicU32; 2]; Self::ENTRIES]);

impl Receivers {
    pub const ENTRIES: usize = 16;
    /// Fewer calls than this tell too little.
    const FEW: f32 = 256.0;

    /// Where quick code [tallies](gclab_jit::Op::Tally) them.
    pub fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    /// The shapes with their shares of the calls, from the commonest down.
    pub fn shares(&self) -> Vec<(ShapeId, f32)> {
        let read =
            |[count, shape]: &[AtomicU32; 2]| (ShapeId::new(shape.load(Relaxed)), count.load(Relaxed) as f32);
        let mut shares: Vec<_> = self.0.iter().map(read).collect();
        let total: f32 = shares.iter().map(|&(_, count)| count).sum();
        shares.retain(|&(_, count)| count > 0.0 && total >= Self::FEW);
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares.into_iter().map(|(shape, count)| (shape, count / total)).collect()
    }
}

pub struct Profile {
    /// How often the interpreter has entered the method.
    pub entries: AtomicU32,
    /// How often quick code has, if the method [has forks](super::frequency::has_forks).
    pub quick_entries: AtomicU32,
    /// By instruction index.
    pub calls: Box<[CallProfile]>,
    /// By instruction index, for the few calls that have them.
    receivers: OnceLock<Box<[OnceLock<Box<Receivers>>]>>,
}

impl Profile {
    pub(super) fn new(instructions: usize) -> Self {
        Self {
            entries: AtomicU32::new(0),
            quick_entries: AtomicU32::new(0),
            calls: (0..instructions).map(|_| CallProfile::default()).collect(),
            receivers: OnceLock::new(),
        }
    }

    /// The counts of the call at `index`, which start from none.
    pub fn receivers(&self, index: usize) -> &Receivers {
        let all = self.receivers.get_or_init(|| self.calls.iter().map(|_| OnceLock::new()).collect());
        all[index].get_or_init(Box::default)
    }
}
