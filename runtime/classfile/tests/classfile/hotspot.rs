//! Compares verdicts with HotSpot's.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};

use gclab_classfile::{ClassFile, Trust};

use crate::jdk;
use crate::library::{BASE, Library, Outcome, Verdict};

/// A class file, and how to make it again.
pub struct Case {
    pub label: String,
    pub bytes: Vec<u8>,
}

/// What HotSpot makes of each case. It is `None` where the fault lies in how the class relates to others:
/// a missing, final or inaccessible superclass is for the JVM to find.
fn ask(companions: &[Vec<u8>], cases: &[Case]) -> Vec<Option<Outcome>> {
    let file = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let mut out = BufWriter::new(&file);
    let mut put = |count: usize, bytes: &[u8]| {
        out.write_all(&(count as u32).to_be_bytes()).and_then(|()| out.write_all(bytes)).unwrap();
    };
    put(companions.len(), &[]);
    for bytes in companions {
        let name = ClassFile::parse(bytes, Trust::Jdk).unwrap().name.as_bytes();
        put(name.len(), name);
        put(bytes.len(), bytes);
    }
    put(cases.len(), &[]);
    cases.iter().for_each(|case| put(case.bytes.len(), &case.bytes));
    out.flush().unwrap();
    let answer = jdk::run_tool("Judge", &[file.path().to_str().unwrap()]);
    let outcomes: Vec<_> = String::from_utf8_lossy(&answer).lines().map(read_outcome).collect();
    assert_eq!(outcomes.len(), cases.len());
    outcomes
}

fn read_outcome(line: &str) -> Option<Outcome> {
    let [stage, error, message, loaded] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let verdict = match (stage, error) {
        ("done", _) => Verdict::Accepted,
        (_, "ClassFormatError") => Verdict::ClassFormatError,
        (_, "UnsupportedClassVersionError") => Verdict::UnsupportedClassVersionError,
        ("link", "VerifyError") => Verdict::VerifyError,
        (_, "NoClassDefFoundError") if stage == "link" || message.contains("ACC_MODULE") => {
            Verdict::NoClassDefFoundError
        }
        _ => return None,
    };
    Some(Outcome { verdict, message: message.into(), loaded: loaded.split(';').map(Into::into).collect() })
}

/// Whether the verdicts differ in one of the ways that the documentation of `verify` lists.
fn is_departure(ours: &Outcome, theirs: &Outcome) -> bool {
    let private_opcode =
        || (0xca..=0xee).any(|opcode| ours.message.contains(&format!("Bad instruction {opcode:#x}")));
    match (ours.verdict, theirs.verdict) {
        (Verdict::VerifyError, Verdict::Accepted) => ours.message.contains("putfield of uninitializedThis"),
        (Verdict::VerifyError, Verdict::ClassFormatError) => private_opcode(),
        // These are the words of HotSpot's inference for an operand of the wrong kind.
        (Verdict::NoClassDefFoundError, Verdict::VerifyError) => {
            theirs.message.contains(") Expecting to find ")
        }
        _ => false,
    }
}

/// Asserts that each case gets HotSpot's verdict, and that an accepted one loads no class that HotSpot
/// does not. Returns how many cases had each verdict.
pub fn assert_agreement(companions: &[Vec<u8>], cases: &[Case]) -> BTreeMap<Verdict, usize> {
    let library = Library::new(companions, Some(&BASE));
    let mut counts = BTreeMap::new();
    let (mut disagreements, mut departures) = (Vec::new(), 0);
    for (case, theirs) in cases.iter().zip(ask(companions, cases)) {
        // Whatever the verdict, a file that skips the format checks must not cause a panic either.
        library.judge(&case.bytes, Trust::Jdk);
        let ours = library.judge(&case.bytes, Trust::Untrusted);
        let Some(theirs) = theirs else { continue };
        *counts.entry(theirs.verdict).or_default() += 1;
        let extra = ours.loaded.iter().find(|name| !theirs.loaded.contains(name));
        let in_other_method = || {
            theirs.verdict != Verdict::Accepted
                && library.judge_methods(&case.bytes).contains(&theirs.verdict)
        };
        if ours.verdict != theirs.verdict && (is_departure(&ours, &theirs) || in_other_method()) {
            departures += 1;
        } else if ours.verdict != theirs.verdict {
            disagreements.push(format!(
                "{}\n  ours: {:?} {}\n  HotSpot: {:?} {:.200}",
                case.label, ours.verdict, ours.message, theirs.verdict, theirs.message
            ));
        } else if let (Verdict::Accepted, Some(name)) = (ours.verdict, extra) {
            disagreements.push(format!("{}\n  HotSpot does not load {name}", case.label));
        }
    }
    assert!(disagreements.is_empty(), "{} disagreements:\n{}", disagreements.len(), disagreements.join("\n"));
    println!("{departures} departures in {counts:?}");
    assert!(departures <= cases.len() / 500);
    counts
}
