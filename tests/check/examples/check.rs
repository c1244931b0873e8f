//! `gclab check` without the JVM, so that it rebuilds quickly after a change to a collector:
//! `cargo run -p gclab-check --example check -- --gc serial`.

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    check: gclab_check::CheckCommand,
}

fn main() -> ExitCode {
    let result = Arguments::parse().check.run(&gclab_collectors::registry());
    let passed = result.inspect_err(|error| eprintln!("error: {error}")).unwrap_or(false);
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
