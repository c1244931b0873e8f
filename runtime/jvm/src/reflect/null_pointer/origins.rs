//! Which instruction produced each value on the operand stack.

use gclab_classfile::bytecode::{Instruction, Instructions, InvokeKind, Kind, Shuffle};
use gclab_classfile::descriptor::{FieldType, MethodDescriptor};
use gclab_classfile::{Code, Constant, Pool};
use rustc_hash::FxHashMap;

/// The analysis gives up once it has copied this many slots, since a message is not worth more.
const BUDGET: usize = 1 << 22;

/// What is known just before an instruction.
#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// For each slot, the position of the instruction that pushed it, if all paths agree.
    stack: Vec<Option<u16>>,
    /// The first 64 local variables that some path has stored to.
    stored: u64,
}

impl State {
    /// The origin of the slot that has `depth` others above it.
    pub(super) fn origin(&self, depth: usize) -> Option<u16> {
        *self.stack.iter().rev().nth(depth)?
    }

    /// Whether a local variable certainly holds what it held on entry.
    pub(super) fn is_untouched(&self, local: u16) -> bool {
        self.stored.checked_shr(local.into()).is_some_and(|bits| bits & 1 == 0)
    }

    fn join(&self, other: &Self) -> Self {
        let agreed = |(mine, theirs): (&Option<u16>, &Option<u16>)| mine.filter(|_| mine == theirs);
        Self {
            stack: self.stack.iter().zip(&other.stack).map(agreed).collect(),
            stored: self.stored | other.stored,
        }
    }

    fn execute(&mut self, pool: &Pool<'_>, bci: u16, instruction: Instruction<'_>) -> Option<()> {
        let height = self.stack.len();
        match instruction {
            Instruction::Shuffle(Shuffle::Swap) => self.stack.swap(height.checked_sub(2)?, height - 1),
            Instruction::Shuffle(Shuffle::Dup { count, under }) => {
                let place = height.checked_sub(usize::from(count + under))?;
                let copies = self.stack[height - usize::from(count)..].to_vec();
                self.stack.splice(place..place, copies);
            }
            _ => {
                let (popped, pushed) = effect(pool, instruction)?;
                self.stack.truncate(height.checked_sub(popped)?);
                self.stack.extend(std::iter::repeat_n(Some(bci), pushed));
            }
        }
        if let Instruction::Store(kind, local) = instruction {
            let slots: u64 = if kind.slots() == 2 { 0b11 } else { 0b1 };
            self.stored |= slots.checked_shl(local.into()).unwrap_or(0);
        }
        Some(())
    }
}

/// How many slots an instruction pops, and how many it pushes. A cast leaves its value where it is.
pub(super) fn effect(pool: &Pool<'_>, instruction: Instruction<'_>) -> Option<(usize, usize)> {
    use Instruction::*;
    use gclab_classfile::bytecode::Op::{Shl, Shr, Ushr};
    let field = |index| FieldType::parse(pool.member(index)?.descriptor).map(FieldType::slots);
    Some(match instruction {
        Nop | Increment(..) | Goto(_) | Ret(_) | CheckCast(_) => (0, 0),
        ConstNull | ConstInt(_) | ConstFloat(_) | Ldc(_) | New(_) | Jsr(_) => (0, 1),
        ConstLong(_) | ConstDouble(_) | Ldc2(_) => (0, 2),
        Load(kind, _) => (0, kind.slots()),
        Store(kind, _) => (kind.slots(), 0),
        Return(kind) => (kind.map_or(0, Kind::slots), 0),
        ArrayLoad(element) => (2, element.kind().slots()),
        ArrayStore(element) => (2 + element.kind().slots(), 0),
        Shuffle(self::Shuffle::Pop(count)) => (count.into(), 0),
        Shuffle(_) => return None,
        Binary(kind, Shl | Shr | Ushr) => (kind.slots() + 1, kind.slots()),
        Binary(kind, _) => (2 * kind.slots(), kind.slots()),
        Negate(kind) => (kind.slots(), kind.slots()),
        Convert(from, to) => (from.slots(), to.slots()),
        Compare(comparison) => (2 * comparison.kind().slots(), 1),
        Narrow(_) | NewArray(_) | NewReferenceArray(_) | ArrayLength | InstanceOf(_) => (1, 1),
        If(..) | IfNull(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, 0),
        IfInts(..) | IfReferences(..) => (2, 0),
        GetStatic(index) => (0, field(index)?),
        PutStatic(index) => (field(index)?, 0),
        GetField(index) => (1, field(index)?),
        PutField(index) => (1 + field(index)?, 0),
        NewMultiArray(_, dimensions) => (dimensions.into(), 1),
        Invoke(kind, index) => {
            let descriptor = match pool.get(index)? {
                Constant::InvokeDynamic(site) => site.descriptor,
                _ => pool.member(index)?.descriptor,
            };
            let signature = MethodDescriptor::parse(descriptor)?;
            let receiver = usize::from(!matches!(kind, InvokeKind::Static | InvokeKind::Dynamic));
            (receiver + signature.parameter_slots(), signature.return_type().map_or(0, FieldType::slots))
        }
    })
}

/// The state before each reachable instruction, found by iterating to a fixed point.
pub(super) fn analyze(pool: &Pool<'_>, code: &Code<'_>) -> Option<FxHashMap<u16, State>> {
    let mut states = FxHashMap::<u16, State>::default();
    let caught = |target| (target, State { stack: vec![None], stored: 0 });
    let mut arrivals: Vec<_> = code.handlers.iter().map(|handler| caught(handler.target)).collect();
    arrivals.push((0, State::default()));
    let mut budget = BUDGET;
    while let Some((bci, arriving)) = arrivals.pop() {
        budget = budget.checked_sub(1 + arriving.stack.len())?;
        let known = states.get(&bci);
        let mut state = known.map(|known| known.join(&arriving)).unwrap_or(arriving);
        if known == Some(&state) {
            continue;
        }
        states.insert(bci, state.clone());
        let mut instructions = Instructions::at(code.bytes, bci);
        let (_, instruction) = instructions.next()?.ok()?;
        if let Instruction::Jsr(_) = instruction {
            arrivals.push((instructions.next_bci(), state.clone()));
        }
        state.execute(pool, bci, instruction)?;
        let next = instruction.falls_through().then(|| instructions.next_bci());
        for target in instruction.targets().chain(next) {
            budget = budget.checked_sub(state.stack.len())?;
            arrivals.push((target, state.clone()));
        }
    }
    Some(states)
}
