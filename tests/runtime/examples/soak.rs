//! `soak SECONDS [COLLECTOR]`: 64 threads on four counters, for that long under each collector or under one.

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

fn run() -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "usage: soak SECONDS [COLLECTOR]";
    let (arguments, registry) = (std::env::args().skip(1).collect::<Vec<_>>(), gclab_collectors::registry());
    let (seconds, specs) = match &arguments[..] {
        [seconds] => (seconds, registry.specs()),
        [seconds, name] => (seconds, std::slice::from_ref(registry.find(name)?)),
        _ => return Err(USAGE.into()),
    };
    let seconds = seconds.parse().map_err(|_| format!("'{seconds}' is not a whole number\n{USAGE}"))?;
    for spec in specs {
        let (updates, runtime) = gclab_runtime_tests::soak(spec, &[], Duration::from_secs(seconds));
        let statistics = runtime.statistics();
        println!("{}: {updates} updates, none lost; {} pauses", spec.name, statistics.pauses.len());
        statistics.locks.iter().for_each(|(what, count, _)| println!("{count:>14} {}", what.name()));
    }
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::from(2), |()| ExitCode::SUCCESS)
}
