//! What each event says, in the line shapes of JDK 17.

use std::time::Duration;

use super::{Log, Stamp};
use crate::{Cause, Collection, Event, Level, Note, Pause, Usage};

fn millis(duration: Duration) -> String {
    format!("{:.3}ms", duration.as_secs_f64() * 1e3)
}

/// A heading, then a line for each space.
fn spaces(heading: &str, usage: &Usage) -> String {
    usage.spaces.iter().fold(heading.to_owned(), |text, space| {
        format!("{text}\n {:<20} total {}K, used {}K", space.name, space.capacity >> 10, space.used >> 10)
    })
}

/// Starts each line of `text` with the collection's number.
fn numbered(id: u64, text: &str) -> String {
    text.lines().map(|line| format!("GC({id}) {line}\n")).collect()
}

impl Log {
    fn info(&self, at: Duration, tags: &str, text: impl FnOnce() -> String) {
        self.line(Stamp { at, tags, level: Level::Info }, text);
    }

    pub(super) fn write_event(&self, event: &Event) {
        match *event {
            Event::Start { banner, .. } => self.info(Duration::ZERO, "gc", || format!("Using {banner}")),
            Event::Pause(ref pause) => {
                pause.collections.iter().for_each(|collection| self.write_collection(collection));
                self.write_safepoint(pause);
            }
            Event::Concurrent { id, tags, name, start, duration: None } => {
                self.info(start, tags, || numbered(id, name));
            }
            Event::Concurrent { id, tags, name, start, duration: Some(duration) } => {
                self.info(start + duration, tags, || format!("GC({id}) {name} {}", millis(duration)));
            }
            Event::Stall { reason, start, duration } => {
                self.info(start + duration, "gc", || {
                    format!("Allocation Stall ({reason}) {}", millis(duration))
                });
            }
            Event::Note(ref note) => self.write_note(note),
            Event::Exit(ref summary) => {
                self.info(summary.uptime, "gc,heap,exit", || spaces("Heap", &summary.usage));
            }
        }
    }

    fn write_note(&self, &Note { at, tags, level, id, ref text }: &Note) {
        self.line(Stamp { at, tags, level }, || id.map_or_else(|| text.clone(), |id| numbered(id, text)));
    }

    fn write_collection(&self, collection: &Collection) {
        let &Collection { id, start, duration, ref before, ref after, .. } = collection;
        let end = start + duration;
        let name = || match collection.cause {
            Cause::NONE => format!("GC({id}) Pause {}", collection.title),
            Cause(cause) => format!("GC({id}) Pause {} ({cause})", collection.title),
        };
        let heap = |at, heading, usage| {
            self.line(Stamp { at, tags: "gc,heap", level: Level::Debug }, || {
                numbered(id, &spaces(heading, usage))
            });
        };
        self.info(start, "gc,start", name);
        heap(start, "Heap before GC:", before);
        let mut notes = collection.notes.iter().peekable();
        for phase in &collection.phases {
            let at = phase.start + phase.duration;
            std::iter::from_fn(|| notes.next_if(|note| note.at <= at)).for_each(|note| self.write_note(note));
            self.info(at, "gc,phases", || format!("GC({id}) {} {}", phase.name, millis(phase.duration)));
        }
        notes.for_each(|note| self.write_note(note));
        heap(end, "Heap after GC:", after);
        self.info(end, "gc", || {
            let [before, used, capacity] =
                [before.used(), after.used(), after.capacity()].map(|bytes| bytes >> 20);
            format!("{} {before}M->{used}M({capacity}M) {}", name(), millis(duration))
        });
    }

    fn write_safepoint(&self, pause: &Pause) {
        let end = pause.start + pause.duration;
        self.info(end, "safepoint", || {
            let last_end = std::mem::replace(&mut *self.last_pause_end.lock(), end);
            format!(
                "Safepoint \"{}\", Time since last: {} ns, Reaching safepoint: {} ns, Cleanup: 0 ns, \
                 At safepoint: {} ns, Total: {} ns",
                pause.reason,
                pause.start.saturating_sub(last_end).as_nanos(),
                pause.time_to_safepoint.as_nanos(),
                (pause.duration - pause.time_to_safepoint).as_nanos(),
                pause.duration.as_nanos(),
            )
        });
    }
}
