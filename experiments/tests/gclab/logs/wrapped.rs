//! What services, containers and build servers put around a log changes nothing.

use super::*;
use serde_json::json;

/// Wraps the line of some number that came from the JVM of some number.
type Wrapper = fn(&str, usize, usize) -> String;

fn clock(line: usize) -> String {
    format!("10:{:02}:{:02}", line / 60 % 60, line % 60)
}

fn time(line: usize) -> String {
    format!("2026-01-05T{}.{line:09}Z", clock(line))
}

fn halves(text: &str) -> (&str, &str) {
    text.split_at(text.len() / 2)
}

/// These tell which JVM wrote a line.
const NAMING: [(&str, Wrapper); 19] = [
    ("journald", |text, n, jvm| format!("Jan 05 {} host java[424{jvm}]: {text}", clock(n))),
    ("short-iso", |text, n, jvm| format!("2026-01-05T{}+0100 host-{jvm} java[42]: {text}", clock(n))),
    ("short-precise", |text, n, jvm| format!("Jan  5 {}.{n:06} 10.0.0.{jvm} run.sh[42]: {text}", clock(n))),
    ("short-full", |text, n, jvm| format!("Mon 2026-01-05 {} CET host java[{jvm}]: {text}", clock(n))),
    ("short-monotonic", |text, n, jvm| format!("[{n:5}.123456] host java[{jvm}]: {text}")),
    ("short-unix", |text, n, jvm| format!("{}.123456 java[{jvm}]: {text}", 1_767_600_000 + n)),
    ("journald's JSON", |text, n, jvm| {
        json!({"__CURSOR": n, "_PID": jvm.to_string(), "_HOSTNAME": "host", "MESSAGE": text}).to_string()
    }),
    ("journald's bytes", |text, _, jvm| {
        json!({"_PID": jvm.to_string(), "MESSAGE": format!("\x1b[32m{text}\x1b[0m").into_bytes()}).to_string()
    }),
    ("syslog", |text, n, jvm| format!("<14>Jan  5 {} host app{jvm}: {text}", clock(n))),
    ("RFC 5424", |text, n, jvm| format!("<14>1 {} host java {jvm} - - {text}", time(n))),
    ("Heroku", |text, n, jvm| format!("{} app[web.{jvm}]: {text}", time(n))),
    ("kubectl --prefix", |text, _, jvm| format!("[pod/shop-{jvm}/app] {text}")),
    ("kubectl --prefix --timestamps", |text, n, jvm| format!("[pod/shop-{jvm}/app] {} {text}", time(n))),
    ("compose", |text, _, jvm| format!("\x1b[36mweb-{jvm}  | \x1b[0m{text}")),
    ("compose --timestamps", |text, n, jvm| format!("web_{jvm}  | {} {text}", time(n))),
    ("Tanuki", |text, n, jvm| format!("INFO   | jvm {jvm}    | 2026/01/05 {} | {text}", clock(n))),
    ("Fluent Bit", |text, n, jvm| {
        json!({"log": text, "stream": "stdout", "time": time(n), "kubernetes": {"pod_name": format!("shop-{jvm}")}}).to_string()
    }),
    ("Logstash", |text, n, jvm| {
        json!({"@timestamp": time(n), "message": text, "host": {"name": format!("host-{jvm}")}}).to_string()
    }),
    ("Cloud Logging", |text, _, jvm| {
        json!({"textPayload": text, "resource": {"labels": {"pod_name": format!("shop-{jvm}")}}}).to_string()
    }),
];

const ANONYMOUS: [(&str, Wrapper); 19] = [
    ("CRI", |text, n, _| format!("{} stdout F {text}", time(n))),
    ("CRI in parts", |text, n, _| {
        let (start, end) = halves(text);
        format!("{0} stdout P {start}\n{0} stderr F \n{0} stdout F {end}", time(n))
    }),
    ("JSON in CRI", |text, n, _| format!("{} stdout F {}", time(n), json!({"msg": text}))),
    ("kubectl --timestamps", |text, n, _| format!("{} {text}", time(n))),
    ("Docker", |text, n, _| {
        json!({"log": format!("{text}\n"), "stream": "stdout", "time": time(n)}).to_string()
    }),
    ("Docker in parts", |text, n, _| {
        let record = |part: &str| json!({"log": part, "stream": "stdout", "time": time(n)});
        format!("{}\n{}", record(halves(text).0), record(&format!("{}\r\n", halves(text).1)))
    }),
    ("Docker's fields without newlines", |text, n, _| {
        json!({"log": text, "stream": "stdout", "time": time(n)}).to_string()
    }),
    ("Splunk", |text, _, _| json!({"preview": false, "result": {"_raw": text}}).to_string()),
    ("pretty JSON", |text, _, _| format!("\t\"MESSAGE\" : {},", json!(text))),
    ("journalctl -o export", |text, _, _| format!("MESSAGE={text}")),
    ("GitHub Actions", |text, n, _| format!("build\tRun tests\t{} {text}", time(n))),
    ("Jenkins", |text, n, _| format!("[2026-01-05T{}.123Z] {text}", clock(n))),
    ("Jenkins' clock", |text, n, _| format!("{}  [linux] {text}", clock(n))),
    ("GitLab", |text, n, _| format!("{} 01O \x1b[0K{text}\x1b[0;m", time(n))),
    ("TeamCity", |text, n, _| format!("[{}] :\t [Step 1/2] {text}", clock(n))),
    ("Maven", |text, _, _| format!("[\x1b[1;34mINFO\x1b[m] {text}")),
    ("Ant", |text, _, _| format!("     [java] {text}")),
    ("Gradle", |text, n, _| format!("2026-01-05T{}.123+0000 [QUIET] [system.out] {text}", clock(n))),
    ("Gradle's tests", |text, _, _| format!("    {text}")),
];

fn wrap(text: &str, wrapper: Wrapper, jvm: usize) -> String {
    file(text.lines().enumerate().map(|(number, line)| wrapper(line, number, jvm)))
}

#[test]
fn a_wrapped_log_reads_like_the_clean_one() {
    let samples =
        ["zgc-17.log", "17-shenandoah.log", "8-cms-ages-commas.log", "8-g1-ages-commas.log"].map(sample);
    let only_uptime = host("app-1", false).replace("[info][gc]", "");
    let others =
        [g1(), only_uptime, undecorated(&sample("zgc-25-plain.log")), undecorated(&host("app-2", false))];
    for text in samples.iter().chain(&others) {
        let clean = only_run(text);
        for (name, wrapper) in NAMING.into_iter().chain(ANONYMOUS) {
            let run = only_run(&wrap(text, wrapper, 1));
            let context = format!("{name}: {}", text.lines().next().unwrap());
            assert_eq!((run.collector, &run.version), (clean.collector, &clean.version), "{context}");
            assert!(run.profile == clean.profile, "{context}");
            assert_eq!(run.unread.examples, [""; 0], "{context}");
        }
    }
}

#[test]
fn a_log_is_found_in_the_fields_of_other_formats() {
    let text = sample("zgc-17.log");
    let records: Vec<_> = text.lines().map(|line| json!({"message": line})).collect();
    for wrapped in [
        wrap(&text, |line, n, _| format!("\"{}\",\"{}\",\"host\"", time(n), line.replace('"', "\"\"")), 1),
        wrap(&text, |line, n, _| format!("ts={} msg={line:?} level=info", time(n)), 1),
        json!({"events": records}).to_string(),
        serde_json::to_string_pretty(&records).unwrap(),
    ] {
        assert!(only_run(&wrapped).profile == only_run(&text).profile, "{}", &wrapped[..200]);
    }
}

#[test]
fn jvms_that_share_a_stream_are_told_apart_by_their_prefixes() {
    for pair in [[g1(), sample("zgc-17.log")], ["8-cms-ages-commas.log", "8-g1-ages-commas.log"].map(sample)]
    {
        let clean = [profiles(&pair[0]), profiles(&pair[1])].concat();
        for (name, wrapper) in NAMING {
            let mixed = interleaved(&wrap(&pair[0], wrapper, 1), &wrap(&pair[1], wrapper, 2));
            assert!(profiles(&mixed) == clean, "{name}");
        }
    }
}

#[test]
fn jvms_are_told_apart_by_any_steady_prefix_or_decoration() {
    let pair = [host("app-1", false), host("app-2", false)];
    let wrappers: [Wrapper; 4] = [
        |text, n, jvm| format!("{} shop-{jvm} app {text}", time(n)),
        |text, _, jvm| format!("[branch {jvm}a] {text}"),
        |text, _, jvm| text.replace("[info]", &format!("[424{jvm}][info]")),
        |text, n, jvm| text.replace("[info]", &format!("[424{jvm}][{n}][info]")),
    ];
    for wrapper in wrappers {
        let mixed = interleaved(&wrap(&pair[0], wrapper, 1), &wrap(&pair[1], wrapper, 2));
        assert!(profiles(&mixed) == profiles(&pair.concat()), "{mixed}");
    }
    let threads = wrap(&pair[0], |text, n, _| text.replace("[info]", &format!("[{}][info]", n % 3)), 1);
    assert!(profiles(&threads) == profiles(&pair[0]));
}

#[test]
fn the_programs_own_output_is_counted_and_passed_over() {
    let chatter = "Using G1\n[main] INFO open [1,\n{\"message\":\"hello\",\"pid\":7}\n[GC thread] a | b\nsaw GC(3) done\n";
    for text in [g1(), sample("8-cms-ages-commas.log")] {
        let chatter = chatter.repeat(20);
        let mixed = interleaved(&text, &chatter).replacen("\n[0.171s]", "\nworking...[0.171s]", 9);
        for mixed in [wrap(&mixed, NAMING[0].1, 1), mixed] {
            let run = only_run(&mixed);
            assert!(run.profile == only_run(&text).profile);
            assert_eq!(run.unread.count, 100);
        }
    }
}

#[test]
fn a_log_whose_pauses_cannot_be_read_is_refused() {
    let clipped = wrap(&g1(), |text, _, _| text.chars().take(90).collect(), 1);
    let in_html = wrap(&g1(), |text, _, _| format!("<li>{text}</li>"), 1);
    for text in [clipped, in_html] {
        assert!(refusal(&text).contains("cut short, or wrapped in something"));
    }
}

#[test]
fn a_file_of_too_many_sources_is_refused() {
    let text = file((0..=10_000).map(|host| format!("[0.1s][host-{host}][info][gc,init] CPUs: 2 total")));
    assert!(refusal(&text).contains("more than 10000 JVMs"));
}
