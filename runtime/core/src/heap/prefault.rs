//! Backing memory with pages ahead of the pause that will write to it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use super::{Atomics, HUGE_PAGE, Heap, PAGE, SideTable, Span};
use crate::platform::thread_cpu_time;

/// The processor time that pre-faulting has used, and that has not been reported yet.
///
/// A pause takes this as it starts, and reports it with its own time. It takes it again as it ends and throws
/// that away, since its own time is the whole process's and so includes any pre-faulting that overlapped it.
#[derive(Default)]
pub(crate) struct PrefaultCpu(AtomicU64);

impl PrefaultCpu {
    pub(crate) fn add(&self, time: Duration) {
        self.0.fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> Duration {
        Duration::from_nanos(self.0.load(Ordering::Relaxed))
    }

    pub(crate) fn take(&self) -> Duration {
        Duration::from_nanos(self.0.swap(0, Ordering::Relaxed))
    }
}

/// Faults in one range. Before each step it calls its argument, which says whether to go on.
type Task = Box<dyn FnOnce(&mut dyn FnMut() -> bool) + Send>;

/// Pre-faulting that has been started. Dropping this lets it run on.
#[derive(Default)]
pub struct Prefaulting(Arc<AtomicBool>);

impl Prefaulting {
    /// Ends it once the huge page that it is working on is done, and does not wait.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Parts of the heap and of side tables, to be faulted in on a thread of their own. Their contents do not
/// change, so that may overlap anything, even a pause.
#[derive(Default)]
#[must_use = "nothing happens until it is started"]
pub struct Prefault {
    tasks: Vec<Task>,
    cpu: Option<Arc<PrefaultCpu>>,
}

impl Prefault {
    /// Adds a span of the heap, which may be empty. All the work counts as CPU time of this heap's collector.
    pub fn heap(&mut self, heap: Heap<'_>, span: Span) {
        self.cpu = Some(heap.storage.prefault_cpu.clone());
        self.table(&heap.storage.words, span.start.word()..span.end.word());
    }

    /// Adds the pages that hold some elements of a table.
    pub fn table<T: Atomics + Send + 'static>(&mut self, table: &Arc<SideTable<T>>, range: Range<usize>) {
        let (table, page, step) = (table.clone(), PAGE / size_of::<T>(), HUGE_PAGE / size_of::<T>());
        let (start, end) = (range.start / page * page, range.end.next_multiple_of(page).min(table.len()));
        self.tasks.push(Box::new(move |go_on| {
            // A step at a time, since no other thread can map memory during one.
            for at in (start..end).step_by(step).take_while(|_| go_on()) {
                table.populate(at..end.min(at + step));
            }
        }));
    }

    /// Starts, and does not wait.
    ///
    /// # Panics
    /// If it has tables but was never given a [`heap`](Self::heap), since its time would then go uncounted.
    pub fn start(self) -> Prefaulting {
        let started = Prefaulting::default();
        if self.tasks.is_empty() {
            return started;
        }
        let cancelled = started.0.clone();
        let cpu = self.cpu.expect("pre-faulting names the heap that it is for");
        let work = move || {
            let mut counted = Duration::ZERO;
            let mut count_and_go_on = || {
                let used = thread_cpu_time();
                cpu.add(used - counted);
                counted = used;
                !cancelled.load(Ordering::Relaxed)
            };
            self.tasks.into_iter().for_each(|task| task(&mut count_and_go_on));
            count_and_go_on();
        };
        // Without the thread, the pages are faulted in on first use.
        let _ = std::thread::Builder::new().name("gc-prefault".to_owned()).spawn(work);
        started
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::RefWidth;
    use crate::heap::Storage;

    /// Pre-faults a whole heap, after `meanwhile` has had the handle. Returns its resident bytes and the CPU time.
    fn prefault(meanwhile: fn(&Prefaulting)) -> (usize, Duration) {
        let storage = Storage::reserve(Storage::span_for(4 * HUGE_PAGE), RefWidth::Narrow, false).unwrap();
        let ((open, gate), (report, done)) = (mpsc::channel::<()>(), mpsc::channel());
        let mut pages = Prefault::default();
        pages.tasks.push(Box::new(move |_| gate.recv().unwrap()));
        pages.heap(storage.heap(), storage.span);
        pages.tasks.push(Box::new(move |go_on| report.send(go_on()).unwrap()));
        meanwhile(&pages.start());
        open.send(()).unwrap();
        done.recv().unwrap();

        let mut resident = vec![0u8; storage.span.len() / PAGE];
        let start = storage.words[storage.span.start.word()..].as_ptr();
        // SAFETY: the span is mapped, and the vector has a byte for each of its pages.
        let status =
            unsafe { libc::mincore(start.cast_mut().cast(), storage.span.len(), resident.as_mut_ptr()) };
        assert_eq!(status, 0);
        (PAGE * resident.iter().filter(|&&page| page & 1 == 1).count(), storage.prefault_cpu.take())
    }

    #[test]
    fn its_time_is_counted_and_it_can_be_cancelled() {
        let (resident, cpu) = prefault(|_| {});
        assert!(resident == 4 * HUGE_PAGE && !cpu.is_zero(), "{resident} bytes in {cpu:?}");
        assert_eq!(prefault(Prefaulting::cancel).0, 0);
    }
}
