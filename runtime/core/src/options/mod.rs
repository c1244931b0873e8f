//! HotSpot-style options, in one table for `gclab java`, the harness and Rust programs.

mod flag;
pub mod flags;
mod tables;
mod values;

use std::collections::BTreeMap;

pub use flag::{Flag, FlagKind, FlagSpec, FlagValue};
pub use tables::flag_tables;

use self::values::{Given, Known};
use crate::log::{self, LogConfig};

/// The value that stands for a flag's default, whatever that is.
const AUTO: &str = "auto";

/// Why a runtime could not start.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// One option is unknown or malformed.
    #[error("{0}")]
    Option(String),
    /// The options are each well formed, but cannot be met.
    #[error("{0}")]
    Conflict(String),
    /// An option asked for this text in place of a run. Print it to stdout, and exit with success.
    #[error("{0}")]
    Help(String),
    /// The operating system refused memory or a thread.
    #[error("Could not reserve enough space or threads for the heap: {0}")]
    System(#[from] std::io::Error),
}

impl SetupError {
    /// A [`Conflict`](Self::Conflict) with this message.
    pub fn conflict(message: impl Into<String>) -> Self {
        Self::Conflict(message.into())
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = candidates
        .into_iter()
        .map(|name| (strsim::normalized_damerau_levenshtein(&typed, &name.to_lowercase()), name));
    scored.filter(|&(score, _)| score >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Reads a number of bytes such as `64m`: digits, then perhaps k, m, g or t in either case.
pub fn parse_size(text: &str) -> Option<usize> {
    let (digits, shift) = match "kmgt".find(text.chars().last()?.to_ascii_lowercase()) {
        Some(unit) => (&text[..text.len() - 1], 10 * (unit + 1)),
        None => (text, 0),
    };
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    digits.parse::<i64>().ok()?.checked_mul(1 << shift).map(|bytes| bytes as usize)
}

/// Declared flags, and the values given for them. A later value replaces an earlier one.
#[derive(Clone, Debug)]
pub struct Options {
    flags: BTreeMap<&'static str, Known>,
    pub(crate) log: LogConfig,
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl Options {
    /// Options that know the runtime's own flags. [`Registry::options`](crate::Registry::options) adds
    /// those of its collectors.
    pub fn new() -> Self {
        let mut options = Self { flags: BTreeMap::new(), log: LogConfig::default() };
        options.declare(log::FLAGS);
        options.declare(flags::ALL);
        options
    }

    /// Makes more flags known.
    pub fn declare(&mut self, specs: &[&FlagSpec]) {
        for &&spec in specs {
            self.flags.entry(spec.name).or_insert_with(|| Known::new(spec));
        }
    }

    pub(crate) fn declare_selector(&mut self, name: &'static str) {
        self.declare(&[&Flag::switch(name, false, "Selects a collector.").spec]);
        self.flags.entry(name).and_modify(|known| known.selects_collector = true);
    }

    /// Every known flag, by name.
    pub fn specs(&self) -> impl Iterator<Item = &FlagSpec> {
        self.flags.values().map(|known| &known.spec)
    }

    /// Whether a flag has been declared.
    pub fn knows(&self, name: &str) -> bool {
        self.flags.contains_key(name)
    }

    /// Takes in one argument. Returns false if it is not of a form that the runtime reads, and so may be
    /// the caller's.
    pub fn accept(&mut self, argument: &str) -> Result<bool, SetupError> {
        let sizes: [(_, _, &[_]); 3] = [
            ("-Xmx", "maximum heap", &[&flags::MAX_HEAP_SIZE]),
            ("-Xms", "initial heap", &[&flags::INITIAL_HEAP_SIZE]),
            ("-Xmn", "young generation", &[&flags::NEW_SIZE, &flags::MAX_NEW_SIZE]),
        ];
        for (prefix, what, flags) in sizes {
            if let Some(size) = argument.strip_prefix(prefix) {
                let advice = "Write a whole number, perhaps followed by k, m or g";
                let invalid = || SetupError::Option(format!("Invalid {what} size: {argument}\n{advice}"));
                let number = parse_size(size).ok_or_else(invalid)? as i64;
                let given = Given { argument: argument.into(), number, text: String::new() };
                flags.iter().for_each(|flag| self.give(flag.spec.name, Some(given.clone())));
                return Ok(true);
            }
        }
        match argument.strip_prefix("-XX:") {
            Some(setting) => self.accept_flag(argument, setting).map(|()| true),
            None => self.log.accept(argument),
        }
    }

    /// Takes in arguments, all of which must be the runtime's.
    pub fn with(mut self, arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, SetupError> {
        for argument in arguments {
            if !self.accept(argument.as_ref())? {
                return Err(SetupError::Option(format!("Unrecognized option: {}", argument.as_ref())));
            }
        }
        Ok(self)
    }

    fn accept_flag(&mut self, argument: &str, setting: &str) -> Result<(), SetupError> {
        let bare = setting.strip_prefix(['+', '-']).unwrap_or(setting);
        let sign = (bare.len() != setting.len()).then(|| setting.starts_with('+'));
        let (name, value) = bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
        let Some(&Known { spec, .. }) = self.flags.get(name) else {
            let hint =
                nearest(name, self.flags.keys().copied()).map(|near| format!("\nDid you mean '{near}'?"));
            return Err(SetupError::Option(format!(
                "Unrecognized VM option '{bare}'{}",
                hint.unwrap_or_default()
            )));
        };
        // The collector is not known yet, and any flag may be `auto` under it. Other text is taken as it is.
        if sign.is_none() && value == Some(AUTO) && (spec.is_auto || spec.kind != FlagKind::Text) {
            self.give(spec.name, None);
            return Ok(());
        }
        let number = match (spec.kind, sign, value) {
            (FlagKind::Switch, Some(on), None) => Some(i64::from(on)),
            (FlagKind::Text, None, Some(_)) => Some(0),
            (FlagKind::Size, None, Some(value)) => parse_size(value).map(|bytes| bytes as i64),
            (FlagKind::Number { min, max }, None, Some(value)) => {
                let number = parse_size(value).map(|number| number as i64).or_else(|| value.parse().ok());
                number.filter(|number| (min..=max).contains(number))
            }
            _ => None,
        };
        let number = number.ok_or_else(|| {
            let form = match spec.kind {
                FlagKind::Switch => format!("-XX:+{name} or -XX:-{name}"),
                FlagKind::Number { min, max } => {
                    format!("-XX:{name}=N, with a whole number from {min} to {max}")
                }
                FlagKind::Size => format!("-XX:{name}=SIZE, with a size such as 512k or 64m"),
                FlagKind::Text => format!("-XX:{name}=TEXT"),
            };
            SetupError::Option(format!("Improperly specified VM option '{bare}'\nWrite {form}"))
        })?;
        let text = value.filter(|_| spec.kind == FlagKind::Text).unwrap_or("").to_owned();
        let is_auto = number == 0 && flags::AUTO_AT_ZERO.iter().any(|flag| flag.spec.name == name);
        self.give(spec.name, (!is_auto).then(|| Given { argument: argument.into(), number, text }));
        Ok(())
    }

    fn give(&mut self, name: &'static str, given: Option<Given>) {
        self.flags.entry(name).and_modify(|known| known.given = given);
    }

    /// The collector-selecting switches that were given.
    pub(crate) fn selectors(&self) -> Vec<(&'static str, bool)> {
        let selectors = self.flags.values().filter(|known| known.selects_collector);
        selectors.filter_map(|known| Some((known.spec.name, known.given.as_ref()?.number != 0))).collect()
    }

    /// The arguments that nothing has read. Once a runtime is built, these have no effect, and whoever
    /// took them from a user must say so.
    pub fn unread(&self) -> Vec<&str> {
        let arguments = |read: bool| {
            let flags = self.flags.values();
            let flags = flags.filter(move |known| (known.selects_collector || known.is_read()) == read);
            flags.filter_map(|known| Some(&*known.given.as_ref()?.argument))
        };
        let mut unread: Vec<_> =
            arguments(false).filter(|&unread| arguments(true).all(|read| read != unread)).collect();
        unread.sort_unstable();
        unread.dedup();
        unread
    }
}
