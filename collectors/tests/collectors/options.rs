//! Selecting a collector, and options that cannot be met.

use gclab_collectors::registry;
use gclab_core::{Goal, Runtime};

use crate::support::{Lab, assert_countdown};

#[test]
fn hotspots_switches_select_each_pairing() {
    for (switches, name) in [
        ("-XX:+UseSerialGC", "serial"),
        ("-XX:+UseParNewGC", "parnew"),
        ("-XX:+UseParallelGC", "parallel"),
        ("-XX:+UseParallelOldGC", "parallel"),
        ("-XX:+UseParallelGC -XX:-UseParallelOldGC", "scavenge-serial-old"),
        ("-XX:+UseConcMarkSweepGC", "cms"),
        ("-XX:+UseConcMarkSweepGC -XX:+UseParNewGC", "cms"),
        ("-XX:+UseConcMarkSweepGC -XX:-UseParNewGC", "serial-cms"),
        ("-XX:+UseG1GC", "g1"),
        ("-Xmx1m", "g1"),
        ("-XX:+UnlockExperimentalVMOptions -XX:+UseEpsilonGC", "epsilon"),
    ] {
        let registry = registry();
        let options = registry.options().with(switches.split(' ')).unwrap();
        assert_eq!(registry.select(&options).unwrap().name, name);
    }
}

#[test]
fn an_option_that_cannot_be_met_or_has_no_effect_is_named() {
    for (collector, arguments, message) in [
        ("serial", "-Xmx8m -Xmn8m", "smaller than the maximum heap"),
        ("serial", "-Xmn100", "at least 4k"),
        ("serial", "-XX:NewSize=2m -XX:MaxNewSize=1m", "NewSize is larger than MaxNewSize"),
        ("serial", "-XX:MinHeapFreeRatio=80", "MinHeapFreeRatio (80) must be less than or equal"),
        ("serial", "-XX:ParallelGCThreads=2", "ParallelGCThreads=2 has no effect"),
        ("serial", "-Xmn1m -XX:NewRatio=3", "NewRatio=3 has no effect"),
        ("cms", "-XX:CMSInitiatingOccupancyFraction=70 -XX:CMSTriggerRatio=5", "Ratio=5 has no effect"),
        ("cms", "-XX:-CMSPrecleaningEnabled -XX:CMSMaxAbortablePrecleanTime=9", "Time=9 has no effect"),
        ("g1", "-XX:G1HeapRegionSize=3m", "must be a power of two"),
        ("g1", "-Xmx8m -XX:G1HeapRegionSize=2m", "into 8 to 262144 regions"),
        ("g1", "-XX:G1NewSizePercent=70", "G1NewSizePercent (70) must be less than or equal"),
        ("g1", "-Xmn1m -XX:G1MaxNewSizePercent=70", "G1MaxNewSizePercent=70 has no effect"),
        ("g1", "-Xmx8m -Xmn8m", "smaller than the maximum heap"),
        ("parnew", "-XX:MaxGCPauseMillis=5", "MaxGCPauseMillis=5 has no effect"),
        ("parallel", "-XX:-UseAdaptiveSizePolicy -XX:GCTimeRatio=9", "GCTimeRatio=9 has no effect"),
        (
            "parallel",
            "-XX:InitialTenuringThreshold=9 -XX:MaxTenuringThreshold=3",
            "InitialTenuringThreshold is larger",
        ),
        ("parallel", "-XX:InitialTenuringThreshold=9 -XX:MaxTenuringThreshold=16", "=9 has no effect"),
    ] {
        let arguments: Vec<_> = arguments.split(' ').collect();
        let error = Runtime::new(registry().find(collector).unwrap(), &arguments).err().unwrap().to_string();
        assert!(error.contains(message), "{arguments:?}: {error}");
    }
}

#[test]
fn the_extremes_of_every_ratio_still_run() {
    for arguments in [
        "-Xmx64k -XX:NewRatio=1000000 -XX:SurvivorRatio=1000000",
        "-Xmx68k -Xmn65537 -XX:SurvivorRatio=1",
        "-Xmx1m -Xms64k -XX:MinHeapFreeRatio=100 -XX:MaxHeapFreeRatio=100 -XX:MarkSweepDeadRatio=100",
        "-Xmx1m -Xms64k -XX:MinHeapFreeRatio=0 -XX:MaxHeapFreeRatio=0 -XX:PretenureSizeThreshold=1",
        "-Xmx1m -Xms64k -XX:MaxNewSize=4k",
        "-Xmx100g -Xms64k",
    ] {
        for collector in ["serial", "parallel"] {
            let lab = Lab::new(collector, &arguments.split(' ').collect::<Vec<_>>());
            let mutator = &mut lab.runtime.attach();
            let list = lab.countdown(mutator, 500);
            (0..40).for_each(|_| drop(lab.countdown(mutator, 500)));
            mutator.collect(Goal::Full);
            assert_countdown(mutator, &list, 500);
        }
    }
}
