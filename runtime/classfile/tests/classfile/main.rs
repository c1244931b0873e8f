//! Tests of the reader and the verifier. They need JDK 17, 21 or 25, in `JAVA_HOME` or on `PATH`.

mod assembler;
mod corpus;
mod decoding;
mod formats;
mod hostile;
mod hotspot;
mod jdk;
mod library;
mod mutation;
mod reading;
mod rules;
