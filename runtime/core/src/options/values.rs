//! The value of a flag: what the user gave, or else the running collector's default, which may be worked out.
//!
//! Nothing that reads a flag can tell its default from the same value given. So a flag that is given at its default
//! changes nothing, under any collector.

use std::sync::Arc;

use parking_lot::Mutex;

use super::flags::{self, CLASSIC_POLICIES};
use super::{Flag, FlagKind, FlagSpec, FlagValue, Options};
use crate::CollectorSpec;

#[derive(Clone, Debug)]
pub(super) struct Given {
    /// The argument as the user wrote it. Several flags may share one.
    pub(super) argument: Arc<str>,
    pub(super) number: i64,
    pub(super) text: String,
}

/// What has been made of a flag.
#[derive(Clone, Debug, Default)]
struct Use {
    is_read: bool,
    effective: Option<String>,
}

#[derive(Debug)]
pub(super) struct Known {
    pub(super) spec: FlagSpec,
    pub(super) selects_collector: bool,
    pub(super) given: Option<Given>,
    /// Shared with the view that [`Options::for_collector`] makes, but not with a clone.
    used: Arc<Mutex<Use>>,
}

impl Clone for Known {
    fn clone(&self) -> Self {
        Self { given: self.given.clone(), used: Arc::new(Mutex::new(self.used.lock().clone())), ..*self }
    }
}

impl Known {
    pub(super) fn new(spec: FlagSpec) -> Self {
        Self { spec, selects_collector: false, given: None, used: Arc::default() }
    }

    pub(super) fn is_read(&self) -> bool {
        self.used.lock().is_read
    }
}

impl Options {
    /// These options with the defaults of `collector`. What is read or settled there shows here too.
    pub(crate) fn for_collector(&self, collector: &CollectorSpec) -> Self {
        let mut view = self.clone();
        for (seen, known) in view.flags.values_mut().zip(self.flags.values()) {
            seen.used = known.used.clone();
        }
        for &&spec in &collector.flags {
            view.flags.entry(spec.name).and_modify(|known| known.spec = spec);
        }
        for known in view.flags.values() {
            known.used.lock().effective = Some(view.text_of(known));
        }
        // Another flag may overrule one of these. If that one is at its default, there is nothing to warn of.
        for spec in [&collector.flags[..], flags::ALL].concat() {
            if let Some(known) = view.flags.get(spec.name).filter(|known| view.departure(known).is_none()) {
                known.used.lock().is_read = true;
            }
        }
        view.settle(&flags::COLLECTOR, collector.name.to_owned());
        for (name, on) in collector.selectors().flatten() {
            if let Some(known) = view.flags.get(name) {
                known.used.lock().effective = Some(on.to_string());
            }
        }
        view
    }

    fn known(&self, name: &str) -> &Known {
        self.flags.get(name).unwrap_or_else(|| panic!("flag {name} is read but not declared"))
    }

    fn default_of(&self, known: &Known) -> i64 {
        let switch = &self.known(CLASSIC_POLICIES.spec.name).given;
        let is_classic = switch.as_ref().is_some_and(|given| given.number != 0);
        known.spec.classic.filter(|_| is_classic).unwrap_or(known.spec.default)
    }

    /// What the user gave, unless that is the default.
    fn departure<'k>(&self, known: &'k Known) -> Option<&'k Given> {
        let is_default = |given: &Given| given.number == self.default_of(known) && given.text.is_empty();
        known.given.as_ref().filter(|given| known.spec.is_auto || !is_default(given))
    }

    fn value_of<T: FlagValue>(&self, known: &Known) -> T {
        match &known.given {
            Some(given) => T::convert(given.number, &given.text),
            None => T::convert(self.default_of(known), ""),
        }
    }

    fn text_of(&self, known: &Known) -> String {
        match known.spec.kind {
            FlagKind::Switch => self.value_of::<bool>(known).to_string(),
            FlagKind::Number { .. } | FlagKind::Size => self.value_of::<i64>(known).to_string(),
            FlagKind::Text => self.value_of(known),
        }
    }

    /// Marks a flag as having an effect.
    fn read(&self, name: &str) -> &Known {
        let known = self.known(name);
        known.used.lock().is_read = true;
        if known.spec.classic.is_some() {
            self.read(CLASSIC_POLICIES.spec.name);
        }
        known
    }

    /// A flag's value, if the user gave one that is not its default. This marks the flag as having an effect.
    pub fn given<T: FlagValue>(&self, flag: &Flag<T>) -> Option<T> {
        let known = self.read(flag.spec.name);
        self.departure(known).map(|_| self.value_of(known))
    }

    /// A flag's value, or its default: 0, off or empty if that is `auto`. This marks the flag as having an effect.
    pub fn get<T: FlagValue>(&self, flag: &Flag<T>) -> T {
        self.value_of(self.read(flag.spec.name))
    }

    /// Like [`get`](Self::get), but a flag that is `auto` is [settled](Self::settle) at `chosen`.
    pub fn get_or<T: FlagValue>(&self, flag: &Flag<T>, chosen: T) -> T {
        let known = self.read(flag.spec.name);
        let is_auto = known.spec.is_auto && known.given.is_none();
        self.settle(flag, if is_auto { chosen } else { self.value_of(known) })
    }

    /// Records the value that has been worked out for a flag, as its [`effective`](Self::effective) one, and
    /// returns it.
    pub fn settle<T: FlagValue>(&self, flag: &Flag<T>, value: T) -> T {
        self.known(flag.spec.name).used.lock().effective = Some(value.to_string());
        value
    }

    /// The value that the latest runtime built from these options runs with, as `true`, `false`, digits or text.
    /// An `auto` flag for which no one value stands, such as `TLABSize`, is 0.
    pub fn effective(&self, name: &str) -> Option<String> {
        let known = self.flags.get(name)?;
        let settled = known.used.lock().effective.clone();
        Some(settled.unwrap_or_else(|| self.text_of(known)))
    }

    /// Whether an argument set this flag, even to its default. It is for reports, and never for a decision.
    pub fn is_given(&self, name: &str) -> bool {
        self.flags.get(name).is_some_and(|known| known.given.is_some())
    }
}
