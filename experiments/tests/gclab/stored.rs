//! Results from earlier releases.

use crate::support::{Folder, columns};
use gclab::results::Record;
use serde_json::Value;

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
