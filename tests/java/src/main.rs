//! `gclab java` without the rest of `gclab`.

fn main() {
    gclab_jvm::main(&gclab_collectors::registry(), std::env::args_os().skip(1).collect(), Vec::new())
}
