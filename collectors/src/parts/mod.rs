//! What collectors are built from.
//!
//! | Part | Job | A collector supplies |
//! |---|---|---|
//! | [`Evacuator`] | copies the live objects out of some spaces | an [`Evacuation`] |
//! | [`Marker`] | finds live objects, in a pause or in concurrent steps | a [`Scope`] |
//! | [`Compactor`] | marks the whole heap and slides it together | a [`Compaction`] |
//! | [`Relocator`] | moves single objects, while mutators run | a [`Relocation`] |
//! | [`CopyingTrace`] | marks and copies in one pass, in a pause or behind a read barrier | a [`Relocation`] |
//! | [`Regions`] | divides the heap | the meaning of their flags |
//! | [`Gang`] | runs a phase on as many workers as it can use | |
//! | [`BumpSpace`], [`ObjectStarts`], [`dirty_runs`] | allocation, and finding objects by card | |

mod bump;
mod cards;
mod compact;
mod evacuate;
mod mark;
mod read_ahead;
mod regions;
mod relocate;
mod starts;
mod workers;

pub use bump::BumpSpace;
pub use cards::{dirty_runs, for_each_dirty_run, stripes};
pub use compact::{Compaction, Compactor, Marked};
pub use evacuate::{Destination, Edges, Evacuated, Evacuation, Evacuator};
pub use mark::{Greys, MarkBitmap, Marker, Marks, Scope};
pub use read_ahead::ReadAhead;
pub use regions::{Regions, find_run};
pub use relocate::{CopyBuffer, CopyingTrace, Relocation, Relocator, Tracing, step_unless_finished};
pub use starts::ObjectStarts;
pub use workers::{Gang, Worker};
