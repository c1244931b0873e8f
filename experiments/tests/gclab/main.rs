//! The `gclab` command, as a user runs it.

mod bad_input;
mod browser;
mod compare;
mod java;
mod launcher;
mod mutator_view;
mod stored;
mod support;
mod sweep;
