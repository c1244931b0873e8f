//! A bounded range of executable memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use gclab_core::PAGE;
use parking_lot::Mutex;

use super::Assembled;
use crate::CompileError;

/// Code starts on a cache line.
const ALIGNMENT: usize = 64;

struct Range {
    start: usize,
    bytes: usize,
    /// The length of each free run, by its address. No two touch.
    free: Mutex<BTreeMap<usize, usize>>,
    /// The addresses of the installed [`Assembled::landings`].
    landings: Mutex<BTreeMap<usize, usize>>,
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
        let free = Mutex::new([(start, bytes)].into());
        Ok(Self(Arc::new(Range { start, bytes, free, landings: Mutex::default() })))
    }

    pub(crate) fn install(&self, assembled: &Assembled) -> Result<MachineCode, CompileError> {
        let code = &assembled.bytes;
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
        let landings =
            assembled.landings.iter().map(|(access, landing)| (address + access, address + landing));
        self.0.landings.lock().extend(landings);
        Ok(MachineCode { address, bytes, range: self.0.clone() })
    }

    /// Where to go on after a fault of the instruction at `address`, if that is a raw access.
    pub(crate) fn landing(&self, address: usize) -> Option<usize> {
        // A thread that is running compiled code does not hold the lock. So once the address is known to be in
        // the cache, a signal handler may take it.
        let end = self.0.start + self.0.bytes;
        if !(self.0.start..end).contains(&address) {
            return None;
        }
        self.0.landings.lock().get(&address).copied()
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
        let own = self.address..self.address + self.bytes;
        self.range.landings.lock().extract_if(own.clone(), |_, _| true).for_each(drop);

        let mut free = self.range.free.lock();
        let end = own.end + free.remove(&own.end).unwrap_or(0);
        let start = match free.range(..own.start).next_back() {
            Some((&before, &room)) if before + room == own.start => before,
            _ => own.start,
        };
        free.insert(start, end - start);

        // The pages that this code was the last to use go back to the system.
        let first_page = start.next_multiple_of(PAGE).max(own.start / PAGE * PAGE);
        let end_of_pages = (end / PAGE * PAGE).min(own.end.next_multiple_of(PAGE));
        if first_page < end_of_pages {
            let pages = std::ptr::with_exposed_provenance_mut(first_page);
            // SAFETY: the pages lie within a free run, which the lock keeps free.
            unsafe { libc::madvise(pages, end_of_pages - first_page, libc::MADV_DONTNEED) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn returns(count: usize) -> Assembled {
        Assembled { bytes: vec![0xc3; count], landings: Vec::new() }
    }

    fn byte_at(address: usize) -> u8 {
        // SAFETY: the tests pass addresses within a live cache.
        unsafe { *std::ptr::with_exposed_provenance(address) }
    }

    #[test]
    fn a_page_is_given_back_with_the_last_code_in_it() {
        let cache = CodeCache::new(4 * PAGE).unwrap();
        let [first, second, third] =
            [PAGE / 2, 2 * PAGE, PAGE].map(|bytes| cache.install(&returns(bytes)).unwrap());
        let start = first.address();
        let pages = || [0, 1, 2, 3].map(|page| byte_at(start + page * PAGE));
        drop(second);
        assert_eq!(pages(), [0xc3, 0, 0xc3, 0xc3]);
        drop(third);
        assert_eq!(pages(), [0xc3, 0, 0, 0]);
    }

    #[test]
    fn only_the_raw_accesses_of_installed_code_have_landings() {
        let cache = CodeCache::new(PAGE).unwrap();
        let code = cache.install(&Assembled { landings: vec![(3, 6)], ..returns(8) }).unwrap();
        let start = code.address();
        assert_eq!([start, start + 3, 8].map(|at| cache.landing(at)), [None, Some(start + 6), None]);
        drop(code);
        assert_eq!(cache.landing(start + 3), None);
    }

    #[test]
    fn a_full_cache_refuses_and_freed_runs_join_up_again() {
        let cache = CodeCache::new(4096).unwrap();
        let mut quarters: Vec<_> = (0..4).map(|_| cache.install(&returns(1000)).unwrap()).collect();
        assert!(matches!(cache.install(&returns(1)), Err(CompileError::CacheFull)));
        let first = quarters[0].address();
        for index in [2, 0, 1, 0] {
            assert!(cache.install(&returns(4096)).is_err());
            quarters.remove(index);
        }
        assert_eq!(cache.install(&returns(4096)).unwrap().address(), first);
    }
}
