//! How near Serial with `-XX:+ClassicPolicies` comes to HotSpot 25's with compact headers, whose objects have about
//! the same sizes: the number of young collections, and the bytes that they promote.
//!
//! `JDK25=… cargo bench -p gclab --bench classic -- [WORKLOAD…]` runs the named Java workloads, or all. Both
//! figures are counts, so one run is enough and the machine need not be idle.

use std::path::Path;
use std::process::Command;

const GCLAB: &str = env!("CARGO_BIN_EXE_gclab");
/// Each workload that keeps data alive, and the most megabytes that HotSpot needs for it.
const WORKLOADS: [(&str, usize); 9] = [
    ("java-trees", 23),
    ("java-cache", 21),
    ("java-graph", 25),
    ("java-queue", 21),
    ("java-humongous", 37),
    ("java-fragment", 21),
    ("java-index", 25),
    ("java-versions", 23),
    ("java-server", 21),
];
const HEAP_FACTORS: [f64; 4] = [1.5, 2.0, 3.0, 6.0];

#[derive(Default)]
struct Counts {
    young: usize,
    full: usize,
    promoted_kb: usize,
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// By how many kilobytes `Tenured: 10K(99K)->30K(99K)` says that the old generation grew.
fn growth(line: &str) -> Option<usize> {
    let (before, after) = line.split_once("Tenured: ")?.1.split_once("->")?;
    let used = |text: &str| text.split_once('K')?.0.parse::<usize>().ok();
    Some(used(after)?.saturating_sub(used(before)?))
}

fn count(java: &mut Command, heap_mb: usize, program: &[String]) -> Counts {
    let heap = [format!("-Xms{heap_mb}m"), format!("-Xmx{heap_mb}m")];
    let log = output(java.args(["-XX:+UseSerialGC", "-Xlog:gc,gc+heap"]).args(heap).args(program));
    let (mut counts, mut grown) = (Counts::default(), 0);
    for line in log.lines() {
        grown = growth(line).unwrap_or(grown);
        if line.contains("Pause Young") {
            counts.young += 1;
            counts.promoted_kb += grown;
        }
        counts.full += usize::from(line.contains("Pause Full"));
    }
    counts
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let jdk = std::env::var_os("JDK25").expect("JDK25 names the top folder of a JDK 25");
    println!("gclab / HotSpot   heap MB     young ratio    promoted MB ratio       full");
    for (name, least_mb) in WORKLOADS {
        if !chosen.is_empty() && !chosen.iter().any(|it| it == name) {
            continue;
        }
        let words = output(Command::new(GCLAB).args(["workloads", name, "--java-args"]));
        let program: Vec<_> = shlex::split(&words).expect("the arguments are quoted for a shell");
        for heap_mb in HEAP_FACTORS.map(|factor| (least_mb as f64 * factor / 2.0).ceil() as usize * 2) {
            let ours = count(Command::new(GCLAB).args(["java", "-XX:+ClassicPolicies"]), heap_mb, &program);
            let mut hotspot = Command::new(Path::new(&jdk).join("bin/java"));
            // The shared archive would put a megabyte in the old generation that gclab does not have.
            hotspot.args(["-XX:+UseCompactObjectHeaders", "-Xshare:off"]);
            let theirs = count(&mut hotspot, heap_mb, &program);
            let pair = |ours: usize, theirs: usize, unit: usize| {
                format!("{:4} /{:4} {:5.2}", ours / unit, theirs / unit, ours as f64 / theirs as f64)
            };
            let (young, promoted) =
                (pair(ours.young, theirs.young, 1), pair(ours.promoted_kb, theirs.promoted_kb, 1024));
            println!("{name:18} {heap_mb:5} {young}     {promoted}  {:4} /{:4}", ours.full, theirs.full);
        }
    }
}
