//! How much of the machine this process may use.

use std::sync::{LazyLock, OnceLock};

use super::cgroup;

static GROUPS: LazyLock<cgroup::Limits> = LazyLock::new(|| cgroup::Limits::of("/proc/self".as_ref()));
static PROCESSORS: OnceLock<usize> = OnceLock::new();

/// The bytes of memory that this process may use: the machine's, or its control groups' limit.
pub fn physical_memory() -> usize {
    GROUPS.memory_bytes.map_or(machine_memory(), |limit| machine_memory().min(limit))
}

fn machine_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE)) as usize }
}

/// Whether control groups allow this process less than the whole machine.
pub fn is_limited_by_control_group() -> bool {
    physical_memory() < machine_memory() || GROUPS.processors.is_some()
}

/// The processors that this process may use: those that it may run on, within its control groups' quota.
pub fn processors() -> usize {
    *PROCESSORS.get_or_init(|| {
        let allowed = allowed_processors().unwrap_or_else(machine_processors);
        GROUPS.processors.map_or(allowed, |quota| allowed.min(quota))
    })
}

/// Makes [`processors`] answer `count`. Returns false if it has already given another answer.
pub fn assume_processors(count: usize) -> bool {
    *PROCESSORS.get_or_init(|| count) == count
}

/// The size of the affinity mask, unless the machine has more processors than a `cpu_set_t` holds.
fn allowed_processors() -> Option<usize> {
    // SAFETY: a set is made of integers, so zero is valid, and the size that is passed is its own.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        (libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0).then(|| libc::CPU_COUNT(&set) as usize)
    }
}

/// The processors that the machine has.
pub fn machine_processors() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_CONF) as usize }
}

/// The limits on what the process maps, in bytes. They count a page whether or not it is ever touched.
#[derive(Clone, Copy, Debug)]
pub struct MappingLimits {
    /// `ulimit -v`, which counts every mapping.
    pub address_space: Option<usize>,
    /// `ulimit -d`, which counts those that are private and writable.
    pub data: Option<usize>,
}

impl MappingLimits {
    /// Those of this process.
    pub fn get() -> Self {
        let soft_limit = |resource| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
            // SAFETY: `limit` is a valid place for the result.
            unsafe { libc::getrlimit(resource, &mut limit) };
            (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
        };
        Self { address_space: soft_limit(libc::RLIMIT_AS), data: soft_limit(libc::RLIMIT_DATA) }
    }

    /// The lower of the two, if either is set.
    pub fn least(self) -> Option<usize> {
        self.address_space.into_iter().chain(self.data).min()
    }

    /// Adds to the system's refusal to map `bytes` how much that was, and the limits that may be the cause.
    pub fn explain(self, refusal: std::io::Error, bytes: usize) -> std::io::Error {
        let mut message = format!("{refusal}, on reserving {} MB", bytes.div_ceil(1 << 20));
        for (option, limit) in [("-v", self.address_space), ("-d", self.data)] {
            if let Some(limit) = limit {
                message += &format!("; ulimit {option} allows {} MB in all", limit >> 20);
            }
        }
        std::io::Error::new(refusal.kind(), message)
    }
}
