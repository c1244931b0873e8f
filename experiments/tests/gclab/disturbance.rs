//! Runs on a machine that has other work, and what else a run's figures must not leave out.

use crate::support::{Folder, TINY, TINY_WORKLOAD, assert_mentions, columns, number, succeed};
use std::sync::atomic::{AtomicBool, Ordering};

/// Does `work` beside a busy loop for each processor.
fn beside_busy_loops<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..gclab::runtime::platform::processors() {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let outcome = scope.spawn(work).join();
        done.store(true, Ordering::Relaxed);
        outcome.unwrap()
    })
}

#[test]
fn beside_busy_loops_every_run_is_marked_and_nothing_is_concluded() {
    let folder = Folder::new();
    folder.write("plan.toml", format!("collectors = ['serial', 'g1']\nruns = 2\n{TINY_WORKLOAD}"));
    let sweep = || succeed(folder.command("sweep plan.toml --out out").env_remove("GCLAB_MAX_DISTURBANCE"));
    let (first, resumed) = beside_busy_loops(|| (sweep(), sweep()));
    assert_eq!(columns(&folder.rows("out"), &["status", "disturbed"]), ["ok true"; 4]);
    assert_mentions(
        &first,
        &["serial ‡", "2 disturbed", "4 of 4 runs stayed disturbed", "so 3 disturbed runs will not"],
    );
    assert!(!first.contains("is lowest") && !first.contains("is the same"), "{first}");
    assert_eq!(first.matches("repeating it").count(), 2, "{first}");
    assert_mentions(&resumed, &["4 runs done, 0 left", "The machine is busy"]);

    assert_mentions(
        &folder.ok("sweep plan.toml --out out"),
        &["Measuring again: 4 disturbed runs", "Wall time is"],
    );
    assert_eq!(columns(&folder.rows("out"), &["disturbed"]), ["false"; 4]);
}

#[test]
fn a_tolerance_is_a_percentage() {
    let folder = Folder::new();
    let run = |tolerance: &str| {
        folder.command(&format!("run {TINY}")).env("GCLAB_MAX_DISTURBANCE", tolerance).output()
    };
    assert!(run(" 12,5% ").unwrap().status.success());
    for bad in ["lots", "101"] {
        assert_mentions(&String::from_utf8_lossy(&run(bad).unwrap().stderr), &["GCLAB_MAX_DISTURBANCE", bad]);
    }
}

#[test]
fn a_stop_of_the_world_without_a_collection_is_a_pause() {
    let folder = Folder::new();
    folder.ok("compare lock-handoff --gc epsilon --runs 1 --set operations=4000 --out out");
    let stops = folder.records("out")[0].profile.pauses["BulkRevokeBias"].count();
    let row = &folder.rows("out")[0];
    assert!(
        stops > 0 && number(row, "pauses") == stops as f64 && number(row, "pause_total_ms") > 0.0,
        "{row:?}"
    );
}
