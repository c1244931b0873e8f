//! The limits that control groups put on this process, as under Docker, Kubernetes, Slurm and systemd.
//!
//! A group's limit binds every group below it, and Slurm and systemd set theirs above the one that holds the
//! process. So each limit is the least on the way from the process's group up to the mounted root.

use std::path::{Path, PathBuf};

use procfs_core::process::MountInfo;
use procfs_core::{FromRead, ProcessCGroups};

/// What the groups allow. A limit that no group sets, or that cannot be read, is `None`.
#[derive(Debug, PartialEq)]
pub(super) struct Limits {
    pub(super) memory_bytes: Option<usize>,
    pub(super) processors: Option<usize>,
}

impl Limits {
    /// The limits of the process whose folder in `/proc` is `process`.
    pub(super) fn of(process: &Path) -> Self {
        let groups = ProcessCGroups::from_file(process.join("cgroup")).unwrap_or(ProcessCGroups(Vec::new()));
        let mounts = std::fs::read(process.join("mountinfo")).unwrap_or_default();
        // A machine may have thousands of mounts, and this is on the way to every start.
        let mounts: Vec<_> = String::from_utf8_lossy(&mounts)
            .lines()
            .filter(|line| line.contains(" - cgroup"))
            .filter_map(|line| MountInfo::from_line(line).ok())
            .collect();
        let least = |controller, limit: fn(&Path) -> Option<usize>| {
            folders(&groups, &mounts, controller).iter().filter_map(|folder| limit(folder)).min()
        };
        Self { memory_bytes: least("memory", memory_bytes), processors: least("cpu", processors) }
    }
}

/// The folders of the process's group for `controller`, and of the groups above it.
fn folders(groups: &ProcessCGroups, mounts: &[MountInfo], controller: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for mount in mounts {
        // Version 1 has a hierarchy for each set of controllers. Version 2 has one for all, numbered zero.
        let group = groups.0.iter().find(|group| {
            if mount.fs_type == "cgroup2" {
                return group.hierarchy == 0;
            }
            mount.super_options.contains_key(controller) && group.controllers.iter().any(|c| c == controller)
        });
        // A container sees only a branch of the hierarchy, whose top is the mount's root. The kernel escapes
        // a backslash there, which systemd's names often have, and a space.
        let root = mount.root.replace("\\040", " ").replace("\\134", "\\");
        if let Some(below) = group.and_then(|group| Path::new(&group.pathname).strip_prefix(&root).ok()) {
            folders.extend(below.ancestors().map(|group| mount.mount_point.join(group)));
        }
    }
    folders
}

/// The numbers in one of a group's files. For no limit it holds `max` or -1, which give `None`.
fn numbers(folder: &Path, file: &str) -> Option<Vec<usize>> {
    let text = std::fs::read_to_string(folder.join(file)).ok()?;
    text.split_whitespace().map(|word| word.parse().ok()).collect()
}

fn memory_bytes(folder: &Path) -> Option<usize> {
    numbers(folder, "memory.max").or_else(|| numbers(folder, "memory.limit_in_bytes"))?.pop()
}

/// How many processors it takes to use up the group's quota of time in each period.
fn processors(folder: &Path) -> Option<usize> {
    let version_1 =
        || Some([numbers(folder, "cpu.cfs_quota_us")?, numbers(folder, "cpu.cfs_period_us")?].concat());
    match numbers(folder, "cpu.max").or_else(version_1)?[..] {
        [quota, period] if quota > 0 && period > 0 => Some(quota.div_ceil(period)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limits under mock files. In `mounts`, `@` stands for the folder that holds them.
    fn limits(groups: &str, mounts: &[&str], files: &[(&str, &str)]) -> (Option<usize>, Option<usize>) {
        let top = tempfile::tempdir().unwrap();
        let mounts: String = mounts.iter().map(|mount| format!("30 25 0:26 {mount}\n")).collect();
        let mounts = mounts.replace('@', top.path().to_str().unwrap());
        for (file, text) in [("cgroup", groups), ("mountinfo", &mounts)].iter().chain(files) {
            let path = top.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{}\n", text.trim_end())).unwrap();
        }
        let Limits { memory_bytes, processors } = Limits::of(top.path());
        (memory_bytes, processors)
    }

    const UNIFIED: &str = "/ @/v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw";

    #[test]
    fn reads_a_container_of_version_2() {
        let files = [("v2/memory.max", "4096"), ("v2/cpu.max", "150000 100000")];
        assert_eq!(limits("0::/", &[UNIFIED], &files), (Some(4096), Some(2)));
    }

    #[test]
    fn takes_the_least_limit_of_nested_groups() {
        let files = [
            ("v2/slurm/memory.max", "9000"),
            ("v2/slurm/cpu.max", "300000 100000"),
            ("v2/slurm/job/memory.max", "5000"),
            ("v2/slurm/job/cpu.max", "800000 100000"),
            ("v2/slurm/job/task/memory.max", "max"),
            ("v2/slurm/job/task/cpu.max", "max 100000"),
            ("v2/slurm/other/memory.max", "1"),
        ];
        assert_eq!(limits("0::/slurm/job/task", &[UNIFIED], &files), (Some(5000), Some(3)));
    }

    #[test]
    fn reads_version_1_beside_an_empty_version_2() {
        let groups = "5:cpuset:/\n4:memory:/docker/a\\x2db/task\n3:cpu,cpuacct:/job/task\n0::/";
        let mounts = [
            UNIFIED,
            "/ @/cpuset rw - cgroup cgroup rw,cpuset",
            "/docker/a\\134x2db @/memory rw - cgroup cgroup rw,memory",
            "/ @/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
        ];
        let files = [
            ("memory/memory.limit_in_bytes", "4096"),
            ("memory/task/memory.limit_in_bytes", "9223372036854771712"),
            ("cpu,cpuacct/job/cpu.cfs_quota_us", "50000"),
            ("cpu,cpuacct/job/cpu.cfs_period_us", "100000"),
            ("cpu,cpuacct/job/task/cpu.cfs_quota_us", "-1"),
            ("cpu,cpuacct/job/task/cpu.cfs_period_us", "100000"),
        ];
        assert_eq!(limits(groups, &mounts, &files), (Some(4096), Some(1)));
    }

    #[test]
    fn finds_no_limit_where_there_is_none_to_read() {
        let files = [("v2/memory.max", "4096"), ("v2/cpu.max", "1 0")];
        assert_eq!(limits("0::/", &[], &files), (None, None));
        assert_eq!(limits("nonsense", &[UNIFIED, "nonsense - cgroup"], &files), (None, None));
        assert_eq!(limits("0::/", &["/elsewhere @/v2 rw - cgroup2 cgroup2 rw"], &files), (None, None));
        assert_eq!(limits("0::/", &[UNIFIED], &files), (Some(4096), None));
    }
}
