//! From `-Xms`, `-Xmx` and the machine to the heap's size and reference width.

use crate::heap::Storage;
use crate::options::{Flag, flags};
use crate::platform::{MappingLimits, physical_memory};
use crate::{Header, Options, PAGE, RefWidth, SetupError, Span, WORD};

/// The smallest heap.
pub const MIN_HEAP: usize = 64 << 10;
/// The largest heap.
pub const MAX_HEAP: usize = Header::REACH / 2;
/// How far a 32-bit reference reaches.
const NARROW_REACH: usize = WORD << u32::BITS;

/// About how much address space a process takes whatever its heap: the tables of shapes, the JDK's module image,
/// libraries and the first threads.
const FIXED_ADDRESS_SPACE: usize = 1 << 30;

/// A heap below this is that of a small machine, for `MinRAMPercentage`.
const SMALL_HEAP: usize = 125 << 20;

/// The share of `memory` that a flag gives as a percentage.
fn share(options: &Options, flag: &Flag<String>, memory: usize) -> Result<Option<usize>, SetupError> {
    let Some(text) = options.given(flag) else { return Ok(None) };
    let percent =
        text.parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent)).ok_or_else(|| {
            let name = flag.spec.name;
            SetupError::Option(format!(
                "Improperly specified VM option '{name}={text}'\nWrite a number from 0 to 100, such as 62.5"
            ))
        })?;
    Ok(Some((memory as f64 * percent / 100.0) as usize))
}

/// Unless the options say otherwise, a quarter of the memory that the process may use. That leaves room for side
/// tables, compiled code and stacks.
fn default_max_heap(options: &Options, memory: usize, limits: MappingLimits) -> Result<usize, SetupError> {
    let address_space = limits.address_space.map(|limit| limit.saturating_sub(FIXED_ADDRESS_SPACE));
    let usable = address_space.into_iter().chain(limits.data).fold(memory, usize::min);
    let usual = share(options, &flags::MAX_RAM_PERCENTAGE, usable)?.unwrap_or(usable / 4);
    let small = share(options, &flags::MIN_RAM_PERCENTAGE, usable)?.filter(|&bytes| bytes < SMALL_HEAP);
    Ok(small.unwrap_or(usual).next_multiple_of(2 << 20).max(8 << 20))
}

pub(crate) struct HeapSizes {
    pub(crate) span: Span,
    pub(crate) initial_bytes: usize,
    pub(crate) width: RefWidth,
}

impl HeapSizes {
    pub(crate) fn choose(options: &Options) -> Result<Self, SetupError> {
        let initial = options.given(&flags::INITIAL_HEAP_SIZE).filter(|&bytes| bytes != 0);
        let memory = options.get_or(&flags::MAX_RAM, physical_memory());
        let max = match options.given(&flags::MAX_HEAP_SIZE) {
            Some(max) => max,
            None => default_max_heap(options, memory, MappingLimits::get())?.max(initial.unwrap_or(0)),
        };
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
        let initial = match initial {
            Some(initial) => initial,
            None => {
                share(options, &flags::INITIAL_RAM_PERCENTAGE, memory)?.unwrap_or(memory / 64).max(8 << 20)
            }
        };
        let span = Storage::span_for(max.next_multiple_of(PAGE));
        let fits = span.end.offset() <= NARROW_REACH;
        let width =
            if options.get(&flags::USE_COMPRESSED_OOPS) && fits { RefWidth::Narrow } else { RefWidth::Wide };
        Ok(Self { span, initial_bytes: initial.clamp(MIN_HEAP, max).next_multiple_of(PAGE), width })
    }
}
