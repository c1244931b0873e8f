//! Strategies for single steps. The first alternative of each choice is the simplest, which is where
//! shrinking leads.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

/// A strategy for one family of steps.
pub(super) type Steps = BoxedStrategy<Step>;

fn place() -> impl Strategy<Value = Place> + Clone {
    let depth = prop_oneof![3 => Just(0), 3 => 1..4u8, 1 => 4..24u8];
    (0..REGISTERS, depth, any::<u16>()).prop_map(|(register, depth, route)| Place { register, depth, route })
}

fn index() -> impl Strategy<Value = i16> + Clone {
    prop_oneof![-2..3i16, any::<i16>()]
}

fn field() -> impl Strategy<Value = Field> + Clone {
    (place(), index()).prop_map(|(holder, index)| Field { holder, index })
}

fn length() -> impl Strategy<Value = Length> {
    prop_oneof![
        6 => (0..9usize).prop_map(Length::Exactly),
        3 => (9..300usize).prop_map(Length::Exactly),
        2 => (1..64usize).prop_map(Share).prop_map(Length::Filling),
        1 => (64..400usize).prop_map(Share).prop_map(Length::Filling),
    ]
}

fn new() -> impl Strategy<Value = Source> {
    let references = prop_oneof![12 => 1..4usize, 2 => 0..9usize, 1 => 62..70usize];
    let record = (references, 0..5usize, any::<bool>());
    let data = (select(&[8, 4, 2, 1][..]), length());
    prop_oneof![
        4 => record.prop_map(|(references, words, data_first)| Kind::Record { references, words, data_first }),
        2 => length().prop_map(Kind::References),
        1 => data.prop_map(|(element_bytes, length)| Kind::Data { element_bytes, length }),
    ]
    .prop_map(Source::New)
}

fn existing() -> impl Strategy<Value = Source> {
    prop_oneof![place().prop_map(Source::Object), field().prop_map(Source::Take)]
}

fn register() -> impl Strategy<Value = Target> {
    let rooting = select(&[Rooting::Local, Rooting::Global, Rooting::Frame][..]);
    (0..REGISTERS, rooting).prop_map(|(register, rooting)| Target::Register(register, rooting))
}

fn target() -> impl Strategy<Value = Target> {
    let swap =
        (field(), prop::bool::weighted(0.8)).prop_map(|(field, succeeds)| Target::Swap { field, succeeds });
    prop_oneof![3 => register(), 4 => field().prop_map(Target::Field), 1 => swap]
}

fn assign(
    source: impl Strategy<Value = Source> + 'static,
    target: impl Strategy<Value = Target> + 'static,
) -> Steps {
    (source, target).prop_map(|(source, target)| Step::Assign(source, target)).boxed()
}

fn bulk(share: impl Strategy<Value = usize>) -> impl Strategy<Value = Bulk> {
    (share, select(&[0, 0, 8, 256][..])).prop_map(|(share, pace)| Bulk { share: Share(share), pace })
}

pub(super) fn collect(request: Collect) -> Steps {
    Just(Step::Collect(request)).boxed()
}

pub(super) fn allocate() -> Steps {
    assign(new(), target())
}

pub(super) fn root() -> Steps {
    assign(new(), register())
}

pub(super) fn build(shares: std::ops::Range<usize>) -> Steps {
    let outline = select(&[Outline::List, Outline::Tree, Outline::Fan, Outline::Fan, Outline::Tangle][..]);
    let structure = (outline, bulk(shares)).prop_map(|(outline, bulk)| Source::Structure(outline, bulk));
    assign(structure, prop_oneof![3 => register(), 1 => target()])
}

pub(super) fn rewire() -> Steps {
    assign(existing(), target())
}

pub(super) fn drop() -> Steps {
    assign(Just(Source::Null), target())
}

pub(super) fn duplicate() -> Steps {
    assign(place().prop_map(Source::Clone), target())
}

pub(super) fn write() -> Steps {
    place().prop_map(Step::Write).boxed()
}

pub(super) fn copy() -> Steps {
    (field(), field(), index()).prop_map(|(from, to, count)| Step::Copy { from, to, count }).boxed()
}

pub(super) fn thin() -> Steps {
    (place(), 2..6usize).prop_map(|(array, stride)| Step::Thin(array, stride)).boxed()
}

pub(super) fn shuffle() -> Steps {
    (1..24usize, select(&[1, 4, 16, 64][..]), any::<u8>())
        .prop_map(|(pairs, pace, seed)| Step::Shuffle { pairs, pace, seed })
        .boxed()
}

pub(super) fn churn() -> Steps {
    bulk(1..500usize).prop_map(Step::Churn).boxed()
}

/// Makes a reference object, a weak handle or a class.
pub(super) fn weaken() -> Steps {
    let object = || prop_oneof![1 => new(), 3 => existing()];
    let reference =
        (0..4usize, object()).prop_map(|(strength, to)| Source::Reference(strength, Box::new(to)));
    prop_oneof![
        4 => assign(reference, prop_oneof![register(), target()]),
        2 => assign(object(), (0..WEAK_HANDLES).prop_map(Target::WeakHandle)),
        1 => assign(object(), Just(Target::Class)),
    ]
    .boxed()
}

/// Reads or clears what [`weaken`] made.
pub(super) fn read_weakly() -> Steps {
    let source = prop_oneof![
        4 => place().prop_map(Source::Referent),
        3 => (0..WEAK_HANDLES).prop_map(Source::WeakHandle),
        2 => Just(Source::Pending),
        1 => (0..4usize).prop_map(Source::Instance),
        1 => (0..4usize).prop_map(Source::Anchor),
    ];
    prop_oneof![10 => assign(source, target()), 1 => place().prop_map(Step::ClearReferent)].boxed()
}

/// Locks and unlocks the object of the first register.
pub(super) fn visit() -> Steps {
    Just(Step::Locking(Locking::Visit, Place { register: 0, depth: 0, route: 0 })).boxed()
}

pub(super) fn lock() -> Steps {
    use Locking::*;
    let common = select(
        &[Hash, Hash, Lock, Lock, Lock, Visit, Visit, Visit, Unlock, Unlock, Wait, Notify, Deflate][..],
    );
    // A few objects must take most of the traffic, for threads to meet on them.
    let hot = (0..2usize).prop_map(|register| Place { register, depth: 0, route: 0 });
    (prop_oneof![40 => common, 1 => Just(Contend)], prop_oneof![hot, place()])
        .prop_map(|(action, place)| Step::Locking(action, place))
        .boxed()
}

/// Pushes or pops frames.
pub(super) fn call() -> Steps {
    prop_oneof![3 => assign(existing(), Just(Target::Frame)), 2 => recurse(), 4 => unwind()].boxed()
}

fn frames() -> impl Strategy<Value = usize> {
    prop_oneof![3 => 1..6usize, 1 => 6..FRAMES * 3 / 4]
}

pub(super) fn recurse() -> Steps {
    frames().prop_map(Step::Recurse).boxed()
}

pub(super) fn unwind() -> Steps {
    assign(frames().prop_map(Source::Return), target())
}

pub(super) fn pin() -> Steps {
    prop_oneof![3 => place().prop_map(Step::Pin), 2 => (0..4usize).prop_map(Step::Unpin)].boxed()
}

/// Puts an array that fills a tenth of the heap or more into register 0.
pub(super) fn huge_array() -> Steps {
    let filling = |most| (100..most).prop_map(Share).prop_map(Length::Filling);
    let data = (select(&[8, 4, 2, 1][..]), filling(400usize));
    let kind = prop_oneof![
        2 => data.prop_map(|(element_bytes, length)| Kind::Data { element_bytes, length }),
        1 => filling(160).prop_map(Kind::References),
    ];
    assign(kind.prop_map(Source::New), Just(Target::Register(0, Rooting::Local)))
}

const HUGE_ARRAY: Place = Place { register: 0, depth: 0, route: 0 };

/// Gives the array of [`huge_array`] some elements, if it holds references.
pub(super) fn scatter() -> Steps {
    (2..64usize).prop_map(|count| Step::Scatter(HUGE_ARRAY, count)).boxed()
}

/// Clones the array of [`huge_array`], or shifts nearly all its elements.
pub(super) fn copy_huge_array() -> Steps {
    let end = || index().prop_map(|index| Field { holder: HUGE_ARRAY, index });
    let shift = (end(), end(), i16::MIN..0).prop_map(|(from, to, count)| Step::Copy { from, to, count });
    prop_oneof![shift, assign(Just(Source::Clone(HUGE_ARRAY)), register())].boxed()
}

/// Changes the graph and collects, some hundreds of times.
pub(super) fn endure() -> Steps {
    let change =
        || prop_oneof![3 => allocate(), 3 => rewire(), 1 => weaken(), 1 => read_weakly(), 1 => call()];
    let (start, finish) = (collect(Collect::StartCycle), collect(Collect::FinishCycle));
    let round = prop_oneof![
        2 => vec![change().boxed(), change().boxed(), collect(Collect::Young(1)), finish.clone()],
        1 => vec![change().boxed(), collect(Collect::Full)],
        1 => vec![start, advance(), change().boxed(), finish, collect(Collect::Young(1))],
    ];
    (150..300usize, round).prop_map(|(times, steps)| Step::Repeat(times, steps)).boxed()
}

pub(super) fn threads() -> Steps {
    prop_oneof![3 => (0..THREADS).prop_map(Step::Switch), 1 => Just(Step::Detach)].boxed()
}

pub(super) fn young() -> Steps {
    prop_oneof![8 => Just(1), 1 => 2..5usize].prop_map(|times| Step::Collect(Collect::Young(times))).boxed()
}

pub(super) fn full() -> Steps {
    prop_oneof![3 => collect(Collect::Full), 1 => collect(Collect::LastResort)].boxed()
}

pub(super) fn advance() -> Steps {
    let budget = select(&[1, 1, 2, 4, 16, 64, 512][..]);
    (1..5usize, budget, 0..4usize)
        .prop_map(|(steps, budget, worker)| Step::Collect(Collect::Advance { steps, budget, worker }))
        .boxed()
}
