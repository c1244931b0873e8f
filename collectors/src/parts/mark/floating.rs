//! Measuring floating garbage: the objects that were marked, and died before the remark.
//!
//! Only a second trace can tell them from the live ones, so this lengthens the remark by a whole marking.

use gclab_core::{Address, Layout, Level, ObjRef, Span, World};
use parking_lot::Mutex;

use crate::parts::{Gang, Marker, Marks, Scope};

/// The whole heap, and the reference objects that have been met in it.
#[derive(Default)]
struct Retrace(Mutex<Vec<ObjRef>>);

impl Scope for Retrace {
    fn contains(&self, address: Address) -> bool {
        address.offset() != 0
    }

    fn marked(&self, object: Span, layout: Layout) {
        if layout.is_reference() {
            self.0.lock().push(ObjRef::at(object.start));
        }
    }
}

/// Reports how much of `old` is in `marks` but unreachable. Referents that the remark kept count as live.
pub fn report_floating_garbage(world: &World<'_>, gang: &Gang, marks: Marks<'_>, old: Span) {
    let (_phase, heap, scope) = (world.phase("Measure Floating Garbage"), world.heap(), Retrace::default());
    let marker = match Marker::new(heap.span(), gang.size(), gang.queue_size()) {
        Ok(marker) => marker,
        Err(error) => {
            return world
                .note("gc,sweep", Level::Warning, || format!("Cannot measure floating garbage: {error}"));
        }
    };
    marker.roots(world, gang, &scope);
    while !marker.is_drained() {
        marker.drain(heap, gang, &scope);
        marker
            .push(scope.0.lock().drain(..).filter_map(|reference| heap.load(heap.referent_slot(reference))));
    }
    let marked = marks.live_bytes(old);
    let floating = marked - marker.marks().live_bytes(old);
    world.count("bytes of floating garbage", floating as u64);
    world.note("gc,sweep", Level::Info, || {
        format!("Floating garbage: {}K of {}K marked", floating >> 10, marked >> 10)
    });
}
