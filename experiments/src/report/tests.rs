//! What a report concludes from records, and what it refuses to.

use super::figures::trade_off::{self, Trade};
use super::sections::sections;
use super::{Report, measures, ratios, tables};
use crate::results::{Disturbance, Jdk, Machine, OptionRoles, Record, Setup};

const MS: u64 = 1_000_000;

pub(super) fn run(collector: &str, wall_ms: u64) -> Record {
    let setup = Setup {
        vm: Setup::GCLAB.into(),
        collector: collector.into(),
        workload: "work".into(),
        heap: "64m".into(),
        heap_bytes: Some(64 << 20),
        ..Setup::default()
    };
    let mut record = Record {
        setup,
        machine: Some(Machine::default()),
        wall_ns: Some(wall_ms * MS),
        roles: Some(OptionRoles::default()),
        ..Record::default()
    };
    record.profile.pauses.insert("Young".into(), [10 * MS].into_iter().collect());
    record
}

pub(super) fn with(mut record: Record, change: impl FnOnce(&mut Record)) -> Record {
    change(&mut record);
    record
}

pub(super) fn disturbed(record: Record) -> Record {
    let disturbance = Disturbance { others_percent: 40.0, tolerated_percent: 5.0, ..Disturbance::default() };
    Record { disturbance: Some(disturbance), ..record }
}

pub(super) fn with_option(record: Record, option: &str) -> Record {
    with(record, |record| record.setup.options.push(option.into()))
}

fn on_peer(record: Record) -> Record {
    with(record, |record| record.setup.vm = "hotspot".into())
}

fn printing(record: Record, output: &str) -> Record {
    Record { output: output.into(), answer: Some(output.into()), ..record }
}

fn text(records: &[Record]) -> String {
    Report::new(records, false).to_text()
}

/// Each ranking by wall time, as the quoted names in it.
fn rankings(records: &[Record]) -> Vec<String> {
    let names = |line: &str| line.split(['“', '”']).skip(1).step_by(2).collect::<Vec<_>>().join(" < ");
    text(records).lines().filter(|line| line.starts_with(" - Wall time is")).map(names).collect()
}

fn ratio_rows(records: &[Record]) -> Vec<String> {
    ratios::overall(&sections(records, false)).rows.iter().map(|row| row.join("|")).collect()
}

#[test]
fn a_disturbed_run_is_in_no_mean_and_no_finding() {
    let records =
        [run("serial", 100), disturbed(run("serial", 900)), run("parallel", 200), disturbed(run("g1", 50))];
    assert_eq!(rankings(&records), ["serial < parallel"]);
    let text = text(&records);
    for part in
        ["1 ok, 1 disturbed", "(100 ms)", "2 of 4 runs stayed disturbed", "used 40% of the processors"]
    {
        assert!(text.contains(part), "`{part}` is not in {text}");
    }
    let section = &sections(&records, false)[0];
    for table in
        [tables::summary(section), tables::costs(section)].into_iter().chain(tables::details(section))
    {
        let marked: Vec<_> = table.rows.iter().map(|row| &row[0]).filter(|name| name.contains('‡')).collect();
        assert_eq!(marked, ["g1 ‡"], "{}", table.title);
        assert!(table.notes().any(|note| note.contains("Disturbed")));
    }
}

#[test]
fn a_cell_with_a_disturbed_side_has_no_ratio() {
    for records in [
        [disturbed(run("g1", 50)), on_peer(run("g1", 90))],
        [run("g1", 50), disturbed(on_peer(run("g1", 90)))],
    ] {
        assert_eq!(ratio_rows(&records), ["g1|Left out as disturbed|work, 64m|1"]);
    }
}

#[test]
fn only_runs_in_the_same_heap_are_ranked_together() {
    let larger = |record| with(record, |record| record.setup.heap_bytes = Some(128 << 20));
    let records = [run("serial", 300), run("g1", 400), larger(run("serial", 200)), larger(run("g1", 100))];
    assert_eq!(rankings(&records), ["serial, 64 MB < g1, 64 MB", "g1, 128 MB < serial, 128 MB"]);
}

#[test]
fn goals_are_listed_together_only_where_the_other_options_agree() {
    let goal = |ms: u32| with_option(run("g1", 100), &format!("-XX:MaxGCPauseMillis={ms}"));
    let text = text(&[goal(5), goal(20), with_option(goal(5), "-XX:+ClassicPolicies")]);
    let goals: Vec<_> = text.lines().filter(|line| line.contains("within the goal")).collect();
    let (classic, plain): (Vec<&str>, Vec<&str>) =
        goals.iter().partition(|line| line.contains("ClassicPolicies"));
    let shares =
        |lines: Vec<&str>| lines.iter().map(|line| line.matches("% at ").count()).collect::<Vec<_>>();
    assert_eq!((shares(classic), shares(plain)), (vec![1], vec![2]), "{text}");
}

#[test]
fn only_runs_with_the_same_options_are_ranked_together() {
    assert_eq!(rankings(&[with_option(run("serial", 900), "-Xint"), run("g1", 100)]), [""; 0]);
    assert_eq!(ratio_rows(&[with_option(run("g1", 900), "-Xint"), on_peer(run("g1", 100))]), [""; 0]);

    // Serial ignores the goal, so its one run stands beside each of G1's.
    let goal = |ms: u32| format!("-XX:MaxGCPauseMillis={ms}");
    let serial =
        with(run("serial", 200), |record| record.roles.as_mut().unwrap().without_effect = vec![goal(1)]);
    let records = [serial, with_option(run("g1", 300), &goal(1)), with_option(run("g1", 100), &goal(9))];
    assert_eq!(rankings(&records), ["serial < g1, MaxGCPauseMillis=1", "g1, MaxGCPauseMillis=9 < serial"]);

    // A VM's own options are part of what that VM is.
    let peer = with(with_option(on_peer(run("g1", 900)), "-Xint"), |record| {
        record.roles.as_mut().unwrap().of_vm = vec!["-Xint".into()];
    });
    assert_eq!(rankings(&[run("g1", 100), peer]), ["gclab g1 < hotspot g1"]);
}

#[test]
fn overhead_pools_only_runs_whose_mutators_are_alike() {
    let overhead_of_slow = |slow: Record, fast: Record| {
        let records = [slow, fast];
        let section = &sections(&records, false)[0];
        let group = section.groups.iter().find(|group| group.runs[0].wall_ns == Some(210 * MS)).unwrap();
        group.estimate(&measures::WALL_OVERHEAD).unwrap().mean
    };
    let (slow, fast) = (|| run("serial", 210), || run("g1", 110));
    for option in ["-XX:NewRatio=1", "-Xmn8m", "-XX:ParallelGCThreads=2"] {
        assert_eq!(overhead_of_slow(with_option(slow(), option), fast()), 2.1, "{option}");
    }
    let declared = with(with_option(slow(), "-XX:Lines=4"), |record| {
        record.roles.as_mut().unwrap().of_collector = vec!["-XX:Lines=4".into()];
    });
    assert_eq!(overhead_of_slow(declared, fast()), 2.1);
    for option in ["-Xint", "-XX:-DoEscapeAnalysis", "-XX:-UseBiasedLocking", "-XX:Lines=4", "-DuseHeap=true"]
    {
        assert_eq!(overhead_of_slow(with_option(slow(), option), fast()), 1.05, "{option}");
    }
    assert_eq!(overhead_of_slow(slow(), disturbed(fast())), 1.05);
}

#[test]
fn outputs_are_compared_if_they_repeat() {
    let report = |outputs: [&str; 4]| {
        let collectors = ["serial", "serial", "g1", "g1"].into_iter().zip(outputs);
        text(&collectors.map(|(collector, output)| printing(run(collector, 100), output)).collect::<Vec<_>>())
    };
    let wrong = report(["a\n42\n", "a\n42\n", "a\n41\n", "a\n41\n"]);
    assert!(
        wrong.starts_with(
            "work: The outputs differ: the program printed `42` under “serial”; `41` under “g1”."
        )
    );
    assert!(!wrong.contains("Wall time is"), "{wrong}");
    assert!(report(["42", "42", "42", "7"]).contains("`42` under “serial” and “g1”; `7` under “g1”"));
    assert!(report(["a\nb\n", "a\nb\n", "a\n", "a\n"]).contains("nothing more under “g1”"));
    for harmless in [["42"; 4], ["took 1", "took 2", "took 3", "took 4"]] {
        let report = report(harmless);
        assert!(!report.contains("differ") && report.contains("Wall time is"), "{report}");
    }
}

#[test]
fn a_wrong_result_counts_even_if_its_attempt_was_repeated() {
    let computing = |record, result: &str| Record { result: Some(result.into()), ..record };
    let mut repeated = computing(run("g1", 100), "1");
    repeated.replace(disturbed(computing(run("g1", 500), "2")));
    assert!(text(&[repeated]).starts_with("work: Runs with seed 0 computed different results"));
}

#[test]
fn programs_and_jdks_are_never_pooled() {
    let of = |record, program: &str, started: &str| {
        with(record, |record| (record.setup.program, record.started) = (Some(program.into()), started.into()))
    };
    let records = [
        of(run("g1", 900), "b", "1"),
        of(on_peer(run("g1", 100)), "b", "2"),
        of(run("g1", 100), "a", "3"),
        of(on_peer(run("g1", 100)), "a", "4"),
    ];
    let titles: Vec<_> = sections(&records, false).into_iter().map(|section| section.title).collect();
    assert_eq!(titles, ["work", "work, earlier program"]);
    let rows = ratio_rows(&records);
    assert!(rows.contains(&"main|g1|Time outside pauses|work, 64m|1|1.00|1.00".to_owned()), "{rows:#?}");

    let on = |version: &str| {
        with(run("g1", 100), |record| {
            record.setup.jdk = Some(Jdk { version: version.into(), hash: "0f".into() })
        })
    };
    let records = [on("17.0.1"), on("17.0.2")];
    let labels: Vec<_> =
        sections(&records, false).remove(0).groups.into_iter().map(|group| group.label).collect();
    assert_eq!(labels, ["g1 [JDK 17.0.1 0f]", "g1 [JDK 17.0.2 0f]"]);
}

#[test]
fn the_front_of_latency_has_the_collectors_that_none_beats_in_both_latency_and_processor_time() {
    let server = |collector, cpu_ms: u64, latency_ms: u64| Record {
        cpu_ns: Some(cpu_ms * MS),
        latencies: [latency_ms * MS].into_iter().collect(),
        ..run(collector, 2000)
    };
    let records =
        [server("hush", 900, 1), server("zgc", 950, 3), server("parallel", 500, 40), server("g1", 700, 50)];
    let section = &sections(&records, false)[0];
    let candidates = trade_off::candidates(section, Trade::Latency);
    let front = trade_off::front(section, &candidates);
    assert_eq!(Vec::from_iter(front.iter().map(|best| &best.group.setup.collector)), ["parallel", "hush"]);
}
