//! What each instruction does to the types in the frame (JVMS 4.10.1.9). Branches are the caller's job.

use super::Verifier;
use super::failure::{Result, ensure, reject};
use super::types::Type;
use crate::bytecode::{Element, Instruction, Kind, Op, Shuffle};

impl Verifier<'_, '_> {
    pub(super) fn execute(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        use Instruction as I;
        use Type::Int;
        match *instruction {
            I::Nop | I::Goto(_) => Ok(()),
            I::ConstNull => self.push(Type::Null),
            I::ConstInt(_) => self.push(Int),
            I::ConstLong(_) => self.push(Type::Long),
            I::ConstFloat(_) => self.push(Type::Float),
            I::ConstDouble(_) => self.push(Type::Double),
            I::Ldc(index) | I::Ldc2(index) => {
                let value = self.loadable(index, matches!(instruction, I::Ldc2(_)))?;
                self.push(value)
            }
            I::Load(kind, slot) => self.local(kind, slot).and_then(|value| self.push(value)),
            I::Store(kind, slot) => self.store(kind, slot),
            I::Increment(slot, _) => self.local(Kind::Int, slot).map(drop),
            I::ArrayLoad(element) => self.pop_element(element).and_then(|value| self.push(value)),
            I::ArrayStore(element) => {
                self.pop(Type::of(element.kind()))?;
                self.pop_element(element).map(drop)
            }
            I::Shuffle(shuffle) => self.shuffle(shuffle),
            I::Binary(kind, Op::Shl | Op::Shr | Op::Ushr) => {
                self.apply([Type::of(kind), Int], Type::of(kind))
            }
            I::Binary(kind, _) => self.apply([Type::of(kind); 2], Type::of(kind)),
            I::Negate(kind) => self.apply([Type::of(kind)], Type::of(kind)),
            I::Convert(from, to) => self.apply([Type::of(from)], Type::of(to)),
            I::Narrow(_) => self.apply([Int], Int),
            I::Compare(comparison) => self.apply([Type::of(comparison.kind()); 2], Int),
            I::If(..) | I::Switch(_) => self.pop_all(&[Int]),
            I::IfInts(..) => self.pop_all(&[Int, Int]),
            I::IfNull(..) => self.pop_where("a reference", Type::is_reference).map(drop),
            I::IfReferences(..) => self.pop_identity().and_then(|()| self.pop_identity()),
            I::MonitorEnter | I::MonitorExit => self.pop_identity(),
            I::Jsr(_) | I::Ret(_) if !self.infers() => {
                Err(reject!("Bad instruction: jsr and ret are obsolete"))
            }
            I::Jsr(entry) => self.push(Type::ReturnAddress(entry)),
            I::Ret(_) => Ok(()),
            I::Return(kind) => self.leave(kind),
            I::Throw => self.pop_all(&[Type::THROWABLE]),
            I::GetStatic(index) => self.field_operand(index).and_then(|field| self.push(field.value)),
            I::PutStatic(index) => self.field_operand(index).and_then(|field| self.pop_all(&[field.value])),
            I::GetField(index) => self.get_field(index),
            I::PutField(index) => self.put_field(index),
            I::Invoke(kind, index) => self.invoke(kind, index),
            I::New(index) => {
                self.instance_operand(index).and_then(|_| self.push(Type::Uninitialised(self.bci)))
            }
            I::NewArray(element) => self.apply([Int], Type::Primitives(1, element)),
            I::NewReferenceArray(index) => {
                self.array_of_operand(index).and_then(|array| self.apply([Int], array))
            }
            I::NewMultiArray(index, dimensions) => {
                let array = self.array_operand(index, dimensions)?;
                self.pop_all(&[Int; 255][..dimensions.into()])?;
                self.push(array)
            }
            I::ArrayLength => {
                self.pop_where("an array", |found| found == Type::Null || found.dimensions() > 0)?;
                self.push(Int)
            }
            I::CheckCast(index) => {
                self.class_operand(index).and_then(|class| self.apply([Type::OBJECT], class))
            }
            I::InstanceOf(index) => self.class_operand(index).and_then(|_| self.apply([Type::OBJECT], Int)),
        }
    }

    /// Pops the `operands`, of which the last is on top.
    #[inline]
    pub(super) fn pop_all(&mut self, operands: &[Type]) -> Result<()> {
        operands.iter().rev().try_for_each(|&operand| self.pop(operand).map(drop))
    }

    fn apply<const N: usize>(&mut self, operands: [Type; N], result: Type) -> Result<()> {
        self.pop_all(&operands)?;
        self.push(result)
    }

    /// Pops an object to compare or lock. Only the type checker lets it be uninitialised.
    fn pop_identity(&mut self) -> Result<()> {
        if self.infers() { self.pop(Type::OBJECT) } else { self.pop_where("a reference", Type::is_reference) }
            .map(drop)
    }

    /// The type of a local variable that must be of this kind.
    fn local(&self, kind: Kind, slot: u16) -> Result<Type> {
        let found = self.frame.local(slot.into());
        let suits = match kind {
            Kind::Reference => found.is_reference(),
            Kind::Int | Kind::Float => found == Type::of(kind),
            Kind::Long | Kind::Double => {
                found == Type::of(kind) && self.frame.local(usize::from(slot) + 1) == Type::Upper
            }
        };
        if suits {
            return Ok(found);
        }
        Err(self.mismatch(
            &format!("Bad type in local variable {slot}"),
            found,
            &format!("{kind:?}").to_lowercase(),
        ))
    }

    fn store(&mut self, kind: Kind, slot: u16) -> Result<()> {
        let value = if kind == Kind::Reference {
            self.pop_where("a reference", |found| {
                found.is_reference() || matches!(found, Type::ReturnAddress(_))
            })?
        } else {
            self.pop(Type::of(kind))?
        };
        self.set_local(slot, value)
    }

    /// Pops an index and an array of `element`s, and returns the type of an element.
    fn pop_element(&mut self, element: Element) -> Result<Type> {
        self.pop(Type::Int)?;
        let array = self.pop_where("an array of this instruction's type", |array| match array {
            Type::Null => true,
            Type::Primitives(1, Element::Boolean) => element == Element::Byte,
            Type::Primitives(1, held) => element == held,
            _ => element == Element::Reference && array.dimensions() > 0,
        })?;
        Ok(match element {
            Element::Reference => array.component().unwrap_or(Type::Null),
            _ => Type::of(element.kind()),
        })
    }

    fn shuffle(&mut self, shuffle: Shuffle) -> Result<()> {
        let (top, under) = match shuffle {
            Shuffle::Pop(count) => (count.into(), 0),
            Shuffle::Dup { count, under } => (count.into(), under.into()),
            Shuffle::Swap => (1, 1),
        };
        let stack = &mut self.frame.stack;
        ensure!(stack.len() >= top + under, "Operand stack underflow");
        let (bottom, middle) = (stack.len() - top - under, stack.len() - top);
        ensure!(
            stack[bottom] != Type::Upper && stack[middle] != Type::Upper,
            "Attempt to split a long or double"
        );
        ensure!(!stack[bottom..].contains(&Type::Top), "Bad type on operand stack: top is not a value");
        match shuffle {
            Shuffle::Pop(_) => stack.truncate(middle),
            Shuffle::Swap => stack.swap(bottom, middle),
            Shuffle::Dup { .. } => {
                stack.extend_from_within(middle..);
                stack[bottom..].rotate_right(top);
            }
        }
        self.check_depth()
    }

    fn leave(&mut self, kind: Option<Kind>) -> Result<()> {
        match (kind, self.result) {
            (None, None) => {
                let constructs = self.method.name == crate::Name::INIT;
                ensure!(
                    !(constructs && self.frame.this_uninitialised),
                    "Constructor must call super() or this()"
                );
                Ok(())
            }
            (Some(kind), Some(result)) => {
                let value = self.pop(Type::of(kind))?;
                self.expect(value, result, "Bad return type")
            }
            (None, Some(_)) => Err(reject!("Method expects a return value")),
            (Some(_), None) => Err(reject!("Method does not expect a return value")),
        }
    }
}
