//! The thread bean.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use gclab_classfile::bytecode::Element;

use super::snapshot::{self, Sample};
use crate::natives::Builtins;
use crate::thread::{Known, Peer, Ref, Result, Thread, Value};
use crate::vm::vm;

const THREAD: &str = "java/lang/Thread";
const INFO: &str = "java/lang/management/ThreadInfo";
pub static ID: Known<i64> = Known::new(THREAD, "tid");

/// How much a `ThreadInfo` tells.
#[derive(Clone, Copy)]
struct Detail {
    /// The most frames, or all if negative.
    depth: i32,
    monitors: bool,
    synchronizers: bool,
}

fn longs(t: &Thread, array: Ref) -> Vec<i64> {
    (0..t.length_of(array)).map(|index| t.read(t.get(&array), index) as i64).collect()
}

fn objects(t: &mut Thread, class: &str, objects: Vec<Ref>) -> Result<Ref> {
    let class = t.boot_class(class)?;
    t.new_array_from(class, objects, |_, object| Ok(Some(object)))
}

fn thread_info(t: &mut Thread, samples: &[Sample], sample: &Sample, detail: Detail) -> Result<Ref> {
    let frames = &sample.frames[..sample.frames.len().min(detail.depth as u32 as usize)];
    let shown = |&&(_, depth): &&(Ref, Option<usize>)| {
        detail.monitors && depth.is_none_or(|depth| depth < frames.len())
    };
    let monitors = sample.monitors.iter().filter(shown);
    let depths: Vec<_> = monitors
        .clone()
        .flat_map(|(_, depth)| depth.map_or(-1, |depth| depth as i32).to_ne_bytes())
        .collect();
    let owner = sample.owner.map(|owner| samples[owner].thread);
    let mut arguments =
        vec![sample.thread.into(), (sample.status as i32).into(), sample.awaited.into(), owner.into()];
    arguments.extend(
        [&sample.peer.tally.blocked, &sample.peer.tally.waited]
            .iter()
            .flat_map(|stops| stops.read())
            .map(Value::from),
    );
    arguments.extend(
        [
            crate::reflect::stack_trace(t, frames)?,
            objects(t, "java/lang/Object", monitors.map(|&(monitor, _)| monitor).collect())?,
            t.new_primitive_array(Element::Int, &depths)?,
            objects(t, "java/lang/Object", sample.synchronizers.clone())?,
        ]
        .map(Value::from),
    );
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
        [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    t.construct(INFO, descriptor, &arguments)
}

/// A `ThreadInfo[]` for the threads with `ids`, with null for one that is not alive, or for all threads.
fn thread_infos(t: &mut Thread, ids: Option<Ref>, detail: Detail) -> Result<Ref> {
    let class = t.boot_class(INFO)?;
    let samples = snapshot::take(t, detail.synchronizers);
    let with_id = |id| samples.iter().find(|sample| t.field(sample.thread, &ID) == id);
    let chosen: Vec<_> = match ids {
        Some(ids) => longs(t, ids).into_iter().map(with_id).collect(),
        None => samples.iter().map(Some).collect(),
    };
    t.new_array_from(class, chosen, |t, sample| {
        sample.map(|sample| thread_info(t, &samples, sample, detail)).transpose()
    })
}

fn deadlocked(t: &mut Thread, with_synchronizers: bool) -> Result<Option<Ref>> {
    let samples = snapshot::take(t, false);
    let stuck = snapshot::deadlocks(&samples, with_synchronizers).concat();
    let threads: Vec<_> = stuck.iter().map(|&index| samples[index].thread).collect();
    (!threads.is_empty()).then(|| objects(t, THREAD, threads)).transpose()
}

/// The live thread with an ID, where zero means this one.
fn peer_with_id(t: &Thread, id: i64) -> Option<Arc<Peer>> {
    if id == 0 {
        return vm().threads.find(t, t.object());
    }
    vm().threads.platform().into_iter().find(|peer| t.read_at::<i64>(t.get(&peer.object), ID.offset()) == id)
}

/// A quantity of a thread, unless it has just ended.
type Measure = fn(&Peer) -> Option<u128>;

/// The methods that measure one thread, and several.
const MEASURES: [(&str, &str, Measure); 3] = [
    ("getThreadTotalCpuTime0", "getThreadTotalCpuTime1", |peer| {
        Some(peer.tally.processor_time(false)?.as_nanos())
    }),
    ("getThreadUserCpuTime0", "getThreadUserCpuTime1", |peer| {
        Some(peer.tally.processor_time(true)?.as_nanos())
    }),
    ("getThreadAllocatedMemory0", "getThreadAllocatedMemory1", |peer| {
        Some(peer.handle.allocated_bytes().into())
    }),
];

pub(super) fn register(table: &mut Builtins) {
    let class = table.class("sun/management/ThreadImpl");
    for (one, several, measure) in MEASURES {
        let of = move |t: &Thread, id| {
            peer_with_id(t, id).and_then(|peer| measure(&peer)).map_or(-1, |amount| amount as i64)
        };
        class.add(one, move |t: &mut Thread, id: i64| of(t, id));
        class.add(several, move |t: &mut Thread, ids: Ref, into: Ref| {
            longs(t, ids)
                .into_iter()
                .enumerate()
                .for_each(|(index, id)| t.write(t.get(&into), index, of(t, id) as u64));
        });
    }
    class
        // These are always measured, and the bean itself withholds them.
        .ignore(&["setThreadCpuTimeEnabled0", "setThreadAllocatedMemoryEnabled0"])
        .add("getThreads", crate::natives::all_threads)
        .add("getTotalThreadAllocatedMemory", |t: &mut Thread| {
            t.blocking(|| vm().runtime.allocated_bytes()) as i64
        })
        .add("getThreadInfo1", |t: &mut Thread, ids: Ref, depth: i32, into: Ref| {
            let infos = thread_infos(t, Some(ids), Detail { depth, monitors: false, synchronizers: false });
            infos.map(|infos| t.copy(t.get(&infos), 0, t.get(&into), 0, t.length_of(infos)))
        })
        .add(
            "dumpThreads0",
            |t: &mut Thread, ids: Option<Ref>, monitors: bool, synchronizers: bool, depth: i32| {
                thread_infos(t, ids, Detail { depth, monitors, synchronizers })
            },
        )
        .add("findMonitorDeadlockedThreads0", |t: &mut Thread| deadlocked(t, false))
        .add("findDeadlockedThreads0", |t: &mut Thread| deadlocked(t, true))
        .add("resetPeakThreadCount0", |_: &mut Thread| vm().threads.reset_peak())
        .add("setThreadContentionMonitoringEnabled0", |_: &mut Thread, on: bool| {
            vm().threads.times_contention.store(on, Ordering::Relaxed)
        })
        .add("resetContentionTimes0", |_: &mut Thread| {
            for peer in vm().threads.platform() {
                peer.tally.blocked.reset_time();
                peer.tally.waited.reset_time();
            }
        });
}
