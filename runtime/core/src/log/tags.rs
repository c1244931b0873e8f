//! The tags that selections may name.

/// The tag sets that the runtime, the JVM and the built-in collectors write. A collector adds others with
/// [`CollectorSpec::with_log_tags`](crate::CollectorSpec::with_log_tags).
pub const LOG_TAG_SETS: &[&str] = &[
    "biasedlocking",
    "class,load",
    "class,unload",
    "gc",
    "gc,age",
    "gc,cpu",
    "gc,ergo",
    "gc,heap",
    "gc,heap,exit",
    "gc,init",
    "gc,marking",
    "gc,phases",
    "gc,phases,start",
    "gc,promotion",
    "gc,start",
    "gc,tlab",
    "gc,verify",
    "logging",
    "monitorinflation",
    "safepoint",
];

/// More tags that HotSpot knows. Scripts written for it name them, so they earn a warning and not an error.
pub(super) const HOTSPOT_TAGS: &str = "add alloc annotation arguments attach barrier blocks bot breakpoint \
    bytecode cds census classhisto cleanup codecache compaction compilation condy constantpool constraints \
    container coops cset data datacreation dcmd decoder defaultmethods director dump dynamic event exceptions \
    fingerprint free freelist handshake hashtables humongous ihop iklass indy inlining install interpreter \
    itables jfr jit jni jvmci jvmti lambda library liveness loader malloc map mark membername memops metadata \
    metaspace methodcomparator methodhandles mirror mmu module monitormismatch nestmates nmethod nmt \
    normalize numa objecttagging obsolete oldobject oom oopmap oops oopstorage os owner pagesize parser patch \
    path perf periodic placeholders plab preorder preview protectiondomain ptrqueue purge record redefine ref \
    refine region reloc remset resolve sampling scavenge sealed setting smr stackbarrier stackmap stacktrace \
    stackwalk startup startuptime state stats streaming stringdedup stringtable subclass survivor suspend \
    sweep symboltable system table task thread throttle time timer tracking trimnative unshareable update \
    valuebasedclasses verification vmmutex vmoperation vmthread vtables vtablestubs workgang";
