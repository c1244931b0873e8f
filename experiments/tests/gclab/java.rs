//! Java workloads, on gclab and on the JDK's own HotSpot.

use crate::support::{Folder, assert_mentions, columns, hotspot, jdk_tool, number, succeed};
use gclab::results::{Record, Status, Store};
use gclab::workloads::{CATALOG, Source};
use std::path::Path;
use std::process::Command;

/// The applications that are kept for measurements, so that no test runs them on gclab. Only the soak installs
/// their packages.
const UNSEEN: [&str; 5] = ["derby", "ecj", "fop", "gson", "rhino"];

/// Runs the chosen Java workloads in small sizes, on what `head` names.
fn run_small(head: &str, chosen: impl Fn(&str) -> bool) -> Vec<Record> {
    let (folder, mut plan) = (Folder::new(), format!("runs = 1\n{head}"));
    let small = [
        ("live", "1m"),
        ("allocate", "8m"),
        ("requests", "100"),
        ("operations", "9000"),
        ("stores", "9000"),
        ("scale", "0"),
    ];
    for builtin in
        CATALOG.iter().filter(|builtin| matches!(builtin.source, Source::Java { .. }) && chosen(builtin.name))
    {
        let patterns: &[_] =
            if builtin.name == "java-locks" { &["owner", "handoff", "contention", "queue"] } else { &[""] };
        for pattern in patterns {
            plan += &format!(
                "[[workload]]\nname = '{0}{pattern}'\nbuiltin = '{0}'\n[workload.params]\n",
                builtin.name
            );
            let values = small.into_iter().chain([("pattern", *pattern)]);
            plan.extend(
                values
                    .filter(|(name, _)| builtin.params().any(|p| p.name == *name))
                    .map(|(name, value)| format!("{name} = '{value}'\n")),
            );
        }
    }
    folder.write("plan.toml", plan);
    folder.ok("sweep plan.toml --out out");
    Store::open(&folder.path("out")).unwrap().records().unwrap()
}

/// Under each of the plans that `heads` begin, gclab must print what HotSpot does.
fn agree(heads: &[impl AsRef<str>], chosen: fn(&str) -> bool) {
    let expected = run_small(&format!("collectors = []\n{}collectors = ['serial']\n", hotspot()), chosen);
    let found: Vec<_> = heads.iter().flat_map(|head| run_small(head.as_ref(), chosen)).collect();
    assert!(found.len() >= expected.len() * heads.len());
    for record in expected.iter().chain(&found) {
        assert!(
            record.status == Status::Ok && record.result.is_some(),
            "{:?}: {}",
            record.setup,
            record.output
        );
        let peer = expected.iter().find(|other| other.setup.workload == record.setup.workload);
        assert_eq!(record.output, peer.unwrap().output, "{:?}", record.setup);
        assert_eq!(record.latencies.count(), if record.setup.workload == "java-server" { 100 } else { 0 });
    }
}

const SERIAL: &str = "collectors = ['serial']\n";

#[test]
fn our_java_workloads_compute_the_same_on_both_vms() {
    agree(&[SERIAL], |name| name.starts_with("java-"));
}

#[test]
fn the_applications_compute_the_same_on_both_vms() {
    agree(&[SERIAL], |name| !name.starts_with("java-") && !UNSEEN.contains(&name));
}

#[test]
#[ignore = "takes minutes: part of the soak"]
fn every_java_workload_computes_the_same_in_every_mode_under_every_collector() {
    let forced =
        "'-XX:CollectEvery=2m', '-XX:ForcedFullInterval=8', '-XX:+VerifyBeforeGC', '-XX:+VerifyAfterGC'";
    let heads = ["-Xint", "-Xmixed", "-Xcomp"].map(|mode| {
        [format!("collectors = ['g1']\noptions = ['{mode}']\n"), format!("options = ['{mode}', {forced}]\n")]
    });
    agree(heads.as_flattened(), |name| !UNSEEN.contains(&name));
}

#[test]
#[ignore = "part of the soak"]
fn the_unseen_applications_depend_on_their_seed_alone_and_leave_no_files() {
    let folder = Folder::new();
    for name in UNSEEN {
        let arguments = shlex::split(&folder.ok(&format!("workloads {name} --java-args"))).unwrap();
        let empty = tempfile::tempdir().unwrap();
        let run = |collector: &str, parameters: &[&str]| {
            let mut java = Command::new(jdk_tool("java"));
            java.args(
                ["user.home", "java.io.tmpdir"].map(|key| format!("-D{key}={}", empty.path().display())),
            );
            succeed(java.args([collector, "-Xmx64m"]).args(&arguments).args(parameters).current_dir(&empty))
        };
        let cold = run("-XX:+UseSerialGC", &[]);
        assert!(cold.starts_with("result "), "{name}: {cold}");
        // The heap has no room for the live data of all these iterations.
        assert_eq!(run("-XX:+UseG1GC", &["warmup=5"]), cold, "{name}");
        let [first, second] = ["seed=1", "seed=2"].map(|seed| run("-XX:+UseSerialGC", &["scale=0", seed]));
        assert_ne!(first, second, "{name}");
        assert_eq!(std::fs::read_dir(&empty).unwrap().count(), 0, "{name}");
    }
}

#[test]
fn an_application_without_its_jars_names_the_package() {
    let folder = Folder::new();
    for builtin in CATALOG {
        let Source::Java { package, jars: [jar, ..], .. } = builtin.source else { continue };
        let mut command = folder.command(&format!("workloads {} --java-args", builtin.name));
        let output = command.env("GCLAB_JARS", folder.path("")).output().unwrap();
        assert!(!output.status.success());
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &[jar, package]);
    }
}

#[test]
fn the_java_sources_compile_without_warnings() {
    let folder = Folder::new();
    let class_paths =
        ["jython", "lucene", "xalan"].map(|name| folder.ok(&format!("workloads {name} --java-args")));
    let class_path = class_paths.map(|line| shlex::split(&line).unwrap().swap_remove(1)).join(":");
    // The unseen applications' jars need not be installed, so their drivers are left to the lint in .ci/run.
    let is_unseen = |path: &Path| {
        CATALOG.iter().any(|builtin| {
            UNSEEN.contains(&builtin.name)
                && matches!(builtin.source, Source::Java { class, .. } if path.ends_with(format!("{class}.java")))
        })
    };
    let sources =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("java/gclab/workloads")).unwrap();
    let sources = sources
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|e| e == "java") && !is_unseen(path));
    // The jars' manifests name optional jars that need not be installed, hence -path.
    let options = ["--release", "11", "-Xlint:all,-path", "-Werror", "-proc:none", "-cp", &class_path, "-d"];
    succeed(Command::new(jdk_tool("javac")).args(options).arg(folder.path("")).args(sources));
}

#[test]
fn a_warm_up_in_the_process_is_left_out() {
    let folder = Folder::new();
    let workload = |name, warmup| {
        let params = format!("live = '64k', allocate = '16m', warmup = {warmup}");
        format!("[[workload]]\nname = '{name}'\nbuiltin = 'java-trees'\nparams = {{ {params} }}\n")
    };
    let head = "collectors = ['serial']\nheaps = ['8m']\nruns = 1\n";
    folder.write("plan.toml", format!("{head}{}{}{}", workload("cold", 0), workload("warm", 3), hotspot()));
    folder.ok("sweep plan.toml --out out");
    let rows = folder.rows("out");
    for vm in ["gclab", "hotspot"] {
        let pauses = |name: &str| {
            number(rows.iter().find(|row| row["vm"] == vm && row["workload"] == name).unwrap(), "pauses")
        };
        assert!(pauses("cold") >= 5.0 && (pauses("warm") - pauses("cold")).abs() <= 2.0, "{rows:?}");
    }
}

const PROGRAM: &str = r#"
public class Main {
    static Object kept;
    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("fail")) throw new Error("on purpose");
        if (arguments[0].equals("hoard")) while (true) kept = new Object[] {kept, new byte[9999]};
        if (arguments[0].equals("disguise")) {
            try { kept = new byte[5 << 20]; } catch (OutOfMemoryError e) { throw new Error("no luck"); }
        }
        for (int i = 0; i < 3; i++) System.gc();
        try (java.io.Writer out = new java.io.FileWriter(System.getProperty("gclab.latencies"))) {
            out.write("1000000\n3000000\n");
        }
    }
}"#;

#[test]
fn a_users_program_is_measured_on_both_vms() {
    let folder = Folder::new();
    folder.write("project/Main.java", PROGRAM);
    succeed(Command::new(jdk_tool("javac")).arg(folder.path("project/Main.java")));
    let workloads = ["work", "fail", "hoard"]
        .map(|name| format!("[[workload]]\nname = '{name}'\njava = ['-cp', '.', 'Main', '{name}']\n"));
    let head = "collectors = ['serial']\nheaps = ['32m']\nruns = 1\n";
    folder.write("project/plan.toml", format!("{head}{}{}", workloads.concat(), hotspot()));
    folder.ok("sweep project/plan.toml --out out");
    let mut rows = folder.rows("out");
    let statuses =
        ["fail failed", "fail failed", "hoard out-of-memory", "hoard out-of-memory", "work ok", "work ok"];
    assert_eq!(columns(&rows, &["workload", "status"]), statuses);
    rows.retain(|row| row["status"] == "ok");
    assert_eq!(columns(&rows, &["vm", "full_pauses", "latency_max_ms"]), ["gclab 3 3", "hotspot 3 3"]);
    assert_mentions(&folder.read("out/report.html"), &["on purpose", "hotspot serial"]);

    folder.ok("compare --gc serial,epsilon --runs 1 --out one -- -Xmx24m -cp project Main work");
    assert_eq!(
        columns(&folder.rows("one"), &["workload", "heap_mb", "full_pauses"]),
        ["Main 24 0", "Main 24 3"]
    );
    assert_mentions(
        &folder.error("compare --gc serial --runs 1 --out none -- -cp project Absent"),
        &["main class Absent"],
    );

    assert_mentions(&folder.ok("minheap --gc serial -- -cp project Main disguise"), &[" 6 MB"]);

    folder.ok("java -XX:+UseSerialGC -Xlog:gc*:file=gc.log -Dgclab.latencies=unused -cp project Main work");
    folder.ok("report gc.log --out log");
    assert_eq!(columns(&folder.rows("log"), &["collector", "full_pauses", "unread_lines"]), ["serial 3 0"]);
}

#[test]
fn the_shipped_plans_are_valid() {
    let (folder, jdk) = (Folder::new(), gclab_jvm::find_jdk(None).unwrap());
    for plan in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("plans")).unwrap() {
        // JDK 17 stands in for every other JDK, and its Serial for the CMS that only JDK 11 has. It has no compact headers.
        let text = std::fs::read_to_string(plan.unwrap().path()).unwrap();
        let text = text.replace("-XX:+UseCompactObjectHeaders", "-XX:+UseCompressedClassPointers");
        folder.write("plan.toml", text.replace(r#"["cms"]"#, r#"["serial"]"#));
        succeed(
            folder
                .command("sweep plan.toml --dry-run")
                .envs(["JDK11", "JDK17", "JDK25"].map(|name| (name, &jdk))),
        );
    }
}
