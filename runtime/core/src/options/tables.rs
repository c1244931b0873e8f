//! The tables of collectors and flags that `--list-flags` prints and the manual holds.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{AUTO, FlagKind, FlagSpec, Options};
use crate::Registry;

/// Every collector and flag, as Markdown. `groups` are the caller's own flags, under their headings.
///
/// A collector's flag stands under the names of all that read it with the same default.
pub fn flag_tables(registry: &Registry, groups: &[(&str, &[&FlagSpec])]) -> String {
    let mut text = String::from("## Collectors\n\n| `-XX:Collector=` | Or, after `-XX:` |\n|---|---|\n");
    let default = registry.select(&registry.options()).ok().map(|spec| spec.name);
    for spec in registry.specs() {
        let mut selectors: Vec<_> = spec.selected_by.iter().map(|switches| format!("`{switches}`")).collect();
        if default == Some(spec.name) {
            selectors.push("nothing: it is the default".to_owned());
        }
        text += &format!("| `{}` | {} |\n", spec.name, selectors.join(" or "));
    }
    text += &table("Every collector", Options::new().specs());
    for (title, flags) in groups {
        text += &table(title, flags.iter().copied());
    }
    for ((_, readers), flags) in by_readers(registry) {
        let names: Vec<_> = readers.iter().map(|&index| registry.specs()[index].name).collect();
        text += &table(&names.join(", "), flags.into_values());
    }
    text
}

/// Some collectors, by their places in the registry. Larger sets sort first.
type Readers = (Reverse<usize>, Vec<usize>);

fn by_readers(registry: &Registry) -> BTreeMap<Readers, BTreeMap<&str, &FlagSpec>> {
    let specs = registry.specs();
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for &flag in specs.iter().flat_map(|spec| &spec.flags) {
        let readers: Vec<_> = (0..specs.len()).filter(|&index| specs[index].flags.contains(&flag)).collect();
        groups.entry((Reverse(readers.len()), readers)).or_default().insert(flag.name, flag);
    }
    groups
}

fn table<'f>(title: &str, flags: impl Iterator<Item = &'f FlagSpec>) -> String {
    let rows: String = flags.map(row).collect();
    format!("\n## {title}\n\n| After `-XX:` | Default | Effect |\n|---|---|---|\n{rows}")
}

fn row(flag: &FlagSpec) -> String {
    let form = match flag.kind {
        FlagKind::Switch => format!("±{}", flag.name),
        FlagKind::Number { .. } => format!("{}=N", flag.name),
        FlagKind::Size => format!("{}=SIZE", flag.name),
        FlagKind::Text => format!("{}=TEXT", flag.name),
    };
    let show = |value: i64| match flag.kind {
        FlagKind::Switch => if value == 0 { "off" } else { "on" }.to_owned(),
        FlagKind::Number { .. } | FlagKind::Size => value.to_string(),
        FlagKind::Text => String::new(),
    };
    let default = if flag.is_auto { AUTO.to_owned() } else { show(flag.default) };
    let classic = flag.classic.map(|value| format!(" Classic: {}.", show(value))).unwrap_or_default();
    format!("| `{form}` | {default} | {}{classic} |\n", flag.help)
}
