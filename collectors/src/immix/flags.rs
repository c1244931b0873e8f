//! The flags of Immix and of the collectors that are built on its heap.

use gclab_core::options::flags::MAX_NEW_SIZE;
use gclab_core::{CollectorSpec, Options, Setup, SetupError, WORD};
use gclab_policies::immix::{FlexibleNursery, SparsestFirst};

use crate::flags::COMPACT_BEFORE_OUT_OF_MEMORY;
use crate::parts::{Geometry, Marks};
use crate::sizing;

/// The paper's block.
const USUAL_BLOCK: usize = 32 << 10;
const LARGEST_BLOCK: usize = 1 << 20;
/// A small heap gets smaller blocks, so that it has this many.
const USUAL_BLOCKS: usize = 128;
const LEAST_BLOCKS: usize = 8;

gclab_core::declare_flags! {
    pub ALL;
    BLOCK_SIZE: usize = auto_size("ImmixBlockSize"; "The size of a block: a power of two from 512 to 1m. Auto, or 0: 32k, and less in a heap of under 4m.");
    LINE_SIZE: usize = number("ImmixLineSize", 128, 8, 512; "The size of a line, which is the unit that is freed: a power of two.");
    LARGE_OBJECT_PERCENT: usize = number("ImmixLargeObjectPercent", 25, 1, 100; "An object above this percentage of a block goes to the large-object space.");
    DEFRAG_LIVE_PERCENT: usize = number("ImmixDefragLivePercent", 50, 0, 100; "Only blocks that are at most this live are evacuated. 0: none.");
    COMPACT_WHEN_FRAGMENTED: bool = heuristic("ImmixCompactWhenFragmented"; "The heap is compacted when its lines waste more than 40% of the free memory.");
}

gclab_core::declare_flags! {
    pub WHOLE_HEAP;
    HEADROOM_PERCENT: usize = number("ImmixHeadroomPercent", 2, 0, 40; "The percentage of the heap that is kept free for defragmentation to copy into.");
}

gclab_core::declare_flags! {
    pub GENERATIONAL;
    FULL_PERCENT: usize = number("ImmixFullPercent", 20, 0, 100; "A full collection follows a young one that leaves at most this percentage of the room that the last full one made.");
    PREDICT_COPY_RESERVE: bool = heuristic("ImmixPredictCopyReserve"; "Memory is held back for the predicted survivors, and not for the whole nursery.");
    LOG_BUFFER_ENTRIES: usize = number("FieldLogBufferSize", 1024, 1, 1 << 20; "The logged fields that a thread keeps before it hands them over.");
}

/// For the checker: what makes holes, medium and large objects, and both kinds of defragmentation common.
const CHECK_SETTINGS: &[&[&str]] = &[
    &[
        "-XX:ImmixBlockSize=512",
        "-XX:ImmixBlockSize=4k",
        "-XX:ImmixBlockSize=2k -XX:ImmixLargeObjectPercent=100",
    ],
    &["-XX:ImmixLineSize=8", "-XX:ImmixLineSize=32", "-XX:ImmixLineSize=512"],
    &["-XX:ImmixDefragLivePercent=100"],
    &["-XX:+ClassicPolicies", "-XX:-ImmixCompactWhenFragmented -XX:-CompactBeforeOutOfMemory"],
];

/// For the checker: what makes young collections and full buffers common.
pub(crate) const GENERATIONAL_CHECK_SETTINGS: &[&[&str]] = &[
    &["-XX:MaxNewSize=8k", "-XX:MaxNewSize=32k"],
    &["-XX:FieldLogBufferSize=1", "-XX:FieldLogBufferSize=5"],
    &["-XX:ImmixFullPercent=0", "-XX:ImmixFullPercent=60"],
];

/// Adds to `spec` what every collector on an Immix heap has.
pub fn on_immix_heap(spec: CollectorSpec) -> CollectorSpec {
    spec.with_flags(sizing::FLAGS)
        .with_flags(&[&COMPACT_BEFORE_OUT_OF_MEMORY.spec])
        .with_flags(ALL)
        .with_check_settings(sizing::CHECK_SETTINGS)
        .with_check_settings(CHECK_SETTINGS)
        .with_granularity(|setup| geometry(setup).map(Geometry::granularity).unwrap_or_default())
}

/// Adds to `spec` what every generational collector on an Immix heap has.
pub fn with_nursery(spec: CollectorSpec) -> CollectorSpec {
    on_immix_heap(spec)
        .with_flags(&[&crate::flags::PREFAULT_COPY_SPACE.spec])
        .with_flags(GENERATIONAL)
        .with_check_settings(GENERATIONAL_CHECK_SETTINGS)
}

/// The sizes that the options ask for.
pub fn geometry(setup: &Setup<'_>) -> Result<Geometry, SetupError> {
    let (options, heap) = (setup.options, setup.span.len());
    let usual = (1 << (heap / USUAL_BLOCKS).max(1).ilog2()).clamp(2 * Marks::BLOCK, USUAL_BLOCK);
    let given = options.given(&BLOCK_SIZE).filter(|&bytes| bytes != 0);
    let block_bytes = options.settle(&BLOCK_SIZE, given.unwrap_or(usual));
    if !block_bytes.is_power_of_two() || !(Marks::BLOCK..=LARGEST_BLOCK).contains(&block_bytes) {
        return Err(SetupError::conflict(format!(
            "ImmixBlockSize ({block_bytes} bytes) must be a power of two from 512 to 1m"
        )));
    }
    if heap / block_bytes < LEAST_BLOCKS {
        return Err(SetupError::conflict(format!(
            "ImmixBlockSize ({block_bytes} bytes) must divide the maximum heap ({heap} bytes) into at least {LEAST_BLOCKS} blocks"
        )));
    }
    let line_bytes = options.get(&LINE_SIZE);
    if !line_bytes.is_power_of_two() {
        return Err(SetupError::conflict(format!(
            "ImmixLineSize ({line_bytes} bytes) must be a power of two"
        )));
    }
    let large_bytes = (block_bytes * options.get(&LARGE_OBJECT_PERCENT) / 100).max(line_bytes) / WORD * WORD;
    Ok(Geometry { block_bytes, line_bytes, large_bytes })
}

/// The policy for fragmentation, which keeps `headroom_percent` of the heap free.
pub fn defragmentation(options: &Options, headroom_percent: usize) -> SparsestFirst {
    SparsestFirst::new(
        headroom_percent,
        options.get(&DEFRAG_LIVE_PERCENT),
        options.get(&COMPACT_WHEN_FRAGMENTED),
    )
}

/// The policy for the nursery.
pub fn nursery(options: &Options) -> FlexibleNursery {
    let mut nursery = FlexibleNursery::new(options.get(&FULL_PERCENT), options.get(&PREDICT_COPY_RESERVE));
    nursery.max_bytes = options.given(&MAX_NEW_SIZE).filter(|&bytes| bytes != 0).unwrap_or(usize::MAX);
    nursery
}
