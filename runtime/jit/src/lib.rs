//! Optimises a graph of hot code, and compiles it with Cranelift.
//!
//! This crate knows gclab's heap and nothing of Java's classes. The virtual machine builds a [`Graph`],
//! inlining as it goes, and a [`Compiler`] then:
//!
//! 1. removes repeated computations, loads, null checks, bounds checks and barriers;
//! 2. replaces objects that do not escape by their fields, and drops their locks;
//! 3. moves invariants and range checks out of loops, and vectorises the simplest;
//! 4. gives each reference that outlives a safepoint a place in the frame;
//! 5. lowers the graph, with allocation, barriers and locking inlined from the runtime's descriptions.
//!
//! The [quick](Level::Quick) level leaves out steps 2 and 3.
//!
//! Compiled code handles only the usual case. A failed check, an exception with a handler and a path that
//! has never run all *deoptimise*: the code writes out a [`State`], and the interpreter goes on from there.

mod fold;
mod graph;
mod loops;
mod lower;
mod machine;
mod op;
mod order;
mod passes;
mod platform;
mod state;

pub use graph::*;
pub use machine::*;
pub use op::*;
pub use order::reverse_postorder;
pub use platform::MachineCode;
pub use state::{State, Virtual};

use platform::CodeCache;

/// Which optimisations run.
#[derive(Clone, Copy, Debug)]
pub struct Optimizations {
    /// Whether objects that do not escape are replaced by their fields.
    pub eliminate_allocations: bool,
    /// Whether locks on objects that do not escape are dropped.
    pub eliminate_locks: bool,
    /// Whether loops over arrays use vectors.
    pub vectorize: bool,
}

/// How much time goes into a compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Little, for code that is only warm.
    Quick,
    /// Enough for the best code.
    Full,
}

/// What the optimisations have achieved.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gains {
    /// How many allocations were removed.
    pub eliminated_allocations: usize,
    /// How many loops use vectors.
    pub vectorized_loops: usize,
}

/// Why a graph was not compiled.
#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    /// The code cache has no room.
    #[error("the code cache is full")]
    CacheFull,
    /// The heap has no room for what the code would refer to.
    #[error("the heap is full")]
    HeapFull,
    /// Cranelift, or this processor, cannot do it.
    #[error("{0}")]
    Unsupported(String),
}

/// A compiled graph.
pub struct Compiled {
    /// The code, whose type is [`Entry`].
    pub code: MachineCode,
    /// Each place where the code can be stopped or can deoptimise, by the number in its [`CompiledFrame`].
    pub sites: Box<[Site]>,
    /// The registers that a frame takes.
    pub registers: usize,
    /// The bytes that must lie between its registers and its frame, for the code or for its deoptimisations.
    pub stack_bytes: usize,
    /// See [`Gains`].
    pub gains: Gains,
}

/// Compiles graphs for one runtime.
pub struct Compiler {
    machine: Machine,
    backend: lower::Backend,
    cache: CodeCache,
    optimizations: Optimizations,
}

impl Compiler {
    /// A compiler for this processor, with a code cache of `cache_bytes`.
    pub fn new(
        machine: Machine,
        optimizations: Optimizations,
        cache_bytes: usize,
    ) -> Result<Self, CompileError> {
        let cache =
            CodeCache::new(cache_bytes).map_err(|error| CompileError::Unsupported(error.to_string()))?;
        Ok(Self {
            backend: lower::Backend::new(&cache, machine.thread.scratch)?,
            machine,
            cache,
            optimizations,
        })
    }

    /// Compiles a graph whose frames will bear `owner`.
    pub fn compile(&self, mut graph: Graph, level: Level, owner: usize) -> Result<Compiled, CompileError> {
        let gains = passes::optimize(&mut graph, level, self.optimizations);
        let (code, sites, registers) = self.backend.lower(&graph, level, &self.machine, owner)?;
        let stack_bytes = graph.stack_bytes(registers);
        Ok(Compiled { code: self.cache.install(&code)?, sites, registers, stack_bytes, gains })
    }

    /// Where to go on after the instruction at `address` has faulted, if it is a [raw](Place::Raw) access of
    /// this compiler's code. The caller must also set the thread's [flag](ThreadOffsets::has_faulted).
    ///
    /// The handler of the fault's signal may call this.
    pub fn landing(&self, address: usize) -> Option<usize> {
        self.cache.landing(address)
    }
}
