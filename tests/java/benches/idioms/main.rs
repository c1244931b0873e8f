//! Everyday Java once it is warm, beside the better of two HotSpots.
//!
//! `cargo bench -p gclab-java-tests --bench idioms -- [IDIOM…]` runs the named idioms, or all. gclab and HotSpot each run on the
//! usual JDK, and on the one in `JDK25` if that is set, since much of an idiom's time is its class library's. The ratio is of each
//! machine's better time. They take turns, `GCLAB_RUNS` times (2 unless set), and a time is the best of those processes' batches.

use std::path::{Path, PathBuf};

use gclab_java_tests::{compile, package_path, run_class, sources_in};

const OPTIONS: [&str; 5] =
    ["-XX:+UseG1GC", "-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages"];

fn least(times: &[f64]) -> f64 {
    times.iter().copied().fold(f64::INFINITY, f64::min)
}

fn main() {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("idioms");
    compile(&sources_in(&package_path("benches/idioms")), &classes);
    let output = |(java, choice): &(PathBuf, Vec<&str>), arguments: &[&str]| {
        let ran =
            run_class(java, &[choice, &OPTIONS[..]].concat(), &classes, &[&["Idioms"], arguments].concat());
        assert_eq!(ran.status, Some(0), "{arguments:?}: {ran:?}");
        ran.stdout.split_whitespace().map(str::to_owned).collect::<Vec<_>>()
    };
    let usual = gclab_jvm::find_jdk(None).expect("there is a JDK").display().to_string();
    let jdks: Vec<_> = std::iter::once(usual).chain(std::env::var("JDK25")).collect();
    let ours = jdks.iter().map(|jdk| (env!("CARGO_BIN_EXE_java").into(), vec!["--jdk", jdk]));
    let machines: Vec<_> =
        ours.chain(jdks.iter().map(|jdk| (Path::new(jdk).join("bin/java"), Vec::new()))).collect();
    let runs =
        std::env::var("GCLAB_RUNS").map_or(2, |runs| runs.parse().expect("GCLAB_RUNS is a whole number"));
    let mut idioms: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if idioms.is_empty() {
        idioms = output(&machines[0], &[]);
    }

    println!("{:18} {:>6}  microseconds on gclab with each JDK, and on each HotSpot", "idiom", "ratio");
    let mut logarithms = 0.0;
    for idiom in &idioms {
        let (mut results, mut times) = (Vec::new(), vec![f64::INFINITY; machines.len()]);
        for index in (0..runs).flat_map(|_| 0..machines.len()) {
            let [result, time] = output(&machines[index], &[idiom]).try_into().expect("it prints two words");
            results.push(result);
            times[index] = times[index].min(time.parse().expect("a time is a number"));
        }
        assert!(
            results.iter().all(|result| *result == results[0]),
            "{idiom} has different results: {results:?}"
        );
        let (ours, theirs) = times.split_at(jdks.len());
        let ratio = least(ours) / least(theirs);
        println!(
            "{idiom:18} {ratio:6.2} {}",
            times.iter().map(|time| format!("{time:9.2}")).collect::<String>()
        );
        logarithms += ratio.ln();
    }
    println!("{:18} {:6.2}", "geometric mean", (logarithms / idioms.len() as f64).exp());
}
