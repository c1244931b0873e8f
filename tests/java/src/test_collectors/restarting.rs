//! The tutorial's `baker`, with no thread that scans stacks. Each forced collection finishes a cycle in its pause and
//! starts the next, so a thread always returns into frames that are behind its watermark.

use gclab_core::*;

use super::wrapper::{forward, wrap};

pub(super) fn spec() -> CollectorSpec {
    wrap(baker::spec(), "restarting", |inner, _| Restarting { inner })
}

struct Restarting {
    inner: Box<dyn Collector>,
}

impl Collector for Restarting {
    forward!(allocate, usage, barriers, thread_barrier, pin, unpin);
    forward!(resolve, is_reached, step, cycles, verify_object, verify_edge);

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        let collected = self.inner.collect(world, Demand { last_resort: true, ..demand });
        if demand.cause == Cause::FORCED { self.inner.collect(world, demand) } else { collected }
    }
}
