//! The collectors that a program can choose from, by name or by `-XX:+Use…GC` flags.

use std::sync::Arc;

use crate::options::{FlagSpec, flags, nearest};
use crate::{Collector, Encoding, Events, Options, RefWidth, SetupError, Span, Waker};

/// What a collector is built from.
pub struct Setup<'a> {
    /// The reserved memory: as large as `-Xmx`, a whole number of pages. Its start is aligned to its
    /// size rounded up to a power of two, or to 32 MB if that is less.
    pub span: Span,
    /// The size that the heap starts at and never shrinks below, `-Xms`.
    pub initial_bytes: usize,
    /// The width of references.
    pub width: RefWidth,
    /// The options. One that the user gave and nobody reads is reported as having no effect.
    pub options: &'a Options,
    /// Where to report what happens outside pauses.
    pub events: &'a Arc<Events>,
    /// Wakes the collector's background threads.
    pub waker: &'a Waker,
}

/// The units in which a collector hands out and frees memory. The checker allows for them when it bounds the bytes in
/// use, and when it judges whether memory ran out too soon. The default is for a collector that compacts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Granularity {
    /// The size of a block or region, or 0. A few may be partly filled, and a pinned object may keep a whole one.
    pub block_bytes: usize,
    /// The unit that is freed around objects that a full collection leaves in place, or 0 if it compacts. An object
    /// may keep each line that it touches, and the next.
    pub line_bytes: usize,
}

type Build = dyn Fn(&Setup<'_>) -> Result<Box<dyn Collector>, SetupError> + Send + Sync;

/// How to name, select and build a collector.
#[derive(Clone)]
pub struct CollectorSpec {
    /// Its name for `--gc` and `-XX:Collector`, such as "serial".
    pub name: &'static str,
    /// One line about it, for `gclab collectors`.
    pub about: &'static str,
    /// The groups that it belongs to, such as "low-pause". `--gc` and plans take a group's name for its members.
    pub groups: &'static [&'static str],
    /// Whether `gclab compare` runs it when no collectors are named.
    pub is_compared_by_default: bool,
    /// What the log says after "Using", such as "Serial".
    pub banner: &'static str,
    /// The names of its `GarbageCollectorMXBean`s: one for young and mixed collections, and one for the rest. A
    /// collector without generations has only the second.
    pub bean_names: &'static [&'static str],
    /// The same for the beans that count its [cycles](crate::Cycle), if it reports those.
    pub cycle_bean_names: &'static [&'static str],
    /// The combinations of switches that select it, such as `"+UseParallelGC -UseParallelOldGC"`.
    pub selected_by: &'static [&'static str],
    /// The `-XX:` flags that it reads, beyond the runtime's.
    pub flags: Vec<&'static FlagSpec>,
    /// Flags of related collectors that it does not read. One that is given has no effect, and is not unknown.
    pub ignored_flags: Vec<&'static FlagSpec>,
    /// The tag sets of its log lines, such as "gc,sweep", beyond [`LOG_TAG_SETS`](crate::LOG_TAG_SETS).
    pub log_tags: Vec<&'static str>,
    /// For the checker: settings that make its rare paths common in a heap of under 1 MB. Each entry holds
    /// alternatives, of which a case takes one or none: `&["-XX:NewRatio=1", "-Xmn32k -XX:SurvivorRatio=1"]`.
    pub check_settings: Vec<&'static [&'static str]>,
    /// For the checker: its granularity in a heap that is set up so.
    pub granularity: fn(&Setup<'_>) -> Granularity,
    /// For the checker: the smallest heap that it works well in. No case has a smaller one.
    pub least_heap_bytes: usize,
    /// How it wants references kept in fields.
    pub encoding: Encoding,
    build: Arc<Build>,
}

impl CollectorSpec {
    /// A collector with no flags of its own.
    pub fn new<C: Collector + 'static>(
        name: &'static str,
        build: impl Fn(&Setup<'_>) -> Result<C, SetupError> + Send + Sync + 'static,
    ) -> Self {
        let build: Arc<Build> = Arc::new(move |setup| Ok(Box::new(build(setup)?)));
        Self {
            name,
            about: "",
            groups: &[],
            is_compared_by_default: true,
            banner: name,
            bean_names: &["Young Generation", "Old Generation"],
            cycle_bean_names: &[],
            selected_by: &[],
            flags: Vec::new(),
            ignored_flags: Vec::new(),
            log_tags: Vec::new(),
            check_settings: Vec::new(),
            granularity: |_| Granularity::default(),
            least_heap_bytes: 0,
            encoding: Encoding::Any,
            build,
        }
    }

    /// Sets [`groups`](Self::groups) and [`about`](Self::about).
    pub fn listed(self, groups: &'static [&'static str], about: &'static str) -> Self {
        Self { groups, about, ..self }
    }

    /// Clears [`is_compared_by_default`](Self::is_compared_by_default).
    pub fn compared_on_request(self) -> Self {
        Self { is_compared_by_default: false, ..self }
    }

    /// Sets [`banner`](Self::banner).
    pub fn with_banner(self, banner: &'static str) -> Self {
        Self { banner, ..self }
    }

    /// Sets [`bean_names`](Self::bean_names).
    pub fn with_bean_names(self, bean_names: &'static [&'static str]) -> Self {
        Self { bean_names, ..self }
    }

    /// Sets [`cycle_bean_names`](Self::cycle_bean_names).
    pub fn with_cycle_bean_names(self, cycle_bean_names: &'static [&'static str]) -> Self {
        Self { cycle_bean_names, ..self }
    }

    /// Sets [`selected_by`](Self::selected_by).
    pub fn with_selectors(self, selected_by: &'static [&'static str]) -> Self {
        Self { selected_by, ..self }
    }

    /// Sets [`encoding`](Self::encoding).
    pub fn with_encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Adds to [`flags`](Self::flags), in place of any with the same names. That is how a collector gives a flag
    /// [a default of its own](FlagSpec).
    pub fn with_flags(mut self, flags: &[&'static FlagSpec]) -> Self {
        self.flags.retain(|known| flags.iter().all(|flag| flag.name != known.name));
        self.flags.extend(flags);
        self
    }

    /// Moves some of [`flags`](Self::flags) to [`ignored_flags`](Self::ignored_flags).
    pub fn ignoring(mut self, flags: &[&'static FlagSpec]) -> Self {
        self.flags.retain(|known| !flags.contains(known));
        self.ignored_flags.extend(flags);
        self
    }

    /// Adds to [`log_tags`](Self::log_tags).
    pub fn with_log_tags(mut self, tag_sets: &[&'static str]) -> Self {
        self.log_tags.extend(tag_sets);
        self
    }

    /// Adds to [`check_settings`](Self::check_settings).
    pub fn with_check_settings(mut self, settings: &[&'static [&'static str]]) -> Self {
        self.check_settings.extend(settings);
        self
    }

    /// Sets [`granularity`](Self::granularity).
    pub fn with_granularity(self, granularity: fn(&Setup<'_>) -> Granularity) -> Self {
        Self { granularity, ..self }
    }

    /// Sets [`least_heap_bytes`](Self::least_heap_bytes).
    pub fn with_least_heap(self, least_heap_bytes: usize) -> Self {
        Self { least_heap_bytes, ..self }
    }

    /// The same collector inside a wrapper, which can observe or alter what it does.
    pub fn wrapped<C: Collector + 'static>(
        self,
        wrap: impl Fn(Box<dyn Collector>, &Setup<'_>) -> C + Send + Sync + 'static,
    ) -> Self {
        let inner = self.build;
        Self { build: Arc::new(move |setup| Ok(Box::new(wrap(inner(setup)?, setup)))), ..self }
    }

    pub(crate) fn build(&self, setup: &Setup<'_>) -> Result<Box<dyn Collector>, SetupError> {
        (self.build)(setup)
    }

    /// Each combination of [`selected_by`](Self::selected_by), as names and values.
    pub(crate) fn selectors(&self) -> impl Iterator<Item = Vec<(&'static str, bool)>> {
        let switch = |word: &'static str| (&word[1..], word.starts_with('+'));
        self.selected_by.iter().map(move |words| words.split_whitespace().map(switch).collect())
    }
}

/// A set of collectors, one of which is the default.
#[derive(Clone, Default)]
pub struct Registry {
    specs: Vec<CollectorSpec>,
    default: usize,
}

impl Registry {
    /// Adds a collector, in place of any with the same name. The first one added is the default.
    pub fn with(mut self, spec: CollectorSpec) -> Self {
        match self.specs.iter_mut().find(|known| known.name == spec.name) {
            Some(known) => *known = spec,
            None => self.specs.push(spec),
        }
        self
    }

    /// Adds a collector and makes it the default.
    pub fn with_default(self, spec: CollectorSpec) -> Self {
        let default = self.specs.iter().take_while(|known| known.name != spec.name).count();
        Self { default, ..self.with(spec) }
    }

    /// Every collector, in the order added.
    pub fn specs(&self) -> &[CollectorSpec] {
        &self.specs
    }

    /// The collector with this name, in any letter case.
    pub fn find(&self, name: &str) -> Result<&CollectorSpec, SetupError> {
        self.specs.iter().find(|spec| spec.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = self.specs.iter().map(|spec| spec.name).collect();
            let hint = nearest(name, names.iter().copied()).map(|near| format!(" Did you mean '{near}'?"));
            let (hint, names) = (hint.unwrap_or_default(), names.join(", "));
            SetupError::Option(format!("Unknown collector '{name}'.{hint} The collectors are: {names}"))
        })
    }

    /// The collectors of a group, in the order added. The group "all" has every one.
    pub fn members<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a CollectorSpec> {
        let is_named = |name: &&str| name.eq_ignore_ascii_case(group);
        self.specs.iter().filter(move |spec| is_named(&"all") || spec.groups.iter().any(is_named))
    }

    /// `names`, with each group replaced by those of its members that are not yet in the list. A collector's own name
    /// wins over a group's, and an unknown name is left for [`find`](Self::find) to refuse.
    pub fn expand(&self, names: &[String]) -> Vec<String> {
        let mut expanded = Vec::new();
        for name in names {
            if self.find(name).is_ok() || self.members(name).next().is_none() {
                expanded.push(name.clone());
                continue;
            }
            for member in self.members(name) {
                if !names.iter().chain(&expanded).any(|name| name.eq_ignore_ascii_case(member.name)) {
                    expanded.push(member.name.to_owned());
                }
            }
        }
        expanded
    }

    /// Empty options that know the runtime's flags and those of every collector.
    pub fn options(&self) -> Options {
        let mut options = Options::new();
        for spec in &self.specs {
            options.declare(&spec.flags);
            options.declare(&spec.ignored_flags);
            options.log.declare(&spec.log_tags);
            spec.selectors().flatten().for_each(|(name, _)| options.declare_selector(name));
        }
        options
    }

    /// The collector that `options` select, or the default.
    pub fn select(&self, options: &Options) -> Result<&CollectorSpec, SetupError> {
        let given = options.selectors();
        let on: Vec<_> = given.iter().copied().filter(|&(_, on)| on).collect();
        let named = options.given(&flags::COLLECTOR).map(|name| self.find(&name)).transpose()?;
        if on.is_empty() {
            let allowed = |spec: &&CollectorSpec| {
                !spec.selectors().flatten().any(|(name, on)| on && given.contains(&(name, false)))
            };
            let fallback = || self.specs.get(self.default).into_iter().chain(&self.specs).find(allowed);
            return named
                .or_else(fallback)
                .ok_or_else(|| SetupError::conflict("Garbage collector not selected"));
        }
        let fits = |switches: &Vec<_>| {
            switches.iter().all(|switch| given.contains(switch))
                && on.iter().all(|switch| switches.contains(switch))
        };
        let matches =
            self.specs.iter().flat_map(|spec| spec.selectors().filter(fits).map(move |s| (s.len(), spec)));
        match matches.max_by_key(|&(switches, _)| switches) {
            Some((_, spec)) if named.is_none_or(|named| named.name == spec.name) => Ok(spec),
            _ => Err(SetupError::conflict("Multiple garbage collectors selected")),
        }
    }
}
