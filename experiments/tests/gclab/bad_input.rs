//! A mistake gets a message that names it, before anything has run.

use crate::support::{Folder, TINY_WORKLOAD, assert_mentions};

#[test]
fn a_bad_plan_is_refused_with_its_line() {
    let folder = Folder::new();
    for (lines, message) in [
        ("colectors = ['serial']", &["line 2", "did you mean `collectors`?"][..]),
        ("collectors = ['serial',\n'paralel']", &["line 3", "Did you mean 'parallel'?"]),
        ("collectors = ['serial', 'Serial']", &["line 2", "listed twice"]),
        ("collectors = []", &["line 2", "is empty"]),
        ("heaps = [64]", &["line 2", "too small", "256m"]),
        ("heaps = ['1,500x']", &["line 2", "could mean"]),
        ("heaps = ['9999t']", &["line 2", "larger than"]),
        ("runs = 0", &["line 2", "not a whole number from 1"]),
        ("runs = 'five'", &["line 2", "five"]),
        ("runs = 99999", &["the limit is 100000"]),
        ("timeout = 'soon'", &["line 2", "not a time limit"]),
        ("runs = = 3", &["line 2"]),
        ("options = ['-XX:NewRato=3']", &["line 2", "Did you mean 'NewRatio'?"]),
        ("options = ['-XX:+UseSerialGC']", &["line 2", "chooses a collector"]),
        ("heaps = ['2x']\noptions = ['-Xmx1g']", &["line 3", "conflicts with the heap"]),
        ("variants = []", &["line 2", "is empty"]),
        ("variants = [[], []]", &["line 2", "listed twice"]),
        ("variants = [[],\n['-XX:NewRato=3']]", &["line 3", "Did you mean 'NewRatio'?"]),
        ("[vary]\nNewRatio = [2, 'x']", &["line 3", "NewRatio=x"]),
        ("[vary]\nMaxInlineLevel = [9, 15]", &["line 3", "cannot be varied"]),
        ("[[workload]]\nname = 'tres'", &["line 3", "did you mean `trees`?"]),
        ("[[workload]]\nname = 'a'\njaba = []", &["line 4", "did you mean `java`?"]),
        ("[[workload]]\nname = 'a'\njava = ['-cp', 'x']", &["line 4", "no main class"]),
        ("[[workload]]\nname = 'trees'\nparams = { lve = '1m' }", &["line 4", "did you mean `live`?"]),
        (
            "[[workload]]\nname = 'trees'\nexpect = ['out-of-memry']",
            &["line 4", "did you mean `out-of-memory`?"],
        ),
        (
            "[[workload]]\nname = 'a'\njava = ['Main']\ninputs = ['no.csv']",
            &["line 5", "`no.csv` does not exist"],
        ),
        ("[[workload]]\nname = 'a'\njava = ['@none', 'Main']", &["line 4", "cannot read @none"]),
        ("[[workload]]\nname = 'mixed'", &["line 5", "listed twice"]),
        ("[[vm]]\nname = 'x'\njava = 'no/such/java'", &["line 4", "is not a command"]),
        ("[[vm]]\nname = 'x'\njava = '${NO_SUCH_JDK}/bin/java'", &["line 4", "NO_SUCH_JDK"]),
    ] {
        folder.write("plan.toml", format!("title = 'Bad'\n{lines}\n{TINY_WORKLOAD}"));
        assert_mentions(&folder.error("sweep plan.toml --out out"), message);
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn a_bad_command_names_its_cause() {
    let folder = Folder::new();
    folder.write("file", "hello\n");
    folder.write("broken/runs/a.json", "{");
    folder
        .write("j9.log", "<?xml version=\"1.0\" ?>\n<verbosegc xmlns=\"http://www.ibm.com/j9/verbosegc\">\n");
    for (arguments, message) in [
        ("run mixd", "did you mean `mixed`?"),
        ("run --gc seral", "Did you mean 'serial'?"),
        ("run --heap 0", "too small"),
        ("run --heap lots", "not a size"),
        ("run --heap 8m -Xms64m", "Initial heap size"),
        ("run --gc serial -XX:+UseParallelGC", "conflicts with --gc"),
        ("run -XX:+UseSerialGC -XX:+UseParallelGC", "Multiple garbage collectors"),
        ("run --set survival=2", "not between 0 and 1"),
        ("run --set shape=tre", "did you mean `tree`?"),
        ("compare -XX:+UseTLBA", "Did you mean 'UseTLAB'?"),
        ("compare --out file", "cannot write results to file"),
        ("sweep none.toml", "cannot read the plan none.toml"),
        ("sweep file --shard 0/2", "from 1 to N"),
        ("report none", "cannot read none"),
        ("report file", "no lines of a unified GC log"),
        ("report j9.log", "OpenJ9"),
        ("report broken", "broken/runs/a.json"),
    ] {
        assert_mentions(&folder.error(arguments), &[message]);
    }
}

#[test]
fn a_missing_jdk_is_named() {
    let output = Folder::new()
        .command("compare -- -cp . Main")
        .env("PATH", "")
        .env_remove("JAVA_HOME")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["OpenJDK 17"]);
}
