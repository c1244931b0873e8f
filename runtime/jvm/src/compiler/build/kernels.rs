//! Methods of the JDK that become calls to the loops in [`bulk`].

use gclab_classfile::bytecode::Element;
use gclab_jit::{Binary, Op, Type, Unary, Value, Writes};

use super::super::bulk;
use super::instructions::element_access;
use super::intrinsics::{Intrinsic, gives, query};
use super::{Builder, Reason, Result, Scope, Slot};
use crate::class::{Class, Method, element_bytes};
use crate::meta::Meta;

/// The loop that copies arrays of a class.
fn copier(class: Option<Meta<Class>>) -> *const () {
    let Some(element) = class.and_then(|class| class.array_element()) else { return bulk::arraycopy as _ };
    match element_bytes(element) {
        _ if element == Element::Reference => bulk::copy_references as _,
        1 => bulk::copy_numbers::<u8> as _,
        2 => bulk::copy_numbers::<u16> as _,
        4 => bulk::copy_numbers::<u32> as _,
        _ => bulk::copy_numbers::<u64> as _,
    }
}

/// The loop that hashes elements of a type, by the number that `newarray` has for it. Booleans stand for unsigned bytes.
fn hasher(type_number: i64) -> Option<*const ()> {
    Some(match type_number {
        4 => bulk::hash::<u8> as _,
        5 => bulk::hash::<u16> as _,
        8 => bulk::hash::<i8> as _,
        9 => bulk::hash::<i16> as _,
        10 => bulk::hash::<i32> as _,
        _ => return None,
    })
}

impl Builder<'_> {
    /// Writes a method of the boot loader's, if it is one of those.
    pub(super) fn kernel(
        &mut self,
        scope: &Scope<'_>,
        method: Meta<Method>,
        arguments: &[Slot],
    ) -> Result<Intrinsic> {
        let values: Vec<_> = arguments.iter().map(|slot| slot.value).collect();
        let class = method.class.name.as_bytes();
        let class = [&b"java/lang/"[..], b"java/util/", b"jdk/internal/util/"]
            .iter()
            .find_map(|it| class.strip_prefix(*it));
        let (name, descriptor) = (method.name.as_bytes(), method.descriptor.as_bytes());
        let class = class.unwrap_or(method.class.name.as_bytes());
        if let found @ Some(_) = self.text_kernel(scope, class, method, &values)? {
            return Ok(found);
        }
        Ok(match (class, name, &values[..]) {
            (b"ArraysSupport", b"vectorizedMismatch", _) => {
                let index = self.add(query(bulk::mismatch as _), Type::Int, &values);
                let is_refused = self.is_refused(index);
                Some(self.or_call(scope, method, arguments, is_refused, Some(index.into()))?)
            }
            (b"StringLatin1", b"hashCode", &[array]) => {
                self.hash_whole(scope, bulk::hash::<u8> as _, array, 0)
            }
            (b"StringUTF16", b"hashCode", &[array]) => {
                self.require_nonzero(scope, array);
                let (bytes, zero) = (self.length(array), self.graph.int(0));
                let count = self.with_constant(Binary::Shr, bytes, 1);
                self.hash(scope, bulk::hash::<u16> as _, &[array, zero, count, zero])
            }
            (b"Arrays", b"hashCode", &[array]) if descriptor == b"([I)I" => {
                self.hash_whole(scope, bulk::hash::<i32> as _, array, 1)
            }
            (b"Arrays", b"hashCode", &[array]) if descriptor == b"([B)I" => {
                self.hash_whole(scope, bulk::hash::<i8> as _, array, 1)
            }
            (b"ArraysSupport", b"vectorizedHashCode", &[array, from, count, first, type_number]) => {
                let function = self.graph.constant_of(type_number).and_then(hasher);
                function.and_then(|function| self.hash(scope, function, &[array, from, count, first]))
            }
            (b"DualPivotQuicksort", b"sort", &[.., array, _, from, to])
                if let Some(element @ (b'I' | b'J')) =
                    descriptor.strip_suffix(b"III)V").and_then(<[u8]>::last).copied() =>
            {
                let function =
                    if element == b'I' { bulk::sort::<i32> as *const () } else { bulk::sort::<i64> as _ };
                let outcome = self.add(writing(function), Type::Int, &[array, from, to]);
                let is_refused = self.is_refused(outcome);
                Some(self.or_call(scope, method, arguments, is_refused, None)?)
            }
            (b"Arrays", b"fill", _) if method.arguments().last() != Some(Element::Reference) => {
                self.fill(scope, &values)
            }
            (b"System", b"arraycopy", _) => {
                let class = arguments[0].exact.filter(|_| arguments[0].exact == arguments[2].exact);
                self.in_long_bulk(scope, copier(class), &values)
            }
            (b"Object", b"clone", &[array]) => {
                arguments[0].exact.and_then(|class| self.clone_array(scope, class, array))
            }
            _ => None,
        })
    }

    /// `Object.clone`, if `class` is that of an array. A short one of known length, such as an enum's, is copied with no loop.
    fn clone_array(&mut self, scope: &Scope<'_>, class: Meta<Class>, array: Value) -> Intrinsic {
        const SHORT: i64 = 12;
        let access = element_access(class.array_element()?);
        let (length, zero) = (self.length(array), self.graph.int(0));
        let copy = self.allocate(scope, class, Some(length));
        if let Some(count @ ..=SHORT) = self.graph.constant_of(length) {
            for index in 0..count {
                let index = self.graph.int(index as i32);
                let element = self.add(Op::Load(access), access.cell.loaded(), &[array, index]);
                self.store(access, &[copy.value, element, index]);
            }
        } else {
            self.in_long_bulk(scope, copier(Some(class)), &[array, zero, copy.value, zero, length]);
        }
        gives(copy)
    }

    fn is_refused(&mut self, result: Value) -> Value {
        self.with_constant(Binary::Equal, result, bulk::REFUSED as u64)
    }

    /// Calls a loop, and deoptimises if it refuses.
    pub(super) fn in_bulk(&mut self, scope: &Scope<'_>, call: Op, values: &[Value]) -> Value {
        for &value in values {
            if self.graph[value].result == Type::Ref {
                self.require_nonzero(scope, value);
            }
        }
        let result = self.add(call, Type::Int, values);
        let is_refused = self.is_refused(result);
        self.require(scope, is_refused, false, Reason::Rare);
        result
    }

    /// Calls one of those that have no result, and may defer their work.
    fn in_long_bulk(&mut self, scope: &Scope<'_>, function: *const (), values: &[Value]) -> Intrinsic {
        let result = self.in_bulk(scope, writing(function), values);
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

    fn hash(&mut self, scope: &Scope<'_>, function: *const (), values: &[Value]) -> Intrinsic {
        self.require_nonzero(scope, values[0]);
        let hash = self.add(query(function), Type::Long, values);
        let is_refused = self.with_constant(Binary::Less, hash, 0);
        self.require(scope, is_refused, false, Reason::Rare);
        gives(self.add(Op::Unary(Unary::Convert), Type::Int, &[hash]))
    }

    /// The hash of a whole array, which is zero for null.
    fn hash_whole(&mut self, scope: &Scope<'_>, function: *const (), array: Value, first: i32) -> Intrinsic {
        let (is_null, zero) = (self.is_zero(array), self.graph.int(0));
        let [null, present] = self.fork(is_null);
        let mut paths = Vec::from_iter(null.map(|block| (block, Some(zero.into()))));
        if present.is_some() {
            self.block = present;
            let values = [array, zero, self.length(array), self.graph.int(first)];
            let hash = self.hash(scope, function, &values)?;
            paths.push((self.current(), hash));
        }
        Some(self.join(paths))
    }
}

pub(super) fn writing(function: *const ()) -> Op {
    Op::Helper(function as usize, Writes::Elements)
}
