//! What the test collectors need to be another collector, but for one mechanism.

use gclab_core::{AfterWrite, Cards, Collector, CollectorSpec, Setup};

/// The collector of `inner` inside a wrapper, selected only by `name`.
pub(super) fn wrap<C: Collector + 'static>(
    inner: CollectorSpec,
    name: &'static str,
    wrapper: impl Fn(Box<dyn Collector>, &Setup<'_>) -> C + Send + Sync + 'static,
) -> CollectorSpec {
    let mut spec = inner.with_selectors(&[]).wrapped(wrapper);
    spec.name = name;
    spec
}

pub(super) fn serial() -> CollectorSpec {
    gclab_collectors::registry().find("serial").expect("gclab has Serial").clone()
}

/// Serial's remembered set, which a wrapper with other barriers must keep in its place.
pub(super) fn cards_of(serial: &dyn Collector) -> Cards {
    let AfterWrite::MarkCard(cards) = serial.barriers().after_write else { panic!("Serial marks cards") };
    cards
}

/// Writes the named methods of [`Collector`] as calls to `self.inner`.
macro_rules! forward {
    ($($name:ident),+ $(,)?) => { $(forward!(@method $name);)+ };
    (@method allocate) => { forward!(@call allocate(heap: Heap<'_>, request: Request) -> Option<Span>); };
    (@method collect) => { forward!(@call collect(world: &World<'_>, demand: Demand) -> Collected); };
    (@method usage) => { forward!(@call usage() -> Usage); };
    (@method barriers) => { forward!(@call barriers() -> Barriers); };
    (@method thread_barrier) => { forward!(@call thread_barrier() -> Box<dyn ThreadBarrier>); };
    (@method pin) => { forward!(@call pin(heap: Heap<'_>, object: ObjRef) -> bool); };
    (@method unpin) => { forward!(@call unpin(heap: Heap<'_>, object: ObjRef) -> ()); };
    (@method is_brief) => { forward!(@call is_brief(demand: Demand) -> bool); };
    (@method resolve) => { forward!(@call resolve(heap: Heap<'_>, bits: SlotBits) -> Option<ObjRef>); };
    (@method is_reached) => { forward!(@call is_reached(heap: Heap<'_>, bits: SlotBits) -> bool); };
    (@method step) => { forward!(@call step(concurrent: &Concurrent<'_>) -> Step); };
    (@method cycles) => { forward!(@call cycles() -> Cycles); };
    (@method verify_object) => {
        forward!(@call verify_object(heap: Heap<'_>, object: ObjRef) -> Result<(), String>);
    };
    (@method verify_edge) => {
        forward!(@call verify_edge(heap: Heap<'_>, holder: ObjRef, slot: Address, to: ObjRef) -> Result<(), String>);
    };
    (@call $name:ident($($parameter:ident: $type:ty),*) -> $result:ty) => {
        fn $name(&self, $($parameter: $type),*) -> $result {
            self.inner.$name($($parameter),*)
        }
    };
}
pub(super) use forward;
