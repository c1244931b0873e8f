//! Lines out of order, doubled, or of several JVMs with nothing to name them.

use super::*;
use crate::support::{Folder, columns};
use std::io::Write;
use std::process::Stdio;

/// What does not depend on the order of lines within one millisecond.
fn totals(text: &str) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    let of = |LoggedRun { collector, profile: p, .. }| {
        let times = (p.elapsed_ns, p.collector_cpu_ns, p.concurrent, p.phases, p.utilisation);
        (collector, p.pauses, p.causes, p.stalls, p.promoted_bytes, times)
    };
    try_read(text).unwrap().into_iter().map(of).collect()
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

fn dates_only(name: &str) -> String {
    let without_uptime = |line: &str| {
        format!("{}{}", &line[..=line.find(']').unwrap()], &line[line.find("[info]").unwrap()..])
    };
    file(host(name, true).lines().map(without_uptime))
}

fn doubled(text: &str) -> String {
    file(text.lines().flat_map(|line| [line, line]))
}

fn swapped(text: &str) -> String {
    file(lines(text).chunks(2).flat_map(|pair| pair.iter().rev()))
}

fn reversed(text: &str) -> String {
    file(text.lines().rev())
}

/// As `cat gc.log*` joins rotated parts.
fn newest_part_first(text: &str) -> String {
    let lines = lines(text);
    let (old, new) = lines.split_at(2 * lines.len() / 3);
    file([new, old].concat())
}

/// As two exports of overlapping periods.
fn overlapping(text: &str) -> String {
    let lines = lines(text);
    file([&lines[..2 * lines.len() / 3], &lines[lines.len() / 3..]].concat())
}

fn shuffled(text: &str) -> String {
    let mut lines = lines(text);
    fastrand::Rng::with_seed(7).shuffle(&mut lines);
    file(lines)
}

#[test]
fn a_numbered_log_reads_the_same_in_any_order() {
    let samples = ["zgc-17.log", "25-zgc.log", "17-shenandoah.log", "two-hosts.log"].map(sample);
    let changes = [doubled, swapped, reversed, newest_part_first, overlapping, shuffled];
    for text in samples.iter().chain(&[g1(), dates_only("app-2")]) {
        for (number, change) in changes.into_iter().enumerate() {
            let (changed, clean) = (totals(&change(text)), totals(text));
            let is_same = changed.len() == clean.len() && clean.iter().all(|run| changed.contains(run));
            assert!(is_same, "change {number} of {}: {changed:?}\n{clean:?}", lines(text)[0]);
        }
    }
}

#[test]
fn copies_and_reversal_keep_every_figure() {
    let untimed = undecorated(&host("app-1", false));
    for text in [g1(), sample("11-cms.log"), sample("gclab-0.1-cms.log"), sample("zgc-25-plain.log"), untimed]
    {
        for (number, change) in [doubled, reversed, overlapping].into_iter().enumerate() {
            let (changed, clean) = (only_run(&change(&text)).profile, only_run(&text).profile);
            assert_eq!(
                (changed.causes, changed.stalls, changed.allocated_bytes, changed.collector_cpu_ns),
                (clean.causes, clean.stalls, clean.allocated_bytes, clean.collector_cpu_ns),
                "change {number} of {}",
                lines(&text)[0]
            );
        }
    }
}

#[test]
fn short_stalls_that_are_alike_are_not_copies() {
    let stall = "[0.460s][info][gc] Relocation Stall (main) 0.010ms\n";
    let text = sample("zgc-25-plain.log").replacen("[0.464s]", &format!("{stall}{stall}[0.464s]"), 1);
    for text in [doubled(&text), reversed(&text), text] {
        assert_eq!(only_run(&text).profile.stalls.count(), 35);
    }
}

#[test]
fn restarts_survive_disorder() {
    let (first, second) = (host("app-1", false), host("app-2", false));
    let both = format!("{first}{second}{first}");
    for change in [doubled, swapped, reversed] {
        assert_eq!(totals(&change(&both)), totals(&both));
    }
    let headless = file(second.lines().skip(1));
    let counts = |text: &str| profiles(text).iter().map(Profile::pause_count).collect::<Vec<_>>();
    assert_eq!(counts(&format!("{first}{headless}")), [29, 35]);
    assert_eq!(counts(&format!("{}{second}", newest_part_first(&first))), [29, 35]);
}

#[test]
fn a_restart_does_not_stretch_the_run_before_it() {
    let dated = |day: u32, text: &str| {
        file(text.lines().map(|line| format!("[2026-01-0{day}T10:00:0{}+0000{}", &line[1..6], &line[7..])))
    };
    let runs =
        [dated(1, &sample("zgc-17.log")), dated(2, &sample("zgc-17.log").replace("17.0.15", "17.0.16"))];
    let both = try_read(&runs.concat()).unwrap();
    for (run, alone) in both.iter().zip(runs.map(|text| only_run(&text))) {
        assert_eq!((run.profile.elapsed_ns, &run.version), (alone.profile.elapsed_ns, &alone.version));
    }
}

#[test]
fn a_wall_clock_that_is_set_back_leaves_one_run() {
    let profile = only_run(&dates_only("app-1").replace("T10:00:01", "T09:00:01")).profile;
    assert_eq!((profile.pause_count(), profile.pause_total_ns()), (29, 713_610_000));
}

#[test]
fn nameless_jvms_are_told_apart_by_their_starts_or_refused() {
    let (first, second) = (host("app-1", true), host("app-2", true).replace("T10:00:", "T10:07:"));
    assert_eq!(totals(&interleaved(&first, &second)), totals(&format!("{first}{second}")));

    let (first, second) = (host("app-1", false), host("app-2", false));
    let (early, late) = first.split_at(first.find("[1.124s]").unwrap());
    let legacy = ["8-serial-plain.log", "8-cms-plain.log"].map(|name| file(sample(name).lines().skip(3)));
    for text in [
        interleaved(&first, &second),
        format!("{early}{}", interleaved(&second, late)),
        format!("{early}{}{late}", file(second.lines().take(3))),
        interleaved(&legacy[0], &legacy[1]),
    ] {
        assert!(refusal(&text).contains("mixes the lines of several JVMs"), "{text}");
    }
}

#[test]
fn jdk_8_is_put_in_order_where_its_lines_allow() {
    let causes = |text: &str| only_run(text).profile.causes;
    let plain = sample("8-g1-plain.log");
    for (number, change) in
        [doubled, swapped, reversed, newest_part_first, overlapping].into_iter().enumerate()
    {
        assert_eq!(causes(&change(&plain)), causes(&plain), "change {number}");
    }
    for text in ["8-cms-ages-commas.log", "8-g1-ages-commas.log", "8-parallel-stdout.log"].map(sample) {
        assert!(profiles(&doubled(&text)) == profiles(&text));
    }
    for name in ["8-cms-ages-commas.log", "8-g1-ages-commas.log", "8-cms-details.log"] {
        assert!(refusal(&reversed(&sample(name))).contains("out of order"), "{name}");
    }
    assert!(refusal(&shuffled(&plain)).contains("out of order"));
}

#[test]
fn a_pipe_can_be_out_of_order_too() {
    let folder = Folder::new();
    let mut command = folder.command("report /dev/stdin --out out");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(reversed(&g1()).as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(columns(&folder.rows("out"), &["pauses", "pause_total_ms"]), ["29 740.033"]);
}

proptest::proptest! {
    #[test]
    fn no_mixture_of_lines_makes_the_reader_panic(picks in proptest::collection::vec((0..4usize, 0..200usize, 0..400usize), 0..60)) {
        let samples = ["11-cms.log", "8-cms-ages-commas.log", "8-g1-ages-commas.log", "zgc-25-plain.log"].map(sample);
        let piece = |&(sample, line, length): &(usize, usize, usize)| {
            samples[sample].lines().cycle().nth(line).unwrap().chars().take(length).collect::<String>()
        };
        let pauses: u64 = try_read(&file(picks.iter().map(piece))).iter().flatten().map(|run| run.profile.pause_count()).sum();
        proptest::prop_assert!(pauses <= picks.len() as u64);
    }
}
