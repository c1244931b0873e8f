//! `-XX:+PrintFlagsFinal` and `-XX:+PrintCommandLineFlags`, in the form that start scripts read from HotSpot.

use std::io::Write;

use gclab_core::Options;
use gclab_core::options::{FlagKind, FlagSpec, flags};

use super::flags::{PRINT_COMMAND_LINE_FLAGS, PRINT_FLAGS_FINAL};

/// Prints the lists that `options` ask for.
pub fn print(options: &Options) {
    let chosen = options.get(&PRINT_COMMAND_LINE_FLAGS).then(|| chosen(options));
    for list in chosen.into_iter().chain(options.get(&PRINT_FLAGS_FINAL).then(|| all(options))) {
        // A reader that has closed the pipe has all that it wants.
        let _ = write!(std::io::stdout(), "{list}");
    }
}

fn value(options: &Options, spec: &FlagSpec) -> String {
    options.effective(spec.name).expect("the flag is one of these options'")
}

/// Every flag, with the value that the machine runs with.
fn all(options: &Options) -> String {
    let line = |spec: &FlagSpec| {
        let kind = match spec.kind {
            FlagKind::Switch => "bool",
            FlagKind::Number { .. } => "intx",
            FlagKind::Size => "size_t",
            FlagKind::Text => "ccstr",
        };
        let origin = if options.is_given(spec.name) { "command line" } else { "default" };
        format!("{kind:>9} {:40} = {:40} {{product}} {{{origin}}}\n", spec.name, value(options, spec))
    };
    "[Global flags]\n".to_owned() + &options.specs().map(line).collect::<String>()
}

/// A command line that would start the same machine.
fn chosen(options: &Options) -> String {
    let always =
        [flags::COLLECTOR.spec.name, flags::INITIAL_HEAP_SIZE.spec.name, flags::MAX_HEAP_SIZE.spec.name];
    let word = |spec: &FlagSpec| match (spec.kind, value(options, spec)) {
        (FlagKind::Switch, on) => format!("-XX:{}{} ", if on == "true" { '+' } else { '-' }, spec.name),
        (_, value) => format!("-XX:{}={value} ", spec.name),
    };
    let chosen = options.specs().filter(|spec| options.is_given(spec.name) || always.contains(&spec.name));
    chosen.map(word).collect::<String>() + "\n"
}
