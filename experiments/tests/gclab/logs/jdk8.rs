//! The format of JDK 8. The totals are those of a script that pairs the brackets and knows nothing else.

use super::*;
use crate::support::{Folder, columns};

#[test]
fn each_collector_gives_the_totals_of_an_independent_count() {
    for (name, collector, pauses, total_ns, full, unread) in [
        ("8-serial-plain.log", Some("serial"), 21, 110_541_100, 7, 0),
        ("8-serial-ages-commas.log", Some("serial"), 16, 150_334_100, 4, 0),
        ("8-parallel-stdout.log", Some("parallel"), 47, 147_972_900, 10, 26),
        ("8-parallel-ages-commas.log", Some("parallel"), 34, 177_858_500, 6, 0),
        ("8-cms-plain.log", Some("cms"), 39, 159_338_500, 9, 0),
        ("8-cms-details.log", Some("cms"), 34, 151_529_800, 8, 0),
        ("8-cms-ages-commas.log", Some("cms"), 23, 144_253_400, 6, 0),
        ("8-cms-every-flag.log", Some("cms"), 2, 22_046_000, 1, 0),
        ("8-g1-plain.log", Some("g1"), 68, 196_747_700, 7, 0),
        ("8-g1-ages-commas.log", Some("g1"), 18, 155_633_900, 2, 0),
    ] {
        let run = only_run(&sample(name));
        let profile = &run.profile;
        assert_eq!((profile.pause_count(), profile.pause_total_ns()), (pauses, total_ns), "{name}");
        assert_eq!((run.collector, profile.pauses["Full"].count()), (collector, full), "{name}");
        assert_eq!(run.unread.count, unread, "{name}: {:?}", run.unread.examples);
    }
}

#[test]
fn failures_are_named_and_interleaved_phases_kept() {
    let text = sample("8-cms-details.log");
    let LoggedRun { profile, version, .. } = only_run(&text);
    let count = |marker: &str| text.matches(marker).count() as u64;
    assert_eq!(version.as_deref(), Some("1.8.0_472-b08"));
    let failures = profile.causes["Full (Allocation Failure) (concurrent mode failure)"];
    assert_eq!(failures.count, count("(concurrent mode failure)"));
    assert!(profile.causes.contains_key("Full (Allocation Failure) (promotion failed)"));
    assert_eq!(profile.pauses["Initial Mark"].count(), count("CMS-initial-mark"));
    assert_eq!(profile.phases["Remark"]["Rescan (parallel)"].count, count("CMS-remark"));
    assert_eq!(profile.concurrent["Concurrent Abortable Preclean"].count, count("abortable-preclean: "));

    let g1 = only_run(&sample("8-g1-ages-commas.log")).profile;
    assert!(g1.causes.keys().any(|what| what.ends_with("(to-space exhausted)")), "{:?}", g1.causes);
    assert!(g1.pauses.contains_key("Mixed") && g1.phases["Young"].contains_key("Parallel Time"));
}

#[test]
fn every_measure_is_read() {
    let profile = only_run(
        "CommandLine flags: -XX:+UseParallelGC
2.000: [GC (Allocation Failure) [PSYoungGen: 9000K->1000K(10000K)] 9000K->3000K(30000K), 0.0100000 secs] \
[Times: user=0.01 sys=0.02, real=0.01 secs]
2.010: Total time for which application threads were stopped: 0.0101 seconds, Stopping threads took: 0.0000300 seconds
3.000: [GC-- [PSYoungGen: 9000K->1000K(10000K)] 11000K->4000K(30000K), 0.0200000 secs]
",
    )
    .profile;
    assert_eq!(
        profile.causes.keys().collect::<Vec<_>>(),
        ["Young (Allocation Failure)", "Young (promotion failed)"]
    );
    assert_eq!((profile.lanes["Young"][0].0, profile.elapsed_ns), (2_000_000_000, Some(3_020_000_000)));
    assert_eq!((profile.allocated_bytes, profile.promoted_bytes), (Some(17_000 << 10), Some(3000 << 10)));
    assert_eq!((profile.collector_cpu_ns, profile.to_safepoint.max_ns()), (Some(30_000_000), 30_000));
    assert_eq!(profile.capacity_bytes, Some(30_000 << 10));
}

#[test]
fn the_lines_of_a_concurrent_thread_can_land_anywhere() {
    let profile = only_run(
        "0.100: [GC pause (G1 Evacuation Pause) (young)0.101: [GC concurrent-mark-end, 0.0500000 secs]
 9M->2M(20M), 0.0020000 secs]
0.2000.200: : [GC concurrent-mark-start]
[GC pause (G1 Evacuation Pause) (mixed) 9M->2M(20M), 0.0030000 secs]
0.300: [GC remark, 0.0040000 secs]
",
    )
    .profile;
    assert_eq!((profile.pause_count(), profile.pause_total_ns()), (3, 9_000_000));
    assert_eq!(
        (profile.concurrent["Concurrent Mark"].total_ns, profile.elapsed_ns),
        (50_000_000, Some(304_000_000))
    );
}

#[test]
fn a_young_collection_inside_a_remark_counts_once() {
    let profile = only_run(
        "0.200: [GC (CMS Final Remark) 0.200: [GC (CMS Final Remark)  9000K->4000K(30000K), 0.0020000 secs]
 4000K(30000K), 0.0050000 secs]
",
    )
    .profile;
    assert_eq!((profile.pause_count(), profile.pauses["Remark"].total_ns()), (1, 5_000_000));
}

#[test]
fn restarts_are_found_with_or_without_the_header() {
    let (first, second) = (sample("8-cms-details.log"), sample("8-serial-plain.log"));
    assert!(profiles(&format!("{first}{second}")) == [profiles(&first), profiles(&second)].concat());
    let headless = file(first.lines().skip(3).chain(second.lines().skip(3)));
    assert_eq!(profiles(&headless).iter().map(Profile::pause_count).collect::<Vec<_>>(), [34, 21]);
}

#[test]
fn rotated_files_are_one_run_though_each_has_a_header() {
    let (folder, text) = (Folder::new(), sample("8-cms-plain.log"));
    let lines: Vec<_> = text.lines().collect();
    let (header, records) = lines.split_at(3);
    for (name, part) in ["gc.log.2", "gc.log.0", "gc.log.1.current"].into_iter().zip(records.chunks(13)) {
        let created = format!("2026-01-05 10:00:00 GC log file created {name}");
        folder.write(&format!("logs/{name}"), file([&[&*created], header, part].concat()));
    }
    folder.ok("report logs --out out");
    assert_eq!(
        columns(&folder.rows("out"), &["workload", "collector", "pause_total_ms"]),
        ["gc.log cms 159.3385"]
    );
}

#[test]
fn shenandoahs_own_format_is_refused_by_name() {
    let text = "CommandLine flags: -XX:+UseShenandoahGC\n0.5: [Pause Init Mark, 0.512 ms]\n";
    assert!(refusal(text).contains("Shenandoah on JDK 8"));
}
