//! The collectors, driven through the Mutator API.

mod churn;
mod support;
