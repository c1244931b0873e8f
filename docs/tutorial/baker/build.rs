//! Lets the JDK's native libraries take this executable for their JVM.

fn main() {
    gclab_link::stand_in_for_libjvm();
}
