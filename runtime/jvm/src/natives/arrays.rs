//! `System.arraycopy`.

use gclab_classfile::bytecode::Element;
use gclab_core::Obj;

use super::Builtins;
use crate::class::{Class, element_bytes};
use crate::thread::elements::has_range;
use crate::thread::{INDEX_OUT_OF_BOUNDS, Ref, Result, Thread, element_offset};

const ARRAY_STORE: &str = "java/lang/ArrayStoreException";

/// How the elements of one array go into another.
pub enum Copying {
    Plain,
    /// The type of each must be tested.
    Casting,
}

/// How to copy, unless `arraycopy` throws at once.
#[inline]
pub fn check_arraycopy(
    t: &Thread,
    from: Obj<'_>,
    from_index: i32,
    to: Obj<'_>,
    to_index: i32,
    count: i32,
) -> Option<Copying> {
    let (source, target) = (t.class_of_object(from), t.class_of_object(to));
    let element = source.array_element().filter(|&element| target.array_element() == Some(element))?;
    if !(has_range(t, from, from_index, count) && has_range(t, to, to_index, count)) {
        return None;
    }
    let is_plain = element != Element::Reference || source.is_subtype_of(&target);
    Some(if is_plain { Copying::Plain } else { Copying::Casting })
}

/// Copies elements up to the first that `to` cannot hold, and returns whether there was none. The ranges have been [checked](check_arraycopy).
pub fn copy_casting(
    t: &Thread,
    from: Obj<'_>,
    from_index: usize,
    to: Obj<'_>,
    to_index: usize,
    count: usize,
) -> bool {
    let (target, mut fitting) = (t.class_of_object(to), None);
    let (first, first_place) =
        (element_offset(Element::Reference, from_index), element_offset(Element::Reference, to_index));
    let step = element_bytes(Element::Reference);
    (0..count).all(|index| {
        let value = t.load_at(from, first + index * step);
        // Neighbours mostly have one class.
        if let Some(value) = value.filter(|&value| fitting != Some(t.shape(value))) {
            if !target.can_hold(&t.class_of_object(value)) {
                return false;
            }
            fitting = Some(t.shape(value));
        }
        t.store_at(to, first_place + index * step, value);
        true
    })
}

/// An array's type in messages.
fn array_name(class: &Class) -> String {
    class
        .component()
        .filter(|component| component.is_primitive())
        .map_or("object array".to_owned(), |class| class.to_string())
}

/// The class and message of the exception for a copy that has failed.
#[cold]
fn failure(t: &Thread, sides: [(&str, Ref, i32); 2], count: i32) -> (&'static str, String) {
    let [source, target] = sides.map(|(_, array, _)| t.class_of(array));
    if let Some(&(side, object, _)) = sides.iter().find(|&&(_, object, _)| !t.class_of(object).is_array()) {
        return (ARRAY_STORE, format!("{side} type {} is not an array", t.class_of(object)));
    }
    if source.array_element() != target.array_element() {
        return (
            ARRAY_STORE,
            format!("type mismatch: can not copy {}[] into {}[]", array_name(&source), array_name(&target)),
        );
    }
    let out_of_bounds = |index: String, array| {
        let (name, length) = (array_name(&t.class_of(array)), t.length_of(array));
        (INDEX_OUT_OF_BOUNDS, format!("{index} out of bounds for {name}[{length}]"))
    };
    if let Some(&(side, array, index)) = sides.iter().find(|&&(.., index)| index < 0) {
        return out_of_bounds(format!("{side} index {index}"), array);
    }
    if count < 0 {
        return (INDEX_OUT_OF_BOUNDS, format!("length {count} is negative"));
    }
    let last = |index| index as usize + count as usize;
    if let Some(&(side, array, index)) =
        sides.iter().find(|&&(_, array, index)| last(index) > t.length_of(array))
    {
        return out_of_bounds(format!("last {side} index {}", last(index)), array);
    }
    let (source, target) = source.component().zip(target.component()).expect("both are arrays");
    if !target.is_subtype_of(&source) {
        return (ARRAY_STORE, format!("type mismatch: can not copy {source}[] into {target}[]"));
    }
    let problem =
        format!("can not cast one of the elements of {source}[] to the type of the destination array");
    (ARRAY_STORE, format!("element type mismatch: {problem}, {target}"))
}

fn arraycopy(t: &mut Thread, from: Ref, from_index: i32, to: Ref, to_index: i32, count: i32) -> Result<()> {
    /// How many elements are tested between two polls.
    const CASTS: usize = 4096;
    let (source, target, length) = (from_index as usize, to_index as usize, count as usize);
    let is_done = match check_arraycopy(t, t.get(&from), from_index, t.get(&to), to_index, count) {
        Some(Copying::Plain) => {
            t.copy_polling(&from, source, &to, target, length);
            true
        }
        Some(Copying::Casting) => (0..length).step_by(CASTS).all(|done| {
            t.poll();
            copy_casting(t, t.get(&from), source + done, t.get(&to), target + done, CASTS.min(length - done))
        }),
        None => false,
    };
    if is_done {
        return Ok(());
    }
    let (class, message) = failure(t, [("source", from, from_index), ("destination", to, to_index)], count);
    Err(t.throw(class, &format!("arraycopy: {message}")))
}

pub(super) fn register(table: &mut Builtins) {
    table.class("java/lang/System").add("arraycopy", arraycopy);
}
