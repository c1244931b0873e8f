//! Laying translated blocks end to end.

use super::Translator;
use crate::code::{Code, Handler, Note, Op, Opcode, Profile, Switch};

pub(super) fn assemble(translator: Translator) -> Code {
    let Translator { mut blocks, switches, frame, .. } = translator;
    let mut order: Vec<_> = (0..blocks.len()).collect();
    order.sort_by_key(|&block| blocks[block].start);

    let (mut starts, mut length) = (vec![0; blocks.len()], 0);
    for (position, &block) in order.iter().enumerate() {
        let drafts = &mut blocks[block].drafts;
        drafts.pop_if(|last| last.opcode == Opcode::Goto && last.target == order.get(position + 1).copied());
        starts[block] = length;
        length += drafts.len() as u32;
    }

    let (mut ops, mut loops) = (Vec::with_capacity(length as usize), Vec::new());
    let (mut notes, mut handlers, mut tables) = (Vec::with_capacity(length as usize), Vec::new(), Vec::new());
    for block in order.into_iter().map(|block| &blocks[block]) {
        let covers = ops.len() as u32..(ops.len() + block.drafts.len()) as u32;
        let handler = |&(catch_type, target): &(u16, usize)| Handler {
            covers: covers.clone(),
            catch_type,
            target: starts[target],
        };
        handlers.extend(block.handlers.iter().map(handler));
        for draft in &block.drafts {
            let distance = draft.target.map_or(0, |target| starts[target].wrapping_sub(ops.len() as u32));
            let mut operand = draft.operand | u64::from(distance);
            if draft.opcode == Opcode::Switch {
                let (cases, default) =
                    &switches[std::mem::replace(&mut operand, tables.len() as u64) as usize];
                tables.push(Switch {
                    cases: cases.iter().map(|&(key, block)| (key, starts[block])).collect(),
                    default: starts[*default],
                });
            }
            ops.push(Op::new(draft.opcode, draft.element, draft.registers, operand));
            loops.extend(draft.kinds.clone().map(|kinds| (notes.len() as u32, kinds)));
            notes.push(Note { bci: draft.bci, operands: draft.operands.unwrap_or(u16::MAX), map: draft.map });
        }
    }
    Code {
        profile: Profile::new(ops.len()),
        tier: Default::default(),
        loops: loops.into(),
        ops: ops.into(),
        registers: frame.registers,
        first_operand: frame.first_operand(),
        handlers: handlers.into(),
        switches: tables.into(),
        notes: notes.into(),
        maps: frame.maps.into(),
    }
}
