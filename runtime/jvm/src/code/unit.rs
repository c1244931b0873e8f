//! A piece of compiled code, and what its frames mean in Java's terms.

use std::sync::atomic::{AtomicI32, AtomicU32};

use gclab_core::{Global, Weak};
use gclab_jit::{Compiled, CompiledFrame, Level, Site};

use crate::class::Method;
use crate::late::Late;
use crate::meta::Meta;

/// What [`CompiledFrame::site`] holds once the interpreter has taken over, and will return through the code.
pub const DEOPTIMIZED: usize = usize::MAX;

/// Why compiled code would deoptimise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reason {
    /// The instruction does something rare, such as throwing.
    Rare,
    /// The code was built on a profile that has not held.
    Guess,
    /// A guard that was moved out of the loop which starts here has failed.
    Hoisted,
    /// Quick code has run for long enough to be compiled fully.
    Hot,
    /// The call that the instruction made has thrown.
    Thrown,
}

/// An instruction of a method that is compiled, or inlined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    /// The unit keeps its class alive.
    pub method: Meta<Method>,
    pub instruction: u32,
    /// Where the interpreter would have this method's registers, counting from the outermost's.
    pub base: u32,
    /// The position of the call that this method is inlined at.
    pub caller: Option<u32>,
    pub reason: Reason,
}

/// An object that code has as a constant. The code of a class that can be unloaded must not keep that class
/// alive, so there the class keeps the object, and the code only follows it.
pub enum Constant {
    Held(#[expect(dead_code, reason = "the code reads its slot")] Global),
    Followed(#[expect(dead_code, reason = "the code reads its slot")] Weak),
}

pub struct Unit {
    /// Its number in the output of `-XX:+PrintCompilation`.
    pub id: u32,
    pub method: Meta<Method>,
    /// The instruction that it starts at, if it is entered in a loop and not by calls.
    pub entry_loop: Option<u32>,
    pub level: Level,
    /// Quick code counts this down as it runs.
    pub countdown: AtomicI32,
    pub positions: Box<[Position]>,
    pub _constants: Vec<Constant>,
    pub compiled: Late<Compiled>,
    /// How often it has deoptimised for a wrong guess.
    pub wrong_guesses: AtomicU32,
    /// How often it has for something that should be rare.
    pub rarities: AtomicU32,
}

impl Unit {
    /// The unit that a frame is running, and its site unless it has deoptimised.
    ///
    /// # Safety
    /// `frame` must be on a stack, and at a site.
    #[inline]
    pub unsafe fn of(frame: &CompiledFrame) -> (Meta<Unit>, Option<Meta<Site>>) {
        // SAFETY: the owner is the address of a unit, which is not freed while a frame has it.
        let unit = unsafe { Meta::<Self>::from_address(frame.owner) };
        (unit, unit.find_part(|unit| unit.compiled.sites.get(frame.site / 2)))
    }
}

impl Meta<Unit> {
    /// The position of a site, and then those of the calls that it is inlined at.
    pub fn positions_at(self, site: Option<&Site>) -> impl Iterator<Item = Position> + use<> {
        let position = move |index: u32| self.positions[index as usize];
        std::iter::successors(site.map(|site| position(site.position)), move |inner| {
            inner.caller.map(position)
        })
    }
}
