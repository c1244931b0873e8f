//! Damaged and random class files get HotSpot's verdict.
//!
//! `GCLAB_SEED` picks other cases, and `GCLAB_CASES` sets how many each test makes.

use std::ops::Range;

use fastrand::Rng;
use gclab_classfile::bytecode::Instructions;
use gclab_classfile::{ClassFile, Trust};

use crate::assembler::op::*;
use crate::assembler::{Assembler, Body, PUBLIC, STATIC};
use crate::hotspot::{Case, assert_agreement};
use crate::jdk;
use crate::library::{BASE, Library, Verdict};
use crate::rules::Rules;

fn setting(name: &str, default: u64) -> u64 {
    let value = std::env::var(name).map_or(default, |text| text.parse().expect("a number"));
    println!("{name}={value}");
    value
}

/// Compares generated cases, of which a fair share must have each of the `common` verdicts.
pub fn compare(companions: &[Vec<u8>], common: &[Verdict], mut generate: impl FnMut(&mut Rng) -> Case) {
    let rng = &mut Rng::with_seed(setting("GCLAB_SEED", 1));
    let cases: Vec<_> = (0..setting("GCLAB_CASES", 10_000)).map(|_| generate(rng)).collect();
    let counts = assert_agreement(companions, &cases);

    assert!(counts.values().sum::<usize>() > cases.len() * 9 / 10);
    assert!(common.iter().all(|verdict| counts[verdict] > cases.len() / 50));
}

fn range_in(file: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - file.as_ptr().addr();
    start..start + part.len()
}

/// Changes a byte or two, most often where the verifier will look.
fn mutate(original: &[u8], rng: &mut Rng) -> Case {
    let class = ClassFile::parse(original, Trust::Jdk).unwrap();
    let bodies: Vec<_> = class.methods.iter().filter_map(|method| method.code.as_ref()).collect();
    let mut bytes = original.to_vec();
    let mut anywhere = 4..bytes.len();
    let mut donor = None;
    if let Some(code) = rng.choice(&bodies) {
        let body = range_in(original, code.bytes);
        let starts: Vec<_> =
            Instructions::new(code.bytes).flatten().map(|(bci, _)| usize::from(bci)).collect();
        let [here, there] = [(); 2].map(|()| body.start + rng.choice(&starts).unwrap());
        match (rng.u8(..10), code.stack_map) {
            (0, _) => (anywhere, donor) = (here..here + 1, Some(original[there])),
            (1, _) => anywhere = here..here + 1,
            (2 | 3, _) => anywhere = body,
            // The limits before the code, and the handlers after it.
            (4, _) => anywhere = body.start - 8..body.start - 4,
            (5, _) => anywhere = body.end..body.end + 2 + 8 * code.handlers.len(),
            (6 | 7, Some(frames)) => anywhere = range_in(original, frames),
            _ => {}
        }
    }
    let at = rng.usize(anywhere);
    bytes[at] = donor.unwrap_or_else(|| match rng.u8(..6) {
        0 => bytes[at] ^ (1 << rng.u8(..8)),
        1 => bytes[at].wrapping_add(rng.u8(1..4)),
        2 => bytes[at].wrapping_sub(rng.u8(1..4)),
        3 => rng.u16(..class.pool.count()) as u8,
        4 => *rng.choice(b"\0./;[<>()LVJ").unwrap(),
        _ => rng.u8(..),
    });
    let mut label =
        format!("{} {}: byte {at} {:#x} -> {:#x}", class.name, class.version, original[at], bytes[at]);
    if rng.u8(..100) == 0 {
        bytes.resize(rng.usize(..bytes.len() + 20), 0);
        label += &format!(", length {}", bytes.len());
    }
    Case { label, bytes }
}

fn compare_mutants(companions: &[Vec<u8>], originals: &[Vec<u8>]) {
    let common = [Verdict::Accepted, Verdict::ClassFormatError, Verdict::VerifyError];
    compare(companions, &common, |rng| mutate(rng.choice(originals).unwrap(), rng));
}

#[test]
fn mutants_of_compiled_classes() {
    let classes = [7, 8, 17].map(jdk::samples).concat();
    compare_mutants(&classes, &classes);
}

#[test]
fn mutants_of_classes_marked_as_older() {
    let classes = jdk::samples(7);
    let marked = |major: u8| classes.iter().map(move |bytes| [&bytes[..7], &[major], &bytes[8..]].concat());
    let library = Library::new(&classes, Some(&BASE));
    let mut originals: Vec<_> = [45, 48, 49, 50].into_iter().flat_map(marked).collect();
    // Class literals need version 49, which leaves the enum out of the two before.
    originals.retain(|bytes| library.judge(bytes, Trust::Untrusted).verdict == Verdict::Accepted);
    assert_eq!(originals.len(), 4 * classes.len() - 2);
    compare_mutants(&classes, &originals);
}

#[test]
fn mutants_of_assembled_classes() {
    compare_mutants(&[], &Rules::all().0.into_iter().map(|(case, _)| case.bytes).collect::<Vec<_>>());
}

/// Methods made of statements that leave the stack empty, so that many get as far as the rules for
/// merging, subroutines and uninitialised objects.
#[test]
fn random_methods_with_subroutines() {
    let class = &mut Assembler::new(49, "java/lang/Object");
    let object = class.class("java/lang/Object") as u8;
    let init = class.member("java/lang/Object", "<init>", "()V") as u8;
    compare(&[], &[Verdict::Accepted, Verdict::VerifyError], |rng| {
        // Every statement takes the same room, and a subroutine or handler starts at its `astore`.
        const ROOM: i16 = 8;
        let count = rng.i16(2..9);
        let mut body = Body::new(&[]);
        for statement in 0..count {
            let slot = rng.u8(..3);
            let [high, low] = ((rng.i16(0..=count) - statement) * ROOM - 2).to_be_bytes();
            let [sub_high, sub_low] = ((rng.i16(0..count) - statement) * ROOM + 1).to_be_bytes();
            let code: &[u8] = match rng.u8(..18) {
                0 => &[ICONST_0, ISTORE, slot],
                1 => &[LCONST_0, LSTORE, slot],
                2 => &[ILOAD, slot, POP],
                3 => &[LLOAD, slot, POP2],
                4 => &[ALOAD, slot, POP],
                5 => &[NEW, 0, object, ASTORE, slot],
                6 => &[ALOAD, slot, INVOKESPECIAL, 0, init],
                7 | 8 => &[NOP, ICONST_0, IFEQ, high, low],
                9 => &[NOP, NOP, GOTO, high, low],
                10..=12 => &[JSR, sub_high, sub_low],
                13 | 14 => &[RET, slot],
                15 => &[RETURN],
                _ => &[ACONST_NULL, ASTORE, slot],
            };
            body.code.extend(code);
            body.code.resize(((statement + 1) * ROOM) as usize, NOP);
        }
        body.code.push(RETURN);
        let entries: Vec<u16> = (0..count * ROOM)
            .step_by(ROOM as usize)
            .filter(|&at| body.code[at as usize] == ACONST_NULL)
            .map(|at| at as u16 + 1)
            .collect();
        for at in (0..count * ROOM).step_by(ROOM as usize) {
            if let (JSR, Some(&entry)) = (body.code[at as usize], rng.choice(&entries)) {
                body.code[at as usize + 1..][..2].copy_from_slice(&(entry as i16 - at).to_be_bytes());
            }
        }
        if let Some(&target) = rng.choice(&entries).filter(|_| rng.bool()) {
            let start = rng.i16(0..count);
            body = body.catching((start * ROOM) as u16, (rng.i16(start + 1..=count) * ROOM) as u16, target);
        }
        let (flags, name) = if rng.u8(..4) == 0 { (PUBLIC, "<init>") } else { (STATIC, "m") };
        let label = format!("{name} {:02x?} {:?}", body.code.chunks(8).collect::<Vec<_>>(), body.handlers);
        Case { label, bytes: class.clone().method(flags, name, "(Ljava/lang/Object;I)V", &body).finish() }
    });
}
