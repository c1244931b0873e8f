//! From `-Xms`, `-Xmx` and the machine to the heap's size and reference width.

use crate::heap::Storage;
use crate::options::flags;
use crate::platform::physical_memory;
use crate::{Header, Options, PAGE, RefWidth, SetupError, Span, WORD};

/// The smallest heap.
pub const MIN_HEAP: usize = 64 << 10;
/// The largest heap.
pub const MAX_HEAP: usize = Header::REACH / 2;
/// How far a 32-bit reference reaches.
const NARROW_REACH: usize = WORD << u32::BITS;

pub(crate) struct HeapSizes {
    pub(crate) span: Span,
    pub(crate) initial_bytes: usize,
    pub(crate) width: RefWidth,
}

impl HeapSizes {
    pub(crate) fn choose(options: &Options) -> Result<Self, SetupError> {
        let initial = options.given(&flags::INITIAL_HEAP_SIZE).filter(|&bytes| bytes != 0);
        let max = options.given(&flags::MAX_HEAP_SIZE);
        let max = max
            .unwrap_or_else(|| (physical_memory() / 4).next_multiple_of(2 << 20).max(initial.unwrap_or(0)));
        if max < MIN_HEAP {
            let advice = "the least is 64k; sizes end in k, m or g";
            return Err(SetupError::conflict(format!("Too small maximum heap: {max} bytes ({advice})")));
        }
        if max > MAX_HEAP {
            return Err(SetupError::conflict(format!(
                "Too large maximum heap: {max} bytes (the most is 1t)"
            )));
        }
        if initial.is_some_and(|initial| initial > max) {
            return Err(SetupError::conflict(
                "Initial heap size set to a larger value than the maximum heap size",
            ));
        }
        let initial = initial.unwrap_or_else(|| (physical_memory() / 64).max(8 << 20));
        let span = Storage::span_for(max.next_multiple_of(PAGE));
        let fits = span.end.offset() <= NARROW_REACH;
        let width =
            if options.get(&flags::USE_COMPRESSED_OOPS) && fits { RefWidth::Narrow } else { RefWidth::Wide };
        Ok(Self { span, initial_bytes: initial.clamp(MIN_HEAP, max).next_multiple_of(PAGE), width })
    }
}
