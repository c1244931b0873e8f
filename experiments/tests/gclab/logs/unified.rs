//! Real logs of JDK 11 to 25, and what the report says of them.

use super::*;
use crate::support::{Folder, assert_mentions, columns};

const TOTALS: [&str; 4] = ["pauses", "pause_total_ms", "stalls", "stall_total_ms"];

/// The folder that holds a sample's report in `out`, and what the command printed.
fn report(name: &str) -> (Folder, String) {
    let folder = Folder::new();
    folder.write(name, sample(name));
    let printed = folder.ok(&format!("report {name} --out out"));
    (folder, printed)
}

fn allocated_mb(text: &str) -> Option<u64> {
    only_run(text).profile.allocated_bytes.map(|bytes| bytes >> 20)
}

#[test]
fn wrapped_logs_give_their_totals() {
    for (name, totals) in
        [("docker-json-g1-17.log", "29 740.033 0 0"), ("journald-zgc-17.log", "27 0.55 22 916.195")]
    {
        let rows = report(name).0.rows("out");
        assert_eq!(columns(&rows, &TOTALS), [totals]);
        assert_eq!(columns(&rows, &["workload", "unread_lines"]), [format!("{name} 0")]);
    }
}

#[test]
fn each_host_is_a_run_under_its_own_name() {
    assert_eq!(
        columns(
            &report("two-hosts.log").0.rows("out"),
            &["workload", "collector", "pauses", "pause_total_ms"]
        ),
        ["two-hosts.log [app-1] g1 29 713.61", "two-hosts.log [app-2] parallel 35 875.035"]
    );
}

#[test]
fn pauses_that_the_log_leaves_out_are_unknown_everywhere() {
    let (folder, printed) = report("zgc-25-plain.log");
    let row = &folder.rows("out")[0];
    for (column, cell) in
        row.iter().filter(|(column, _)| column.contains("pause") || column.contains("allocation"))
    {
        assert_eq!(cell, "", "{column}");
    }
    assert_eq!([&row["stalls"], &row["stall_total_ms"]], ["33", "989.591"]);
    for text in [printed, folder.read("out/summary.md"), folder.read("out/report.html")] {
        assert_mentions(&text, &["pauses are unknown", "33 stalls, 989.591 ms"]);
        assert!(!text.contains("0 pauses"), "{text}");
    }
    for plot in std::fs::read_dir(folder.path("out/plots")).unwrap() {
        let name = plot.unwrap().file_name().into_string().unwrap();
        assert!(name.contains("over-time"), "{name} needs the pauses");
    }
}

#[test]
fn a_log_tells_only_what_its_tags_show() {
    let unknown = |text: &str, tags: &str| {
        let profile = only_run(&file(text.lines().filter(|line| line.contains(tags)))).profile;
        (profile.pauses_unknown, profile.stalls_unknown)
    };
    assert_eq!(unknown(&g1(), "[gc,heap "), (true, true));
    assert_eq!(unknown(&sample("zgc-17.log"), "[gc,phases"), (false, true));
    assert_eq!(unknown(&sample("17-shenandoah.log"), "[gc  "), (false, true));
    assert_eq!(unknown(&sample("zgc-17.log"), "Using The"), (false, false));
    assert_eq!(unknown(&g1(), "[gc  "), (false, false));
}

#[test]
fn shenandoahs_pacing_counts_as_stalls() {
    let text = sample("17-shenandoah.log");
    let LoggedRun { profile, unread, .. } = only_run(&text);
    assert_eq!((profile.pause_count(), profile.pause_total_ns(), unread.count), (12, 399_000, 0));
    assert_eq!((profile.known_stalls().unwrap().count(), profile.stalls.total_ns()), (3, 125_814_000));
    // The log does not say when threads were paced, so it cannot give the MMU.
    assert_eq!(profile.utilisation, []);

    let by_thread_only = file(text.lines().filter(|line| !line.contains("] Pacing ")));
    assert_eq!(only_run(&by_thread_only).profile.stalls.total_ns(), (73 + 30 + 23) * 1_000_000);
}

#[test]
fn what_is_allocated_beside_a_concurrent_collector_counts() {
    // The heap grew by 148 MB between cycles, and the log's own `Allocated:` rows add 357 MB during them.
    assert_eq!(allocated_mb(&sample("zgc-17.log")), Some(505));
    // The young generation reclaimed 289 MB and the old one 82 MB, and 24 MB were left.
    assert_eq!(allocated_mb(&sample("25-zgc.log")), Some(395));
    // This program allocated 250 MB, a little of it after the last collection.
    let allocated = allocated_mb(&sample("8-cms-details.log")).unwrap();
    assert!((240..=255).contains(&allocated), "{allocated} MB");
    assert_eq!(allocated_mb(&sample("8-cms-plain.log")), None);
}

#[test]
fn a_full_collection_inside_a_young_pause_of_cms_counts_once() {
    let profile = only_run(&sample("11-cms.log")).profile;
    // The lines add up to 85.046 ms, of which two full collections are in there twice.
    assert_eq!((profile.pause_count(), profile.pause_total_ns()), (18, 85_046_000 - 11_484_000 - 9_635_000));
}
