use super::*;
use crate::profile::{Span, Tally};
use crate::text::MB;
use proptest::prelude::*;
use std::fs;

const SERIAL: &str = "\
[0.004s][info][gc] Using Serial
[0.100s][info][gc,start    ] GC(0) Pause Young (Allocation Failure)
[0.110s][info][gc,heap     ] GC(0) Tenured: 0K(32768K)->2048K(32768K)
[0.110s][info][gc          ] GC(0) Pause Young (Allocation Failure) 17M->4M(61M) 10.000ms
[0.110s][info][gc,cpu      ] GC(0) User=0.01s Sys=0.02s Real=0.01s
[0.110s][info][safepoint   ] Safepoint \"GenCollect\", Time since last: 9 ns, Reaching safepoint: 1362 ns, Total: 1 ns
[0.480s][info][gc,phases   ] GC(1) Phase 1: Mark live objects 12.500ms
[0.500s][info][gc          ] GC(1) Pause Full (System.gc()) 24M->3M(61M) 30.250ms
[1.000s][info][gc,heap,exit] Heap
";

fn read_files(files: &[(&str, &[u8])]) -> Result<Vec<LoggedRun>> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.path().join(name)).collect();
    paths.iter().zip(files).for_each(|(path, (_, bytes))| fs::write(path, bytes).unwrap());
    read(&rotation_sets(&paths).into_values().next().unwrap(), None)
}

fn read_one(bytes: impl AsRef<[u8]>) -> LoggedRun {
    let mut runs = read_files(&[("gc.log", bytes.as_ref())]).unwrap();
    assert_eq!(runs.len(), 1);
    runs.remove(0)
}

fn young(id: u32, seconds: u32) -> String {
    format!("[{seconds}.000s][info][gc] GC({id}) Pause Young (Allocation Failure) 9M->1M(20M) 2.000ms\n")
}

#[test]
fn every_measure_is_read() {
    let LoggedRun { collector, profile, unread, .. } = read_one(SERIAL);
    assert_eq!((collector, unread.count), (Some("serial"), 0));
    assert_eq!((profile.pause_count(), profile.pause_total_ns()), (2, 40_250_000));
    assert_eq!(profile.lanes["Young"], [Span(100_000_000, 10_000_000)]);
    assert_eq!(
        profile.phases["Full"]["Phase 1: Mark live objects"],
        Tally { count: 1, total_ns: 12_500_000 }
    );
    assert_eq!((profile.allocated_bytes, profile.promoted_bytes), (Some(37 * MB), Some(2 * MB)));
    assert_eq!((profile.collector_cpu_ns, profile.to_safepoint.max_ns()), (Some(30_000_000), 1362));
    assert_eq!((profile.elapsed_ns, profile.capacity_bytes), (Some(1_000_000_000), Some(61 * MB)));
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let utf16 = [0xfeff].into_iter().chain(SERIAL.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts = [
        SERIAL.replace('\n', "\r\n"),
        SERIAL.replace('\n', "\r"),
        SERIAL.replace(' ', "\u{a0}"),
        SERIAL.replace("ms\n", "ms\x1b[0m\n\x1b[32m"),
        SERIAL.replace('\n', "  \n\n"),
        SERIAL.replace('.', ",").replace("System,gc", "System.gc"),
        format!("\u{feff}{}", SERIAL.trim_end()),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let run = read_one(&bytes);
        assert_eq!((run.profile, run.unread.count), (read_one(SERIAL).profile, 0));
    }
}

#[test]
fn any_decorators_give_the_same_pauses() {
    let pause = "Pause Young (Normal) (G1 Evacuation Pause) 7M->2M(64M) 5.000ms";
    for (first, second, elapsed_ms) in [
        ("", "", None),
        ("[info][gc] ", "[info][gc] ", None),
        ("[2022-11-10T23:59:59.900-0800] ", "[2022-11-11T00:00:00.100-0800] ", Some(205)),
        ("[1668080249443ms][100ms][host][77][78] ", "[1668080249643ms][300ms][host][77][78] ", Some(300)),
        ("[9000000000ns] ", "[9200000000ns] ", Some(205)),
    ] {
        let run = read_one(format!("{first}GC(0) {pause}\n{second}GC(1) {pause}\n"));
        assert_eq!((run.collector, run.profile.pause_total_ns()), (Some("g1"), 10_000_000), "{first}");
        assert_eq!(run.profile.elapsed_ns, elapsed_ms.map(|ms: u64| ms * 1_000_000), "{first}");
    }
}

#[test]
fn program_output_and_cut_lines_are_counted_and_shown() {
    let log = format!("{}[INFO] hello\nworking...{}{}", young(0, 1), young(1, 2), &young(2, 3)[..75]);
    let run = read_one(log);
    assert_eq!((run.profile.pause_count(), run.unread.count), (2, 2));
    assert_eq!(run.unread.examples[0], "gc.log:2: [INFO] hello");
}

#[test]
fn a_programs_own_timestamps_do_not_move_the_clock() {
    let noise = "[2024-05-01T10:00:00.000+0000] started\n[900s] done\n[info] Compiling\nUsing G1\n";
    let run = read_one(SERIAL.replace("[0.480s]", &format!("{noise}[0.480s]")));
    assert_eq!((run.profile, run.unread.count), (read_one(SERIAL).profile, 4));
}

#[test]
fn concurrent_collectors_are_read() {
    let run = read_one(
        "[0.1s][info][gc,phases] GC(0) Y: Pause Mark Start (Major) 0.011ms
[0.2s][info][gc,phases] GC(0) Y: Concurrent Mark 1.875ms
[0.2s][info][gc] GC(0) y: Relocation Stall (ZWorkerYoung#0) 0.626ms
[0.3s][info][gc] Allocation Stall (main) 9.998ms
[0.4s][info][gc] GC(0) Major Collection (Warmup) 6M(12%)->18M(38%) 0.008s
[0.5s][info][gc] GC(1) Pause Young (Mixed) (G1 Evacuation Pause) 5M->4M(8M) (0.499s, 0.500s) 1.000ms
",
    );
    assert_eq!(run.profile.pauses.keys().collect::<Vec<_>>(), ["Mark Start", "Mixed"]);
    assert_eq!(run.profile.concurrent["Concurrent Mark"].total_ns, 1_875_000);
    assert_eq!((run.profile.stalls.total_ns(), run.profile.heap[0].after), (9_998_000, 18 * MB));
}

#[test]
fn a_full_collection_inside_a_young_pause_counts_once() {
    let run = read_one(
        "[0.120s][info][gc] GC(6) Pause Full (Allocation Failure) 45M->15M(46M) 16.000ms
[0.120s][info][gc] GC(5) Pause Young (Allocation Failure) 45M->15M(46M) 20.000ms\n",
    );
    assert_eq!((run.profile.pause_total_ns(), run.profile.pauses["Young"].max_ns()), (20_000_000, 4_000_000));
}

#[test]
fn rotated_parts_join_in_time_order() {
    let parts = [young(0, 10), young(1, 20), young(2, 30), young(3, 40)];
    for names in
        [["gc.log.1", "gc.log.2", "gc.log.0", "gc.log"], ["gc.log.3", "gc.log.2", "gc.log.1", "gc.log"]]
    {
        let files: Vec<_> = names.into_iter().zip(parts.iter().map(String::as_bytes)).collect();
        let runs = read_files(&files).unwrap();
        assert_eq!((runs.len(), runs[0].profile.elapsed_ns), (1, Some(30_002_000_000)));
    }
}

#[test]
fn a_restart_begins_a_new_run() {
    let log = format!("{}{}{}{SERIAL}{SERIAL}", young(7, 50), young(8, 60), young(2, 5));
    let runs = read_files(&[("gc.log", log.as_bytes())]).unwrap();
    assert_eq!(runs.iter().map(|run| run.profile.pause_count()).collect::<Vec<_>>(), [2, 1, 2, 2]);
    assert_eq!(runs[2].profile, runs[3].profile);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let error = |text: &str| read_files(&[("gc.log", text.as_bytes())]).unwrap_err().to_string();
    assert!(error("<gc-start id=\"5\" type=\"scavenge\">\n").contains("OpenJ9"));
    assert!(error("").contains("no lines of a unified GC log"));
    assert!(error(&"x".repeat(1 << 20)).contains("no lines of a unified GC log"));
}

proptest! {
    #[test]
    fn damage_never_invents_a_pause(at in 0..SERIAL.len(), cut in 0..40usize, noise in "[]\\[0-9é:>() -]{0,24}") {
        let damaged = format!("{}{noise}{}", &SERIAL[..at], &SERIAL[(at + cut).min(SERIAL.len())..]);
        let runs = read_files(&[("gc.log", damaged.as_bytes())]).unwrap_or_default();
        prop_assert!(runs.iter().map(|run| run.profile.pause_count()).sum::<u64>() <= 2);
    }
}
