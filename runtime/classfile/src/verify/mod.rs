//! The verifier (JVMS 4.10): proves that no method misuses a value, the stack or its local variables.
//!
//! Both algorithms run instructions on types in place of values, with the same rules (`execute`,
//! `access`), and differ in how they learn the types where control flow joins:
//!
//! - `checking` reads them from the `StackMapTable`, and visits each instruction once.
//! - `inference` computes them by iterating to a fixed point. It serves class files before version 50,
//!   and those of version 50 that fail the type checker.
//!

mod access;
mod budget;
mod checking;
mod execute;
mod failure;
mod frame;
mod hierarchy;
mod inference;
mod lattice;
mod layout;
mod operands;
mod stack_map;
mod subroutines;
mod types;

use std::rc::Rc;

use self::budget::Budget;
pub use self::failure::VerifyFailure;
use self::failure::{Failure, Result};
use self::frame::Frame;
pub use self::hierarchy::Hierarchy;
use self::lattice::Lattice;
use self::layout::Layout;
use self::operands::Signature;
use self::types::Type;
use crate::{ClassFile, Code, Method, Name, Version};

/// Verifies every method of `class`, whose superclasses `hierarchy` must have loaded.
///
/// Together with the format checks it gives HotSpot 17's verdict, with these departures:
///
/// - A method is refused as too complex if the work on it would outgrow a budget that is linear in the
///   size of the class. Otherwise a small file could occupy the JVM for minutes.
/// - A constructor may not store its uninitialised receiver in a field. JVMS forbids it, but HotSpot's
///   inference lets it pass.
/// - Before version 49, any character beyond ASCII may be part of a name. HotSpot asks
///   `Character.isJavaIdentifierPart`, which needs a running class library.
/// - Of several faults in one class, another may be the one reported. HotSpot takes methods in an order of
///   its own, steps over its private opcodes (0xca to 0xee) to check the tables first, and in inference
///   checks the kinds of all of an instruction's operands before it loads a class for any.
pub fn verify<H: Hierarchy>(class: &ClassFile<'_>, hierarchy: &mut H) -> Result<(), VerifyFailure<H::Error>> {
    let mut relations = hierarchy::Adapter { hierarchy, name: class.name, found: Vec::new(), error: None };
    let mut run = |algorithm| verify_methods(class, Lattice::new(class.name, &mut relations, algorithm));
    let outcome = match class.version.major {
        ..Version::JAVA_6 => run(Algorithm::Inference),
        Version::JAVA_6 => match run(Algorithm::Checking) {
            Err(Failure::Unsafe(_) | Failure::Misfit(_)) => run(Algorithm::Inference),
            outcome => outcome,
        },
        _ => run(Algorithm::Checking),
    };
    outcome.map_err(|failure| failure.with_cause(relations.error))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Algorithm {
    Checking,
    Inference,
}

/// What the methods of one class share.
struct Shared<'a> {
    lattice: Lattice<'a>,
    budget: Budget,
    /// The types of the method references and call sites seen so far, by constant pool index.
    signatures: Vec<Option<Rc<Signature>>>,
}

/// The verification of one method.
struct Verifier<'s, 'a> {
    shared: &'s mut Shared<'a>,
    class: &'a ClassFile<'a>,
    method: &'a Method<'a>,
    code: &'a Code<'a>,
    layout: Layout,
    /// The return type, or `None` for `void`.
    result: Option<Type>,
    /// The instruction in hand.
    bci: u16,
    /// The types before that instruction, which executing it turns into the types after it.
    frame: Frame,
    /// Whether the local variables have changed since the exception handlers last saw them.
    locals_changed: bool,
}

fn verify_methods<'a>(class: &'a ClassFile<'a>, lattice: Lattice<'a>) -> Result<()> {
    let signatures = vec![None; class.pool.count().into()];
    let shared = &mut Shared { lattice, budget: Budget::new(), signatures };
    for method in &class.methods {
        let Some(code) = &method.code else { continue };
        shared.budget.allow_for(code);
        let mut verifier = Verifier {
            shared,
            class,
            method,
            code,
            layout: Layout::default(),
            result: None,
            bci: 0,
            frame: Frame::default(),
            locals_changed: true,
        };
        verifier.run().map_err(|failure| failure.located(class, method, verifier.bci))?;
    }
    Ok(())
}

impl Verifier<'_, '_> {
    fn run(&mut self) -> Result<()> {
        self.enter_method()?;
        self.lay_out()?;
        match self.shared.lattice.algorithm {
            Algorithm::Checking => self.check_types(),
            Algorithm::Inference => self.infer_types(),
        }
    }

    /// Puts the receiver and the parameters in the local variables.
    fn enter_method(&mut self) -> Result<()> {
        let Signature { mut parameters, result } = self.signature(self.method.descriptor)?;
        if !self.method.flags.is_static() {
            self.frame.this_uninitialised = self.method.name == Name::INIT && self.class.super_name.is_some();
            parameters.insert(
                0,
                if self.frame.this_uninitialised {
                    Type::UninitialisedThis
                } else {
                    self.shared.lattice.this
                },
            );
        }
        self.frame.locals = parameters.into_iter().flat_map(Type::slots).collect();
        self.result = result;
        Ok(())
    }

    fn infers(&self) -> bool {
        self.shared.lattice.algorithm == Algorithm::Inference
    }
}
