//! `gclab`, with the tutorial's two collectors.

fn main() -> std::process::ExitCode {
    gclab::main(gclab::collectors::registry().with(semispace::spec()).with(generational::spec()))
}
