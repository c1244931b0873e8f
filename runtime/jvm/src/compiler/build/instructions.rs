//! What each register instruction becomes.

use gclab_classfile::bytecode::{Element, Instruction};
use gclab_core::{ShapeId, elements_offset};
use gclab_jit::{Access, Alias, Binary, Cell, End, Op, Place as Where, Type, Unary, Value, Writes};

use super::super::helpers;
use super::control::Next;
use super::intrinsics::query;
use super::objects::field_access;
use super::{Builder, Reason, Result, Scope, Slot, cell_of, type_of};
use crate::class::{Class, Field, Resolved, element_bytes};
use crate::code::{Opcode, Place};
use crate::meta::Meta;
use crate::vm::vm;

/// An arithmetic instruction's operator, and whether its right operand is a constant.
#[rustfmt::skip]
fn arithmetic(opcode: Opcode) -> Option<(Binary, bool)> {
    use Opcode::*;
    let operator = match opcode {
        IAdd | LAdd | FAdd | DAdd | IAddK | LAddK => Binary::Add,
        ISub | LSub | FSub | DSub => Binary::Sub,
        IMul | LMul | FMul | DMul | IMulK | LMulK => Binary::Mul,
        IDiv | LDiv | FDiv | DDiv => Binary::Div,
        IRem | LRem => Binary::Rem,
        IShl | LShl | IShlK | LShlK => Binary::Shl,
        IShr | LShr | IShrK | LShrK => Binary::Shr,
        IUshr | LUshr | IUshrK | LUshrK => Binary::Ushr,
        IAnd | LAnd | IAndK | LAndK => Binary::And,
        IOr | LOr | IOrK | LOrK => Binary::Or,
        IXor | LXor | IXorK | LXorK => Binary::Xor,
        LCmp | FCmpL | DCmpL => Binary::Order(-1),
        FCmpG | DCmpG => Binary::Order(1),
        _ => return None,
    };
    let constant = matches!(opcode, IAddK | IMulK | IShlK | IShrK | IUshrK | IAndK | IOrK | IXorK
        | LAddK | LMulK | LShlK | LShrK | LUshrK | LAndK | LOrK | LXorK);
    Some((operator, constant))
}

fn unary(opcode: Opcode) -> Option<Unary> {
    use Opcode::*;
    Some(match opcode {
        INeg | LNeg | FNeg | DNeg => Unary::Negate,
        I2L | I2F | I2D | L2I | L2F | L2D | F2I | F2L | F2D | D2I | D2L | D2F => Unary::Convert,
        I2B => Unary::Narrow(Cell::Byte),
        I2C => Unary::Narrow(Cell::Char),
        I2S => Unary::Narrow(Cell::Short),
        _ => return None,
    })
}

pub(super) fn element_access(element: Element) -> Access {
    let bytes = element_bytes(element);
    let place = Where::Indexed { offset: elements_offset(bytes) as u32, shift: bytes.ilog2() as u8 };
    Access { cell: cell_of(element), place, alias: Alias::Element, volatile: false }
}

impl Scope<'_> {
    /// Whether an instruction is a type test, which stays unresolved for as long as it meets only null.
    pub(super) fn is_cast(&self, index: usize) -> bool {
        matches!(self.method.source_of(index), Instruction::CheckCast(_) | Instruction::InstanceOf(_))
    }

    /// The field that the present instruction has resolved.
    fn field(&self) -> Meta<Field> {
        use Instruction::*;
        if let GetField(index) | GetStatic(index) | PutField(index) | PutStatic(index) =
            self.method.source_of(self.index)
            && let Some(Resolved::Field(field)) = self.method.class.resolved(index)
        {
            return field;
        }
        unreachable!("the instruction has resolved a field")
    }
}

impl Builder<'_> {
    /// The array and index of an access, once checked.
    fn checked_element(&mut self, scope: &Scope<'_>, array: u16, index: u16) -> (Value, Value) {
        let (array, index) = (self.require_nonzero(scope, scope.value(array)), scope.value(index));
        let length = self.length(array);
        let inside = self.binary(Binary::Below, index, length);
        self.require(scope, inside, true, Reason::Rare);
        (array, index)
    }

    pub(super) fn store(&mut self, access: Access, inputs: &[Value]) {
        self.add(Op::Store { access, fresh: false }, Type::Void, inputs);
    }

    fn store_element(&mut self, scope: &mut Scope<'_>, booleans: u64) -> Result<()> {
        let op = scope.op();
        let ((array, index), mut value) = (self.checked_element(scope, op.b, op.c), scope.value(op.a()));
        if op.element == Element::Reference {
            self.check_store(scope, scope.slot(op.b), scope.slot(op.a()))?;
        } else if op.opcode() == Opcode::StoreByte
            && !scope.method.class.trusted
            && scope.slot(op.b).exact.and_then(|class| class.array_element()) != Some(Element::Byte)
            && !matches!(self.graph.constant_of(value), Some(0 | 1))
        {
            // A mask of 1 for booleans, and of 0xff for bytes.
            let shape = self.add(Op::Shape, Type::Int, &[array]);
            let of_booleans = self.with_constant(Binary::Equal, shape, booleans);
            let mask = self.with_constant(Binary::Mul, of_booleans, 0xfe);
            let mask = self.with_constant(Binary::Xor, mask, 0xff);
            value = self.binary(Binary::And, value, mask);
        }
        self.store(element_access(op.element), &[array, value, index]);
        Ok(())
    }

    fn store_field(&mut self, holder: Value, field: &Field, mut value: Value) {
        if field.element == Element::Boolean {
            value = self.with_constant(Binary::And, value, 1);
        }
        self.store(field_access(field), &[holder, value]);
    }

    fn condition(&mut self, scope: &Scope<'_>, opcode: Opcode) -> (Value, bool) {
        use Opcode::*;
        let op = scope.op();
        let left = scope.value(op.b);
        let right = match opcode {
            IfEqK | IfNeK | IfLtK | IfGeK | IfGtK | IfLeK => self.graph.int(op.comparand()),
            IfNull | IfNotNull => self.graph.constant(Type::Ref, 0),
            _ => scope.value(op.c),
        };
        let condition = match opcode {
            IfLt | IfGe | IfLtK | IfGeK | IfLongLt | IfLongGe => self.binary(Binary::Less, left, right),
            IfGtK | IfLeK => self.binary(Binary::Less, right, left),
            _ => self.binary(Binary::Equal, left, right),
        };
        (
            condition,
            matches!(opcode, IfEq | IfLt | IfEqK | IfLtK | IfGtK | IfLongEq | IfLongLt | IfSame | IfNull),
        )
    }

    pub(super) fn allocate(&mut self, scope: &Scope<'_>, class: Meta<Class>, length: Option<Value>) -> Slot {
        if let Some(length) = length {
            let is_negative = self.with_constant(Binary::Less, length, 0);
            self.require(scope, is_negative, false, Reason::Rare);
        }
        let (state, layout) = (self.state(scope, Reason::Rare), vm().heap().layout(class.shape));
        Slot {
            value: self.add_with(state, Op::New(class.shape, layout), Type::Ref, length.as_slice()),
            exact: Some(class),
        }
    }

    /// Writes the scope's present instruction.
    pub(super) fn instruction(&mut self, scope: &mut Scope<'_>) -> Result<Next> {
        use Opcode::*;
        let op = scope.op();
        let opcode = op.opcode();
        let (operand, result) = (op.operand(), type_of(op.element.kind()));
        let shaped =
            |shape| vm().class_of_shape(shape).expect("the method's class keeps what it has resolved");

        let slot: Slot = match opcode {
            _ if let Some((operator, constant)) = arithmetic(opcode) => {
                let right = if constant { self.graph.constant(result, operand) } else { scope.value(op.c) };
                if matches!(opcode, IDiv | IRem | LDiv | LRem) {
                    self.require_nonzero(scope, right);
                }
                self.binary(operator, scope.value(op.b), right).into()
            }
            _ if let Some(operator) = unary(opcode) => {
                self.add(Op::Unary(operator), result, &[scope.value(op.b)]).into()
            }
            _ if opcode.is_conditional() => {
                let (condition, truth) = self.condition(scope, opcode);
                return Ok(self.branch(scope, condition, truth));
            }
            FRem | DRem => {
                let helper = if opcode == FRem {
                    helpers::float_remainder as *const ()
                } else {
                    helpers::double_remainder as *const ()
                };
                self.add(query(helper), result, &[scope.value(op.b), scope.value(op.c)]).into()
            }
            Move => scope.slot(op.b),
            MoveTwo => {
                scope.set(op.a(), scope.slot(op.b));
                scope.set(op.c, scope.slot(operand as u16));
                return Ok(Next::Following);
            }
            Const => self.graph.constant(result, operand).into(),
            Mirror => self.mirror(shaped(ShapeId::new(operand as u32)))?,
            Kept => self.kept(Place::decode(operand))?,
            Goto | Loop => return Ok(self.jump(scope, opcode == Loop)),
            Switch => {
                return Ok(self.switch(scope, scope.value(op.b), &scope.code.switches[operand as usize]));
            }
            Return => return Ok(Next::Return(Some(scope.slot(op.b)))),
            ReturnVoid => return Ok(Next::Return(None)),

            LoadByte | LoadChar | LoadShort | Load32 | Load64 | LoadRef => {
                let (_, index) = self.checked_element(scope, op.b, op.c);
                self.load_element(scope.slot(op.b), index, op.element)?
            }
            Length => {
                let array = self.require_nonzero(scope, scope.value(op.b));
                self.length(array).into()
            }
            GetByte | GetChar | GetShort | Get32 | Get64 | GetRef => {
                let holder = self.require_nonzero(scope, scope.value(op.b));
                self.load_field(scope, holder, &scope.field())?
            }
            GetStatic | GetStaticRef => {
                let mirror = self.mirror(scope.field().class)?.value;
                self.load_field(scope, mirror, &scope.field())?
            }
            New => self.allocate(scope, shaped(ShapeId::new(operand as u32)), None),
            NewArray => self.allocate(scope, shaped(ShapeId::new(operand as u32)), Some(scope.value(op.b))),
            NewMultiArray => {
                return self.allocate_multi_array(scope, op.class()).map(|()| Next::Following);
            }
            InstanceOf => {
                let object = self.guess_class(scope, scope.slot(op.b), |_| !op.class().has_no_subtypes())?;
                self.is_instance(object, op.class(), false).into()
            }
            CallStatic | CallSpecial | CallVirtual | CallInterface | CallAdapter => {
                return self.call(scope, opcode).map(|()| Next::Following);
            }
            _ => return self.statement(scope, opcode).map(|()| Next::Following),
        };
        scope.set(op.a(), slot);
        Ok(Next::Following)
    }

    /// Writes an instruction that has no result.
    fn statement(&mut self, scope: &mut Scope<'_>, opcode: Opcode) -> Result<()> {
        use Opcode::*;
        let op = scope.op();
        match opcode {
            _ if opcode.stores_element() => self.store_element(scope, op.operand())?,
            PutBoolean | PutByte | Put16 | Put32 | Put64 | PutRef | PutVolatile => {
                let holder = self.require_nonzero(scope, scope.value(op.b));
                self.store_field(holder, &scope.field(), scope.value(op.c));
            }
            PutStatic | PutStaticVolatile => {
                let mirror = self.mirror(scope.field().class)?.value;
                self.store_field(mirror, &scope.field(), scope.value(op.b));
            }
            CheckCast => self.check_cast(scope, scope.slot(op.b), op.class())?,
            Unresolved => {
                let is_null = self.is_zero(scope.value(op.b));
                self.require(scope, is_null, true, Reason::Guess);
                if op.element == Element::Int {
                    scope.set(op.a(), self.graph.int(0));
                }
            }
            MonitorEnter | MonitorExit => {
                let object = self.require_nonzero(scope, scope.value(op.b));
                let (op, state) = if opcode == MonitorEnter {
                    (Op::Lock, self.place(scope))
                } else {
                    (Op::Unlock, self.state(scope, Reason::Rare))
                };
                self.add_with(state, op, Type::Void, &[object]);
            }
            CallEmpty => _ = self.require_nonzero(scope, scope.value(op.c)),
            CallObjectInit => {
                self.require_nonzero(scope, scope.value(op.c));
                let has_finalizer = self.has_finalizer(scope.slot(op.c));
                self.require(scope, has_finalizer, false, Reason::Rare);
            }
            Throw if !scope.catches() => {
                let exception = self.require_nonzero(scope, scope.value(op.b));
                let throw = Op::Helper(helpers::throw as *const () as usize, Writes::Anything);
                let status = self.add(throw, Type::Long, &[exception]);
                self.finish(End::Throw(status));
            }
            Throw | Fail => self.deoptimize(scope, Reason::Rare),
            _ => unreachable!("{opcode:?} has a result"),
        }
        Ok(())
    }
}
