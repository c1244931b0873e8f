//! Deoptimisation: handing a compiled frame over to the interpreter (Hölzle, Chambers and Ungar, "Debugging
//! Optimized Code with Dynamic Deoptimization", PLDI 1992).
//!
//! The site says what each inlined method's registers would hold. Objects that escape analysis removed are
//! allocated and locked, and one interpreter frame is pushed for each method. Code that was called then
//! runs those frames from here, above its own. Code that was entered in a loop gives the interpreter its
//! frame back, so that a loop can go in and out for ever without using up the native stack.
//!
//! The stacks cannot overflow here, because the room was checked before the code was entered. The heap can be
//! full, and [`recovery`](super::recovery) says what happens then.

use std::sync::atomic::Ordering;

use gclab_classfile::bytecode::Element;
use gclab_core::{Obj, ObjRef, SharedRoot};
use gclab_jit::{Cell, CompiledFrame, Level, Location, Outcome, Site, Type};

use super::recovery::Fate;
use super::{boxes, code_of};
use crate::code::unit::{DEOPTIMIZED, Position, Reason, Unit};
use crate::interpreter;
use crate::meta::Meta;
use crate::thread::{Frame, Ref, Registers, Result, Thread, Value};
use crate::vm::vm;

/// The values of [`Outcome::status`].
pub const RETURNED: u64 = 0;
const THROWN: u64 = 1;
/// The stack's innermost frames are the interpreter's again. An exception may be pending in the last. The bits are not
/// zero if the loop is now to be compiled fully.
pub const RESUMED: u64 = 2;

pub(super) fn outcome(result: Result<u64>) -> Outcome {
    result.map_or(Outcome { bits: 0, status: THROWN }, |bits| Outcome { bits, status: RETURNED })
}

/// A value of a site, safe from the collector.
#[derive(Clone, Copy)]
enum Saved {
    Value(Value),
    Virtual(u32),
}

/// # Safety
/// `registers` must be those of a frame that has just deoptimised at the site that `location` is from.
unsafe fn save(t: &Thread, registers: Registers, location: Location) -> Saved {
    let reference = |object: Option<ObjRef>| Value::Ref(object.map(|object| t.stack.new_handle(object)));
    // SAFETY: by the caller's promise the registers are the frame's, and its unit owns the root slot.
    Saved::Value(unsafe {
        match location {
            Location::Constant(bits) => Value::Long(bits as i64),
            Location::Number(register) => Value::Long(registers.get(register as usize) as i64),
            Location::Reference(register) => reference(ObjRef::decode(registers.get(register as usize))),
            Location::Root(address) => reference(t.load_root(SharedRoot::at(address)).map(Obj::raw)),
            Location::Virtual(index) => return Saved::Virtual(index),
        }
    })
}

fn element(cell: Cell) -> Element {
    match cell {
        Cell::Byte => Element::Byte,
        Cell::Char | Cell::Short => Element::Char,
        Cell::Whole(Type::Int | Type::Float) => Element::Int,
        Cell::Whole(Type::Ref) => Element::Reference,
        Cell::Whole(_) => Element::Long,
    }
}

impl Saved {
    /// The value, unless it is an eliminated object that is not among `objects`.
    fn resolve(self, objects: &[Ref]) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Virtual(index) => objects.get(index as usize).map(|&object| object.into()),
        }
    }
}

/// Allocates, fills and locks a site's eliminated objects, whose `fields` are given in order. If one cannot be
/// allocated, none is locked.
fn materialize(t: &mut Thread, site: &Site, fields: Vec<Saved>) -> Result<Vec<Ref>> {
    let (mut objects, mut first_field): (Vec<Ref>, _) = (Vec::new(), 0);
    for object in &site.objects {
        let class = vm().class_of_shape(object.shape).expect("the code keeps the class alive");
        // Filling a shared box in again changes nothing.
        let shared = match (object.is_box, object.fields.first(), fields.get(first_field)) {
            (true, Some(&(_, cell, _)), Some(Saved::Value(value))) => {
                let bits = value.bits();
                boxes::cached(
                    t,
                    &class,
                    if cell == Cell::Whole(Type::Int) { (bits as i32).into() } else { bits as i64 },
                )
            }
            _ => None,
        };
        first_field += object.fields.len();
        objects.push(match (shared, object.length) {
            (Some(shared), _) => shared,
            (None, Some(length)) => t.new_array(&class, length as usize)?,
            (None, None) => t.allocate_shape(object.shape)?,
        });
    }
    let mut fields = fields.into_iter();
    for (description, &object) in site.objects.iter().zip(&objects) {
        for (&(offset, cell, _), field) in description.fields.iter().zip(&mut fields) {
            let value = field.resolve(&objects).expect("every object has been allocated");
            t.store_value(object, offset as usize, element(cell), value);
        }
        (0..description.locks).for_each(|_| t.lock(&object));
    }
    Ok(objects)
}

/// Takes from `positions`, whose last is the innermost, the methods that a pending `OutOfMemoryError` only
/// leaves, and releases their monitors. Their registers are taken from `saved`.
fn leave_methods(t: &Thread, positions: &mut Vec<Position>, saved: &mut Vec<(u32, Saved)>) {
    while let Some(&position) = positions.last()
        && let Fate::Leaves { monitors } = Fate::at(&position.method, position.instruction as usize)
    {
        for monitor in monitors {
            let held = saved.iter().find(|(register, _)| *register == position.base + u32::from(monitor));
            // An eliminated object was never locked.
            if let Some((_, Saved::Value(Value::Ref(Some(object))))) = held {
                // Only bytecode with unbalanced locking can fail here, and the error in flight stands for that too.
                let _ = t.unlock(t.get(object));
            }
        }
        saved.retain(|&(register, _)| register < position.base);
        positions.pop();
    }
}

/// Pushes the interpreter's frames for a site, and returns the outermost. An exception may be pending in the
/// innermost. Fails if the exception leaves them all.
///
/// # Safety
/// `frame` must be the innermost, and have just deoptimised at `site` of `unit`.
unsafe fn rebuild(
    t: &mut Thread,
    unit: Meta<Unit>,
    site: &Site,
    frame: *mut CompiledFrame,
) -> Result<*mut Frame> {
    // SAFETY: by the caller's promise.
    let registers = Registers::at(unsafe { (*frame).registers });
    // SAFETY: by the caller's promise; everything is read before the first safepoint.
    let save = |location: Location| unsafe { save(t, registers, location) };
    let mut saved: Vec<_> =
        site.registers.iter().map(|&(register, location)| (register, save(location))).collect();
    let fields =
        site.objects.iter().flat_map(|object| &object.fields).map(|&(.., location)| save(location)).collect();

    let mut positions: Vec<_> = unit.positions_at(Some(site)).collect();
    positions.reverse();
    let objects = match materialize(t, site, fields) {
        Ok(objects) => objects,
        Err(thrown) => {
            leave_methods(t, &mut positions, &mut saved);
            if positions.is_empty() {
                return Err(thrown);
            }
            Vec::new()
        }
    };

    // SAFETY: before the code was entered, the stack was found to have room for these frames. Each gets the
    // registers that the interpreter would have given it, filled as the site says. One whose object could not be
    // allocated stays null, and is not essential, so nothing reads it.
    unsafe {
        match unit.entry_loop {
            Some(_) => t.stack.set_top(frame.add(1).cast()),
            None => (*frame).site = DEOPTIMIZED,
        }
        let outermost = t.stack.top().sub(1);
        for position in positions {
            let (method, registers) = (position.method, registers.from(position.base as usize));
            let code = code_of(&method);
            (0..code.registers).for_each(|register| registers.set(register, 0));
            let pc = &code.ops[position.instruction as usize];
            t.stack.push(Frame { method, pc, registers }, code.registers.into()).expect("there is room");
        }
        for (register, value) in saved {
            if let Some(value) = value.resolve(&objects) {
                registers.set(register as usize, value.bits());
            }
        }
        Ok(outermost)
    }
}

pub(super) unsafe extern "C" fn deoptimize(t: &mut Thread, frame: *mut CompiledFrame) -> Outcome {
    t.compiled.has_faulted.store(0, Ordering::Relaxed);
    // SAFETY: compiled code calls this with its frame, which is the innermost, at the site of a deoptimisation.
    unsafe {
        t.stack.set_top(frame.cast());
        let (unit, site) = Unit::of(&*frame);
        let site = site.expect("a frame deoptimises once");
        let compilation = crate::compiler::compilation().expect("there is compiled code");
        let (position, method, entry_loop) =
            (unit.positions[site.position as usize], unit.method, unit.entry_loop);
        match position.reason {
            Reason::Guess | Reason::Hoisted => compilation.guessed_wrongly(&unit, &position),
            Reason::Hot => compilation.expired(&unit),
            Reason::Rare | Reason::Thrown => compilation.met_rarity(&unit, &position),
        }
        // A unit that was entered in a loop has no frame after this, and would be freed at the next safepoint. This returns
        // through its code, so none may come first.
        let rebuilt = t.scope(|t| rebuild(t, unit, &site, frame));
        let is_hot = position.reason == Reason::Hot;
        match (rebuilt, entry_loop) {
            (Err(thrown), _) => outcome(Err(thrown)),
            (Ok(_), Some(_)) => Outcome { bits: is_hot.into(), status: RESUMED },
            (Ok(outermost), None) => {
                if is_hot {
                    compilation.request(t, method, None, Level::Full);
                }
                outcome(interpreter::resume(t, outermost))
            }
        }
    }
}
