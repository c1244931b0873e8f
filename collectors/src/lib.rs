//! The collectors of gclab, and the parts that they are built from.
//!
//! [`parts`] holds the algorithms: one evacuator, one marker and one compactor. A collector is a thin
//! module that says which spaces they work on, and when. Start with [`epsilon`], then [`generational`].

#![deny(unsafe_code)]

pub mod cms;
pub mod epsilon;
pub mod flags;
pub mod g1;
pub mod generational;
pub mod parts;
pub mod shenandoah;
mod sync;
pub mod zgc;

use gclab_core::Registry;

use cms::CmsPairing;
use generational::Pairing;

/// Every collector of this crate.
pub fn registry() -> Registry {
    Registry::default()
        .with(Pairing::SERIAL.spec())
        .with(Pairing::PARNEW.spec())
        .with(Pairing::PARALLEL.spec())
        .with(Pairing::SCAVENGE_SERIAL_OLD.spec())
        .with(CmsPairing::PARNEW.spec())
        .with(CmsPairing::SERIAL.spec())
        .with_default(g1::spec())
        .with(shenandoah::spec())
        .with(zgc::spec())
        .with(epsilon::spec())
}
