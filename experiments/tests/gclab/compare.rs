//! `run`, `compare` and `minheap` on the Rust workloads.

use crate::support::{Folder, TINY, assert_mentions, columns, number};
use gclab::results::{Status, Store};
use gclab::workloads::{CATALOG, Source};

#[test]
fn compare_needs_no_jdk_and_writes_everything() {
    let folder = Folder::new();
    let mut command = folder.command(&format!("compare --runs 2 --out out {TINY} --set allocate=40m"));
    let output = command.env("PATH", "").env_remove("JAVA_HOME").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let table = String::from_utf8_lossy(&output.stdout);
    assert_mentions(&table, &["epsilon (no GC)", "as needed", "p99 ms", "Too few samples"]);
    let rows = folder.rows("out");
    let starred =
        folder.ok("collectors").lines().filter(|line| line.split_whitespace().nth(1) == Some("*")).count();
    assert!((5..=9).contains(&starred), "{starred} collectors are no readable handful");
    assert_eq!(rows.len(), 2 * starred);
    for row in &rows {
        assert_eq!((&*row["vm"], &*row["workload"], &*row["status"]), ("gclab", "mixed", "ok"));
        let times = ["pause_p50_ms", "pause_p99_ms", "pause_max_ms", "pause_total_ms", "wall_ms"]
            .map(|column| number(row, column));
        assert!(
            times.is_sorted() && number(row, "lbo_wall") >= 1.0 && number(row, "cpu_ms") > 0.0,
            "{row:?}"
        );
        let is_baseline = row["collector"] == "epsilon";
        assert_eq!(
            (number(row, "pauses") == 0.0, number(row, "heap_mb") > 32.0),
            (is_baseline, is_baseline),
            "{row:?}"
        );
    }
    for plot in [
        "pause-against-throughput",
        "pause-percentiles",
        "pause-histogram",
        "heap-over-time",
        "phases-over-time",
        "mmu",
        "bmu",
    ] {
        assert!(folder.read(&format!("out/plots/mixed-{plot}.svg")).starts_with("<svg"));
        assert_mentions(&folder.read(&format!("out/plots/mixed-{plot}.csv")), &["serial"]);
    }
    let pauses: f64 =
        rows.iter().filter(|row| row["collector"] == "serial").map(|row| number(row, "pauses")).sum();
    assert_mentions(
        &folder.read("out/histograms/mixed-serial.pauses.hgrm"),
        &[&format!("Total count    = {pauses:12}")],
    );
    assert_eq!(folder.read("out/histograms/mixed-serial.hlog").matches("Tag=young,").count(), 2);
}

#[test]
fn a_group_stands_for_its_members_once_each() {
    let (folder, registry) = (Folder::new(), gclab::collectors::registry());
    let planned = |collectors: &str| {
        folder.write("plan.toml", format!("collectors = {collectors}\n[[workload]]\nname = 'young'\n"));
        let lines = folder.ok("sweep plan.toml --dry-run");
        lines.lines().filter(|line| line.starts_with("young")).count()
    };
    assert_eq!(planned("['g1', 'All', 'hotspot']"), registry.specs().len());
    assert_eq!(planned("['low-pause', 'cms', 'serial']"), registry.members("low-pause").count() + 1);
    assert_mentions(&folder.ok("check --gc low-pause --cases 1"), &["cms: ", "g1: "]);
    assert_mentions(&folder.error("run --gc hotspot"), &["one collector", "compare"]);
    for spec in registry.specs() {
        assert!(!spec.about.is_empty() && !spec.groups.is_empty(), "{} is not listed", spec.name);
    }
}

#[test]
fn every_rust_workload_computes_the_same_under_every_collector() {
    let folder = Folder::new();
    let registry = gclab::collectors::registry();
    let collectors: Vec<_> =
        registry.specs().iter().map(|spec| spec.name).filter(|&name| name != "epsilon").collect();
    let mut plan = format!("collectors = {collectors:?}\nheaps = ['12m']\nruns = 1\n");
    let small =
        [("live", "1m"), ("allocate", "12m"), ("requests", "200"), ("rate", "20000"), ("operations", "4000")];
    for builtin in CATALOG.iter().filter(|builtin| matches!(builtin.source, Source::Rust(_))) {
        plan += &format!("[[workload]]\nname = '{}'\n[workload.params]\n", builtin.name);
        for (name, value) in
            small.iter().filter(|(name, _)| builtin.params().any(|param| param.name == *name))
        {
            plan += &format!("{name} = '{value}'\n");
        }
    }
    folder.write("plan.toml", plan);
    folder.ok("sweep plan.toml --out out");
    let records = Store::open(&folder.path("out")).unwrap().records().unwrap();
    for record in &records {
        let first = records.iter().find(|other| other.setup.workload == record.setup.workload).unwrap();
        assert!(
            record.status == Status::Ok && record.result.is_some(),
            "{:?}: {}",
            record.setup,
            record.output
        );
        assert_eq!(record.result, first.result, "{:?}", record.setup);
        assert_eq!(record.latencies.count(), if record.setup.workload == "server" { 200 } else { 0 });
        assert!(!record.setup.workload.starts_with("lock-") || !record.profile.locks.is_empty());
    }
}

#[test]
fn run_shows_a_histogram_and_takes_vm_options() {
    let output = Folder::new().ok(&format!("run trees {TINY} -Xmx4m -XX:+UseParallelGC -XX:NewRatio=3"));
    assert_mentions(&output, &["trees under parallel, heap 4 MB", "Young pause", "Pause histogram", "█"]);
}

#[test]
fn epsilon_keeps_to_a_heap_that_is_given() {
    let folder = Folder::new();
    folder.ok(&format!("compare --gc Serial,epsilon --heap 4m --runs 1 --out out {TINY}"));
    assert_eq!(
        columns(&folder.rows("out"), &["collector", "heap_mb", "status"]),
        ["epsilon 4 out-of-memory", "serial 4 ok"]
    );
}

#[test]
fn a_second_comparison_keeps_the_first() {
    let folder = Folder::new();
    for collector in ["serial", "parallel"] {
        folder.ok(&format!("compare --gc {collector} --runs 1 --out out {TINY}"));
    }
    assert_eq!(columns(&folder.rows("out"), &["collector"]), ["parallel"]);
    folder.ok("report out out/earlier-1 --out both");
    assert_eq!(columns(&folder.rows("both"), &["collector"]), ["parallel", "serial"]);
}

#[test]
fn the_minimum_heap_is_enough_and_less_is_not() {
    let (folder, workload) =
        (Folder::new(), "trees --gc serial --set live=5m --set allocate=4m --set threads=1");
    let output = folder.ok(&format!("minheap {workload}"));
    let megabytes: u32 = output.split_whitespace().nth(1).unwrap().parse().unwrap();
    folder.ok(&format!("run {workload} --heap {megabytes}m"));
    assert_mentions(&folder.error(&format!("run {workload} --heap {}m", megabytes - 1)), &["out of memory"]);
}
