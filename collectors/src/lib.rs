//! The collectors, and the parts they are built from.
