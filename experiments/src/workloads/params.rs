//! The typed parameters of built-in workloads.

use super::Builtin;
use crate::text::{parse_number, parse_size, size_option, unknown};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;

/// What values a parameter takes.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// Bytes, such as `16m`, within a range.
    Size(u64, u64),
    /// A whole number within a range.
    Count(u64, u64),
    /// A number from zero to a limit.
    Ratio(f64),
    /// One of some words.
    Choice(&'static [&'static str]),
}

/// One parameter.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    /// Its name in `--set` and in a plan's `params`.
    pub name: &'static str,
    /// What values it takes.
    pub kind: Kind,
    /// Its value unless the workload or the user gives another.
    pub default: &'static str,
    /// What it does.
    pub about: &'static str,
}

impl Param {
    /// Checks a value, and returns its one canonical spelling.
    fn canonical(&self, value: &str) -> Result<String> {
        let within = |number: u64, least: u64, most: u64| {
            ensure!((least..=most).contains(&number), "`{value}` is not between {least} and {most}");
            Ok(number)
        };
        match self.kind {
            Kind::Size(least, most) => within(parse_size(value)?, least, most).map(size_option),
            Kind::Count(least, most) => {
                let number = parse_number(value)?;
                ensure!(number.fract() == 0.0, "`{value}` is not a whole number");
                within(number as u64, least, most).map(|count| count.to_string())
            }
            Kind::Ratio(most) => {
                let number = parse_number(value)?;
                ensure!(number <= most, "`{value}` is not between 0 and {most}");
                Ok(number.to_string())
            }
            Kind::Choice(words) => {
                let word = words.iter().find(|word| word.eq_ignore_ascii_case(value.trim()));
                word.map(ToString::to_string).ok_or_else(|| unknown("value", value, words.iter().copied()))
            }
        }
    }
}

/// A checked value for every parameter of one workload.
#[derive(Clone, Debug, Default)]
pub struct Params(BTreeMap<&'static str, String>);

impl Params {
    pub(super) fn defaults(builtin: &Builtin) -> Self {
        let mut params = Self::default();
        for param in builtin.params() {
            params
                .set(builtin, param.name, builtin.default(param))
                .expect("the catalog's defaults are valid");
        }
        params
    }

    pub(super) fn set(&mut self, builtin: &Builtin, name: &str, value: &str) -> Result<()> {
        let param = builtin.params().find(|param| param.name.eq_ignore_ascii_case(name.trim()));
        let what = format!("parameter of {}", builtin.name);
        let param = param.ok_or_else(|| unknown(&what, name, builtin.params().map(|param| param.name)))?;
        self.0.insert(param.name, param.canonical(value).with_context(|| format!("bad value for {name}"))?);
        Ok(())
    }

    /// Every parameter as `name=value`.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, value)| format!("{name}={value}"))
    }

    /// The same with sizes in bytes, which spares the Java workloads a parser.
    pub(super) fn plain_words(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, value)| {
            format!("{name}={}", self.get(name).map_or_else(|| value.clone(), |number| number.to_string()))
        })
    }

    pub(super) fn get(&self, name: &str) -> Option<f64> {
        let value = self.0.get(name)?;
        value.parse().ok().or_else(|| parse_size(value).ok().map(|bytes| bytes as f64))
    }

    pub(super) fn number(&self, name: &str) -> f64 {
        self.get(name).unwrap_or_else(|| panic!("{name} is not a numeric parameter of this workload"))
    }

    pub(super) fn count(&self, name: &str) -> usize {
        self.number(name) as usize
    }

    /// The item of `values` that stands where the chosen word stands in `words`.
    pub(super) fn choice<T: Copy, const N: usize>(&self, name: &str, words: &[&str; N], values: [T; N]) -> T {
        values[words.iter().position(|word| *word == self.0[name]).expect("choices are checked when set")]
    }
}
