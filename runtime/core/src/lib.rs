//! Heap memory, objects, locks, threads, safepoints and the Collector trait.
