//! Several mutators taking turns on one thread, and the roots that they hold.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use gclab_core::{Frames, Global, Local, Mutator, Obj, RootSlot, Runtime, ShapeId, Suspended};

use super::{Machine, Operand, Outcome, Stop};
use crate::model::{Root, circling};
use crate::program::{REGISTERS, Rooting, THREADS};

/// A stack as a virtual machine would have it, with a slot for each register.
#[derive(Default)]
pub(super) struct Stack([RootSlot; REGISTERS]);

impl Frames for Stack {
    fn visit(&self, slot: &mut dyn FnMut(&RootSlot), _: &mut dyn FnMut(ShapeId)) {
        self.0.iter().for_each(slot);
    }
}

/// What keeps a register's object alive.
pub(super) enum Register {
    Local { thread: usize, handle: Local },
    Global(Global),
    Frame { thread: usize },
}

/// Derefs to the mutator whose turn it is. The others are in safe regions.
pub(super) struct Threads {
    /// `None` only while turns change.
    running: Option<Mutator>,
    pub(super) turn: usize,
    /// What the runtime calls each.
    pub(super) numbers: [u32; THREADS],
    suspended: [Option<Suspended>; THREADS],
    stacks: [Arc<Stack>; THREADS],
}

impl Threads {
    pub(super) fn new(runtime: &Runtime) -> Self {
        let mut threads = Self {
            running: None,
            turn: 0,
            numbers: [0; THREADS],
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
        (self.turn, self.numbers[thread]) = (thread, self.thread().number());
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
    /// What a root holds in the heap. Looking keeps nothing alive.
    pub(super) fn root(&self, root: Root) -> Option<Obj<'_>> {
        let bits = match root {
            Root::Register(register) => match self.registers[register].as_ref()? {
                Register::Local { handle, .. } => handle.bits(),
                Register::Global(handle) => handle.root().bits(),
                Register::Frame { thread } => self.threads.stacks[*thread].0[register].bits(),
            },
            Root::Operand(index) => self.operands[index].bits(),
            Root::Lock(index) => self.locked[index].root().bits(),
            Root::Pending(index) => return self.pending().get(index).copied(),
            Root::WeakHandle(index) => self.weak_handles[index].as_ref()?.root().bits(),
            Root::Class(class) => self.threads.anchor_root(self.model.classes[class].shape).bits(),
        };
        self.bench.runtime.resolve(bits).map(|object| self.threads.adopt(object))
    }

    pub(super) fn set_register(&mut self, register: usize, value: Option<Operand>, rooting: Rooting) {
        if let Some(Register::Frame { thread }) = self.registers[register] {
            self.threads.stacks[thread].0[register].set(None);
        }
        let thread = self.threads.turn;
        self.model.registers[register] = value.map(|value| self.id(value));
        self.registers[register] = value.map(|value| match rooting {
            Rooting::Local => Register::Local { thread, handle: self.threads.local(self.get(value)) },
            Rooting::Global => Register::Global(self.threads.global(self.get(value))),
            Rooting::Frame => {
                self.threads.stacks[thread].0[register].set(Some(self.get(value).raw()));
                Register::Frame { thread }
            }
        });
    }

    pub(super) fn drop_all(&mut self) -> Outcome {
        self.say(|| "drop every register and pending reference".into());
        (0..REGISTERS).for_each(|register| self.set_register(register, None, Rooting::Local));
        while self.bench.take_pending(&self.threads, self.number).is_some() {
            self.model.pending.remove(0);
        }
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
            if let Some(Register::Local { thread, .. } | Register::Frame { thread }) =
                self.registers[register]
                && thread == leaving
            {
                self.set_register(register, None, Rooting::Local);
            }
        }
        while let Some(index) = self.model.locks.iter().position(|lock| lock.thread == leaving) {
            self.forget_lock(index);
        }
        self.threads.running = None;
        self.threads.resume(&self.bench.runtime, next);
        Ok(self.catch_up()?)
    }
}
