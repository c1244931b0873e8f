//! `HotSpotDiagnosticMXBean`'s view of the `-XX:` flags, none of which can change while running.

use gclab_core::options::flags;

use super::state;
use crate::natives::Builtins;
use crate::thread::{Ref, Result, Thread};
use crate::vm::vm;

const FLAG: &str = "com/sun/management/internal/Flag";
const ORIGIN: &str = "com/sun/management/VMOption$Origin";

/// A flag's value, and whether the user gave it. Libraries that estimate sizes rely on those that are worked out.
fn value_of(name: &str) -> Option<(String, bool)> {
    let (value, given) = (state().options.effective(name)?, state().options.is_given(name));
    let (heap, spec) = (vm().heap(), vm().runtime.spec());
    let selects = |words: &&str| words.split_whitespace().any(|word| word.strip_prefix('+') == Some(name));
    let actual = match name {
        _ if name == flags::MAX_HEAP_SIZE.spec.name => heap.span().len().to_string(),
        _ if name == flags::USE_COMPRESSED_OOPS.spec.name => {
            (heap.width() as usize == size_of::<u32>()).to_string()
        }
        _ if name == flags::COLLECTOR.spec.name => spec.name.to_owned(),
        _ if spec.selected_by.first().is_some_and(selects) => true.to_string(),
        _ => value,
    };
    Some((actual, given))
}

fn names() -> Vec<String> {
    state().options.specs().map(|spec| spec.name.to_owned()).collect()
}

fn new_flag(t: &mut Thread, name: &str) -> Result<Option<Ref>> {
    let Some((value, given)) = value_of(name) else { return Ok(None) };
    let origin = t.new_string(if given { "VM_CREATION" } else { "DEFAULT" })?;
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
