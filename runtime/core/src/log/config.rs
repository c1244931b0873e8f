//! From `-Xlog` and its older spellings to a list of outputs.

use super::decorators::{DECORATORS, Decorators};
use super::file::Rotation;
use super::selection::{LEVELS, Selection, Selections, invalid};
use super::tags::LOG_TAG_SETS;
use crate::{Options, SetupError};

crate::declare_flags! {
    pub(crate) FLAGS;
    PRINT_GC: bool = switch("PrintGC", false; "As `-Xlog:gc`.");
    PRINT_GC_DETAILS: bool = switch("PrintGCDetails", false; "As `-Xlog:gc*`.");
    PRINT_TENURING: bool = switch("PrintTenuringDistribution", false; "As `-Xlog:gc+age=trace`.");
    PRINT_HEAP_AT_GC: bool = switch("PrintHeapAtGC", false; "As `-Xlog:gc+heap=debug`.");
    PRINT_TLAB: bool = switch("PrintTLAB", false; "As `-Xlog:gc+tlab=debug`.");
    PRINT_TIME_STAMPS: bool = switch("PrintGCTimeStamps", true; "The lines of these flags, and of -Xloggc, start with the uptime.");
    PRINT_DATE_STAMPS: bool = switch("PrintGCDateStamps", false; "They start with the date and time.");
    PRINT_STOPPED_TIME: bool = switch("PrintGCApplicationStoppedTime", false; "As `-Xlog:safepoint`.");
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Stdout,
    Stderr,
    File(String),
}

impl Target {
    fn parse(text: &str) -> Result<Self, String> {
        let name = match text.split_once('=').filter(|_| !text.starts_with('"')) {
            None if matches!(text, "" | "stdout" | "#0") => return Ok(Self::Stdout),
            None if matches!(text, "stderr" | "#1") => return Ok(Self::Stderr),
            None => text,
            Some(("file", name)) => name,
            Some((kind, _)) => return Err(invalid("output type", kind, ["file"])),
        };
        Self::file(name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name))
    }

    fn file(name: &str) -> Result<Self, String> {
        if name.is_empty() { Err("The file has no name.".into()) } else { Ok(Self::File(name.into())) }
    }
}

#[derive(Clone, Debug)]
pub(super) struct OutputConfig {
    pub(super) target: Target,
    pub(super) selections: Selections,
    pub(super) decorators: Decorators,
    pub(super) rotation: Rotation,
}

/// What the logging options so far add up to.
#[derive(Clone, Debug)]
pub(crate) struct LogConfig {
    pub(super) outputs: Vec<OutputConfig>,
    /// About selections that no line can match.
    pub(super) warnings: Vec<String>,
    /// The file of `-Xloggc`, where the `Print…` flags write too.
    gc_file: Option<Target>,
    tag_sets: Vec<&'static str>,
}

impl Default for LogConfig {
    fn default() -> Self {
        let mut config =
            Self { outputs: Vec::new(), warnings: Vec::new(), gc_file: None, tag_sets: LOG_TAG_SETS.into() };
        config.output(Target::Stdout).selections = Selections::warnings();
        config
    }
}

impl LogConfig {
    pub(crate) fn declare(&mut self, tag_sets: &[&'static str]) {
        self.tag_sets.extend(tag_sets);
        self.tag_sets.sort_unstable();
        self.tag_sets.dedup();
    }

    /// Takes in an argument, and returns whether it was about logging.
    pub(crate) fn accept(&mut self, argument: &str) -> Result<bool, SetupError> {
        let taken = match argument.split_once(':').unwrap_or((argument, "")) {
            ("-Xlog", "help") => return Err(SetupError::Help(self.help())),
            ("-Xlog", "disable") => {
                self.outputs.iter_mut().for_each(|output| output.selections = Selections::default());
                Ok(())
            }
            ("-Xlog", "async") => {
                self.warnings.push("-Xlog:async has no effect: lines are written outside pauses.".into());
                Ok(())
            }
            ("-Xlog", parts) => self.configure(parts),
            ("-Xloggc", name) => Target::file(name).map(|file| self.gc_file = Some(file)),
            ("-verbose", "gc") => self.select(Target::Stdout, "gc"),
            ("-verbose", "class" | "") => self.select(Target::Stdout, "class+load,class+unload"),
            _ => return Ok(false),
        };
        let refused = |why| format!("Invalid -Xlog option '{argument}'\n{why} See -Xlog:help.");
        taken.map(|()| true).map_err(|why| SetupError::Option(refused(why)))
    }

    /// This configuration, and what `-Xloggc` and the `Print…` flags add to it.
    pub(super) fn with_flags(&self, options: &Options) -> Result<Self, SetupError> {
        let mut config = self.clone();
        let target = self.gc_file.clone().unwrap_or(Target::Stdout);
        for (on, selections) in [
            (options.get(&PRINT_GC) || self.gc_file.is_some(), "gc"),
            (options.get(&PRINT_GC_DETAILS), "gc*"),
            (options.get(&PRINT_TENURING), "gc+age=trace"),
            (options.get(&PRINT_HEAP_AT_GC), "gc+heap=debug"),
            (options.get(&PRINT_TLAB), "gc+tlab=debug"),
            (options.get(&PRINT_STOPPED_TIME), "safepoint"),
        ] {
            if on {
                config.select(target.clone(), selections).map_err(SetupError::Option)?;
            }
        }
        let stamps = (options.get(&PRINT_DATE_STAMPS), options.get(&PRINT_TIME_STAMPS));
        if stamps != (false, true) {
            let names = [(stamps.0, "time,"), (stamps.1, "uptime,"), (true, "level,tags")];
            let names: String = names.iter().filter(|(on, _)| *on).map(|(_, name)| *name).collect();
            config.output(target).decorators = Decorators::parse(&names).expect("these decorators exist");
        }
        Ok(config)
    }

    fn output(&mut self, target: Target) -> &mut OutputConfig {
        let index = self.outputs.iter().take_while(|output| output.target != target).count();
        if index == self.outputs.len() {
            let decorators = Decorators::parse("").expect("the default decorators exist");
            let (selections, rotation) = Default::default();
            self.outputs.push(OutputConfig { target, selections, decorators, rotation });
        }
        &mut self.outputs[index]
    }

    /// Takes in `selections:output:decorators:options`.
    fn configure(&mut self, text: &str) -> Result<(), String> {
        let mut quoted = false;
        let parts: Vec<_> = text
            .split(|character| {
                quoted ^= character == '"';
                character == ':' && !quoted
            })
            .collect();
        if quoted {
            return Err("A quote is not closed.".into());
        }
        if parts.len() > 4 {
            return Err("There are more than four parts: put a file name with a colon in quotes.".into());
        }
        let [selections, target, decorators, options] =
            [0, 1, 2, 3].map(|part| *parts.get(part).unwrap_or(&""));
        let target = Target::parse(target)?;
        self.select(target.clone(), if selections.is_empty() { "all" } else { selections })?;
        let output = self.output(target);
        if !decorators.is_empty() {
            output.decorators = Decorators::parse(decorators)?;
        }
        match output.target {
            _ if options.is_empty() => {}
            Target::File(_) => output.rotation = Rotation::parse(options)?,
            _ => return Err("Only a file takes output options.".into()),
        }
        Ok(())
    }

    fn select(&mut self, target: Target, selections: &str) -> Result<(), String> {
        for text in selections.split(',') {
            let selection = Selection::parse(text, &self.tag_sets)?;
            if selection.level.is_some() && !self.tag_sets.iter().any(|set| selection.matches(set)) {
                let advice = "-Xlog:help lists those that gclab writes";
                self.warnings.push(format!("No tag set matches selection: {text}. {advice}."));
            }
            self.output(target.clone()).selections.push(selection);
        }
        Ok(())
    }

    fn help(&self) -> String {
        let levels = LEVELS.map(|(name, _)| name).join(", ");
        let decorators = DECORATORS.map(|(name, short, _)| format!("{name} ({short})")).join(", ");
        let tag_sets = self.tag_sets.join(" ").replace(',', "+");
        format!(
            "Usage: -Xlog[:selections[:output[:decorators[:options]]]], or -Xlog:disable\n\n\
             Selections  tag[+tag...][*][=level], separated by commas, or all.\n            \
             Without *, a line must have exactly those tags. The default level is info.\n\
             Levels      {levels}\n\
             Tag sets    {tag_sets}\n\
             Outputs     stdout (the default), stderr, file=NAME (%p: process number, %t: start time)\n\
             Decorators  {decorators}, or none. The default is uptime,level,tags.\n\
             Options     filecount=5,filesize=20M\n\n\
             Example     -Xlog:gc*,gc+age=trace,safepoint:file=gc.log:time,level,tags"
        )
    }
}
