//! What the launcher prints about itself.

use std::collections::BTreeMap;

use gclab_core::Registry;
use gclab_core::options::{FlagKind, FlagSpec};

use super::flags;

pub const USAGE: &str = include_str!("usage.txt");

fn row(flag: &FlagSpec) -> String {
    let (form, default) = match flag.kind {
        FlagKind::Switch => {
            ("±".to_owned() + flag.name, if flag.default == 0 { "off" } else { "on" }.to_owned())
        }
        FlagKind::Number { .. } => (format!("{}=N", flag.name), flag.default.to_string()),
        FlagKind::Size => (format!("{}=SIZE", flag.name), flag.default.to_string()),
        FlagKind::Text => (format!("{}=TEXT", flag.name), String::new()),
    };
    // A flag whose default is worked out says so itself.
    let default = if flag.help.contains("Default:") { "" } else { &default };
    format!("| `{form}` | {default} | {} |\n", flag.help)
}

/// Every collector and flag, as Markdown.
pub fn flag_tables(registry: &Registry) -> String {
    let mut text = String::from("## Collectors\n\n| `-XX:Collector=` | Or, after `-XX:` |\n|---|---|\n");
    for spec in registry.specs() {
        let selectors: Vec<_> = spec.selected_by.iter().map(|switches| format!("`{switches}`")).collect();
        text += &format!("| `{}` | {} |\n", spec.name, selectors.join(" or "));
    }
    let common = gclab_core::Options::new();
    let mut groups = vec![("Every collector".to_owned(), common.specs().collect())];
    groups.extend(flags::GROUPS.map(|(title, flags)| (title.to_owned(), flags.to_vec())));
    let own: BTreeMap<_, _> =
        registry.specs().iter().flat_map(|spec| &spec.flags).map(|&flag| (flag.name, flag)).collect();
    let mut by_readers = BTreeMap::<_, Vec<_>>::new();
    for flag in own.into_values() {
        let readers = registry.specs().iter().enumerate().filter(|(_, spec)| spec.flags.contains(&flag));
        by_readers
            .entry(readers.map(|(index, spec)| (index, spec.name)).collect::<Vec<_>>())
            .or_default()
            .push(flag);
    }
    groups.extend(by_readers.into_iter().map(|(readers, flags)| {
        (readers.iter().map(|&(_, name)| name).collect::<Vec<_>>().join(", "), flags)
    }));
    for (title, flags) in groups {
        text += &format!("\n## {title}\n\n| After `-XX:` | Default | Effect |\n|---|---|---|\n");
        text.extend(flags.into_iter().map(row));
    }
    text
}
