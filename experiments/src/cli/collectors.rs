//! `gclab collectors`.

use anyhow::Result;
use gclab_core::{CollectorSpec, Registry};
use std::process::ExitCode;

pub(super) fn run(registry: &Registry) -> Result<ExitCode> {
    let groups = |spec: &CollectorSpec| spec.groups.join(", ");
    let name_width = registry.specs().iter().map(|spec| spec.name.len()).max().unwrap_or(0);
    let groups_width = registry.specs().iter().map(|spec| groups(spec).len()).max().unwrap_or(0);
    for spec in registry.specs() {
        let star = if spec.is_compared_by_default { '*' } else { ' ' };
        let line = format!("{:name_width$} {star} {:groups_width$}  {}", spec.name, groups(spec), spec.about);
        super::show(line.trim_end())?;
    }
    super::show("\n`compare` runs those with a * by default. `--gc` takes names, groups and `all`.")?;
    Ok(ExitCode::SUCCESS)
}
