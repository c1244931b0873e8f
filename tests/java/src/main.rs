//! `gclab java` alone, which builds much faster than the whole command, with one more collector for tests.

mod observed;

fn main() {
    let registry = gclab_collectors::registry();
    let observed = observed::spec(registry.find("serial").expect("gclab has Serial"));
    gclab_jvm::main(&registry.with(observed), std::env::args_os().skip(1).collect(), Vec::new())
}
