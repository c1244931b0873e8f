//! `HotSpotDiagnosticMXBean`'s view of the `-XX:` flags, none of which can change while running.

use super::state;
use crate::natives::Builtins;
use crate::thread::{Ref, Result, Thread};

const FLAG: &str = "com/sun/management/internal/Flag";
const ORIGIN: &str = "com/sun/management/VMOption$Origin";

/// HotSpot's flags for what is always so here. Libraries that estimate the sizes of objects ask for them.
const FIXED: [(&str, &str); 4] = [
    ("ObjectAlignmentInBytes", "8"),
    ("UseCompressedClassPointers", "true"),
    ("UseCompactObjectHeaders", "true"),
    ("CompactStrings", "true"),
];

/// The value that the machine runs with, which for many flags it has worked out.
fn value_of(name: &str) -> Option<String> {
    match FIXED.iter().find(|(fixed, _)| *fixed == name) {
        Some((_, value)) => Some(value.to_string()),
        None => state().options.effective(name),
    }
}

fn names() -> Vec<String> {
    state().options.specs().map(|spec| spec.name).chain(FIXED.map(|(name, _)| name)).map(Into::into).collect()
}

fn new_flag(t: &mut Thread, name: &str) -> Result<Option<Ref>> {
    let Some(value) = value_of(name) else { return Ok(None) };
    let origin = t.new_string(if state().options.is_given(name) { "VM_CREATION" } else { "DEFAULT" })?;
    let origin =
        t.call_static(ORIGIN, "valueOf", &format!("(Ljava/lang/String;)L{ORIGIN};"), &[origin.into()])?;
    let (writeable, external) = (false, true);
    let arguments =
        [t.new_string(name)?.into(), t.new_string(&value)?.into(), writeable.into(), external.into(), origin];
    t.construct(FLAG, &format!("(Ljava/lang/String;Ljava/lang/Object;ZZL{ORIGIN};)V"), &arguments).map(Some)
}

/// Fills `into` with the flags that `wanted` names, or with all, and returns how many there are.
fn get_flags(t: &mut Thread, wanted: Option<Ref>, into: Ref) -> Result<i32> {
    let texts = |array| {
        (0..t.length_of(array)).filter_map(|index| t.element(array, index)).map(|name| t.text(name)).collect()
    };
    let mut found = 0;
    for name in wanted.map_or_else(names, texts).iter().take(t.length_of(into)) {
        if let Some(flag) = new_flag(t, name)? {
            t.set_element(into, found, Some(flag));
            found += 1;
        }
    }
    Ok(found as i32)
}

pub(super) fn register(table: &mut Builtins) {
    table
        .class(FLAG)
        .ignore(&["initialize"])
        .add("getInternalFlagCount", |_: &mut Thread| names().len() as i32)
        .add("getFlags([Ljava/lang/String;[", get_flags);
}
