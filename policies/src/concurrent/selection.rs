//! Which pages a cycle empties: Shenandoah's *collection set*, and ZGC's *relocation set*.

/// A page that could be emptied, and in which something lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The collector's name for it.
    pub page: usize,
    /// Its size.
    pub bytes: usize,
    /// The bytes that would have to be copied.
    pub live: usize,
    /// Whether it is in the old generation.
    pub is_old: bool,
}

impl Candidate {
    /// What emptying it gains.
    pub fn garbage(&self) -> usize {
        self.bytes.saturating_sub(self.live)
    }
}

/// What a marking has found, beside the candidates.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prospect {
    /// The largest size of the heap.
    pub capacity: usize,
    /// In free pages.
    pub free: usize,
    /// In pages where nothing lives, which are free with no copying.
    pub dead: usize,
    /// What copies should leave of those two, since mutators will want it before the cycle ends.
    pub wanted: usize,
    /// Whether all that can be freed must be, as for `System.gc()` or a stalled thread.
    pub is_thorough: bool,
}

/// Chooses the pages to empty.
pub trait Selection: Send {
    /// Leaves the chosen ones in `candidates`, those to be emptied first in front.
    fn choose(&mut self, candidates: &mut Vec<Candidate>, prospect: &Prospect);

    /// The bytes that mutators must leave free for the next cycle's copies, in a heap of `capacity` bytes.
    fn reserve(&self, capacity: usize) -> usize;
}

/// Garbage first: the sparsest pages, while they have enough garbage and their copies fit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sparsest {
    /// The percentage of garbage above which a young page is chosen.
    pub young_percent: usize,
    /// The same for an old page.
    pub old_percent: usize,
    /// Denser pages are chosen too, while the cycle would leave less than this percentage of the heap free.
    pub free_percent: usize,
    /// Nothing is copied if dead pages hold at least this percentage of the garbage.
    pub immediate_percent: Option<usize>,
    /// The percentage of the heap that is kept for copies.
    pub reserve_percent: usize,
    /// Whether no page is freed until all are empty, so that the copies must fit at once.
    pub frees_at_end: bool,
    /// Whether copies may also go where dead and free pages are, and the reserve grows to what cycles have wanted.
    pub uses_free_pages: bool,
    /// How many bytes of room a byte of copies is given, in percent.
    pub waste_percent: usize,
    /// The reserve that the last cycle would have needed.
    pub wanted_reserve: usize,
}

impl Sparsest {
    /// No page with a smaller percentage of garbage is worth copying.
    const LEAST_PERCENT: usize = 4;

    /// How many bytes may be copied.
    fn budget(&self, prospect: &Prospect) -> usize {
        if !self.frees_at_end {
            return usize::MAX;
        }
        let (reserve, available) = (
            self.reserve(prospect.capacity),
            (prospect.free + prospect.dead).saturating_sub(prospect.wanted),
        );
        // Mutators need some of the free pages while the copying goes on.
        let spare = if prospect.is_thorough { available } else { available / 4 * 3 };
        let room = if self.uses_free_pages || prospect.is_thorough { reserve.max(spare) } else { reserve };
        room.min(available) / self.waste_percent * 100
    }
}

impl Selection for Sparsest {
    fn choose(&mut self, candidates: &mut Vec<Candidate>, prospect: &Prospect) {
        let has_garbage = |page: &Candidate, percent: usize| page.garbage() * 100 >= page.bytes * percent;
        let is_sparse = |page: &Candidate| {
            has_garbage(page, if page.is_old { self.old_percent } else { self.young_percent })
        };
        let wanted_free =
            if prospect.is_thorough { usize::MAX } else { prospect.capacity / 100 * self.free_percent };
        let mut free = prospect.free + prospect.dead;

        let garbage = prospect.dead + candidates.iter().map(Candidate::garbage).sum::<usize>();
        let is_enough = |percent| prospect.dead * 100 >= garbage * percent && free >= wanted_free;
        if self.immediate_percent.is_some_and(is_enough) {
            return candidates.clear();
        }
        let wanted: usize = candidates.iter().filter(|page| is_sparse(page)).map(|page| page.live).sum();
        let left_alive = candidates.iter().map(|page| page.live).sum::<usize>();
        let mut budget = self.budget(prospect);
        candidates.sort_by_cached_key(|page| (page.live * 64 / page.bytes) as u8);
        candidates.retain(|page| {
            let is_worthwhile =
                is_sparse(page) || free < wanted_free && has_garbage(page, Self::LEAST_PERCENT);
            let is_chosen = is_worthwhile && page.live <= budget;
            if is_chosen {
                (budget, free) = (budget - page.live, free + page.garbage());
            }
            is_chosen
        });
        // Room that is reserved cannot be allocated in, so a tight heap is better emptied over several cycles.
        let most = (prospect.free + garbage).min(prospect.capacity.saturating_sub(left_alive)) / 4;
        self.wanted_reserve = (wanted / 100 * self.waste_percent).saturating_sub(prospect.dead).min(most);
    }

    fn reserve(&self, capacity: usize) -> usize {
        let fixed = capacity / 100 * self.reserve_percent;
        if self.uses_free_pages { fixed.max(self.wanted_reserve) } else { fixed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Sparsest = Sparsest {
        young_percent: 25,
        old_percent: 50,
        free_percent: 10,
        immediate_percent: None,
        reserve_percent: 0,
        frees_at_end: false,
        uses_free_pages: false,
        waste_percent: 100,
        wanted_reserve: 0,
    };
    const ROOMY: Prospect =
        Prospect { capacity: 100_000, free: 50_000, dead: 0, wanted: 0, is_thorough: false };

    /// The live bytes of the pages that are chosen, of 10,000 bytes each. The one with 6,000 is old.
    fn chosen(policy: &mut Sparsest, prospect: Prospect) -> Vec<usize> {
        let page = |live| Candidate { page: live, bytes: 10_000, live, is_old: live == 6000 };
        let mut candidates = [9900, 1000, 7000, 9000, 6000, 4500].map(page).to_vec();
        policy.choose(&mut candidates, &prospect);
        candidates.iter().map(|page| page.live).collect()
    }

    #[test]
    fn sparse_pages_come_first_and_dense_ones_only_in_need() {
        assert_eq!(chosen(&mut { PLAIN }, ROOMY), [1000, 4500, 7000]);
        let tight = &mut Sparsest { free_percent: 18, ..PLAIN };
        assert_eq!(chosen(tight, Prospect { free: 0, ..ROOMY }), [1000, 4500, 6000, 7000]);
        assert_eq!(
            chosen(&mut { PLAIN }, Prospect { is_thorough: true, ..ROOMY }),
            [1000, 4500, 6000, 7000, 9000]
        );
    }

    #[test]
    fn copies_fit_the_reserve_or_the_free_pages() {
        let mut reserved = Sparsest { reserve_percent: 5, frees_at_end: true, ..PLAIN };
        assert_eq!((chosen(&mut reserved, ROOMY), reserved.reserve(100_000)), (vec![1000], 5000));
        let mut generous = Sparsest { uses_free_pages: true, ..reserved };
        assert_eq!(
            (chosen(&mut generous, ROOMY), generous.reserve(100_000)),
            (vec![1000, 4500, 7000], 12_500)
        );
    }

    #[test]
    fn enough_dead_pages_spare_all_copying() {
        let mut policy = Sparsest { immediate_percent: Some(70), ..PLAIN };
        assert_eq!(
            [50_000, 60_000].map(|dead| chosen(&mut policy, Prospect { dead, ..ROOMY }).len()),
            [3, 0]
        );
    }
}
