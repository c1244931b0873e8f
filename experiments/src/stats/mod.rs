//! The statistics behind every table and plot. Nothing here knows about files or collectors.

mod distribution;
mod estimate;
mod tradeoff;
mod utilisation;

pub use distribution::{Distribution, Percentile, Recorder};
pub use estimate::Estimate;
pub use tradeoff::{Cost, ideal_cost, pareto_front};
pub use utilisation::{Interruptions, Utilisation};
