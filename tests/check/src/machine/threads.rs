//! Several mutators taking turns on one thread, and the roots that they hold.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use gclab_core::{Global, Local, Mutator, Runtime, SlotBits, Suspended, ThreadHandle};

use super::stack::Stack;
use super::{Machine, Operand, Outcome, Stop};
use crate::model::{Link, Root, circling};
use crate::program::{REGISTERS, Rooting, THREADS};

/// What keeps a register's object alive.
pub(super) enum Register {
    Local { thread: usize, handle: Local },
    Global(Global),
    Frame { thread: usize },
}

impl Register {
    /// The thread whose root this is, unless all share it.
    pub(super) fn owner(&self) -> Option<usize> {
        match *self {
            Self::Local { thread, .. } | Self::Frame { thread } => Some(thread),
            Self::Global(_) => None,
        }
    }
}

/// Derefs to the mutator whose turn it is. The others are in safe regions.
pub(super) struct Threads {
    /// `None` only while turns change, and while it holds the world stopped for a comparison.
    pub(super) running: Option<Mutator>,
    pub(super) turn: usize,
    handles: [Option<ThreadHandle>; THREADS],
    suspended: [Option<Suspended>; THREADS],
    pub(super) stacks: [Arc<Stack>; THREADS],
}

impl Threads {
    pub(super) fn new(runtime: &Runtime) -> Self {
        let mut threads = Self {
            running: None,
            turn: 0,
            handles: Default::default(),
            suspended: Default::default(),
            stacks: Default::default(),
        };
        threads.resume(runtime, 0);
        threads
    }

    fn resume(&mut self, runtime: &Runtime, thread: usize) {
        let attach = || {
            let mutator = runtime.attach();
            mutator.set_frames(self.stacks[thread].clone());
            mutator
        };
        self.running = Some(self.suspended[thread].take().map_or_else(attach, Suspended::resume));
        self.turn = thread;
        self.handles[thread] = Some(self.thread());
    }

    /// The runtime's name for a thread that has been attached.
    pub(super) fn handle(&self, thread: usize) -> &ThreadHandle {
        self.handles[thread].as_ref().expect("only an attached thread holds anything")
    }
}

impl Deref for Threads {
    type Target = Mutator;

    fn deref(&self) -> &Mutator {
        self.running.as_ref().expect("one mutator is running")
    }
}

impl DerefMut for Threads {
    fn deref_mut(&mut self) -> &mut Mutator {
        self.running.as_mut().expect("one mutator is running")
    }
}

impl Machine<'_> {
    /// What a register's slot holds.
    pub(super) fn register_bits(&self, register: usize) -> SlotBits {
        match &self.registers[register] {
            None => SlotBits::default(),
            Some(Register::Local { handle, .. }) => handle.bits(),
            Some(Register::Global(handle)) => handle.root().bits(),
            Some(Register::Frame { thread }) => self.threads.stacks[*thread].registers[register].bits(),
        }
    }

    /// Reads a register that is not null, as a program would.
    pub(super) fn load_register(&mut self, register: usize) -> Outcome<Operand> {
        let id = self.model.registers[register].expect("a route starts at an object");
        let owner = self.registers[register].as_ref().and_then(Register::owner);
        let scans_lazily = self.bench.runtime.barriers().stack_watermark;
        if let Some(other) = owner.filter(|&owner| scans_lazily && owner != self.threads.turn) {
            // Another thread's roots may be read only once they have been scanned, which a handshake sees to.
            let other = self.threads.handle(other).clone();
            self.threads.handshake(&other, |_| ());
        }
        let found = match &self.registers[register] {
            Some(Register::Global(handle)) => self.threads.load_root(handle.root()),
            _ => self.register_bits(register).object().map(|object| self.threads.adopt(object)),
        };
        let object = self.receive(Link::Root(Root::Register(register)), id, found)?;
        let operand = self.hold(self.threads.local(object), id);
        self.catch_up()?;
        Ok(operand)
    }

    pub(super) fn set_register(&mut self, register: usize, value: Option<Operand>, rooting: Rooting) {
        if let Some(Register::Frame { thread }) = self.registers[register] {
            self.threads.stacks[thread].registers[register].set(None);
        }
        let thread = self.threads.turn;
        self.model.registers[register] = value.map(|value| self.id(value));
        self.registers[register] = value.map(|value| match rooting {
            Rooting::Local => Register::Local { thread, handle: self.threads.local(self.get(value)) },
            Rooting::Global => Register::Global(self.threads.global(self.get(value))),
            Rooting::Frame => {
                self.threads.stacks[thread].registers[register].set(Some(self.get(value).raw()));
                Register::Frame { thread }
            }
        });
    }

    pub(super) fn drop_all(&mut self) -> Outcome {
        self.say(|| "drop every register, frame, pin and pending reference".into());
        (0..REGISTERS).for_each(|register| self.set_register(register, None, Rooting::Local));
        while !self.model.pending.is_empty() && self.bench.take_pending(&self.threads, self.number).is_some()
        {
            self.model.pending.remove(0);
        }
        self.truncate_stack(0);
        self.drop_pins(|_| true);
        while let Some(index) = self.model.locks.iter().rposition(|lock| lock.thread == self.threads.turn) {
            self.unlock(index)?;
        }
        Ok(())
    }

    pub(super) fn switch(&mut self, thread: usize) -> Outcome {
        if thread == self.threads.turn {
            return Err(Stop::Idle);
        }
        self.say(|| format!("switch to thread {thread}"));
        self.threads.suspended[self.threads.turn] = self.threads.running.take().map(Mutator::suspend);
        self.threads.resume(&self.bench.runtime, thread);
        Ok(self.catch_up()?)
    }

    pub(super) fn detach(&mut self) -> Outcome {
        let leaving = self.threads.turn;
        let next = circling(leaving, THREADS).find(|&thread| self.threads.suspended[thread].is_some());
        let next = next.unwrap_or(leaving);
        self.say(|| format!("detach thread {leaving}, and go on as thread {next}"));
        for register in 0..REGISTERS {
            if self.registers[register].as_ref().and_then(Register::owner) == Some(leaving) {
                self.set_register(register, None, Rooting::Local);
            }
        }
        while let Some(index) = self.model.locks.iter().position(|lock| lock.thread == leaving) {
            self.forget_lock(index);
        }
        self.truncate_stack(0);
        self.drop_pins(|pin| pin.thread == leaving);
        self.threads.running = None;
        self.threads.resume(&self.bench.runtime, next);
        Ok(self.catch_up()?)
    }
}
