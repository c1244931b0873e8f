//! Deciding what to compile, and keeping the code.
//!
//! ```text
//!              warm          hot          guesses fail, or better code comes
//! interpreted -----> quick ------> full ------------------------------------> retired --no frame--> freed
//!      ^                                                                         |
//!      +------------------------- with a higher threshold -----------------------+
//! ```
//!
//! Quick code counts its calls and the turns of its loops, and deoptimises when it has made enough. It makes the same
//! guesses as full code would, so the interpreter has heard of every path and class that it has met by then.
//!
//! Code depends on nothing that later classes can change: an inlined virtual call tests its receiver. So
//! code is never wrong, only slow, and frames that are running it are left alone.

mod boxes;
mod build;
#[expect(unsafe_code, reason = "compiled code calls it")]
mod bulk;
#[expect(unsafe_code, reason = "it rewrites frames")]
mod deoptimize;
pub mod flags;
#[expect(unsafe_code, reason = "compiled code calls it")]
mod helpers;
mod perf_map;
mod queue;
mod recovery;

use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering::Relaxed, Ordering::Release};
use std::time::{Duration, Instant};

pub use deoptimize::{RESUMED, RETURNED};
pub use flags::Settings;
use gclab_jit::{CompileError, Compiler, Gains, Level};
pub use helpers::{interpreter_entry, run};
use parking_lot::Mutex;
use perf_map::PerfMap;
use queue::Queue;

use crate::class::Method;
use crate::code::frequency::forget_counts;
use crate::code::unit::{Position, Reason, Unit};
use crate::code::{Code, Start, Tier, Version};
use crate::late::Late;
use crate::meta::Meta;
use crate::thread::{NATIVE_STACK_RESERVE, Thread};
use crate::vm::vm;

/// How many turns of a loop count as one call.
pub const TURNS_PER_CALL: u32 = 8;
/// A method is left to the interpreter once its code has been retired this often.
const MAX_RETIREMENTS: u32 = 24;
/// Retired code is freed when there is this much of it, or when the cache is full.
const SWEEP_BYTES: usize = 1 << 20;
/// The native stack that one compilation may need.
const COMPILER_STACK: usize = 8 << 20;

pub struct Compilation {
    pub settings: Settings,
    compiler: OnceLock<Result<Compiler, CompileError>>,
    queue: Queue,
    perf_map: Option<PerfMap>,
    has_thread: OnceLock<bool>,
    #[expect(clippy::vec_box, reason = "frames hold the units' addresses")]
    retired: Mutex<Vec<Box<Unit>>>,
    started: AtomicU32,
    nanos_spent: AtomicU64,
}

static COMPILATION: Late<Compilation> = Late::new();

/// The compiler, unless the machine only interprets.
#[inline(always)]
pub fn compilation() -> Option<&'static Compilation> {
    COMPILATION.get()
}

fn code_of(method: &Method) -> &Code {
    method.code().expect("only a method that has been interpreted is hot")
}

impl Compilation {
    /// Makes the compiler of this process.
    pub fn install(settings: Settings) {
        let (compiler, has_thread, retired, started, nanos_spent) = Default::default();
        COMPILATION.set(Self {
            settings,
            compiler,
            queue: Queue::new(settings.in_background),
            perf_map: settings.writes_perf_map.then(PerfMap::create).flatten(),
            has_thread,
            retired,
            started,
            nanos_spent,
        });
    }

    /// How many compilations have begun.
    pub fn count(&self) -> u32 {
        self.started.load(Relaxed)
    }

    /// The elapsed time of all compilations so far.
    pub fn time_spent(&self) -> Duration {
        Duration::from_nanos(self.nanos_spent.load(Relaxed))
    }

    /// See [`Compiler::landing`].
    pub fn landing(&self, address: usize) -> Option<usize> {
        self.compiler.get()?.as_ref().ok()?.landing(address)
    }

    /// Adds to a method's heat, and returns whether it is hot.
    #[inline(always)]
    fn warm(&self, tier: &Tier, calls: u32) -> bool {
        let heat = tier.heat.load(Relaxed).saturating_add(calls);
        tier.heat.store(heat, Relaxed);
        // Each retirement asks for a longer look at the method.
        u64::from(heat) > u64::from(self.settings.threshold) << (tier.retirements.load(Relaxed) / 2)
    }

    /// Notes that the interpreter has entered `method`. This may reach a safepoint.
    #[inline(always)]
    pub fn entered(&'static self, t: &mut Thread, method: Meta<Method>, code: &Code) {
        let entries = code.profile.entries.load(Relaxed).saturating_add(1);
        code.profile.entries.store(entries, Relaxed);
        if self.warm(&code.tier, 1) && (entries.is_multiple_of(64) || !self.settings.in_background) {
            self.request(t, method, None, self.first_level());
        }
    }

    /// How many turns of a loop the interpreter makes between calls to [`looped`](Self::looped), less one.
    pub fn turn_mask(&self) -> u32 {
        (self.settings.threshold.saturating_mul(TURNS_PER_CALL).min(256)).next_power_of_two() - 1
    }

    /// Notes turns of the loop at an instruction. Returns the address of code to go on in, if there is any;
    /// it must be entered before the next safepoint.
    #[cold]
    pub fn looped(&'static self, t: &mut Thread, method: Meta<Method>, instruction: u32) -> Option<usize> {
        let tier = &code_of(&method).tier;
        if !self.warm(tier, (self.turn_mask() + 1) / TURNS_PER_CALL) {
            return None;
        }
        let was_called_again = code_of(&method).profile.entries.load(Relaxed) > 1;
        if was_called_again {
            self.request(t, method, None, self.first_level());
        }
        if tier.awaits_other_loop(Some(instruction)) {
            tier.detours.fetch_add(1, Relaxed);
            return None;
        }
        // A method that is called often will soon be in its compiled code anyway.
        let is_long_running = tier.heat.load(Relaxed) / 2 > self.settings.threshold || !was_called_again;
        if self.settings.enters_loops && is_long_running {
            let is_hot =
                tier.versions.lock().iter().any(|it| it.start.is_none() && it.requested == Level::Full);
            self.request(t, method, Some(instruction), if is_hot { Level::Full } else { self.first_level() });
        }
        let versions = tier.versions.lock();
        let unit = versions.iter().find(|version| version.start == Some(instruction))?.unit.as_ref()?;
        if unit.level == Level::Full {
            tier.detours.store(0, Relaxed);
        }
        t.has_stack_room(unit.compiled.stack_bytes).then(|| unit.compiled.code.address())
    }

    fn first_level(&self) -> Level {
        if self.settings.full_threshold.is_some() { Level::Quick } else { Level::Full }
    }

    /// What quick code starts to count down from.
    fn countdown(&self) -> i32 {
        (self.settings.full_threshold.unwrap_or(0) * TURNS_PER_CALL) as i32
    }

    /// Notes that a unit has counted down to the end. It goes on for a while, and asks again if it is still in use.
    fn expired(&self, unit: &Unit) {
        unit.countdown.store(self.countdown() / 4, Relaxed);
        code_of(&unit.method).tier.expiries.fetch_add(1, Relaxed);
    }

    /// This may reach a safepoint.
    #[cold]
    pub fn request(&'static self, t: &mut Thread, method: Meta<Method>, start: Start, level: Level) {
        let tier = &code_of(&method).tier;
        if tier.retirements.load(Relaxed) < MAX_RETIREMENTS
            && !tier.awaits_other_loop(start)
            && tier.request(start, level)
            && *self.has_thread.get_or_init(|| self.start_thread())
        {
            self.queue.submit(t, method, start, level);
        }
    }

    fn start_thread(&'static self) -> bool {
        let run = move || {
            let Ok(mut t) = Thread::attach(gclab_core::PAGE, COMPILER_STACK) else { return };
            loop {
                self.queue
                    .serve_hottest(&mut t, |t, method, start, level| self.compile(t, method, start, level));
            }
        };
        let builder = std::thread::Builder::new().name("compiler".to_owned());
        builder.stack_size(COMPILER_STACK + NATIVE_STACK_RESERVE).spawn(run).is_ok()
    }

    fn print(&self, id: u32, method: &Method, start: Start, outcome: std::fmt::Arguments<'_>) {
        if self.settings.prints {
            let (time, size) = (
                vm().runtime.events().now().as_millis(),
                method.bytecode().map_or(0, |code| code.bytes.len()),
            );
            let (mark, place) = start
                .map_or((' ', String::new()), |at| ('%', format!(" @ {}", code_of(method).bci(at as usize))));
            // There is nothing to do about a closed standard output.
            let _ = writeln!(
                std::io::stdout(),
                "{time:7} {id:4} {mark}  {}::{}{place} ({size} bytes)   {outcome}",
                method.class,
                method.name
            );
        }
    }

    /// Puts a unit in the place of any code that is no better.
    fn install_unit(&self, unit: Box<Unit>) {
        let (method, start) = (unit.method, unit.entry_loop);
        let tier = &code_of(&method).tier;
        let mut versions = tier.versions.lock();
        let index = versions.iter().position(|version| version.start == start).unwrap_or_else(|| {
            versions.push(Version { start, requested: unit.level, unit: None });
            versions.len() - 1
        });
        let version = &mut versions[index];
        if version.unit.as_ref().is_some_and(|known| known.level > unit.level) {
            return;
        }
        if start.is_none() {
            method.entry.store(unit.compiled.code.address(), Release);
            tier.heat.fetch_min(self.settings.threshold, Relaxed);
        } else if unit.level == Level::Full {
            tier.detours.store(0, Relaxed);
        }
        version.requested = version.requested.max(unit.level);
        self.retired.lock().extend(version.unit.replace(unit));
    }

    fn compile(&self, t: &mut Thread, method: Meta<Method>, start: Start, level: Level) {
        let (id, began) = (self.started.fetch_add(1, Relaxed) + 1, Instant::now());
        let tier = &code_of(&method).tier;
        match self.make_unit(t, id, method, start, level) {
            Ok(unit) => {
                let (bytes, micros) = (unit.compiled.code.bytes(), began.elapsed().as_micros());
                let Gains { eliminated_allocations: eliminated, vectorized_loops: loops } =
                    unit.compiled.gains;
                let gains = format_args!("{eliminated} allocations eliminated, {loops} loops vectorised");
                self.print(
                    id,
                    &method,
                    start,
                    format_args!("{level:?}: {bytes} bytes of code, {gains}, {micros} us"),
                );
                self.perf_map.iter().for_each(|map| map.add(&unit));
                self.install_unit(unit);
            }
            Err(CompileError::CacheFull) if self.sweep(t) => tier.withdraw(start),
            Err(CompileError::HeapFull) => {
                tier.cool(self.settings.threshold);
                tier.withdraw(start);
            }
            Err(error) => self.print(id, &method, start, format_args!("COMPILE SKIPPED: {error}")),
        }
        self.nanos_spent.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        if self.retired.lock().iter().map(|unit| unit.compiled.code.bytes()).sum::<usize>() > SWEEP_BYTES {
            self.sweep(t);
        }
    }

    fn make_unit(
        &self,
        t: &mut Thread,
        id: u32,
        method: Meta<Method>,
        start: Start,
        level: Level,
    ) -> Result<Box<Unit>, CompileError> {
        let Settings { optimizations, cache_bytes, .. } = self.settings;
        let machine = helpers::machine(t);
        let compiler =
            t.blocking(|| self.compiler.get_or_init(|| Compiler::new(machine, optimizations, cache_bytes)));
        let compiler = compiler.as_ref().map_err(|error| CompileError::Unsupported(error.to_string()))?;
        let (graph, positions, constants) = build::build(t, method, start, level, self)?;
        if level == Level::Full && start.is_none() {
            code_of(&method).tier.full_graph_size.store(graph.size() as u32, Relaxed);
        }
        let (compiled, (wrong_guesses, rarities)) = (Late::new(), Default::default());
        let unit = Box::new(Unit {
            id,
            method,
            entry_loop: start,
            level,
            countdown: AtomicI32::new(self.countdown()),
            positions,
            _constants: constants,
            compiled,
            wrong_guesses,
            rarities,
        });
        let owner = std::ptr::from_ref::<Unit>(&unit).expose_provenance();
        unit.compiled.set(t.blocking(|| compiler.compile(graph, level, owner))?);
        Ok(unit)
    }

    /// Notes that a unit has guessed wrongly. A deoptimisation is cheap, so a few are put up with, and the next
    /// compilation learns from them all.
    fn guessed_wrongly(&self, unit: &Unit, position: &Position) {
        // After a guard that has left its loop, the interpreter runs all of that.
        let is_hoisted = position.reason == Reason::Hoisted;
        let (count, most) = (if is_hoisted { 16 } else { 1 }, self.settings.threshold / 8);
        if unit.wrong_guesses.fetch_add(count, Relaxed).saturating_add(count) <= most {
            return;
        }
        let tier = &code_of(&unit.method).tier;
        let mut versions = tier.versions.lock();
        let Some(index) =
            versions.iter().position(|it| it.unit.as_ref().is_some_and(|known| known.id == unit.id))
        else {
            return;
        };
        code_of(&position.method).tier.failed_hoists.fetch_add(is_hoisted.into(), Relaxed);
        if unit.entry_loop.is_none() {
            forget_counts(code_of(&unit.method));
            unit.method.entry.store(interpreter_entry(), Release);
        }
        tier.cool(self.settings.threshold);
        tier.full_retirements.fetch_add((unit.level == Level::Full).into(), Relaxed);
        self.retired.lock().extend(versions.swap_remove(index).unit);
        self.print(unit.id, &unit.method, unit.entry_loop, format_args!("made not entrant"));
    }

    /// Notes that a unit has left something rare to the interpreter. No other code would do better, so this only tells of it.
    fn met_rarity(&self, unit: &Unit, position: &Position) {
        const OFTEN: u32 = 1000;
        if self.settings.prints && unit.rarities.fetch_add(1, Relaxed) == OFTEN {
            let (class, name) = (position.method.class, position.method.name);
            self.print(
                unit.id,
                &unit.method,
                unit.entry_loop,
                format_args!("keeps deoptimising in {class}::{name}"),
            );
        }
    }

    /// Frees the retired code that no frame is running. Returns whether there was any. A thread that is about to
    /// enter such code has a frame for it by its next safepoint.
    fn sweep(&self, t: &mut Thread) -> bool {
        let mut retired = std::mem::take(&mut *self.retired.lock());
        let (before, mut running) = (retired.len(), rustc_hash::FxHashSet::default());
        for peer in vm().threads.all().iter().filter(|_| before != 0) {
            t.handshake(&peer.handle, |_| running.extend(peer.stack.units().map(|unit| unit.id)));
        }
        retired.retain(|unit| running.contains(&unit.id));
        let freed = retired.len() != before;
        self.retired.lock().append(&mut retired);
        freed
    }
}
