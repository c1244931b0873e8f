//! Methods of the JDK that become a few instructions, or a call that needs no frame.

use std::mem::offset_of;

use gclab_classfile::bytecode::Element;
use gclab_core::{OnRead, REFERENT_OFFSET};
use gclab_jit::{Access, Binary, Op, Type, Unary, Value, Writes};

use super::super::{boxes, helpers};
use super::instructions::element_access;
use super::objects::field_access;
use super::{Builder, Reason, Result, Scope, Slot, type_of};
use crate::class::{Class, Method};
use crate::meta::Meta;
use crate::natives::math;
use crate::reflect;
use crate::thread::{Context, Thread};
use crate::vm::vm;

/// `None` if the method is not intrinsic here, and otherwise its result.
pub(super) type Intrinsic = Option<Option<Slot>>;

pub(super) fn gives(value: impl Into<Slot>) -> Intrinsic {
    Some(Some(value.into()))
}

/// A call of a helper that changes nothing in the heap.
pub(super) fn query(function: *const ()) -> Op {
    Op::Helper(function as usize, Writes::Nothing)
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
        (b"Math" | b"StrictMath", b"multiplyHigh") => Op::Binary(Binary::MulHigh),
        (b"Math", b"fma") => Op::MultiplyAdd,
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
        method: Meta<Method>,
        arguments: &[Slot],
    ) -> Result<Intrinsic> {
        let Some(class) = method.class.loader.is_boot().then(|| method.class.name.as_bytes()) else {
            return Ok(None);
        };
        let (name, values): (_, Vec<_>) =
            (method.name.as_bytes(), arguments.iter().map(|slot| slot.value).collect());
        let result = method.returns.map_or(Type::Void, |element| type_of(element.kind()));
        if let found @ Some(_) = self.kernel(scope, method, arguments)? {
            return Ok(found);
        }
        let Some(class) = class.strip_prefix(b"java/lang/") else {
            return match (class, name) {
                (b"jdk/internal/misc/Unsafe", _) => self.unsafe_access(scope, method, arguments),
                (b"jdk/internal/reflect/Reflection", b"getCallerClass") => {
                    let caller = reflect::caller_among(scope.lineage().skip(1).map(|scope| scope.method));
                    let caller = caller.filter(|_| reflect::is_caller_sensitive(&scope.method));
                    Ok(caller.map(|class| self.mirror(class)).transpose()?.and_then(gives))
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
                gives(self.add(query(function), result, &values))
            }
            (b"Object", b"getClass") => gives(self.mirror_of(arguments[0])?),
            (b"Object", b"hashCode") | (b"System", b"identityHashCode") => {
                self.identity_hash(scope, method, arguments)?
            }
            (b"Class", _) if !method.flags.is_static() => {
                self.ask_mirror(scope, name, arguments).and_then(gives)
            }
            (b"Integer" | b"Long", b"valueOf") if method.arguments().all(|it| it != Element::Reference) => {
                self.boxed(scope, method.class, values[0])?
            }
            (b"Object", b"clone") if arguments[0].exact.is_none() => {
                Some(self.specialize(scope, method, arguments)?)
            }
            (b"Object", b"clone") => self.clone_instance(scope, arguments[0]),
            (b"Thread", b"onSpinWait") => Some(self.effect(Op::Fence(false), &[])),
            (b"ref/Reference" | b"ref/PhantomReference", b"refersTo0") => {
                // No collector gives up on an object that the thread holds.
                let holds = self.add(Op::Holds(REFERENT_OFFSET as u32), result, &values);
                // Without a read barrier an object has one name. A dead referent may have yet to become null, though.
                let is_settled = if matches!(vm().runtime.barriers().read, OnRead::Never) {
                    let is_null = self.is_zero(values[1]);
                    let is_object = self.is_zero(is_null);
                    self.binary(Binary::Or, holds, is_object)
                } else {
                    holds
                };
                let ([settled, other], mut paths) = (self.fork(is_settled), Vec::new());
                let asks_for_null = self.graph.constant_of(values[1]).is_some();
                other.iter().for_each(|&block| self.graph[block].is_rare = !asks_for_null);
                self.alternative(settled, &mut paths, |_| Ok(Some(holds.into())))?;
                self.alternative(other, &mut paths, |builder| {
                    Ok(Some(builder.add(query(helpers::refers_to as _), result, &values).into()))
                })?;
                Some(self.join(paths))
            }
            (b"Thread", b"currentThread" | b"currentCarrierThread") => {
                let thread = self.add(Op::Thread, Type::Long, &[]);
                let root =
                    self.peek(thread, offset_of!(Thread, compiled) + offset_of!(Context, object), Type::Long);
                gives(self.peek(root, 0, Type::Ref))
            }
            (b"ref/Reference" | b"ref/SoftReference", b"get") => {
                gives(self.add(query(helpers::referent as _), result, &values))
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
            (b"reflect/Array", b"getLength") => {
                let is_array = self.is_array(arguments[0]);
                self.require(scope, is_array, true, Reason::Rare);
                self.require_nonzero(scope, values[0]);
                gives(self.length(values[0]))
            }
            (b"reflect/Array", b"newArray") => {
                let array = self.mirrored(values[0]).and_then(|class| class.known_array());
                array.and_then(|array| gives(self.allocate(scope, array, Some(values[1]))))
            }
            _ => None,
        })
    }

    fn identity_hash(
        &mut self,
        scope: &Scope<'_>,
        method: Meta<Method>,
        arguments: &[Slot],
    ) -> Result<Intrinsic> {
        let hash = self.add(query(helpers::existing_hash as _), Type::Int, &[arguments[0].value]);
        let is_missing = self.with_constant(Binary::Less, hash, 0);
        self.or_call(scope, method, arguments, is_missing, Some(hash.into())).map(Some)
    }

    /// Gives `result` unless a helper `has_failed`, and then calls the method after all.
    pub(super) fn or_call(
        &mut self,
        scope: &Scope<'_>,
        method: Meta<Method>,
        arguments: &[Slot],
        has_failed: Value,
        result: Option<Slot>,
    ) -> Result<Option<Slot>> {
        let ([failed, done], mut paths) = (self.fork(has_failed), Vec::new());
        failed.iter().for_each(|&block| self.graph[block].is_rare = true);
        self.alternative(done, &mut paths, |_| Ok(result))?;
        self.alternative(failed, &mut paths, |builder| {
            let target = builder.address(method.address());
            Ok(builder.call_address(scope, target, &method, arguments))
        })?;
        Ok(self.join(paths))
    }

    /// `Object.clone`, of a small instance whose class is known.
    fn clone_instance(&mut self, scope: &Scope<'_>, original: Slot) -> Intrinsic {
        const MOST_FIELDS: usize = 32;
        let class = original.exact.filter(|class| class.is_subtype_of(&vm().basics.cloneable))?;
        let fields: Vec<_> =
            class.lineage().flat_map(Meta::each_field).filter(|it| !it.flags.is_static()).collect();
        if class.has_finalizer
            || self.t.heap().layout(class.shape).is_reference()
            || fields.len() > MOST_FIELDS
        {
            return None;
        }
        let copy = self.allocate(scope, class, None);
        for access in fields.into_iter().map(|field| Access { volatile: false, ..field_access(&field) }) {
            let value = self.add(Op::Load(access), access.cell.loaded(), &[original.value]);
            self.store(access, &[copy.value, value]);
        }
        gives(copy)
    }

    /// `valueOf`, as one instruction that escape analysis can remove.
    fn boxed(&mut self, scope: &Scope<'_>, class: Meta<Class>, number: Value) -> Result<Intrinsic> {
        let Some(cache) = boxes::cache_of(self.t, &class) else { return Ok(None) };
        let field = class.fields.iter().find(|field| field.name == "value").expect("a box has its value");
        let mut index = self.with_constant(Binary::Sub, number, boxes::LEAST_CACHED as u64);
        let is_cached = self.with_constant(Binary::Below, index, self.t.length_of(cache) as u64);
        if self.graph[index].result == Type::Long {
            index = self.add(Op::Unary(Unary::Convert), Type::Int, &[index]);
        }
        let op = Op::Box(class.shape, self.t.heap().layout(class.shape), field.offset as u32);
        let (inputs, state) =
            ([number, is_cached, self.object(cache)?.value, index], self.state(scope, Reason::Rare));
        Ok(gives(Slot { value: self.add_with(state, op, Type::Ref, &inputs), exact: Some(class) }))
    }

    pub(super) fn effect(&mut self, op: Op, inputs: &[Value]) -> Option<Slot> {
        self.add(op, Type::Void, inputs);
        None
    }
}
