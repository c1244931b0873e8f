//! Turns lines into facts, and hands each to the consumer for its source.

use super::dates::Dates;
use super::decorations::{Layout, Line};
use super::envelope::Envelopes;
use super::fact::{Fact, Message};
use super::source::{Source, hint};
use super::unread::{Unread, Unreadable};
use super::{legacy, locate, message};
use std::collections::HashMap;

/// Each source needs some hundred kilobytes. A fleet's worth of JVMs in one file stays well below this.
pub(super) const MOST_SOURCES: usize = 10_000;

/// Takes the facts of one source, in the order of the file.
pub(super) trait Consumer {
    fn take(&mut self, fact: &Fact<'_>);

    /// Where to count a line that could not be read.
    fn unread(&mut self) -> &mut Unread;
}

/// The lines of one source in one format.
pub(super) struct Stream<C> {
    pub source: Source,
    pub consumer: C,
    /// Present if the format is JDK 8's.
    pub scanner: Option<legacy::Scanner>,
    /// The decorations of the last line that was certainly the log's.
    layout: Option<Layout>,
    /// A first banner without decorations. It is the program's own words if the log turns out to have some.
    doubtful_banner: Option<Fact<'static>>,
}

pub(super) struct Reader<C, F> {
    envelopes: Envelopes,
    router: Router<C, F>,
}

struct Router<C, F> {
    streams: Vec<Stream<C>>,
    /// The index of each source's stream: for the unified format, and for JDK 8's.
    indices: [HashMap<Source, usize>; 2],
    /// The stream that the last line went to.
    current: usize,
    /// Makes the consumer of a new stream.
    new_consumer: F,
    /// The unread lines before the first stream, which it takes over.
    early_unread: Unread,
    /// The source of the line being read.
    source: Source,
    dates: Dates,
    unreadable: Unreadable,
}

impl<C: Consumer, F: Fn() -> C> Reader<C, F> {
    pub fn new(new_consumer: F) -> Self {
        let (streams, indices, early_unread, source, dates, unreadable) = Default::default();
        let router =
            Router { streams, indices, current: 0, new_consumer, early_unread, source, dates, unreadable };
        Self { envelopes: Envelopes::default(), router }
    }

    pub fn start_file(&mut self, name: &str) {
        self.router.unreadable.start_file(name);
    }

    /// The consumer of the stream that the last line went to.
    pub fn current(&self) -> Option<&C> {
        self.router.streams.get(self.router.current).map(|stream| &stream.consumer)
    }

    /// Takes one line with its ending.
    pub fn line(&mut self, raw: &str) {
        let router = &mut self.router;
        router.unreadable.next_line();
        // Nearly every line of nearly every log is neither wrapped nor prefixed.
        let text = raw.trim_ascii();
        let line = Line::parse(text);
        if line.is_certain() && line.decorated {
            router.source.name.clear();
            router.source.process.clear();
            return router.unified(text, "", &line, raw.ends_with(['\n', '\r']));
        }
        let is_whole = raw.ends_with(['\n', '\r']);
        self.envelopes.open(raw.trim_end_matches(['\n', '\r']), &mut |source, text| {
            router.route(source, text, is_whole)
        });
    }

    pub fn finish(mut self) -> (Vec<Stream<C>>, Unreadable) {
        self.envelopes.finish(&mut |source, text| self.router.route(source, text, false));
        let Router { mut streams, indices: [_, legacy_sources], unreadable, .. } = self.router;
        for Stream { source, consumer, scanner, doubtful_banner, .. } in &mut streams {
            doubtful_banner
                .iter()
                .filter(|_| !legacy_sources.contains_key(source))
                .for_each(|banner| consumer.take(banner));
            scanner.iter_mut().for_each(|scanner| scanner.finish(&mut |fact| consumer.take(&fact)));
        }
        (streams, unreadable)
    }
}

impl<C: Consumer, F: Fn() -> C> Router<C, F> {
    fn route(&mut self, source: &Source, text: &str, is_whole: bool) {
        let text = text.trim_ascii_end();
        if text.is_empty() {
            return;
        }
        let located = locate::unified(text);
        self.source.reset(source);
        if !located.as_ref().is_some_and(|(_, line)| line.is_certain() && line.decorated) {
            self.source.add_prefix(text);
            let has_begun = self.find(true).is_some();
            if legacy::is_of_log(text, has_begun) {
                return self.legacy(text);
            }
            if has_begun && located.as_ref().is_none_or(|(_, line)| !line.decorated) {
                return self.unread(text);
            }
            self.source.reset(source);
        }
        match located {
            Some((prefix, line)) => {
                self.source.add_prefix(prefix);
                self.unified(text, prefix, &line, is_whole);
            }
            None => self.unread(text),
        }
    }

    /// The stream of the current source, if it has one.
    fn find(&self, is_legacy: bool) -> Option<usize> {
        let is_it =
            |stream: &Stream<C>| stream.scanner.is_some() == is_legacy && stream.source.is(&self.source);
        if self.streams.get(self.current).is_some_and(is_it) {
            return Some(self.current);
        }
        self.indices[usize::from(is_legacy)].get(&self.source).copied()
    }

    fn find_or_open(&mut self, is_legacy: bool) -> Option<usize> {
        if let Some(index) = self.find(is_legacy) {
            return Some(index);
        }
        if self.streams.len() == MOST_SOURCES {
            self.unreadable.has_too_many_sources = true;
            return None;
        }
        self.indices[usize::from(is_legacy)].insert(self.source.clone(), self.streams.len());
        let mut consumer = (self.new_consumer)();
        *consumer.unread() = std::mem::take(&mut self.early_unread);
        self.streams.push(Stream {
            source: self.source.clone(),
            consumer,
            scanner: is_legacy.then(legacy::Scanner::default),
            layout: None,
            doubtful_banner: None,
        });
        Some(self.streams.len() - 1)
    }

    fn legacy(&mut self, text: &str) {
        let Some(index) = self.find_or_open(true) else { return };
        self.current = index;
        let Stream { consumer, scanner: Some(scanner), .. } = &mut self.streams[index] else { return };
        if !scanner.line(text, &mut |fact| consumer.take(&fact)) {
            self.unread(text);
        }
    }

    fn unified(&mut self, text: &str, prefix: &str, line: &Line<'_>, is_whole: bool) {
        let (message, name) = message::parse(line);
        // A last line without its ending may have lost a pause's figures.
        let is_cut = message == Message::PauseBegins && !is_whole && line.tags != Some("gc,start");
        if is_cut || message == Message::Damaged {
            return self.unread(text);
        }
        self.source.add_name(line.host);
        let lone_number = match line.numbers {
            [number, ""] => number,
            [process, _] => {
                self.source.add_process(process);
                ""
            }
        };
        // The tags of a line about something else can pass for a host, so such a line opens no stream.
        let index = if line.is_certain() || message != Message::Other {
            self.find_or_open(false)
        } else {
            self.find(false).or((self.current < self.streams.len()).then_some(self.current))
        };
        let Some(index) = index else { return };
        let hint = if prefix.is_empty() && lone_number.is_empty() { 0 } else { hint(prefix, lone_number) };
        let fact = Fact { stamp: line.stamp(&mut self.dates), id: line.id, message, name, hint };
        if self.streams[index].accept(fact, line, prefix.is_empty()) {
            self.current = index;
        } else {
            self.unread(text);
        }
    }

    fn unread(&mut self, text: &str) {
        let unread = self
            .streams
            .get_mut(self.current)
            .map_or(&mut self.early_unread, |stream| stream.consumer.unread());
        self.unreadable.note(text, unread);
    }
}

impl<C: Consumer> Stream<C> {
    /// Passes a fact on, unless its decorations show that the program wrote it.
    fn accept(&mut self, fact: Fact<'_>, line: &Line<'_>, is_at_start: bool) -> bool {
        let layout = line.layout();
        let is_certain =
            line.is_certain() && (line.decorated || is_at_start) || line.decorated && fact.is_banner();
        if !is_certain && self.layout.is_some_and(|known| known != layout) {
            return false;
        }
        if self.layout.is_none() && !is_certain && (line.id.is_none() || fact.message == Message::Other) {
            if fact.is_banner() {
                let earlier = self.doubtful_banner.replace(Fact { name: "", ..fact });
                earlier.iter().for_each(|banner| self.consumer.take(banner));
            } else if fact.message != Message::Other {
                self.doubtful_banner.take().iter().for_each(|banner| self.consumer.take(banner));
                self.consumer.take(&fact);
            }
            return true;
        }
        if let Some(banner) = self.doubtful_banner.take().filter(|_| !line.decorated) {
            self.consumer.take(&banner);
        }
        self.layout = Some(layout);
        self.consumer.take(&fact);
        true
    }
}
