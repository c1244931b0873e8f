//! A progress bar on a terminal, and a line for each run anywhere else.

use crate::text::tell;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

/// Shows what is running on standard error.
pub struct Progress(ProgressBar);

impl Progress {
    /// A bar for `runs` runs, with the time left; or a spinner if their number is unknown.
    pub fn new(runs: Option<u64>) -> Self {
        let (bar, template) = match runs {
            Some(runs) => (ProgressBar::new(runs), "{bar:28} {pos}/{len} runs, {eta} left  {wide_msg}"),
            None => (ProgressBar::new_spinner(), "{spinner} {elapsed} {wide_msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
        // A slow tick takes next to no time from the run being measured.
        bar.enable_steady_tick(Duration::from_secs(1));
        Self(bar)
    }

    /// A run begins.
    pub fn begin(&self, what: &str) {
        if self.0.is_hidden() {
            let count = self.0.length().map(|runs| format!("[{}/{runs}] ", self.0.position() + 1));
            tell(format!("{}{what}", count.unwrap_or_default()));
        }
        self.0.set_message(what.to_owned());
    }

    /// A run has ended.
    pub fn end(&self) {
        self.0.inc(1);
    }

    /// Prints a line that stays.
    pub fn say(&self, line: &str) {
        self.0.suspend(|| tell(line));
    }
}
