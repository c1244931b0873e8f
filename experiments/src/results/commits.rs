//! The git commits that a run was made at.

use crate::process;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Each is a hash, followed by `-dirty` if tracked files differed from it, or `None` outside a git checkout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commits {
    /// Of the checkout that the run started in.
    pub directory: Option<String>,
    /// Of the Cargo project that gclab's executable lay in.
    pub gclab: Option<String>,
}

impl Commits {
    /// The commits of runs that start in `directory` now.
    pub fn of(directory: &Path) -> Self {
        let executable = std::env::current_exe().unwrap_or_default();
        let project = executable.ancestors().find(|folder| folder.join("Cargo.toml").exists());
        Self { directory: commit(directory), gclab: project.and_then(commit) }
    }
}

fn commit(folder: &Path) -> Option<String> {
    // Without the first option git writes its index, and an interruption could leave that locked.
    let words = "git --no-optional-locks status --porcelain=v2 --branch --untracked-files=no";
    let (_, status) = process::tool(words.split(' ').map(String::from).collect(), Some(folder)).ok()?;
    let hash = status.lines().find_map(|line| line.strip_prefix("# branch.oid "))?;
    let is_dirty =
        status.lines().any(|line| ["1 ", "2 ", "u "].iter().any(|change| line.starts_with(change)));
    (hash != "(initial)").then(|| format!("{hash}{}", if is_dirty { "-dirty" } else { "" }))
}
