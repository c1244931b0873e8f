//! Tests of the reader and the verifier. They need JDK 17, in `JAVA_HOME` or on `PATH`.

mod decoding;
mod jdk;
mod reading;
