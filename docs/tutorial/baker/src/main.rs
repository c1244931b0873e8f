//! `gclab`, with one more collector.

fn main() -> std::process::ExitCode {
    gclab::main(gclab::collectors::registry().with(baker::spec()))
}
