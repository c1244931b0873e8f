//! The `gclab` command, with the collectors that ship with it.

fn main() -> std::process::ExitCode {
    gclab::main(gclab::collectors::registry())
}
