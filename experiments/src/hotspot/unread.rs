//! The lines that could not be read, and what they say about the file.

use crate::text::printable;
use serde::{Deserialize, Serialize};

const MOST_EXAMPLES: usize = 10;

/// The lines that were not part of the log, or were damaged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unread {
    /// How many there were.
    pub count: u64,
    /// The first few, each as `file:line: text`.
    pub examples: Vec<String>,
}

impl Unread {
    pub(super) fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.examples.extend(other.examples);
        self.examples.truncate(MOST_EXAMPLES);
    }
}

/// Where the reader is, and the reasons that it has met to refuse the whole log.
#[derive(Default)]
pub(super) struct Unreadable {
    file: String,
    line_number: u64,
    /// The pauses in lines that could not be read, and the first such line.
    pub lost_pauses: u64,
    pub first_loss: Option<String>,
    pub is_openj9: bool,
    pub has_too_many_sources: bool,
}

impl Unreadable {
    pub fn start_file(&mut self, name: &str) {
        (self.file, self.line_number) = (name.to_owned(), 0);
    }

    pub fn next_line(&mut self) {
        self.line_number += 1;
    }

    /// Counts `text` among the `unread` lines.
    pub fn note(&mut self, text: &str, unread: &mut Unread) {
        let example = || {
            let start: String = text.chars().take(160).collect();
            printable(&format!("{}:{}: {start}", self.file, self.line_number))
        };
        unread.count += 1;
        if unread.examples.len() < MOST_EXAMPLES {
            unread.examples.push(example());
        }
        let pauses = text.matches(") Pause ").count() as u64;
        if self.first_loss.is_none() && (pauses > 0 || text.contains("[GC") || text.contains(" secs]")) {
            self.first_loss = Some(example());
        }
        self.lost_pauses += pauses;
        let openj9_elements = ["<verbosegc", "<gc-start ", "<exclusive-start ", "<af type="];
        self.is_openj9 |= text.contains('<') && openj9_elements.iter().any(|element| text.contains(element));
    }
}
