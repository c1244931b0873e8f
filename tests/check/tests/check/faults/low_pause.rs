//! Faults in Shenandoah, ZGC and Hush.

use super::*;

fn mistaken(collector: &str, mistake: Mistake) -> CollectorSpec {
    wrapper::spec(built_in(collector), mistake)
}

/// A root of a thread that a step scans, as its proxy or behind its watermark.
fn is_lazy_root(at: &Context<'_>) -> bool {
    at.call == Call::ThreadRoot && at.step.is_some()
}

faults! {
    shenandoah_misses_the_load_barrier: missing("shenandoah", |at| is_by_mutator(at, Call::ReadField)) => LOST;
    shenandoah_leaves_roots_unhealed: missing("shenandoah", |at| at.call == Call::HealRoot) => LOST;
    shenandoah_misses_the_satb_barrier: missing("shenandoah", |at| at.call == Call::BeforeWrite) => LOST;
    shenandoah_loses_satb_queues: missing("shenandoah", |at| at.call == Call::Flush) => LOST;
    shenandoah_skips_blocked_threads: missing("shenandoah", is_lazy_root) => LOST;
    shenandoah_remembers_no_old_field: mistaken("shenandoah", Mistake::NoBarrierAfterStores) => LOST;
    shenandoah_evacuates_pinned_regions: mistaken("shenandoah", Mistake::IgnoresPins) => &["has moved while pinned"];
}

faults! {
    zgc_misses_the_load_barrier: missing("zgc", |at| is_by_mutator(at, Call::ReadField)) => LOST;
    zgc_leaves_roots_stale: missing("zgc", |at| at.call == Call::HealRoot) => LOST;
    zgc_misses_the_store_barrier: missing("zgc", |at| at.call == Call::BeforeWrite) => LOST;
    zgc_store_barrier_skips_arrays: missing("zgc", |at| at.call == Call::BeforeWrite && is_into_array(at)) => LOST;
    zgc_skips_blocked_threads: missing("zgc", is_lazy_root) => LOST;
    zgc_resurrects_referents: mistaken("zgc", Mistake::ResurrectsReferents) => LOST;
    zgc_relocates_pinned_pages: mistaken("zgc", Mistake::IgnoresPins) => &["has moved while pinned"];
}

faults! {
    hush_misses_the_load_barrier: missing("hush", |at| is_by_mutator(at, Call::ReadField)) => LOST;
    hush_leaves_roots_unhealed: missing("hush", |at| at.call == Call::HealRoot) => LOST;
    hush_misses_the_satb_barrier: missing("hush", |at| at.call == Call::BeforeWrite) => LOST;
    hush_skips_blocked_threads: missing("hush", is_lazy_root) => LOST;
    hush_remembers_no_field: mistaken("hush", Mistake::NoBarrierAfterStores) => LOST;
    hush_watches_promoted_pages_late: mistaken("hush", Mistake::WatchesPagesLate) => LOST;
    hush_tenures_weak_handles_early: mistaken("hush", Mistake::TenuresWeakHandlesEarly) => LOST;
    hush_resurrects_referents: mistaken("hush", Mistake::ResurrectsReferents) => LOST;
    hush_moves_pinned_pages: mistaken("hush", Mistake::IgnoresPins) => &["has moved while pinned"];
}
