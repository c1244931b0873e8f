//! A bounded range of executable memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::CompileError;

/// Code starts on a cache line.
const ALIGNMENT: usize = 64;

struct Range {
    start: usize,
    bytes: usize,
    /// The length of each free run, by its address. No two touch.
    free: Mutex<BTreeMap<usize, usize>>,
}

impl Drop for Range {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and no code is left in it.
        unsafe { libc::munmap(std::ptr::with_exposed_provenance_mut(self.start), self.bytes) };
    }
}

pub(crate) struct CodeCache(Arc<Range>);

/// Machine code in the cache. Dropping it frees the space, so nothing may be running it by then.
pub struct MachineCode {
    address: usize,
    bytes: usize,
    range: Arc<Range>,
}

impl CodeCache {
    pub(crate) fn new(bytes: usize) -> std::io::Result<Self> {
        let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(std::io::Error::last_os_error());
        }
        let start = start.expose_provenance();
        Ok(Self(Arc::new(Range { start, bytes, free: Mutex::new([(start, bytes)].into()) })))
    }

    pub(crate) fn install(&self, code: &[u8]) -> Result<MachineCode, CompileError> {
        let bytes = code.len().next_multiple_of(ALIGNMENT);
        let mut free = self.0.free.lock();
        let (&address, &room) =
            free.iter().find(|&(_, &room)| room >= bytes).ok_or(CompileError::CacheFull)?;
        free.remove(&address);
        if room > bytes {
            free.insert(address + bytes, room - bytes);
        }
        // SAFETY: the run was free, so nothing else reads or writes it. x86-64 needs no cache flush.
        unsafe {
            std::ptr::with_exposed_provenance_mut::<u8>(address)
                .copy_from_nonoverlapping(code.as_ptr(), code.len())
        };
        Ok(MachineCode { address, bytes, range: self.0.clone() })
    }
}

impl MachineCode {
    /// Where it starts.
    pub fn address(&self) -> usize {
        self.address
    }

    /// The space that it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for MachineCode {
    fn drop(&mut self) {
        let mut free = self.range.free.lock();
        let bytes = self.bytes + free.remove(&(self.address + self.bytes)).unwrap_or(0);
        match free.range_mut(..self.address).next_back() {
            Some((&before, room)) if before + *room == self.address => *room += bytes,
            _ => _ = free.insert(self.address, bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_refuses_and_freed_runs_join_up_again() {
        let cache = CodeCache::new(4096).unwrap();
        let mut quarters: Vec<_> = (0..4).map(|_| cache.install(&[0xc3; 1000]).unwrap()).collect();
        assert!(matches!(cache.install(&[0xc3]), Err(CompileError::CacheFull)));
        let first = quarters[0].address();
        for index in [2, 0, 1, 0] {
            assert!(cache.install(&[0xc3; 4096]).is_err());
            quarters.remove(index);
        }
        assert_eq!(cache.install(&[0xc3; 4096]).unwrap().address(), first);
    }
}
