//! The methods that wait to be compiled.
//!
//! A program can make methods hot faster than they are compiled, and drop them as fast: each method handle that
//! it calls often gets a class of its own. So a request does not keep its class loaded, and it lapses once its
//! method has stopped running. The queue is then no longer than the list of methods in use.

use std::time::{Duration, Instant};

use gclab_core::Weak;
use gclab_jit::Level;
use parking_lot::{Condvar, Mutex};

use super::{Start, code_of};
use crate::class::Method;
use crate::meta::Meta;
use crate::thread::Thread;

/// A request lapses when its method has not run for this long. It is made again if the method runs on.
const PATIENCE: Duration = Duration::from_millis(50);

struct Request {
    /// It is freed after `mirror` is cleared. So it may be used only by a thread that has found the mirror
    /// there, and has reached no safepoint since.
    method: Meta<Method>,
    mirror: Weak,
    start: Start,
    level: Level,
    /// The method's activity as it was last seen, and when it was first seen to be that.
    activity: (u32, u32),
    changed_at: Instant,
}

#[derive(Default)]
struct Requests {
    waiting: Vec<Request>,
    is_compiling: bool,
}

pub(super) struct Queue {
    /// Nobody reaches a safepoint while holding this.
    requests: Mutex<Requests>,
    changed: Condvar,
    /// Whether a thread runs on after its request. If not, it waits until there is nothing left to compile.
    in_background: bool,
}

impl Queue {
    pub(super) fn new(in_background: bool) -> Self {
        Self { requests: Mutex::default(), changed: Condvar::new(), in_background }
    }

    fn wait_while(&self, t: &mut Thread, condition: impl FnMut(&mut Requests) -> bool) {
        t.blocking(|| self.changed.wait_while(&mut self.requests.lock(), condition));
    }

    /// Asks for a method that the calling thread is running. This may reach a safepoint.
    pub(super) fn submit(&self, t: &mut Thread, method: Meta<Method>, start: Start, level: Level) {
        let mirror = t.scope(|t| t.weak(t.get(&method.class.mirror(t))));
        let activity = code_of(&method).tier.activity(level);
        self.requests.lock().waiting.push(Request {
            method,
            mirror,
            start,
            level,
            activity,
            changed_at: Instant::now(),
        });
        self.changed.notify_all();
        if !self.in_background {
            self.wait_while(t, |requests| requests.is_compiling || !requests.waiting.is_empty());
        }
    }

    /// Drops the requests that are of no more use, and takes the hottest of the rest. The thread is borrowed so
    /// that no class is unloaded meanwhile.
    fn take_hottest(&self, _running: &Thread) -> Option<Request> {
        let now = Instant::now();
        let mut requests = self.requests.lock();
        requests.waiting.retain_mut(|request| {
            if request.mirror.is_cleared() {
                return false;
            }
            let tier = &code_of(&request.method).tier;
            let activity = tier.activity(request.level);
            if activity != request.activity {
                request.activity = activity;
                request.changed_at = now;
            }
            let has_lapsed = self.in_background && now.duration_since(request.changed_at) > PATIENCE
                || tier.awaits_other_loop(request.start);
            if has_lapsed {
                tier.withdraw(request.start);
            }
            !has_lapsed
        });
        // Leaving the interpreter gains far more, and costs less, than leaving quick code.
        let urgency = |request: &Request| (request.level == Level::Quick, request.activity);
        let (hottest, _) = requests.waiting.iter().enumerate().max_by_key(|(_, request)| urgency(request))?;
        requests.is_compiling = true;
        Some(requests.waiting.remove(hottest))
    }

    /// Waits for requests, and passes the hottest to `compile`, with its class kept loaded.
    pub(super) fn serve_hottest(
        &self,
        t: &mut Thread,
        compile: impl FnOnce(&mut Thread, Meta<Method>, Start, Level),
    ) {
        self.wait_while(t, |requests| requests.waiting.is_empty());
        if let Some(request) = self.take_hottest(t) {
            t.scope(|t| {
                t.handle(t.upgrade(&request.mirror).expect("there has been no safepoint since it was seen"));
                compile(t, request.method, request.start, request.level);
            });
        }
        self.requests.lock().is_compiling = false;
        self.changed.notify_all();
    }
}
