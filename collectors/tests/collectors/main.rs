//! The collectors, driven through the Mutator API.

mod allocation;
mod churn;
mod cms;
mod generations;
mod options;
mod sizing;
mod support;
mod tracing;
