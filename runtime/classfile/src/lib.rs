//! Reads and verifies Java class files.
