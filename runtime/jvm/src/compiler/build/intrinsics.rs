//! Methods of the JDK that become a few instructions, or a call that needs no frame.

use gclab_classfile::bytecode::Element;
use gclab_jit::{Binary, Op, Type, Unary, Value};

use super::super::{bulk, helpers};
use super::instructions::element_access;
use super::{Builder, Reason, Result, Scope, Slot, type_of};
use crate::class::{Class, Method};
use crate::natives::math;

/// `None` if the method is not intrinsic here, and otherwise its result.
pub(super) type Intrinsic = Option<Option<Slot>>;

pub(super) fn gives(value: impl Into<Slot>) -> Intrinsic {
    Some(Some(value.into()))
}

pub(super) fn helper(function: *const ()) -> Op {
    Op::Helper(function as usize)
}

fn numeric(class: &[u8], name: &[u8]) -> Option<Op> {
    Some(match (class, name) {
        (b"Math" | b"StrictMath", b"min") => Op::Binary(Binary::Min),
        (b"Math" | b"StrictMath", b"max") => Op::Binary(Binary::Max),
        (b"Math" | b"StrictMath", b"abs") => Op::Unary(Unary::Abs),
        (b"Math" | b"StrictMath", b"sqrt") => Op::Unary(Unary::Sqrt),
        (b"Math" | b"StrictMath", b"floor") => Op::Unary(Unary::Floor),
        (b"Math" | b"StrictMath", b"ceil") => Op::Unary(Unary::Ceil),
        (b"Math" | b"StrictMath", b"rint") => Op::Unary(Unary::Nearest),
        (b"Float", b"floatToRawIntBits" | b"intBitsToFloat") => Op::Unary(Unary::Reinterpret),
        (b"Double", b"doubleToRawLongBits" | b"longBitsToDouble") => Op::Unary(Unary::Reinterpret),
        (b"Integer" | b"Long", b"bitCount") => Op::Unary(Unary::CountOnes),
        (b"Integer" | b"Long", b"numberOfLeadingZeros") => Op::Unary(Unary::LeadingZeros),
        (b"Integer" | b"Long", b"numberOfTrailingZeros") => Op::Unary(Unary::TrailingZeros),
        (b"Integer" | b"Long", b"reverseBytes") => Op::Unary(Unary::SwapBytes),
        _ => return None,
    })
}

impl Builder<'_> {
    pub(super) fn intrinsic(
        &mut self,
        scope: &mut Scope<'_>,
        method: &'static Method,
        arguments: &[Slot],
    ) -> Result<Intrinsic> {
        let Some(class) = method.class.loader.is_boot().then(|| method.class.name.as_bytes()) else {
            return Ok(None);
        };
        let (name, values): (_, Vec<_>) =
            (method.name.as_bytes(), arguments.iter().map(|slot| slot.value).collect());
        let result = method.returns.map_or(Type::Void, |element| type_of(element.kind()));
        let Some(class) = class.strip_prefix(b"java/lang/") else {
            return match (class, name) {
                (b"jdk/internal/misc/Unsafe", _) => self.unsafe_access(scope, method, arguments),
                (b"java/util/Arrays", b"fill") if method.arguments().last() != Some(Element::Reference) => {
                    Ok(self.fill(scope, &values))
                }
                _ => Ok(None),
            };
        };
        Ok(match (class, name) {
            _ if let Some(op) = numeric(class, name) => gives(self.add(op, result, &values)),
            (b"Math", b"pow") if self.graph.constant_of(values[1]) == Some(2f64.to_bits() as i64) => {
                gives(self.binary(Binary::Mul, values[0], values[0]))
            }
            (b"Math", _) if let Some(function) = math::helper(name) => {
                gives(self.add(helper(function), result, &values))
            }
            (b"Object", b"getClass") => gives(self.mirror_of(arguments[0])?),
            (b"Class", _)
                if !method.flags.is_static()
                    && let Some(class) = self.mirrored(values[0]) =>
            {
                self.class_question(scope, class, name, arguments)
            }
            (b"Thread", b"currentThread" | b"currentCarrierThread") => {
                gives(self.add(helper(helpers::current_thread as _), result, &[]))
            }
            (b"ref/Reference" | b"ref/SoftReference", b"get") => {
                gives(self.add(helper(helpers::referent as _), result, &values))
            }
            (b"ref/Reference", b"reachabilityFence") => Some(self.effect(Op::KeepAlive, &values)),
            (b"invoke/MethodHandleImpl", b"isCompileConstant") => {
                gives(self.graph.int(self.handle_of(values[0]).is_some().into()))
            }
            (b"invoke/MethodHandleImpl", b"profileBoolean") => gives(values[0]),
            (b"StringUTF16", b"getChar") => {
                gives(self.add(Op::Load(element_access(Element::Char)), result, &values))
            }
            (b"StringUTF16", b"putChar") => {
                self.store(element_access(Element::Char), &[values[0], values[2], values[1]]);
                Some(None)
            }
            (b"StringLatin1", b"equals") => self.in_bulk(scope, bulk::equals as _, &values),
            (b"StringLatin1", b"indexOfChar") => self.in_bulk(scope, bulk::index_of as _, &values),
            (b"StringLatin1", b"inflate") if values.len() == 5 => {
                self.in_bulk(scope, bulk::inflate as _, &values).and(Some(None))
            }
            (b"StringUTF16", b"compress") if values.len() == 5 => {
                self.in_bulk(scope, bulk::compress as _, &values)
            }
            (b"StringCoding", b"hasNegatives") => self.in_bulk(scope, bulk::has_negatives as _, &values),
            (b"StringCoding", b"countPositives") => self.in_bulk(scope, bulk::count_positives as _, &values),
            (b"System", b"arraycopy") => self.in_long_bulk(scope, bulk::arraycopy as _, &values),
            (b"reflect/Array", b"newArray") => {
                let array = self.mirrored(values[0]).and_then(Class::known_array);
                array.and_then(|array| gives(self.allocate(scope, array, Some(values[1]))))
            }
            _ => None,
        })
    }

    /// Calls one of the loops in [`bulk`].
    fn in_bulk(&mut self, scope: &Scope<'_>, function: *const (), values: &[Value]) -> Intrinsic {
        for &value in values {
            if self.graph[value].result == Type::Ref {
                self.require_nonzero(scope, value);
            }
        }
        let result = self.add(helper(function), Type::Int, values);
        let is_refused = self.with_constant(Binary::Equal, result, bulk::REFUSED as u64);
        self.require(scope, is_refused, false, Reason::Rare);
        gives(result)
    }

    /// Calls one of those that have no result, and may defer their work.
    fn in_long_bulk(&mut self, scope: &Scope<'_>, function: *const (), values: &[Value]) -> Intrinsic {
        let result = self.in_bulk(scope, function, values)??.value;
        let is_deferred = self.with_constant(Binary::Equal, result, bulk::DEFERRED as u32 as u64);
        let state = self.place(scope);
        self.add_with(state, Op::Finish(bulk::finish as *const () as usize), Type::Void, &[is_deferred]);
        Some(None)
    }

    fn fill(&mut self, scope: &Scope<'_>, values: &[Value]) -> Intrinsic {
        let array = self.require_nonzero(scope, values[0]);
        let values = match *values {
            [_, value] => &[array, self.graph.int(0), self.length(array), value],
            _ => values,
        };
        self.in_long_bulk(scope, bulk::fill as _, values)
    }

    pub(super) fn effect(&mut self, op: Op, inputs: &[Value]) -> Option<Slot> {
        self.add(op, Type::Void, inputs);
        None
    }

    /// A method of a `Class` object that is constant.
    fn class_question(
        &mut self,
        scope: &mut Scope<'_>,
        class: &'static Class,
        name: &[u8],
        arguments: &[Slot],
    ) -> Intrinsic {
        let answer = match name {
            b"isInstance" => return gives(self.is_instance(arguments[1], class, false)),
            b"cast" => {
                self.cast(scope, arguments[1], class);
                return gives(arguments[1]);
            }
            b"isArray" => class.is_array(),
            b"isPrimitive" => class.is_primitive(),
            b"isInterface" => class.is_interface(),
            b"isAssignableFrom" => self.mirrored(arguments[1].value)?.is_subtype_of(class),
            _ => return None,
        };
        gives(self.graph.int(answer.into()))
    }
}
