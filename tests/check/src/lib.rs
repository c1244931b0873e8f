//! Finds bugs in any collector, by running generated programs on it beside a model of the heap.
//!
//! ```no_run
//! # fn spec() -> gclab_core::CollectorSpec { unimplemented!() }
//! match gclab_check::Check::new(spec()).cases(1000).run() {
//!     Ok(report) => println!("{report}"),
//!     Err(failure) => panic!("{failure}"),
//! }
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `program` | What a case is, and how proptest generates one |
//! | `model` | The object graph that a case should have, in plain Rust data |
//! | `machine` | Runs each step on the heap and on the model, and compares them after each collection |
//! | `stress` | Many machines at once, against the collector's own threads |
//! | `run` | Workers that may crash or hang, shrinking, and reports |

mod command;
mod machine;
mod model;
mod program;
mod run;
mod stress;

pub use command::CheckCommand;
pub use run::{Check, CheckError, Failure, Reached, Report, Rule, serve_if_worker};
