//! The checker against right and wrong collectors.

mod faults;
