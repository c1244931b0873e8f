//! Lets the executable run Java.

fn main() {
    gclab_link::stand_in_for_libjvm();
}
