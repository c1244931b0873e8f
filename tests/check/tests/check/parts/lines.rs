//! A mark-region collector in the manner of Immix. In a pause, several workers mark lines and move the objects of some
//! blocks, in one pass. It never compacts, and reports as in use every line that it cannot hand out.

use std::sync::Arc;

use gclab_collectors::parts::{CopyingTrace, Gang, Relocation};
use gclab_core::*;

use super::space::{self, Space};

const WORKERS: usize = 3;
/// Small, so that the workers' stacks overflow.
const QUEUE_SIZE: usize = 64;

pub fn spec() -> CollectorSpec {
    CollectorSpec::new("lines", |setup| Lines::new(setup, WORKERS))
        .with_granularity(space::granularity)
        .with_least_heap(128 << 10)
}

pub struct Lines {
    pub trace: Arc<CopyingTrace<Space>>,
    gang: Gang,
}

impl Lines {
    pub fn new(setup: &Setup<'_>, workers: usize) -> Result<Self, SetupError> {
        let space = Space::new(setup)?;
        let buffer_bytes = space.line_bytes;
        let trace = CopyingTrace::new(setup.span, space, workers, buffer_bytes)?;
        Ok(Self { trace: Arc::new(trace), gang: Gang::new(workers, QUEUE_SIZE, true)? })
    }

    pub fn space(&self) -> &Space {
        self.trace.relocator().plan()
    }

    pub fn sweep(&self, line: usize, freed: impl FnOnce(Span)) {
        self.trace.relocator().forget(self.space().span(line));
        self.space().sweep(line, freed);
    }
}

impl Collector for Lines {
    fn allocate(&self, _: Heap<'_>, request: Request) -> Option<Span> {
        self.space().allocate(request.bytes, request.wanted)
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        let parity = world.id() as usize % 2;
        self.space().condemn(|block| block % 2 == parity);
        self.trace.run(world, &self.gang, demand.soft_rule(SoftRule::Keep));
        self.space().lines.clone().for_each(|line| self.sweep(line, |span| world.freed(span)));
        Collected::new(PauseKind::Full)
    }

    fn usage(&self) -> Usage {
        self.space().usage()
    }

    fn pin(&self, _: Heap<'_>, object: ObjRef) -> bool {
        self.space().pin(object);
        true
    }

    fn unpin(&self, _: Heap<'_>, object: ObjRef) {
        self.space().unpin(object);
    }
}
