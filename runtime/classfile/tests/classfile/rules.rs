//! One small class for each rule that compiled code never breaks. Each verdict is also HotSpot's.

use gclab_classfile::Trust;

use crate::assembler::op::*;
use crate::assembler::{Assembler, Body, PUBLIC, STATIC};
use crate::hotspot::{Case, assert_agreement};
use crate::library::{BASE, Verdict};

const OBJECT: &str = "java/lang/Object";
const LIST: &str = "java/util/AbstractList";
const INFERRED: u16 = 49;
const CHECKED: u16 = 61;

/// Classes, each with the words of its `VerifyError`, or with none if it is safe.
#[derive(Default)]
pub struct Rules(pub Vec<(Case, &'static str)>);

impl Rules {
    fn add(&mut self, class: &Assembler, method: &str, body: Body, error: &'static str) {
        let (name, descriptor) = method.split_at(method.find('(').unwrap());
        let flags = if name == "<init>" { PUBLIC } else { STATIC };
        let label = format!("version {} {method} {:02x?}", class.major, body.code);
        self.0.push((
            Case { label, bytes: class.clone().method(flags, name, descriptor, &body).finish() },
            error,
        ));
    }

    pub fn all() -> Rules {
        let mut rules = Rules::default();
        rules.subroutines();
        for major in [INFERRED, CHECKED] {
            rules.values(major);
            rules.constructors(major);
            rules.protected_members(major);
        }
        rules.stack_maps();
        rules
    }

    #[rustfmt::skip]
    fn subroutines(&mut self) {
        let class = &mut Assembler::new(INFERRED, OBJECT);
        let [_, object] = class.class(OBJECT).to_be_bytes();
        let [_, init] = class.member(OBJECT, "<init>", "()V").to_be_bytes();
        let mut add = |code: &[u8], error| self.add(class, "m(I)V", Body::new(code), error);
        // Variable 1 is an int for one caller and a long for the other.
        let shared = |slot| [
            ICONST_0, ISTORE, 1, JSR, 0, 16, ILOAD, 1, POP,
            LCONST_0, LSTORE, 1, JSR, 0, 7, LLOAD, 1, POP2, RETURN,
            ASTORE, 4, FCONST_0, FSTORE, slot, RET, 4,
        ];
        add(&shared(3), "");
        add(&shared(2), "local variable 1");
        add(&shared(1), "local variable 1");
        // The inner subroutine returns to the outer one, or straight to the outer one's caller.
        let nested = |slot| [JSR, 0, 4, RETURN, ASTORE, 1, JSR, 0, 5, RET, 1, ASTORE, 2, RET, slot];
        add(&nested(2), "");
        add(&nested(1), "");
        add(&nested(0), "does not contain a return address");
        // A subroutine is left by a jump, and called again.
        add(&[JSR, 0, 4, RETURN, ASTORE, 1, ILOAD, 0, IFEQ, 0xff, 0xf8, RET, 1], "");
        add(&[JSR, 0, 4, RETURN, ASTORE, 1, JSR, 0xff, 0xfe, RET, 1], "Recursive call");
        add(&[JSR, 0, 5, RET, 1, ASTORE, 1, RET, 1], "return");
        add(&[JSR, 0, 4, RETURN, ASTORE, 1, ILOAD, 0, IFEQ, 0, 5, RET, 1, RET, 1], "Multiple returns");
        add(&[JSR, 0, 4, RETURN, ASTORE, 1, ALOAD, 1, POP, RET, 1], "local variable 1");
        add(&[GOTO, 0, 7, ASTORE, 1, RET, 1, JSR, 0xff, 0xfc], "falls through");
        add(&[NEW, 0, object, JSR, 0, 7, INVOKESPECIAL, 0, init, RETURN, ASTORE, 1, RET, 1], "Bad type");
        add(&[NEW, 0, object, ASTORE, 2, JSR, 0, 9, ALOAD, 2, INVOKESPECIAL, 0, init, RETURN, ASTORE, 1, RET, 1], "");

        // try { ... } finally { ... }, as old compilers wrote it.
        let finally = [
            ICONST_0, ISTORE, 1, JSR, 0, 15, ILOAD, 1, POP, RETURN,
            ASTORE, 2, JSR, 0, 6, ALOAD, 2, ATHROW,
            ASTORE, 3, RET, 3,
        ];
        for (major, error) in [(45, ""), (50, ""), (51, "Expecting a stack map frame")] {
            self.add(&Assembler::new(major, OBJECT), "m()V", Body::new(&finally).catching(0, 6, 10), error);
        }
    }

    fn values(&mut self, major: u16) {
        let class = &Assembler::new(major, OBJECT);
        let mut add = |method, code: &[u8], error| self.add(class, method, Body::new(code), error);
        add("m()V", &[LCONST_0, POP, POP, RETURN], "split a long");
        add("m()V", &[LCONST_0, ICONST_0, SWAP, RETURN], "split a long");
        add("m()V", &[LCONST_0, LCONST_0, LCONST_0, ICONST_0, RETURN], "overflow");
        add("m(J)V", &[ICONST_0, ISTORE, 1, LLOAD, 0, RETURN], "local variable 0");
        add("m()V", &[LCONST_0, LSTORE, 5, RETURN], "Illegal local variable number");
        add("m()V", &[NOP], "falls through");
        for (method, error) in [
            ("m([[I)[Ljava/lang/Cloneable;", ""),
            ("m([I)[Ljava/lang/Object;", "Bad return type"),
            ("m([B)[Z", "Bad return type"),
            ("m([Ljava/lang/String;)Ljava/lang/Runnable;", "Bad return type"),
            ("m(Ljava/lang/String;)Ljava/lang/Runnable;", ""),
            ("m(Ljava/lang/Number;)Ljava/lang/Long;", "Bad return type"),
            ("m(LMissing;)Ljava/lang/Object;", ""),
        ] {
            add(method, &[ALOAD, 0, ARETURN], error);
        }
    }

    fn constructors(&mut self, major: u16) {
        let class = &mut Assembler::new(major, OBJECT);
        class.declare(0, "own", "I", &[]);
        let [object, init, other, own, absent] = [
            class.class(OBJECT),
            class.member(OBJECT, "<init>", "()V"),
            class.member("java/lang/String", "<init>", "()V"),
            class.member("Sample", "own", "I"),
            class.member("Sample", "absent", "I"),
        ]
        .map(|index| index as u8);
        let mut add = |method, code: &[u8], error| self.add(class, method, Body::new(code), error);
        let set_early = |field| [ALOAD, 0, DUP, ICONST_0, PUTFIELD, 0, field, INVOKESPECIAL, 0, init, RETURN];
        add("<init>()V", &set_early(own), "");
        add("<init>()V", &set_early(absent), "uninitializedThis");
        add("<init>()V", &[RETURN], "must call super");
        add("<init>()V", &[ALOAD, 0, INVOKESPECIAL, 0, other, RETURN], "Bad <init>");
        add("m()V", &[NEW, 0, object, INVOKESPECIAL, 0, other, RETURN], "wrong <init>");
        add(
            "m()V",
            &[NEW, 0, object, DUP, INVOKESPECIAL, 0, init, INVOKESPECIAL, 0, init, RETURN],
            "Bad type",
        );
        add("m()Ljava/lang/Object;", &[NEW, 0, object, ARETURN], "uninitialized(0)");
        add("m()V", &[NEW, 0, object, MONITORENTER, RETURN], if major == INFERRED { "Bad type" } else { "" });
        let swallow = Body::new(&[ALOAD, 0, INVOKESPECIAL, 0, init, RETURN, RETURN]).catching(0, 5, 6);
        let error = if major == INFERRED { "must call super" } else { "forgets" };
        self.add(class, "<init>()V", swallow.frame(&[255, 0, 6, 0, 0, 0, 1, 7, 0, object]), error);
    }

    fn protected_members(&mut self, major: u16) {
        const DENIED: &str = "protected";
        let class = &mut Assembler::new(major, LIST);
        let [list, init, count, clone] = [
            class.class(LIST),
            class.member(LIST, "<init>", "()V"),
            class.member(LIST, "modCount", "I"),
            class.member(OBJECT, "clone", "()Ljava/lang/Object;"),
        ]
        .map(|index| index as u8);
        let mut add = |method, code: &[u8], error| self.add(class, method, Body::new(code), error);
        for (method, error) in [("m(LSample;)V", ""), ("m(Ljava/util/ArrayList;)V", DENIED)] {
            add(method, &[ALOAD, 0, GETFIELD, 0, count, RETURN], error);
            add(method, &[ALOAD, 0, ICONST_0, PUTFIELD, 0, count, RETURN], error);
            add(method, &[ALOAD, 0, INVOKEVIRTUAL, 0, clone, RETURN], error);
        }
        add("m([I)V", &[ALOAD, 0, INVOKEVIRTUAL, 0, clone, RETURN], "");
        add("m()V", &[NEW, 0, list, INVOKESPECIAL, 0, init, RETURN], DENIED);
    }

    fn stack_maps(&mut self) {
        let class = &mut Assembler::new(CHECKED, OBJECT);
        let object = class.class(OBJECT) as u8;
        let skip = || Body::new(&[ACONST_NULL, IFNULL, 0, 3, RETURN]);
        self.add(class, "m(I)V", skip().frame(&[4]), "");
        self.add(class, "m(I)V", skip(), "Expecting a stack map frame");
        self.add(class, "m(I)V", skip().frame(&[2]), "bad offset");
        self.add(class, "m(I)V", skip().frame(&[252, 0, 4, 1]), "top is not assignable to int");
        self.add(class, "m(I)V", skip().frame(&[64 + 4, 1]), "stack size");
        self.add(&Assembler::new(50, OBJECT), "m(I)V", skip().frame(&[2]), "");
        let spin = Body::new(&[NEW, 0, object, NOP, GOTO, 0xff, 0xff]).frame(&[64 + 3, 8, 0, 0]);
        self.add(class, "m()V", spin, "");
    }
}

#[test]
fn each_rule_gives_its_error() {
    let mut cases = Vec::new();
    for (case, error) in Rules::all().0 {
        let outcome = BASE.judge(&case.bytes, Trust::Untrusted);
        let verdict = if error.is_empty() { Verdict::Accepted } else { Verdict::VerifyError };
        assert!(outcome.verdict == verdict && outcome.message.contains(error), "{}: {outcome:?}", case.label);
        cases.push(case);
    }
    assert_eq!(assert_agreement(&[], &cases).values().sum::<usize>(), cases.len());
}
