//! Classes built to make the verifier's loops multiply.

use gclab_classfile::Trust;

use crate::assembler::op::*;
use crate::assembler::{Assembler, Body, STATIC};
use crate::library::{BASE, Verdict};

/// The verifier's complaint about a method that has every local variable there can be.
fn complaint(major: u16, mut body: Body) -> String {
    body.max_locals = u16::MAX;
    let bytes = Assembler::new(major, "java/lang/Object").method(STATIC, "m", "()V", &body).finish();
    let outcome = BASE.judge(&bytes, Trust::Untrusted);
    assert!(matches!(outcome.verdict, Verdict::Accepted | Verdict::VerifyError), "{outcome:?}");
    outcome.message
}

const STORE_LAST: [u8; 5] = [ICONST_0, WIDE, ISTORE, 0xff, 0xfe];

/// Stores to a variable, and then jumps from each instruction to the next.
fn chain(store: &[u8], jumps: usize) -> Body {
    let body = Body::new(&[store, &[GOTO, 0, 3].repeat(jumps), &[RETURN]].concat());
    (1..jumps).fold(body.frame(&[store.len() as u8 + 3]), |body, _| body.frame(&[2]))
}

#[test]
fn the_largest_plain_methods_pass() {
    for major in [49, 61] {
        assert_eq!(complaint(major, chain(&[], 21_000)), "");
        assert_eq!(complaint(major, chain(&STORE_LAST, 10)), "");
    }
}

#[test]
fn many_tiny_methods_with_long_descriptors_pass() {
    let class = &mut Assembler::new(61, "java/lang/Object");
    let descriptor = format!("(L{};)V", "a".repeat(3000));
    for number in 0..2000 {
        class.method(STATIC, &format!("m{number}"), &descriptor, &Body::new(&[RETURN]));
    }
    assert_eq!(BASE.judge(&class.finish(), Trust::Untrusted).verdict, Verdict::Accepted);
}

#[test]
fn many_blocks_with_many_variables_are_refused() {
    assert!(complaint(49, chain(&STORE_LAST, 21_000)).contains("too complex"));
    let mut growing = chain(&[], 21_000);
    growing.frames.fill(vec![254, 0, 2, 0, 0, 0]);
    growing.frames[0][2] = 3;
    assert!(complaint(61, growing).contains("too complex"));
}

#[test]
fn many_handlers_over_many_stores_are_refused() {
    let stores = [ICONST_0, ISTORE, 0, FCONST_0, FSTORE, 0].repeat(10_000);
    let mut body = Body::new(&[&stores[..], &[RETURN, ATHROW]].concat());
    body.handlers = vec![[0, 60_000, 60_001]; 65_535];
    assert!(complaint(49, body).contains("too complex"));
}

#[test]
fn deeply_nested_subroutines_are_refused() {
    let code = [&[JSR, 0, 3, POP].repeat(16_000)[..], &[RETURN]].concat();
    assert!(complaint(49, Body::new(&code)).contains("too complex"));
}
