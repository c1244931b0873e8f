//! Tells the lines of JDK 8's format from a program's output. They have no decorations to go by.

use memchr::memmem::Finder;
use std::sync::LazyLock;

use super::record::opens;

/// What the lines of a record contain, if they do not open one.
const PARTS: [&str; 9] =
    [" secs]", "K->", "[Eden: ", " ms]", " ms, GC Workers", "[ParNew", "[DefNew", "[CMS", "[Tenured"];

/// What the other lines contain: the header, and the reports that further `-XX:+Print…` flags add.
const OTHERS: [&str; 33] = [
    " (ms): ",
    "Min: ",
    "- age ",
    "Desired survivor size ",
    "Total time for which application threads",
    "Application time: ",
    "CommandLine flags:",
    " JRE (",
    "k page, physical ",
    "GC log file ",
    " GC invocations=",
    "K, used ",
    "% used [0x",
    "K, committed ",
    "  region size ",
    "[G1Ergonomics ",
    "AdaptiveSize",
    "avg_survived_padded_avg",
    "Statistics for BinaryTreeDictionary",
    "------------------------------------",
    "Total Free Space: ",
    "Max   Chunk Size: ",
    "Number of Blocks: ",
    "Av.  Block  Size: ",
    "Tree      Height: ",
    "CMS: Large ",
    "CMS: abort preclean",
    "Before GC:",
    "After GC:",
    "TLAB totals: ",
    "TLAB: gc thread: ",
    "(concurrent mode ",
    "(promotion failed)",
];

fn finders(texts: &'static [&str]) -> Vec<Finder<'static>> {
    texts.iter().map(Finder::new).collect()
}

fn contains_any(line: &str, finders: &[Finder<'_>]) -> bool {
    finders.iter().any(|finder| finder.find(line.as_bytes()).is_some())
}

/// Whether the brackets of `line` may be those of a record.
pub(super) fn has_part_of_record(line: &str) -> bool {
    static FINDERS: LazyLock<Vec<Finder<'_>>> = LazyLock::new(|| finders(&PARTS));
    contains_any(line, &FINDERS) || opens_record(line)
}

fn opens_record(line: &str) -> bool {
    memchr::memchr_iter(b'[', line.as_bytes())
        .any(|at| opens(&line[at + 1..]) || line[at..].starts_with("[GC concurrent-"))
}

/// Whether `line` belongs to such a log. Once the log `has_begun`, less is enough to tell.
pub(in crate::hotspot) fn is_of_log(line: &str, has_begun: bool) -> bool {
    static FINDERS: LazyLock<Vec<Finder<'_>>> = LazyLock::new(|| finders(&OTHERS));
    if has_begun {
        let is_word = |word| {
            line.strip_suffix(word).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with([' ', '=']))
        };
        return has_part_of_record(line) || contains_any(line, &FINDERS) || is_word("Heap") || is_word("}");
    }
    opens_record(line)
        || line.contains(" secs]")
        || line.contains("CommandLine flags: -XX:")
        || line.contains("GC log file created ")
        || line.contains(" VM (") && line.contains(" JRE (")
}
