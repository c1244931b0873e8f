//! Flags, names and attributes in every combination get HotSpot's verdict.

use fastrand::Rng;

use crate::assembler::op::RETURN;
use crate::assembler::{Assembler, Body, PUBLIC, STATIC, words};
use crate::hotspot::Case;
use crate::library::Verdict;
use crate::mutation::compare;

const NATIVE: u16 = 0x0100;
const ABSTRACT: u16 = 0x0400;
const INTERFACE: u16 = 0x0200 | ABSTRACT;

/// Compares classes of every version, each filled in by `build`, which describes what it did.
fn compare_built(build: impl Fn(&mut Assembler, &mut Rng) -> String) {
    compare(&[], &[Verdict::Accepted, Verdict::ClassFormatError], |rng| {
        let class = &mut Assembler::new(rng.u16(45..=61), "java/lang/Object");
        let contents = build(class, rng);
        Case { label: format!("version {}: {contents}", class.major), bytes: class.finish() }
    });
}

#[test]
fn flags() {
    compare_built(|class, rng| {
        let usual = [0, PUBLIC, PUBLIC | ABSTRACT, PUBLIC | STATIC | 0x0010, INTERFACE];
        let flags = (0..rng.u8(..4)).fold(rng.choice(usual).unwrap(), |flags, _| flags ^ 1 << rng.u8(..16));
        class.flags = if rng.bool() { PUBLIC } else { INTERFACE };
        let holder = rng.choice(["class", "inner", "field", "m", "m", "<init>", "<clinit>"]).unwrap();
        match holder {
            "class" => class.flags = flags,
            "inner" => {
                let row = words(&[1, class.class("Inner"), 0, 0, flags]);
                class.attributes = vec![class.attribute("InnerClasses", &row)];
            }
            "field" => _ = class.declare(flags, holder, "I", &[]),
            _ if flags & (ABSTRACT | NATIVE) != 0 && rng.u8(..8) > 0 => {
                _ = class.declare(flags, holder, "()V", &[])
            }
            _ => _ = class.method(flags, holder, "()V", &Body::new(&[RETURN])),
        }
        format!("{holder} {flags:#06x} in {:#06x}", class.flags)
    });
}

#[test]
fn names_and_descriptors() {
    const PARTS: [&str; 18] = [
        "a", "a", "a", "é", "1", "$", "-", "/", ".", ";", "[", "<", ">", ")", "I", "V", "<init>", "<clinit>",
    ];
    compare_built(|class, rng| {
        let text: String = (0..rng.u8(..4)).map(|_| rng.choice(PARTS).unwrap()).collect();
        let templates = ["I", "()V", "()I", "(I)V", "?", "L?;", "[L?;", "(?)V", "(L?;)V", "()?", "([?)V"];
        let template = rng.choice(templates).unwrap();
        let (name, descriptor) =
            (if template.contains('?') { "a" } else { &text }, template.replace('?', &text));
        let place = rng.choice(["class", "array", "reference", "declaration"]).unwrap();
        match place {
            "class" => _ = class.class(&text),
            "array" => _ = class.class(&format!("[{descriptor}")),
            "reference" => _ = class.member("Other", name, &descriptor),
            _ => _ = class.declare(NATIVE, name, &descriptor, &[]),
        }
        format!("{place} {text:?} {template}")
    });
}

const ATTRIBUTES: &str = "ConstantValue Exceptions InnerClasses EnclosingMethod Synthetic Signature SourceFile \
    SourceDebugExtension LineNumberTable LocalVariableTable LocalVariableTypeTable StackMapTable Deprecated \
    RuntimeVisibleAnnotations RuntimeInvisibleAnnotations RuntimeVisibleParameterAnnotations \
    RuntimeInvisibleParameterAnnotations RuntimeVisibleTypeAnnotations RuntimeInvisibleTypeAnnotations \
    AnnotationDefault BootstrapMethods MethodParameters NestHost NestMembers Record PermittedSubclasses Module Code";

#[test]
fn attributes_in_any_place_and_number() {
    let names: Vec<_> = ATTRIBUTES.split(' ').collect();
    compare_built(|class, rng| {
        let (text, other, int) = (class.utf8("I"), class.class("Other"), class.constant(3, &[0; 4]));
        let bodies: [&[u16]; 12] = [
            &[],
            &[0],
            &[text],
            &[other],
            &[int],
            &[other, 0],
            &[1, other],
            &[1, 0, 7],
            &[1, text, text, 0],
            &[1, other, 0, text, 0],
            &[1, 0, 1, text, text, 0],
            &[0x100, 0, 0],
        ];
        let mut chosen = vec![(*rng.choice(&names).unwrap(), rng.choice(bodies).unwrap())];
        match rng.u8(..3) {
            0 => chosen.push(chosen[0]),
            1 => chosen.push((*rng.choice(&names).unwrap(), rng.choice(bodies).unwrap())),
            _ => {}
        }
        let mut list: Vec<_> =
            chosen.iter().map(|(name, body)| class.attribute(name, &words(body))).collect();
        let place = rng.choice(["class", "static field", "field", "method", "code", "component"]).unwrap();
        match place {
            "class" => class.attributes = list,
            "static field" => _ = class.declare(STATIC, "f", "I", &list),
            "field" => _ = class.declare(0, "f", "I", &list),
            "method" => _ = class.declare(NATIVE, "m", "()V", &list),
            "code" => {
                let code = class.code(&Body::new(&[RETURN]), list);
                class.declare(0, "m", "()V", &[code]);
            }
            _ => {
                list.insert(0, words(&[1, text, text, list.len() as u16]));
                class.attributes = vec![class.attribute("Record", &list.concat())];
            }
        }
        format!("{place} {chosen:?}")
    });
}
