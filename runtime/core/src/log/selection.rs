//! Which lines an output takes: `tag[+tag…][*][=level]`, where a later selection overrides an earlier one.

use super::tags::HOTSPOT_TAGS;
use crate::Level;
use crate::options::nearest;

/// Each level's name, from most detail to least. `None` turns lines off.
pub(super) const LEVELS: [(&str, Option<Level>); 6] = [
    ("trace", Some(Level::Trace)),
    ("debug", Some(Level::Debug)),
    ("info", Some(Level::Info)),
    ("warning", Some(Level::Warning)),
    ("error", Some(Level::Error)),
    ("off", None),
];

/// The complaint about a word that is none of `known`.
pub(super) fn invalid<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let hint = nearest(word, known).map(|near| format!(" Did you mean '{near}'?"));
    format!("Invalid {what} '{word}'.{}", hint.unwrap_or_default())
}

#[derive(Clone, Debug)]
pub(super) struct Selection {
    tags: Vec<String>,
    /// Whether lines may have further tags.
    wildcard: bool,
    pub(super) level: Option<Level>,
}

impl Selection {
    /// `written` holds every tag set that has lines.
    pub(super) fn parse(text: &str, written: &[&str]) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let (tags, level) = text.split_once('=').unwrap_or((&text, "info"));
        let known = LEVELS.iter().find(|&&(name, _)| name == level);
        let &(_, level) = known.ok_or_else(|| invalid("level", level, LEVELS.map(|(name, _)| name)))?;
        let (tags, wildcard) = tags.strip_suffix('*').map_or((tags, false), |tags| (tags, true));
        if tags == "all" {
            return Ok(Self { tags: Vec::new(), wildcard: true, level });
        }
        let ours = || written.iter().flat_map(|set| set.split(','));
        let mut tags: Vec<_> = tags.split('+').map(str::to_owned).collect();
        for tag in &tags {
            if !ours().chain(HOTSPOT_TAGS.split(' ')).any(|known| known == tag) {
                return Err(invalid("tag", tag, ours()));
            }
        }
        tags.sort_unstable();
        tags.dedup();
        Ok(Self { tags, wildcard, level })
    }

    pub(super) fn matches(&self, set: &str) -> bool {
        self.tags.iter().all(|tag| set.split(',').any(|has| has == tag))
            && (self.wildcard || set.split(',').count() == self.tags.len())
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Selections {
    list: Vec<Selection>,
    /// The most detail that any of them takes, which settles most questions at once.
    finest: Option<Level>,
}

impl Selections {
    /// Every warning and error.
    pub(super) fn warnings() -> Self {
        let level = Some(Level::Warning);
        Self { list: vec![Selection { tags: Vec::new(), wildcard: true, level }], finest: level }
    }

    pub(super) fn push(&mut self, selection: Selection) {
        self.finest = self.finest.max(selection.level);
        self.list.push(selection);
    }

    pub(super) fn allow(&self, set: &str, level: Level) -> bool {
        let chosen = || self.list.iter().rfind(|selection| selection.matches(set))?.level;
        Some(level) <= self.finest && Some(level) <= chosen()
    }
}
