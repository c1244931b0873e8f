//! `gclab java` alone, with the collectors that only tests use.

use gclab_core::Registry;
use gclab_java_tests::test_collectors;

fn main() {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    // Unless a test asks for one of the extra collectors, this prints just what `gclab java` does.
    let is_named = |name| arguments.iter().any(|argument| *argument == *format!("-XX:Collector={name}"));
    let extra = test_collectors::specs().into_iter().filter(|spec| is_named(spec.name));
    let registry = extra.fold(gclab_collectors::registry(), Registry::with);
    gclab_jvm::main(&registry, arguments, Vec::new())
}
