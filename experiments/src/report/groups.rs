//! Sorts records into what may be compared (sections) and what may be averaged (groups).

use super::measures::{Ideal, Measure};
use crate::results::{Machine, Record, Setup, Status};
use crate::stats::{Distribution, Estimate};
use crate::text::{mb, plain, rounded, slug};
use std::collections::{BTreeMap, BTreeSet};

/// Collectors in the order of tables and legends. Any others follow by name.
const ORDER: [&str; 8] =
    ["serial", "parnew", "parallel", "scavenge-serial-old", "cms", "serial-cms", "g1", "epsilon"];

/// One workload on one machine, or all the logs.
pub(super) struct Section<'a> {
    pub title: String,
    /// The start of its files' names, which no other section shares.
    pub slug: String,
    pub machine: Option<Machine>,
    pub groups: Vec<Group<'a>>,
    pub has_many_heaps: bool,
}

/// The repetitions of one setup.
pub(super) struct Group<'a> {
    pub setup: &'a Setup,
    /// The collector, with the VM and its build where those are needed to tell it apart.
    pub series: String,
    /// The options in which it differs from others of its series, as names and values.
    pub varied: Vec<(String, String)>,
    /// The series and whatever else differs within the section.
    pub label: String,
    pub runs: Vec<&'a Record>,
    /// The runs that completed. Every mean, distribution and curve comes from these alone.
    pub completed: Vec<&'a Record>,
    pub pauses: Distribution,
    pub latencies: Distribution,
    pub ideal: Ideal,
}

/// `-XX:NewRatio=3` as `NewRatio` and `3`, and `-XX:-UseTLAB` as `UseTLAB` and `off`.
pub(super) fn split_option(option: &str) -> (String, String) {
    let (name, value) = if let Some(name) = option.strip_prefix("-XX:+") {
        (name, "on")
    } else if let Some(name) = option.strip_prefix("-XX:-") {
        (name, "off")
    } else if ["-Xms", "-Xmn", "-Xss"].iter().any(|size| option.starts_with(size)) {
        option[1..].split_at(3)
    } else {
        let bare = option.strip_prefix("-XX:").unwrap_or(option.trim_start_matches('-'));
        bare.split_once('=').unwrap_or((bare, "on"))
    };
    (name.to_owned(), value.to_owned())
}

/// Orders the values of an option: numbers and sizes by size, then words by spelling.
pub(super) fn value_order(value: &str) -> (u64, String) {
    (crate::text::parse_size(value).unwrap_or(u64::MAX), value.to_owned())
}

/// Options as `name=value` words.
pub(super) fn option_words<'o>(options: impl IntoIterator<Item = &'o (String, String)>) -> String {
    options.into_iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

/// Joins the parts that are not empty.
pub(super) fn joined(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

/// `name`, or `name-2`, `name-3` and so on if that is taken.
pub(super) fn unique_slug(name: &str, taken: &mut BTreeSet<String>) -> String {
    let first = slug(name);
    let mut candidates = [first.clone()].into_iter().chain((2..).map(|number| format!("{first}-{number}")));
    candidates.find(|candidate| taken.insert(candidate.clone())).expect("the numbers do not end")
}

pub(super) fn sections(records: &[Record], pool_hosts: bool) -> Vec<Section<'_>> {
    let mut keyed: BTreeMap<_, BTreeMap<&Setup, Vec<&Record>>> = BTreeMap::new();
    for record in records {
        let key = record.machine.clone().map(|machine| {
            let host = if pool_hosts { "pooled hosts".to_owned() } else { machine.host.clone() };
            (&record.setup.workload, &record.setup.definition, Machine { host, ..machine })
        });
        keyed.entry(key).or_default().entry(&record.setup).or_default().push(record);
    }
    let many_machines = keyed.keys().flatten().map(|key| &key.2).collect::<BTreeSet<_>>().len() > 1;
    let (mut slugs, mut titles) = (BTreeSet::new(), BTreeMap::<String, u32>::new());
    let section = |(key, setups): (Option<(&String, _, Machine)>, _)| {
        let mut title = match &key {
            None => "GC logs".to_owned(),
            Some((workload, _, machine)) if many_machines => format!("{workload} on {}", machine.host),
            Some((workload, ..)) => (*workload).clone(),
        };
        let namesakes = titles.entry(title.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *namesakes > 1 {
            title = format!("{title} ({namesakes})");
        }
        Section::new(unique_slug(&title, &mut slugs), title, key.map(|key| key.2), setups)
    };
    keyed.into_iter().map(section).collect()
}

impl<'a> Section<'a> {
    fn new(
        slug: String,
        title: String,
        machine: Option<Machine>,
        setups: BTreeMap<&'a Setup, Vec<&'a Record>>,
    ) -> Self {
        let mut builds: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        let mut by_vm: BTreeMap<_, Vec<&Record>> = BTreeMap::new();
        let mut by_series: BTreeMap<_, Vec<&Setup>> = BTreeMap::new();
        for (&setup, runs) in &setups {
            builds.entry(&setup.vm).or_default().insert(&setup.build);
            by_vm.entry((&setup.vm, &setup.build)).or_default().extend(runs);
            by_series.entry((&setup.vm, &setup.collector)).or_default().push(setup);
        }
        let ideals: BTreeMap<_, _> = by_vm.into_iter().map(|(vm, runs)| (vm, Ideal::of(&runs))).collect();
        let common = |setups: Vec<&'a Setup>| {
            setups[0]
                .options
                .iter()
                .filter(|option| setups.iter().all(|setup| setup.options.contains(option)))
                .collect::<Vec<_>>()
        };
        let common: BTreeMap<_, _> =
            by_series.into_iter().map(|(series, setups)| (series, common(setups))).collect();
        let heaps =
            setups.keys().filter(|setup| setup.heap != Setup::AS_NEEDED).map(|setup| setup.heap_bytes);
        let has_many_heaps = heaps.collect::<BTreeSet<_>>().len() > 1;

        let group = |(setup, mut runs): (&'a Setup, Vec<&'a Record>)| {
            runs.sort_by_key(|record| (record.run, &record.started));
            let completed: Vec<_> =
                runs.iter().copied().filter(|record| record.status == Status::Ok).collect();
            let differs = |option: &&String| !common[&(&setup.vm, &setup.collector)].contains(option);
            let mut group = Group {
                setup,
                series: series(setup, machine.is_some(), &builds),
                varied: setup.options.iter().filter(differs).map(|option| split_option(option)).collect(),
                label: String::new(),
                pauses: Distribution::merged(
                    completed.iter().flat_map(|record| record.profile.pauses.values()),
                ),
                latencies: Distribution::merged(completed.iter().map(|record| &record.latencies)),
                ideal: ideals[&(&setup.vm, &setup.build)],
                runs,
                completed,
            };
            let heap = if has_many_heaps && !group.is_baseline() { group.heap() } else { String::new() };
            group.label = joined(&[&group.series, &heap, &option_words(&group.varied)]);
            group
        };
        let mut groups: Vec<_> = setups.into_iter().map(group).collect();
        groups.sort_by_cached_key(|group| {
            let rank = ORDER.iter().position(|name| *name == group.setup.collector).unwrap_or(ORDER.len());
            let values: Vec<_> =
                group.varied.iter().map(|(name, value)| (name.clone(), value_order(value))).collect();
            (
                rank,
                &group.setup.collector,
                !group.is_gclab(),
                group.series.clone(),
                group.setup.heap_bytes,
                values,
            )
        });
        Self { title, slug, machine, groups, has_many_heaps }
    }

    /// The groups with a completed run.
    pub fn measured(&self) -> impl Iterator<Item = &Group<'a>> + Clone {
        self.groups.iter().filter(|group| !group.completed.is_empty())
    }

    pub fn runs(&self) -> impl Iterator<Item = &'a Record> + Clone {
        self.groups.iter().flat_map(|group| group.runs.iter().copied())
    }

    /// Whether wall time tells how fast a collector is. It does not for unrelated logs, nor for a
    /// server whose schedule sets its length.
    pub fn is_timed(&self) -> bool {
        self.machine.is_some() && self.groups.iter().all(|group| group.latencies.is_empty())
    }

    /// The names of the varied options.
    pub fn varied(&self) -> BTreeSet<&str> {
        self.groups.iter().flat_map(|group| &group.varied).map(|(name, _)| name.as_str()).collect()
    }
}

fn series(setup: &Setup, was_run: bool, builds: &BTreeMap<&str, BTreeSet<&str>>) -> String {
    let Setup { vm, collector, build, workload, heap, .. } = setup;
    if !was_run {
        return format!("{workload} ({collector})");
    }
    let mut name =
        if builds.len() > 1 || vm != Setup::GCLAB { format!("{vm} {collector}") } else { collector.clone() };
    if builds[vm.as_str()].len() > 1 {
        name = format!("{name} [{build}]");
    }
    if heap == Setup::AS_NEEDED { format!("{name} (no GC)") } else { name }
}

impl<'a> Group<'a> {
    pub fn is_gclab(&self) -> bool {
        self.setup.vm == Setup::GCLAB
    }

    /// Whether it collects nothing, in a heap as large as it needs.
    pub fn is_baseline(&self) -> bool {
        self.setup.heap == Setup::AS_NEEDED
    }

    /// Whether its heap is the smallest that it completes in.
    pub fn is_minimum(&self) -> bool {
        self.setup.heap == Setup::MINIMUM
    }

    /// The heap for a reader: `2x = 40 MB`, `64 MB` or `as needed: 800 MB`.
    pub fn heap(&self) -> String {
        let Some(bytes) = self.runs.iter().filter_map(|record| record.heap_bytes()).max() else {
            return self.setup.heap.clone();
        };
        match self.setup.heap_bytes {
            Some(_) if self.setup.heap.ends_with('x') || self.is_minimum() => {
                format!("{} = {} MB", self.setup.heap, plain(mb(bytes)))
            }
            Some(_) => format!("{} MB", plain(mb(bytes))),
            None if self.is_baseline() => format!("{}: {} MB", self.setup.heap, rounded(mb(bytes))),
            None => format!("up to {} MB", rounded(mb(bytes))),
        }
    }

    /// The series with its varied options, except the one named `but`.
    pub fn series_with_options(&self, but: &str) -> String {
        joined(&[&self.series, &option_words(self.varied.iter().filter(|(name, _)| name != but))])
    }

    /// The value of an option, whether it was varied or not.
    pub fn option(&self, name: &str) -> Option<String> {
        self.setup
            .options
            .iter()
            .map(|option| split_option(option))
            .rfind(|option| option.0 == name)
            .map(|option| option.1)
    }

    /// The pause goal in milliseconds: as given, or else G1's default.
    pub fn pause_goal_ms(&self) -> Option<f64> {
        let default = (self.setup.collector == "g1" && self.runs[0].machine.is_some()).then_some(200.0);
        self.option("MaxGCPauseMillis").map_or(default, |goal| goal.parse().ok())
    }

    pub fn estimate(&self, measure: &Measure) -> Option<Estimate> {
        Estimate::of(self.completed.iter().filter_map(|record| measure.of(record, self.ideal)))
    }

    /// The completed run of median length, which timelines show.
    pub fn typical_run(&self) -> Option<&'a Record> {
        let mut runs = self.completed.clone();
        runs.sort_by_key(|record| record.wall_ns);
        runs.get(runs.len() / 2).copied()
    }

    /// The pauses of each kind, over the completed runs.
    pub fn pauses_by_kind(&self) -> BTreeMap<&'a str, Distribution> {
        let kinds: BTreeSet<&String> =
            self.completed.iter().flat_map(|record| record.profile.pauses.keys()).collect();
        let merged = |kind| {
            Distribution::merged(self.completed.iter().filter_map(|record| record.profile.pauses.get(kind)))
        };
        kinds.into_iter().map(|kind| (kind.as_str(), merged(kind))).collect()
    }
}

/// Gathers items under their keys, in the order in which the keys first appear.
pub(super) fn gathered<K: PartialEq, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let mut lists: Vec<(K, Vec<T>)> = Vec::new();
    for (key, item) in items {
        match lists.iter_mut().rfind(|(known, _)| *known == key) {
            Some((_, list)) => list.push(item),
            None => lists.push((key, vec![item])),
        }
    }
    lists
}
