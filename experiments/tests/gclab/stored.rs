//! Results from earlier releases.

use crate::support::{Folder, Row, columns, number};
use gclab::results::Record;
use serde_json::Value;
use std::path::Path;

const FORMAT_1: &str = include_str!("format-1.json");

/// Whether everything in `old` is in `new`, which may have gained fields.
fn survives(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| survives(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| survives(old, new))
        }
        _ => old == new,
    }
}

/// `earlier-release/` is a sweep as the first release stored it, with the tables that it wrote from that. Only
/// the host's name and the paths have been replaced.
#[test]
fn results_of_the_first_release_give_the_same_figures() {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gclab/earlier-release");
    let folder = Folder::new();
    for entry in std::fs::read_dir(sample.join("runs")).unwrap() {
        let path = entry.unwrap().path();
        let json = std::fs::read(&path).unwrap();
        let reread = serde_json::to_value(Record::from_json(&json).unwrap()).unwrap();
        assert!(survives(&serde_json::from_slice(&json).unwrap(), &reread), "{}", path.display());
        folder.write(&format!("old/runs/{}", path.file_name().unwrap().display()), json);
    }
    folder.ok("report old");
    assert_eq!(folder.read("old/ratios.csv"), std::fs::read_to_string(sample.join("ratios.csv")).unwrap());

    let then = std::fs::read_to_string(sample.join("summary.csv")).unwrap();
    let heading = format!(
        "{},disturbed,jdk,interruption_p999_ms,interruption_max_ms,mmu_2ms_percent",
        then.lines().next().unwrap()
    );
    assert_eq!(folder.read("old/summary.csv").lines().next(), Some(&*heading));
    let then: Vec<Row> =
        csv::Reader::from_reader(then.as_bytes()).deserialize().map(Result::unwrap).collect();
    let now = folder.rows("old");
    assert_eq!(now.len(), then.len());
    for (now, then) in now.iter().zip(&then) {
        assert_eq!((&*now["disturbed"], &*now["jdk"]), ("false", ""));
        for (column, cell) in then {
            // The overhead of a repeated run no longer includes its distance from the luckiest one.
            if column.starts_with("lbo_") && then["workload"] == "repeated" && !cell.is_empty() {
                assert!((1.0..=number(then, column)).contains(&number(now, column)), "{column} of {then:?}");
            } else {
                assert_eq!(now[column], *cell, "{column} of {then:?}");
            }
        }
    }
}

#[test]
fn a_record_of_format_1_opens_whole() {
    let record = Record::from_json(FORMAT_1.as_bytes()).unwrap();
    assert!(survives(&serde_json::from_str(FORMAT_1).unwrap(), &serde_json::to_value(&record).unwrap()));

    let folder = Folder::new();
    folder.write("old/runs/run.json", FORMAT_1);
    folder.ok("report old");
    let wanted = [
        "collector",
        "heap_mb",
        "wall_ms",
        "pauses",
        "pause_total_ms",
        "pause_max_ms",
        "stalls",
        "latency_max_ms",
    ];
    assert_eq!(columns(&folder.rows("old"), &wanted), ["cms 64 1000 3 14 8 1 9"]);
}
