//! The Java Native Interface: calls from Java to native libraries, and the functions that they call back.
//!
//! Native code runs in a safe region, so collections do not wait for it, and each JNI function leaves the
//! region for as long as it uses the heap.

pub mod abi;
mod arrays;
mod calls;
mod classes;
mod critical;
mod environment;
mod exceptions;
mod fields;
mod invocation;
mod linking;
mod native;
mod pointers;
mod references;
mod strings;
mod table;

pub use environment::Env;
pub use invocation::{attach_service, is_supported_version};
pub use linking::{find_symbol, open_library};
pub use native::call;
pub use pointers::{Buffer, Text};
pub use references::Object;
pub use table::FUNCTIONS;
