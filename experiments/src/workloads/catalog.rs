//! Every built-in workload, with its parameters.

use super::Kind::{Choice, Count, Ratio, Size};
use super::native::{self, LIFETIMES, PATTERNS, SHAPES, SIZES};
use super::{Kind, Param};
use crate::text::unknown;
use anyhow::Result;

/// Where a workload's code is.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// A function over the Mutator API, which needs no JDK.
    Rust(native::Main),
    /// A class of the package `gclab.workloads`, and the jars that it needs.
    Java {
        /// The simple name of the main class.
        class: &'static str,
        /// The Debian package that has the jars.
        package: &'static str,
        /// The starts of the jars' file names.
        jars: &'static [&'static str],
    },
}

/// A workload that ships with gclab.
#[derive(Debug)]
pub struct Builtin {
    /// The name that runs it.
    pub name: &'static str,
    /// What it does, in one line.
    pub about: &'static str,
    /// Its code.
    pub source: Source,
    /// Whether it runs a real program.
    pub is_application: bool,
    params: &'static [&'static [Param]],
    /// The `name=value` words in which it departs from its parameters' defaults.
    preset: &'static str,
}

impl Builtin {
    /// Its parameters.
    pub fn params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        self.params.iter().copied().flatten()
    }

    /// This workload's default for one of its parameters.
    pub fn default(&self, param: &Param) -> &'static str {
        let preset = self.preset.split(' ').find_map(|word| word.strip_prefix(param.name)?.strip_prefix('='));
        preset.unwrap_or(param.default)
    }
}

/// The workload of this name, in any letter case.
pub fn find(name: &str) -> Result<&'static Builtin> {
    let found = CATALOG.iter().find(|builtin| builtin.name.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| unknown("workload", name, CATALOG.iter().map(|builtin| builtin.name)))
}

const fn param(name: &'static str, kind: Kind, default: &'static str, about: &'static str) -> Param {
    Param { name, kind, default, about }
}

const LIVE: Param = param("live", Size(1 << 10, 1 << 36), "16m", "data that stays reachable");
const ALLOCATE: Param =
    param("allocate", Size(0, 1 << 46), "512m", "allocation after the live data is built");
const THREADS: Param = param("threads", Count(1, 1024), "2", "threads that share the work");
const WARMUP: Param =
    param("warmup", Count(0, 1000), "0", "iterations in the same process before the measured one");

const GENERATOR: &[Param] = &[
    LIVE,
    THREADS,
    param("shape", Choice(&SHAPES), "tree", "how the objects of a structure are linked"),
    param("objects", Count(1, 1 << 24), "31", "objects in a structure"),
    param("size", Size(0, 1 << 28), "0", "mean size of the array that each object holds; 0 for none"),
    param("sizes", Choice(&SIZES), "fixed", "how those sizes are distributed"),
    param("survival", Ratio(1.0), "0.1", "share of structures that replace a live one; the rest die at once"),
    param("lifetimes", Choice(&LIFETIMES), "exponential", "how long those structures live"),
    param("mutation", Ratio(1000.0), "0.01", "changes to the live data for each object allocated"),
    param("contention", Ratio(1.0), "0", "share of structures built while holding one shared lock"),
];

const SERVER: &[Param] = &[
    param("requests", Count(1, 100_000_000), "20000", "requests to serve"),
    param("rate", Count(1, 100_000_000), "10000", "mean arrivals a second, at exponential intervals"),
    param("work", Count(1, 1 << 20), "20", "structures that a request builds"),
];

const SESSIONS: &[Param] = &[
    param(
        "shape",
        Choice(&["arrays", "trees", "map", "graph", "queue"]),
        "arrays",
        "how the live data is linked",
    ),
    param(
        "phases",
        Count(1, 1 << 20),
        "1",
        "equal phases, in which a tenth and all of the new data survive by turns",
    ),
];

const LOCKS: &[Param] = &[
    THREADS,
    param("pattern", Choice(&PATTERNS), "owner", "how threads share the locks"),
    param("operations", Count(1, 1 << 40), "20000000", "lock acquisitions in all"),
    param("locks", Count(1, 1 << 24), "1000", "objects in a batch of locks, or places in the queue"),
];

const SCALE: &[Param] =
    &[WARMUP, param("scale", Count(0, 1000), "1", "multiplies the work; 0 is a smoke run")];
const JAVA_HEAP: &[Param] = &[WARMUP, LIVE, ALLOCATE, Param { default: "1", ..THREADS }];
const STORES: &[Param] = &[
    WARMUP,
    param("stores", Count(1, 1 << 40), "400000000", "stores of a reference"),
    param(
        "edges",
        Choice(&["young-to-young", "old-to-old", "old-to-young"]),
        "old-to-young",
        "where they lead",
    ),
];
const SHARED: Param = param("shared", Count(1, 1 << 20), "1", "locks that contending threads take in turn");

const fn generated(name: &'static str, preset: &'static str, about: &'static str) -> Builtin {
    Builtin {
        name,
        about,
        source: Source::Rust(native::churn),
        is_application: false,
        params: &[GENERATOR, &[ALLOCATE]],
        preset,
    }
}

const fn locking(name: &'static str, preset: &'static str, about: &'static str) -> Builtin {
    Builtin {
        name,
        about,
        source: Source::Rust(native::locks),
        is_application: false,
        params: &[LOCKS],
        preset,
    }
}

const fn java(
    (name, class): (&'static str, &'static str),
    params: &'static [&'static [Param]],
    preset: &'static str,
    about: &'static str,
) -> Builtin {
    Builtin {
        name,
        about,
        source: Source::Java { class, package: "", jars: &[] },
        is_application: false,
        params,
        preset,
    }
}

const fn application(
    (name, class): (&'static str, &'static str),
    package: &'static str,
    jars: &'static [&'static str],
    about: &'static str,
) -> Builtin {
    Builtin {
        name,
        about,
        source: Source::Java { class, package, jars },
        is_application: true,
        params: &[SCALE],
        preset: "",
    }
}

/// The built-in workloads. The first is the default.
pub static CATALOG: &[Builtin] = &[
    generated(
        "mixed",
        "size=24 sizes=uniform lifetimes=heavy-tailed threads=1 live=12m",
        "most objects die young; the rest live for widely varying times",
    ),
    generated("young", "survival=0 mutation=0 live=4m", "everything dies young"),
    generated("trees", "objects=1023 survival=0.2 mutation=0", "binary trees, replaced at random"),
    generated(
        "lists",
        "shape=list objects=4096 lifetimes=fixed mutation=0",
        "long lists, which cannot be traced in parallel",
    ),
    generated(
        "graph",
        "shape=graph objects=2048 mutation=0.2 allocate=384m",
        "random graphs with many writes to old objects",
    ),
    generated(
        "cache",
        "shape=array objects=2 size=200 sizes=uniform survival=0.5 lifetimes=fixed",
        "entries that all outlive the young generation",
    ),
    generated(
        "large",
        "shape=list objects=1 size=512k sizes=uniform allocate=2g",
        "arrays of up to a megabyte",
    ),
    generated(
        "fragment",
        "shape=list objects=1 size=400 sizes=heavy-tailed survival=0.5",
        "long-lived objects of very mixed sizes",
    ),
    generated(
        "contended",
        "threads=8 contention=0.25 allocate=384m",
        "threads that allocate while they compete for a lock",
    ),
    Builtin {
        name: "server",
        about: "requests that arrive on a schedule; latency counts from the scheduled time",
        source: Source::Rust(native::server),
        is_application: false,
        params: &[GENERATOR, SERVER],
        preset: "threads=1",
    },
    locking("lock-owner", "operations=50000000", "each thread locks only its own objects"),
    locking("lock-handoff", "pattern=handoff", "objects locked by one thread pass to another"),
    locking("lock-contention", "pattern=contention threads=4", "all threads compete for one lock"),
    locking(
        "lock-queue",
        "pattern=queue operations=4000000 locks=64",
        "producers and consumers that wait and notify",
    ),
    java(
        ("java-trees", "Trees"),
        &[JAVA_HEAP],
        "allocate=1g",
        "binary trees of many depths beside a long-lived one",
    ),
    java(("java-cache", "Cache"), &[JAVA_HEAP], "allocate=768m", "an LRU cache with skewed keys"),
    java(
        ("java-graph", "Graph"),
        &[JAVA_HEAP],
        "allocate=192m",
        "a random graph whose nodes and edges keep changing",
    ),
    java(
        ("java-queue", "Backlog"),
        &[JAVA_HEAP],
        "allocate=1g",
        "a linked queue whose backlog swells and drains",
    ),
    java(
        ("java-humongous", "Humongous"),
        &[JAVA_HEAP],
        "allocate=2g",
        "arrays of megabytes among small garbage",
    ),
    java(
        ("java-fragment", "Fragmentation"),
        &[JAVA_HEAP],
        "allocate=1g",
        "scattered survivors, then objects too large for the gaps",
    ),
    java(
        ("java-index", "Index"),
        &[JAVA_HEAP],
        "allocate=256m",
        "an inverted index of strings, in segments that expire",
    ),
    java(
        ("java-versions", "Versions"),
        &[JAVA_HEAP],
        "",
        "an immutable table that is updated by copying paths",
    ),
    java(("java-stores", "Stores"), &[STORES], "", "stores of references, with no allocation"),
    java(
        ("java-temporaries", "Temporaries"),
        &[&[WARMUP, ALLOCATE]],
        "allocate=2g",
        "small objects that never leave their method",
    ),
    java(
        ("java-server", "Server"),
        &[&[WARMUP, LIVE, THREADS], SERVER, SESSIONS],
        "threads=1",
        "requests that arrive on a schedule",
    ),
    java(
        ("java-locks", "Locks"),
        &[&[WARMUP], LOCKS, &[SHARED]],
        "operations=100000000",
        "`synchronized` in the four patterns of the lock workloads",
    ),
    application(
        ("h2", "Bank"),
        "libh2-java",
        &["h2.jar"],
        "bank transfers from four threads on an in-memory H2 database",
    ),
    application(("javac", "Compile"), "", &[], "the JDK's compiler on generated sources"),
    application(
        ("jython", "Python"),
        "jython",
        &["jython.jar"],
        "a Python script that searches random graphs",
    ),
    application(
        ("lucene", "Search"),
        "liblucene8-java",
        &["lucene-core-8"],
        "four threads index text with Lucene, then search it",
    ),
    application(
        ("xalan", "Reports"),
        "libxalan2-java",
        &["xalan2.jar", "serializer.jar", "xercesImpl.jar"],
        "four threads turn orders into HTML with Xalan",
    ),
    application(
        ("derby", "Warehouse"),
        "libderby-java",
        &["derby.jar"],
        "sales are loaded into an in-memory Derby database, and four threads query them",
    ),
    application(("ecj", "Build"), "libecj-java", &["ecj.jar"], "Eclipse's Java compiler on random programs"),
    application(
        ("fop", "Books"),
        "libfop-java",
        &[
            "fop-core.jar",
            "fop-events.jar",
            "fop-util.jar",
            "xmlgraphics-commons.jar",
            "commons-io.jar",
            "commons-logging.jar",
            "batik-all.jar",
        ],
        "FOP lays out books of paragraphs and tables as PDF",
    ),
    application(
        ("gson", "Documents"),
        "libgoogle-gson-java",
        &["gson.jar"],
        "four threads edit JSON trees and bind them to objects with Gson",
    ),
    application(
        ("rhino", "Spreadsheet"),
        "librhino-java",
        &["rhino.jar"],
        "a spreadsheet in JavaScript, whose formulas become closures",
    ),
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workloads::Workload;

    #[test]
    fn every_preset_sets_parameters_that_exist() {
        for builtin in CATALOG {
            let mut workload = Workload::builtin(builtin.name).unwrap();
            let defaults = workload.definition();
            for (name, value) in builtin.preset.split_whitespace().map(|word| word.split_once('=').unwrap()) {
                workload.set(name, value).unwrap();
            }
            assert_eq!(workload.definition(), defaults);
        }
    }
}
