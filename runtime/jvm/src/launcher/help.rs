//! What the launcher prints about itself.

use gclab_core::Registry;

use super::flags;

pub const USAGE: &str = include_str!("usage.txt");

/// Every collector and flag, as Markdown.
pub fn flag_tables(registry: &Registry) -> String {
    gclab_core::options::flag_tables(registry, &flags::GROUPS)
}
