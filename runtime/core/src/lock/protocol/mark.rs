//! The bits of a header that belong to locks.
//!
//! ```text
//!               39           16 15     8    2    1 0
//! unlocked     | 0 |   hash, or 0       |   0    0 1
//! biased       | thread, or 0  | epoch  |   1    0 1
//! lightweight  | thread        |   0    |   0    0 0
//! heavyweight  |        monitor         |   0    1 0
//! ```
//!
//! Epochs run from 1. The prototype of a shape that cannot be biased is unlocked, which reads as epoch 0,
//! so one comparison tells that a bias is both the thread's own and still in force.

use crate::Header;

pub(crate) const LIGHTWEIGHT: u64 = 0b00;
pub(crate) const HEAVYWEIGHT: u64 = 0b10;
pub(crate) const BIASED: u64 = 0b100;
/// The tag and the bias bit.
pub(crate) const STATE: u64 = Header::TAG | BIASED;
pub(crate) const PAYLOAD: u64 = (u32::MAX as u64) << Header::PAYLOAD_SHIFT;
/// Every bit that locks may change.
pub(crate) const BITS: u64 = STATE | PAYLOAD;
pub(crate) const THREAD_SHIFT: u32 = Header::PAYLOAD_SHIFT + u8::BITS;
/// The greatest number of a thread.
pub(crate) const MAX_THREAD: u32 = (1 << (Header::SHAPE_SHIFT - THREAD_SHIFT)) - 1;

/// Those bits, decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Unlocked {
        hash: u32,
    },
    Biased {
        thread: u32,
        epoch: u8,
    },
    /// The owner's record holds the hash, if there is one.
    Lightweight {
        thread: u32,
    },
    Heavyweight {
        monitor: u32,
    },
}

impl Mark {
    pub(crate) const PLAIN: Self = Self::Unlocked { hash: 0 };

    #[inline(always)]
    pub(crate) fn of(header: u64) -> Self {
        debug_assert!(!Header(header).is_forwarded(), "a thread has used the old place of an object");
        let payload = (header >> Header::PAYLOAD_SHIFT) as u32;
        match header & STATE {
            Header::UNLOCKED => Self::Unlocked { hash: payload },
            LIGHTWEIGHT => Self::Lightweight { thread: payload >> u8::BITS },
            HEAVYWEIGHT => Self::Heavyweight { monitor: payload },
            _ => Self::Biased { thread: payload >> u8::BITS, epoch: payload as u8 },
        }
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u64 {
        let (payload, state) = match self {
            Self::Unlocked { hash } => (hash, Header::UNLOCKED),
            Self::Biased { thread, epoch } => {
                (thread << u8::BITS | u32::from(epoch), BIASED | Header::UNLOCKED)
            }
            Self::Lightweight { thread } => (thread << u8::BITS, LIGHTWEIGHT),
            Self::Heavyweight { monitor } => (monitor, HEAVYWEIGHT),
        };
        u64::from(payload) << Header::PAYLOAD_SHIFT | state
    }

    /// `header` with this mark, and its own shape and age.
    #[inline(always)]
    pub(crate) fn onto(self, header: u64) -> u64 {
        header & !BITS | self.bits()
    }

    /// The epoch of a bias or of a prototype, or 0.
    #[inline(always)]
    pub(crate) fn epoch(self) -> u8 {
        if let Self::Biased { epoch, .. } = self { epoch } else { 0 }
    }
}
