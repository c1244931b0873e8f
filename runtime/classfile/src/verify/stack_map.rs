//! Decodes the `StackMapTable` attribute (JVMS 4.7.4).

use std::rc::Rc;

use super::Verifier;
use super::failure::{Failure, Result, ensure, ensure_format, truncated};
use super::types::Type;
use crate::input::Input;

/// The types that a method declares for one bci.
#[derive(Clone)]
pub(super) struct Declared {
    pub bci: u16,
    /// Shared with the frame before, if it has the same.
    pub locals: Rc<[Type]>,
    pub stack: Vec<Type>,
    pub this_uninitialised: bool,
}

/// The tags at which the forms of frame start and end.
mod tag {
    pub const SAME_ONE_ITEM: u8 = 64;
    pub const RESERVED: u8 = 128;
    pub const SAME_ONE_ITEM_EXTENDED: u8 = 247;
    pub const CHOP: u8 = 248;
    pub const LAST_CHOP: u8 = 250;
    pub const SAME_EXTENDED: u8 = 251;
    pub const APPEND: u8 = 252;
    pub const FULL: u8 = 255;
}

fn malformed(problem: &str) -> Failure {
    Failure::Malformed(format!("StackMapTable format error: {problem}"))
}

impl Verifier<'_, '_> {
    /// The declared frames in order of bci. The current frame must be the method's first.
    pub(super) fn stack_map(&mut self) -> Result<Vec<Declared>> {
        let Some(bytes) = self.code.stack_map else { return Ok(Vec::new()) };
        let input = &mut Input(bytes);
        let entry = Declared {
            bci: 0,
            locals: self.frame.locals[..].into(),
            stack: Vec::new(),
            this_uninitialised: self.frame.this_uninitialised,
        };
        let mut frames: Vec<Declared> = Vec::new();
        for _ in 0..input.u16().map_err(truncated)? {
            let (delta, mut frame) = self.next_frame(input, frames.last().unwrap_or(&entry))?;
            let bci = frames.last().map_or(0, |previous| usize::from(previous.bci) + 1) + usize::from(delta);
            ensure!(self.layout.at(bci).starts_instruction, "StackMapTable error: bad offset {bci}");
            frame.bci = bci as u16;
            frames.push(frame);
        }
        if input.0.is_empty() { Ok(frames) } else { Err(malformed("wrong attribute size")) }
    }

    /// Reads a frame, and its distance from the `previous` one.
    fn next_frame(&mut self, input: &mut Input<'_>, previous: &Declared) -> Result<(u16, Declared)> {
        let tag = input.u8().map_err(truncated)?;
        let delta = match tag {
            ..tag::RESERVED => (tag % tag::SAME_ONE_ITEM).into(),
            tag::RESERVED..tag::SAME_ONE_ITEM_EXTENDED => return Err(malformed("reserved frame type")),
            _ => input.u16().map_err(truncated)?,
        };
        let (mut locals, mut stack) = (None, Vec::new());
        let mut inherits_flag = true;
        let (max_locals, max_stack) = (usize::from(self.code.max_locals), self.code.max_stack.into());
        match tag {
            tag::SAME_ONE_ITEM..=tag::SAME_ONE_ITEM_EXTENDED => {
                stack = self.read_types(input, 1, max_stack)?
            }
            tag::CHOP..=tag::LAST_CHOP => {
                let mut kept = &previous.locals[..];
                for _ in tag..tag::SAME_EXTENDED {
                    let ([rest @ .., _, Type::Upper] | [rest @ .., _]) = kept else {
                        return Err(Failure::Misfit(
                            "A stack map frame chops more variables than there are".into(),
                        ));
                    };
                    kept = rest;
                }
                (locals, inherits_flag) = (Some(kept.to_vec()), false);
            }
            tag::APPEND..tag::FULL => {
                let room = max_locals.saturating_sub(previous.locals.len());
                let added = self.read_types(input, (tag - tag::SAME_EXTENDED).into(), room)?;
                locals = Some([&previous.locals[..], &added].concat());
            }
            tag::FULL => {
                let mut counted =
                    |room| input.u16().map_err(truncated).and_then(|n| self.read_types(input, n, room));
                (locals, stack, inherits_flag) = (Some(counted(max_locals)?), counted(max_stack)?, false);
            }
            _ => {}
        }
        let new_locals = locals.as_deref().unwrap_or_default();
        self.shared.budget.keep(new_locals.len() + stack.len())?;
        let this_uninitialised = (inherits_flag && previous.this_uninitialised)
            || new_locals.iter().chain(&stack).any(|&slot| slot == Type::UninitialisedThis);
        let locals = locals.map_or_else(|| previous.locals.clone(), Rc::from);
        Ok((delta, Declared { bci: 0, locals, stack, this_uninitialised }))
    }

    /// Reads `count` types, which must fit in `room` slots.
    fn read_types(&mut self, input: &mut Input<'_>, count: u16, room: usize) -> Result<Vec<Type>> {
        let mut slots = Vec::new();
        for _ in 0..count {
            let value = match input.u8().map_err(truncated)? {
                0 => Type::Top,
                1 => Type::Int,
                2 => Type::Float,
                3 => Type::Double,
                4 => Type::Long,
                5 => Type::Null,
                6 => Type::UninitialisedThis,
                7 => {
                    let name = self.class.pool.class_name(input.u16().map_err(truncated)?);
                    self.class_type(name.ok_or_else(|| malformed("bad class index"))?)?
                }
                8 => Type::Uninitialised(input.u16().map_err(truncated)?),
                _ => return Err(malformed("bad verification type")),
            };
            slots.extend(value.slots());
        }
        for &slot in &slots {
            if let Type::Uninitialised(bci) = slot {
                ensure_format!(
                    self.layout.at(bci).is_new,
                    "A stack map frame expects a new instruction at {bci}"
                );
            }
        }
        ensure_format!(slots.len() <= room, "A stack map frame exceeds max_locals or max_stack");
        Ok(slots)
    }
}
