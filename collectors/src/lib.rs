//! The collectors of gclab, and the parts that they are built from.
//!
//! [`parts`] holds the algorithms and the spaces: one evacuator, one marker, one compactor, and one engine for concurrent
//! cycles. A collector is a thin module that says which spaces they work on, and when. Start with [`epsilon`], then
//! [`semispace`] and [`generational`].

#![deny(unsafe_code)]

pub mod cms;
pub mod epsilon;
pub mod flags;
pub mod g1;
pub mod generational;
pub mod hush;
pub mod immix;
pub mod lxr;
pub mod mark_sweep;
pub mod parts;
pub mod semispace;
pub mod shenandoah;
pub mod sizing;
mod sync;
pub mod zgc;

use gclab_core::Registry;

use cms::CmsPairing;
use generational::Pairing;
use immix::generational::Young;

/// The groups of a collector that HotSpot has.
const HOTSPOT: &[&str] = &["hotspot"];
/// The groups of a collector that HotSpot has, and that marks beside the mutators.
const HOTSPOT_LOW_PAUSE: &[&str] = &["hotspot", "low-pause"];

/// The groups of a baseline from the literature.
const RESEARCH: &[&str] = &["research"];

/// Every collector of this crate.
#[rustfmt::skip]
pub fn registry() -> Registry {
    Registry::default()
        .with(Pairing::SERIAL.spec().listed(HOTSPOT, "Two generations, collected by one thread"))
        .with(Pairing::PARNEW.spec().listed(HOTSPOT, "Serial with a parallel young collection").compared_on_request())
        .with(Pairing::PARALLEL.spec().listed(HOTSPOT, "Two generations, collected in parallel and sized adaptively"))
        .with(Pairing::SCAVENGE_SERIAL_OLD.spec().listed(HOTSPOT, "Parallel with a serial full collection").compared_on_request())
        .with(CmsPairing::PARNEW.spec().listed(HOTSPOT_LOW_PAUSE, "Marks and sweeps the old generation concurrently"))
        .with(CmsPairing::SERIAL.spec().listed(HOTSPOT, "CMS with a serial young collection").compared_on_request())
        .with_default(g1::spec().listed(HOTSPOT_LOW_PAUSE, "Evacuates regions to meet a pause goal"))
        .with(shenandoah::spec().listed(HOTSPOT_LOW_PAUSE, "Marks, evacuates and updates references concurrently"))
        .with(zgc::spec().listed(HOTSPOT_LOW_PAUSE, "Two generations, relocated concurrently behind coloured pointers"))
        .with(semispace::spec().listed(RESEARCH, "Copies between two halves of the heap").compared_on_request())
        .with(mark_sweep::spec().listed(RESEARCH, "Sweeps lazily into size classes, and never moves").compared_on_request())
        .with(semispace::mark_compact_spec().listed(RESEARCH, "Slides the whole heap together").compared_on_request())
        .with(immix::spec().listed(RESEARCH, "Marks blocks and lines, and defragments as it marks").compared_on_request())
        .with(Young::InPlace.spec().listed(RESEARCH, "Immix with young collections by sticky marks").compared_on_request())
        .with(Young::InNursery.spec().listed(RESEARCH, "Immix behind a copying nursery").compared_on_request())
        .with(lxr::spec().listed(&["research", "low-pause"], "Counts references on an Immix heap, and traces concurrently"))
        .with(hush::spec().listed(&["low-pause"], "Slides young and old pages together concurrently, and rations memory"))
        .with(epsilon::spec().listed(HOTSPOT, "Never collects"))
}
