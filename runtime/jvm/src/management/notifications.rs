//! Telling listeners of collections, and of pools that have passed a threshold.
//!
//! Thresholds are tested at each collection. The thread that does so starts when a program first asks.

use std::sync::mpsc::{self, Receiver};

use super::ledger::{Entry, Space};
use super::{memory, state};
use crate::natives::Builtins;
use crate::thread::{Known, OUT_OF_MEMORY, Ref, Result, Thread};
use crate::vm::vm;

const POOL: &str = "sun/management/MemoryPoolImpl";
const COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

/// One of a pool's thresholds, where zero means none, and the sensor that it trips.
struct Threshold {
    bytes: Known<i64>,
    sensor: Known<Option<Ref>>,
}

static USAGE: Threshold =
    Threshold { bytes: Known::new(POOL, "usageThreshold"), sensor: Known::new(POOL, "usageSensor") };
static COLLECTION: Threshold =
    Threshold { bytes: Known::new(POOL, "collectionThreshold"), sensor: Known::new(POOL, "gcSensor") };

impl Threshold {
    /// Sets or clears the sensor of pool `index`. Unless `repeats`, one that is set is not tripped again.
    fn test(&self, t: &mut Thread, pool: Ref, index: usize, space: Space, repeats: bool) -> Result<()> {
        let (bytes @ 1.., Some(sensor)) = (t.field(pool, &self.bytes), t.field(pool, &self.sensor)) else {
            return Ok(());
        };
        if (space.used as i64) < bytes {
            t.call_virtual(sensor, "clear", "()V", &[])?;
        } else if repeats || t.call_virtual(sensor, "isOn", "()Z", &[])?.int() == 0 {
            let usage = memory::pool_usage(t, index, space)?;
            t.call_virtual(
                sensor,
                "trigger",
                "(ILjava/lang/management/MemoryUsage;)V",
                &[1.into(), usage.into()],
            )?;
        }
        Ok(())
    }
}

fn announce(t: &mut Thread, collector: Ref, entry: &Entry) -> Result<()> {
    let builder =
        t.call_virtual(collector, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;", &[])?;
    let info = memory::collection_info(t, builder.object().expect("a collector has a builder"), entry)?;
    let name = t.call_virtual(collector, "getName", "()Ljava/lang/String;", &[])?;
    let action = t.new_string(match entry.bean {
        bean if bean.counts_cycles => "end of GC cycle",
        _ if !vm().runtime.spec().cycle_bean_names.is_empty() => "end of GC pause",
        bean if bean.is_minor => "end of minor GC",
        _ => "end of major GC",
    })?;
    let (now, cause) = (crate::natives::current_time_millis(), t.new_string(entry.cause.0)?);
    let descriptor = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    let arguments = [now.into(), name, action.into(), cause.into(), info.into()];
    t.call_virtual(collector, "createGCNotification", descriptor, &arguments).map(drop)
}

fn deliver(t: &mut Thread, entry: &Entry) -> Result<()> {
    for (index, pool) in memory::pools(t)?.into_iter().enumerate() {
        let (before, after) = (entry.before[index], entry.after[index]);
        USAGE.test(t, pool, index, before, false)?;
        USAGE.test(t, pool, index, after, false)?;
        if entry.collected(after.role) {
            COLLECTION.test(t, pool, index, after, true)?;
        }
    }
    match memory::collector_of(t, entry.bean)?.filter(|&bean| t.class_of(bean).is_boot(COLLECTOR)) {
        Some(bean) if t.call_virtual(bean, "hasListeners", "()Z", &[])?.int() != 0 => {
            announce(t, bean, entry)
        }
        _ => Ok(()),
    }
}

fn serve(entries: &Receiver<Entry>) {
    let Some(mut t) = crate::jni::attach_service("Notification Thread") else { return };
    while let Ok(entry) = t.blocking(|| entries.recv()) {
        // A listener that throws, or a full heap, costs one notification and no more.
        t.scope(|t| _ = deliver(t, &entry).map_err(|_| t.catch()));
    }
}

fn listen(t: &mut Thread) -> Result<()> {
    let (sender, entries) = mpsc::channel();
    let mut books = state().ledger.open();
    if books.listener.is_some() {
        return Ok(());
    }
    let started = Thread::spawn("notifications".into(), vm().config.stack_bytes, move |_| serve(&entries));
    books.listener = started.is_ok().then_some(sender);
    drop(books);
    started.map_err(|error| t.throw(OUT_OF_MEMORY, &format!("unable to create native thread: {error}")))
}

pub(super) fn register(table: &mut Builtins) {
    table
        .class(POOL)
        .ignore(&["setPoolUsageSensor", "setPoolCollectionSensor"])
        .add("setUsageThreshold0", listen)
        .add("setCollectionThreshold0", listen);
    table.class(COLLECTOR).add("setNotificationEnabled", listen);
}
