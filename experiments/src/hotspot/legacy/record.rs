//! One pause in JDK 8's format, and its translation into the terms of the unified log.

use super::Emit;
use crate::hotspot::fact::{Fact, Message, Stamp};
use crate::hotspot::figures::{MILLISECOND_NS, after, last_word, occupancy, scaled, seconds, size};
use crate::profile::Occupancy;

/// The parts that G1 divides a pause into. The other lines of its details are parts of these.
const G1_PHASES: [&str; 8] = [
    "Root Region Scan Waiting",
    "Parallel Time",
    "Code Root Fixup",
    "Code Root Migration",
    "Code Root Purge",
    "String Dedup Fixup",
    "Clear CT",
    "Other",
];

/// No real pause has more timed parts than this.
const MOST_PHASES: usize = 64;

/// Whether the text after a bracket begins a pause.
pub(super) fn opens(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("GC").or_else(|| text.strip_prefix("Full GC")) else { return false };
    let rest = rest.trim_start_matches([' ', '-']);
    rest.is_empty()
        || rest.starts_with(|c: char| c.is_ascii_digit() || c == '(' || c == '[' || c == '#')
        || ["pause", "remark", "cleanup", "Before GC"].iter().any(|word| rest.starts_with(word))
}

/// The collector that the header's flags select.
pub(super) fn collector_of_flags(flags: &str) -> Option<&'static str> {
    let collectors = [
        ("+UseConcMarkSweepGC", "cms"),
        ("+UseG1GC", "g1"),
        ("+UseParallelGC", "parallel"),
        ("+UseParallelOldGC", "parallel"),
        ("+UseParNewGC", "parnew"),
        ("+UseSerialGC", "serial"),
    ];
    collectors.into_iter().find(|(flag, _)| flags.contains(flag)).map(|(_, collector)| collector)
}

/// The duration in a final `, 0.0035825 secs`.
fn duration(text: &str) -> Option<u64> {
    seconds(last_word(text.strip_suffix(" secs")?)?.1)
}

/// The last `17K->7K(47K)` in `text`.
fn change(text: &str) -> Option<Occupancy> {
    text.split_ascii_whitespace().rev().find_map(occupancy)
}

/// The last `17K(47K)` in `text`, which is all that the marking pauses of CMS give.
fn level(text: &str) -> Option<Occupancy> {
    text.split_ascii_whitespace().rev().find_map(|word| {
        let (used, rest) = size(word)?;
        Some(Occupancy { before: used, after: used, capacity: Some(size(rest.strip_prefix('(')?)?.0) })
    })
}

#[derive(Default)]
pub(super) struct Record {
    pub start: Stamp,
    /// What stands directly inside the record's brackets.
    pub text: String,
    collector: Option<&'static str>,
    /// The kind, if a bracket inside shows it.
    kind: Option<&'static str>,
    failure: Option<&'static str>,
    has_scavenged: bool,
    heap: Option<Occupancy>,
    young: Option<Occupancy>,
    old: Option<Occupancy>,
    phases: Vec<(String, u64)>,
    cpu_ns: Option<u64>,
}

impl Record {
    pub fn new(start: Stamp) -> Self {
        Self { start, ..Self::default() }
    }

    pub fn ns(&self) -> Option<u64> {
        duration(&self.text)
    }

    /// Whether this is a remark of CMS, in which a young collection may yet begin.
    pub fn awaits_scavenge(&self) -> bool {
        self.kind == Some("Remark") && !self.has_scavenged
    }

    /// Takes the text of a bracket that has closed inside the record.
    pub fn add_inner(&mut self, text: &str, is_direct: bool) {
        let is_named = |names: &[&str]| names.iter().any(|name| text.starts_with(name));
        if text.contains("(promotion failed)") {
            self.failure = Some("promotion failed");
        }
        if is_named(&["ParNew", "ASParNew", "DefNew", "PSYoungGen"]) {
            self.young = change(text);
            let collector = match text.as_bytes()[0..2] {
                [b'D', _] => "serial",
                [b'P', b'S'] => "parallel",
                _ => "parnew",
            };
            self.collector.get_or_insert(collector);
        } else if is_named(&["Tenured", "ParOldGen", "PSOldGen", "CMS", "ASCMS"]) && !is_named(&["CMS Perm"])
        {
            // A young collection that goes on to the old generation is a full one, whatever its head says.
            (self.kind, self.old) = (Some("Full"), change(text));
            if is_named(&["CMS", "ASCMS"]) {
                self.collector = Some("cms");
            }
            let interruptions = ["concurrent mode failure", "concurrent mode interrupted"];
            self.failure = interruptions.into_iter().find(|words| text.contains(words)).or(self.failure);
        } else if is_named(&["1 CMS-initial-mark", "1 ASCMS-initial-mark"]) {
            (self.kind, self.collector) = (Some("Initial Mark"), Some("cms"));
        } else if is_named(&["YG occupancy", "1 CMS-remark", "1 ASCMS-remark"]) {
            (self.kind, self.collector) = (Some("Remark"), Some("cms"));
        } else if opens(text) {
            // This is the young collection inside a remark, whose time the remark's includes.
            (self.has_scavenged, self.heap) = (true, change(text));
            self.add_phase("Scavenge", duration(text));
        } else if is_direct && !is_named(&["Times"]) {
            let name =
                text.split(|c: char| c.is_ascii_digit() || c == ',' || c == ':').next().unwrap_or_default();
            self.add_phase(name.trim_ascii(), duration(text));
        }
    }

    fn add_phase(&mut self, name: &str, ns: Option<u64>) {
        if self.phases.len() < MOST_PHASES {
            self.phases.extend(ns.map(|ns| (name.to_owned(), ns)));
        }
    }

    /// Takes the text of a bracket that follows the record. Returns whether it said more about the pause.
    pub fn add_sequel(&mut self, text: &str) -> bool {
        let Some((name, figures)) = text.split_once(": ") else { return false };
        match name {
            "Times" => {
                let times = || Some(seconds(after(figures, "user=")?)? + seconds(after(figures, "sys=")?)?);
                self.cpu_ns = self.cpu_ns.or_else(times);
            }
            "Eden" => {
                let mut spaces = figures.split_ascii_whitespace().filter_map(occupancy);
                if let (Some(eden), Some(survivors), heap) = (spaces.next(), spaces.next(), spaces.next()) {
                    let (before, after) = (eden.before + survivors.before, eden.after + survivors.after);
                    (self.young, self.heap) = (Some(Occupancy { before, after, capacity: None }), heap);
                }
            }
            _ if G1_PHASES.contains(&name) => {
                self.add_phase(name, scaled(figures, MILLISECOND_NS).map(|(ns, _)| ns))
            }
            _ => return false,
        }
        true
    }

    /// What stands in the first parentheses, if that is a cause.
    fn cause(&self) -> Option<&str> {
        let head = self.text.trim_start_matches("Full ").trim_start_matches("GC").trim_start_matches("--");
        let rest = head.trim_start_matches(" pause").strip_prefix(" (")?;
        let length = if rest.starts_with("System.gc()") { "System.gc()".len() } else { rest.find(')')? };
        Some(&rest[..length]).filter(|cause| !["young", "mixed", "partial"].contains(cause))
    }

    /// The pause's title in the unified log, and the collector that only has such pauses.
    fn title(&self) -> (&'static str, Option<&'static str>) {
        let text = self.text.as_str();
        match (self.cause(), self.kind) {
            (Some("CMS Initial Mark"), _) => ("Initial Mark", Some("cms")),
            (Some("CMS Final Remark"), _) => ("Remark", Some("cms")),
            (Some("Ergonomics"), _) if text.starts_with("Full") => ("Full", Some("parallel")),
            (_, Some(kind)) => (kind, None),
            _ if text.starts_with("Full") => ("Full", None),
            _ if text.starts_with("GC remark") => ("Remark", Some("g1")),
            _ if text.starts_with("GC cleanup") => ("Cleanup", Some("g1")),
            _ if text.contains("(mixed)") || text.contains("(partial)") => ("Young (Mixed)", Some("g1")),
            _ if text.contains("(initial-mark)") => ("Young (Concurrent Start)", Some("g1")),
            _ if text.starts_with("GC pause") => ("Young (Normal)", Some("g1")),
            // With neither causes nor details, the two marking pauses of CMS look alike.
            (None, _) if !text.contains("->") => ("Initial Mark or Remark", Some("cms")),
            _ => ("Young", None),
        }
    }

    fn description(&self, title: &str) -> String {
        let is_exhausted = self.text.contains("(to-space ")
            || self.text.contains(")--") && self.text.starts_with("GC pause");
        let failure = match self.failure {
            None if is_exhausted => Some("to-space exhausted"),
            None if self.text.contains("--") => Some("promotion failed"),
            failure => failure,
        };
        let cause = self.cause().filter(|cause| !cause.starts_with("CMS "));
        [cause, failure].into_iter().flatten().fold(title.to_owned(), |text, part| format!("{text} ({part})"))
    }

    pub fn emit(self, emit: &mut Emit<'_>) {
        let Some(ns) = self.ns() else { return };
        let stamp = self.start;
        let (title, collector) = self.title();
        if let Some(collector) = collector.or(self.collector) {
            emit(Fact::new(stamp, Message::Collector(collector), ""));
        }
        for (name, ns) in &self.phases {
            emit(Fact::new(stamp, Message::Phase(*ns), name));
        }
        let heap = self.heap.or_else(|| change(&self.text)).or_else(|| level(&self.text));
        let old = match (heap, self.young, self.old) {
            // By the time that the old generation is collected, a failed young collection has added to it.
            (Some(heap), Some(young), old) => Some(Message::Old {
                before: heap.before.saturating_sub(young.before),
                after: old.map_or(heap.after.saturating_sub(young.after), |old| old.after),
            }),
            (_, _, old) => old.map(|old| Message::Old { before: old.before, after: old.after }),
        };
        if let Some(old) = old {
            emit(Fact::new(stamp, old, ""));
        }
        emit(Fact::new(stamp, Message::Pause { heap, ns }, &self.description(title)));
        if let Some(ns) = self.cpu_ns {
            emit(Fact::new(stamp, Message::Cpu(ns), ""));
        }
    }
}
