//! Property-tests any collector against a model heap.
