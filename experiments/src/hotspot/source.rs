//! Which JVM a line came from, as far as its prefix tells.
//!
//! Only prefixes of known forms name a source, because a guess could split one JVM into many. Any other
//! prefix gives a hint, which is used if the lines make no sense as one JVM's.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Where lines come from. Those of different sources never belong to one run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Source {
    /// The host, pod, container or service, which outlives a restart.
    pub name: String,
    /// The process, or a wrapper's count of starts.
    pub process: String,
}

/// A prefix names its source within so many words.
const MOST_WORDS: usize = 8;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const LEVELS: [&str; 10] =
    ["INFO", "STATUS", "WARN", "WARNING", "ERROR", "DEBUG", "NOTICE", "FATAL", "stdout", "stderr"];

/// Whether a word is part of a time, a level or the like, which differ among the lines of one source.
fn varies(word: &str) -> bool {
    let word = word.trim_matches(['[', ']', '(', ')', '"', ',']);
    // Syslog puts a priority such as <14> before the date.
    let word = word.strip_prefix('<').and_then(|word| word.split_once('>')).map_or(word, |(_, rest)| rest);
    word.bytes().all(|byte| byte.is_ascii_digit() || b":-./,+TZ".contains(&byte))
        || [&MONTHS[..], &DAYS, &LEVELS].iter().any(|words| words.contains(&word))
}

fn append(text: &mut String, word: &str) {
    if !word.is_empty() {
        text.extend([if text.is_empty() { "" } else { " " }, word]);
    }
}

impl Source {
    /// Makes this a copy of `other`, without allocating for every line.
    pub fn reset(&mut self, other: &Self) {
        self.name.clone_from(&other.name);
        self.process.clone_from(&other.process);
    }

    /// `==`, for every line of a log. Most sources are empty, and comparing empty strings calls `memcmp` on dangling
    /// pointers, which takes its AVX-512 form longer than parsing the whole line.
    pub fn is(&self, other: &Self) -> bool {
        let same =
            |ours: &str, theirs: &str| if ours.is_empty() { theirs.is_empty() } else { ours == theirs };
        same(&self.name, &other.name) && same(&self.process, &other.process)
    }

    pub fn add_name(&mut self, name: &str) {
        append(&mut self.name, name);
    }

    pub fn add_process(&mut self, process: &str) {
        append(&mut self.process, process);
    }

    /// Adds what the prefix at the start of `text` says.
    pub fn add_prefix(&mut self, text: &str) {
        let mut words = [""; MOST_WORDS];
        words.iter_mut().zip(text.split_ascii_whitespace()).for_each(|(slot, word)| *slot = word);
        if let Some(pod) = words[0].strip_prefix("[pod/") {
            // kubectl logs --prefix
            self.add_name(pod.trim_end_matches(']'));
        } else if words[0].starts_with('<') && words[0].ends_with(">1") {
            // RFC 5424: <14>1 TIME HOST PROGRAM PID
            words[2..4].iter().for_each(|word| self.add_name(word));
            self.add_process(words[4]);
        } else if !self.add_syslog(&words) {
            self.add_columns(text);
        }
    }

    /// `TIME HOST PROGRAM[PID]:`, as syslog and most formats of journalctl have it.
    fn add_syslog(&mut self, words: &[&str; MOST_WORDS]) -> bool {
        if !varies(words[0]) {
            return false;
        }
        for pair in words.windows(2) {
            if let Some((program, process)) = pair[1].strip_suffix("]:").and_then(|tag| tag.split_once('[')) {
                let is_address = pair[0].matches('.').count() == 3;
                self.add_name(if is_address || !varies(pair[0]) { pair[0] } else { "" });
                self.add_name(program);
                self.add_process(process);
                return true;
            }
        }
        // Without a process, only the date of a syslog file tells the tag from the start of a message.
        let is_dated =
            MONTHS.iter().any(|month| words[0].ends_with(month)) && varies(words[1]) && varies(words[2]);
        let program = words[4].strip_suffix(':').filter(|program| is_dated && !varies(program));
        if let Some(program) = program {
            self.add_name(words[3]);
            self.add_name(program);
        }
        program.is_some()
    }

    /// Docker Compose's `web-1  | `, and the Tanuki wrapper's `INFO | jvm 1 | TIME | `.
    fn add_columns(&mut self, text: &str) {
        let Some((first, rest)) = text.split_once('|') else { return };
        let mut names = first.split_ascii_whitespace().filter(|word| !varies(word));
        if let (Some(name), None) = (names.next(), names.next())
            && first.ends_with(' ')
        {
            self.add_name(name);
        }
        let mut columns = [first].into_iter().chain(rest.split('|').take(2));
        if let Some(start) = columns.find_map(|column| column.trim_ascii().strip_prefix("jvm ")) {
            self.add_process(start);
        }
    }
}

/// A hash of the words of `prefix` that stay the same from line to line, and of `number`. It is 0 for neither.
pub(super) fn hint(prefix: &str, number: &str) -> u64 {
    let words = prefix.split([' ', '\t', ',']).filter(|word| !varies(word));
    let words = words.chain([number]).filter(|word| !word.is_empty());
    words.fold(0, |hash, word| xxh3_64_with_seed(word.as_bytes(), hash))
}
