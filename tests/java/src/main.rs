//! `gclab java` alone, which builds much faster than the whole command.

mod observed;

fn main() {
    let (mut registry, arguments) =
        (gclab_collectors::registry(), Vec::from_iter(std::env::args_os().skip(1)));
    // Unless a test asks for the extra collector, this prints just what `gclab java` does.
    if arguments.iter().any(|argument| argument == "-XX:Collector=observed") {
        let observed = observed::spec(registry.find("serial").expect("gclab has Serial"));
        registry = registry.with(observed);
    }
    gclab_jvm::main(&registry, arguments, Vec::new())
}
