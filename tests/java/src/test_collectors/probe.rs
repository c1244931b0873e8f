//! Collectors that free nothing, and differ only in the barrier that mutators run. A benchmark times their fast paths,
//! and a test counts their calls: each `System.gc()` logs those since the last.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gclab_collectors::parts::BumpSpace;
use gclab_core::*;

const GOOD: u64 = 1 << SlotBits::COLOUR_SHIFT;
const BAD: u64 = GOOD << 1;
const REGION_SHIFT: u32 = 20;

/// Sets up the barriers for a heap.
type Choice = fn(&mut Barriers, Span);

const PROBES: [(&str, Choice); 10] = [
    ("probe-none", |_, _| {}),
    ("probe-regions-off", in_regions),
    ("probe-regions-on", |barriers, heap| {
        in_regions(barriers, heap);
        barriers.initial_state.forwarding = true;
    }),
    ("probe-colour-load", |barriers, _| colours(barriers)),
    ("probe-colour-store", |barriers, _| {
        colours(barriers);
        barriers.before_write = BeforeWrite::BadColour;
    }),
    ("probe-field", |barriers, heap| barriers.before_write = BeforeWrite::UnloggedField(bits(heap, 4))),
    ("probe-object", |barriers, heap| barriers.before_write = BeforeWrite::UnloggedObject(bits(heap, WORD))),
    ("probe-watermark", |barriers, _| barriers.stack_watermark = true),
    ("probe-calls", |barriers, _| calls(barriers, false)),
    ("probe-calls-eliding", |barriers, _| calls(barriers, true)),
];

fn in_regions(barriers: &mut Barriers, heap: Span) {
    let regions = RegionFlags::covering(heap, REGION_SHIFT).expect("the flags can be reserved");
    barriers.read = OnRead::InRegions { regions, flags: 1 };
}

fn colours(barriers: &mut Barriers) {
    barriers.read = OnRead::BadColour;
    barriers.initial_state =
        BarrierState { colour: GOOD, bad_to_read: BAD, bad_to_write: BAD, ..BarrierState::default() };
}

fn bits(heap: Span, grain: usize) -> HeapBits {
    HeapBits::covering(heap, grain).expect("the bits can be reserved")
}

fn calls(barriers: &mut Barriers, elides: bool) {
    barriers.before_write = BeforeWrite::Always;
    barriers.after_write = AfterWrite::Call;
    barriers.elisions = Some(Elisions {
        before_write_to_newest: elides,
        after_write_to_newest: false,
        after_write_of_null: elides,
    });
}

pub(super) fn specs() -> [CollectorSpec; PROBES.len()] {
    PROBES.map(|(name, choose)| {
        let spec = CollectorSpec::new(name, move |setup| {
            let mut barriers = Barriers::default();
            choose(&mut barriers, setup.span);
            Ok(Probe { space: BumpSpace::new(setup.span), barriers, calls: Calls::default() })
        });
        spec.with_encoding(if name.contains("colour") { Encoding::Coloured } else { Encoding::Any })
    })
}

struct Probe {
    space: BumpSpace,
    barriers: Barriers,
    calls: Calls,
}

impl Collector for Probe {
    fn allocate(&self, _: Heap<'_>, request: Request) -> Option<Span> {
        self.space.allocate(request.bytes, request.wanted)
    }

    fn collect(&self, world: &World<'_>, _: Demand) -> Collected {
        let [reads, before, after] = self.calls.0.each_ref().map(|calls| calls.swap(0, Relaxed));
        world.note("gc", Level::Info, || format!("Calls: {reads} read, {before} before, {after} after"));
        Collected::new(PauseKind::Full)
    }

    fn usage(&self) -> Usage {
        Usage::single(self.space.used(), self.space.capacity())
    }

    fn barriers(&self) -> Barriers {
        self.barriers.clone()
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        Box::new(self.calls.clone())
    }
}

/// The calls after a load, before a store and after one, from each line that a probe has put in a log.
pub fn calls_logged(log: &str) -> Vec<[u64; 3]> {
    let counts = |text: &str| text.split(' ').filter_map(|word| word.parse().ok()).collect::<Vec<u64>>();
    let lines = log.lines().filter_map(|line| line.split_once("Calls: "));
    lines.map(|(_, text)| counts(text).try_into().expect("a line has three counts")).collect()
}

/// How many calls there have been after a load, before a store, and after one.
#[derive(Clone, Default)]
struct Calls(Arc<[AtomicU64; 3]>);

impl ThreadBarrier for Calls {
    fn read(&mut self, _: Heap<'_>, _: Slot<'_>, bits: SlotBits, _: Option<Strength>) -> Option<ObjRef> {
        self.0[0].fetch_add(1, Relaxed);
        bits.object()
    }

    fn before_write(&mut self, _: Heap<'_>, _: ObjRef, _: Address, _: Option<ObjRef>) {
        self.0[1].fetch_add(1, Relaxed);
    }

    fn after_write(&mut self, _: Heap<'_>, _: ObjRef, _: Address, _: Option<ObjRef>) {
        self.0[2].fetch_add(1, Relaxed);
    }
}
