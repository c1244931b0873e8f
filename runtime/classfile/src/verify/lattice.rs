//! How types relate: which is assignable to which, and what two have in common.
//!
//! Types are compared by name, and a class is loaded only when the names do not settle the question.
//! As in JVMS, any object passes for any interface: `invokeinterface` checks at run time.

use rustc_hash::FxHashMap;

use super::Algorithm;
use super::failure::{Result, reject};
use super::hierarchy::{ClassRef, Relations};
use super::types::{Symbol, Type, WELL_KNOWN};
use crate::Name;
use crate::descriptor::FieldType;

pub(super) struct Lattice<'a> {
    pub relations: &'a mut dyn Relations,
    pub algorithm: Algorithm,
    /// The class being verified.
    pub this: Type,
    classes: Vec<ClassRef<'a>>,
    symbols: FxHashMap<ClassRef<'a>, Symbol>,
    assignable: FxHashMap<(Symbol, Symbol), bool>,
    joins: FxHashMap<(Symbol, Symbol), Symbol>,
}

impl<'a> Lattice<'a> {
    pub fn new(this: &'a Name, relations: &'a mut dyn Relations, algorithm: Algorithm) -> Lattice<'a> {
        let (classes, symbols, assignable, joins) = Default::default();
        let mut lattice =
            Lattice { relations, algorithm, this: Type::Top, classes, symbols, assignable, joins };
        for name in WELL_KNOWN {
            lattice.intern(ClassRef::Named(Name::new(name)));
        }
        lattice.this = Type::Class(0, lattice.intern(ClassRef::Named(this)));
        lattice
    }

    fn intern(&mut self, class: ClassRef<'a>) -> Symbol {
        *self.symbols.entry(class).or_insert_with(|| {
            self.classes.push(class);
            Symbol(self.classes.len() as u32 - 1)
        })
    }

    /// The type that a value declared as `declared` has on the stack.
    pub fn type_of(&mut self, declared: FieldType<'a>) -> Result<Type> {
        let (dimensions, innermost) = declared.innermost();
        let dimensions = u8::try_from(dimensions).map_err(|_| reject!("Array with too many dimensions"))?;
        let element = match innermost {
            FieldType::Object(name) => {
                return Ok(Type::Class(dimensions, self.intern(ClassRef::Named(name))));
            }
            FieldType::Array(name) => return Err(reject!("Illegal array type {name}")),
            primitive => primitive.element(),
        };
        Ok(if dimensions == 0 { Type::of(element.kind()) } else { Type::Primitives(dimensions, element) })
    }

    /// Whether a value of type `from` may be used as a `to`.
    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Result<bool> {
        if from == to || to == Type::Top { Ok(true) } else { self.is_proper_subtype(from, to) }
    }

    fn is_proper_subtype(&mut self, from: Type, to: Type) -> Result<bool> {
        let (depth, target) = match (from, to) {
            (Type::Null, Type::Class(..) | Type::Primitives(..)) => return Ok(true),
            (Type::Class(..) | Type::Primitives(..), Type::Class(depth, target)) => (depth, target),
            _ => return Ok(false),
        };
        // Strip the target's dimensions from both, and see what is left of the source.
        match from {
            // HotSpot's inference takes a primitive array for an `Object`, which passes for any interface.
            Type::Primitives(dimensions, _)
                if self.algorithm == Algorithm::Inference && dimensions - 1 == depth =>
            {
                self.is_class_assignable(Symbol::OBJECT, target)
            }
            _ if from.dimensions() > depth => {
                let fits = target.holds_arrays();
                // The type checker reports a target that cannot be loaded as that.
                if !fits && self.algorithm == Algorithm::Checking {
                    self.relations.is_interface(self.classes[target.0 as usize])?;
                }
                Ok(fits)
            }
            Type::Class(dimensions, source) if dimensions == depth => {
                self.is_class_assignable(source, target)
            }
            _ => Ok(false),
        }
    }

    fn is_class_assignable(&mut self, from: Symbol, to: Symbol) -> Result<bool> {
        if to.holds_arrays() {
            return Ok(true);
        }
        if let Some(&known) = self.assignable.get(&(from, to)) {
            return Ok(known);
        }
        let (source, target) = (self.classes[from.0 as usize], self.classes[to.0 as usize]);
        let assignable = self.relations.is_interface(target)?
            || (from != Symbol::OBJECT && self.relations.is_subclass(source, target)?);
        self.assignable.insert((from, to), assignable);
        Ok(assignable)
    }

    /// The most specific type that holds both the `known` values and the `incoming` ones.
    pub fn join(&mut self, known: Type, incoming: Type) -> Result<Type> {
        if known == incoming {
            return Ok(known);
        }
        let (a, b) = match (known.over_class(), incoming.over_class()) {
            (Some(a), Some(b)) => (a, b),
            (Some(_), None) if incoming == Type::Null => return Ok(known),
            (None, Some(_)) if known == Type::Null => return Ok(incoming),
            _ => return Ok(Type::Top),
        };
        let depth = a.0.min(b.0);
        let is_array_there = |of: Type| of.dimensions() > depth;
        let class = match (is_array_there(known), is_array_there(incoming)) {
            (false, false) => self.join_classes(a.1, b.1)?,
            (false, true) if a.1.holds_arrays() => a.1,
            (true, false) if b.1.holds_arrays() => b.1,
            _ => Symbol::OBJECT,
        };
        Ok(Type::Class(depth, class))
    }

    fn join_classes(&mut self, known: Symbol, incoming: Symbol) -> Result<Symbol> {
        if known == Symbol::OBJECT || incoming == Symbol::OBJECT {
            return Ok(Symbol::OBJECT);
        }
        if let Some(&joined) = self.joins.get(&(known, incoming)) {
            return Ok(joined);
        }
        let (a, b) = (self.classes[known.0 as usize], self.classes[incoming.0 as usize]);
        // An interface takes any object, so there is no need to load the other class.
        let joined = if known.holds_arrays() || self.relations.is_interface(a)? {
            known
        } else if incoming.holds_arrays() || self.relations.is_interface(b)? {
            incoming
        } else {
            let common = self.relations.common_superclass(a, b)?;
            self.intern(common)
        };
        self.joins.insert((known, incoming), joined);
        Ok(joined)
    }

    /// The type as a message shows it.
    pub fn describe(&self, of: Type) -> String {
        let innermost = match of {
            Type::Class(_, class) => self.relations.name(self.classes[class.0 as usize]),
            Type::Primitives(_, element) => format!("{element:?}").to_lowercase(),
            Type::Upper => "half of a long or double".into(),
            Type::UninitialisedThis => "uninitializedThis".into(),
            Type::Uninitialised(bci) => format!("uninitialized({bci})"),
            Type::ReturnAddress(_) => "returnAddress".into(),
            _ => format!("{of:?}").to_lowercase(),
        };
        innermost + &"[]".repeat(of.dimensions().into())
    }
}
