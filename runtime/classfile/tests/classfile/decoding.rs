//! Names, descriptors and instructions.

use gclab_classfile::Name;
use gclab_classfile::bytecode::{
    Condition, DecodeError, Element, Fault, Instruction, Instructions, Kind, Op, Shuffle,
};
use gclab_classfile::descriptor::{FieldType, MethodDescriptor};

#[test]
fn every_utf16_unit_survives_encoding() {
    let units: Vec<u16> = (0..=u16::MAX).rev().collect();
    assert_eq!(Name::from_utf16(&units).to_utf16(), units);
    let name = Name::encode("a\0é😀");
    assert_eq!(name.as_bytes(), b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80");
    assert_eq!(name.to_string(), "a\0é😀");
    assert_eq!(&*name, "a\0é😀");
    assert_ne!(&*name, "a");
    assert_eq!(Name::from_bytes(b"\xffa\xe0").to_utf16(), [0xfffd, 0x61, 0xfffd]);
}

#[test]
fn descriptors_come_apart() {
    let method = MethodDescriptor::parse(Name::new("(J[[La)b;La/B;Z)D")).unwrap();
    let array = FieldType::Array(Name::new("[[La)b;"));
    let expected = [FieldType::Long, array, FieldType::Object(Name::new("a/B")), FieldType::Boolean];
    assert_eq!(method.parameters().collect::<Vec<_>>(), expected);
    assert_eq!((method.parameter_slots(), method.return_type()), (5, Some(FieldType::Double)));
    assert_eq!(array.component(), Some(FieldType::Array(Name::new("[La)b;"))));
    assert_eq!(array.innermost(), (2, FieldType::Object(Name::new("a)b"))));
    for bad in ["", "(", "()", "(V)V", "()[V", "(L;)V", "(La)V", "()II", &format!("(){}I", "[".repeat(256))] {
        assert_eq!(MethodDescriptor::parse(Name::new(bad)), None, "{bad}");
    }
}

fn last(code: &[u8]) -> Result<Instruction<'_>, DecodeError> {
    Instructions::new(code).last().unwrap().map(|(_, instruction)| instruction)
}

#[test]
fn forms_are_folded() {
    use Instruction as I;
    let cases: [(&[u8], Instruction<'_>); 12] = [
        (&[0x02], I::ConstInt(-1)),
        (&[0x11, 0xff, 0xfe], I::ConstInt(-2)),
        (&[0x29], I::Load(Kind::Double, 3)),
        (&[0xc4, 0x3a, 1, 2], I::Store(Kind::Reference, 258)),
        (&[0xc4, 0x84, 0, 7, 0xff, 0], I::Increment(7, -256)),
        (&[0x5d], I::Shuffle(Shuffle::Dup { count: 2, under: 1 })),
        (&[0x6e], I::Binary(Kind::Float, Op::Div)),
        (&[0x7d], I::Binary(Kind::Long, Op::Ushr)),
        (&[0x8d], I::Convert(Kind::Float, Kind::Double)),
        (&[0x8f], I::Convert(Kind::Double, Kind::Long)),
        (&[0xbc, 5], I::NewArray(Element::Char)),
        (&[0, 0, 0xa2, 0xff, 0xff], I::IfInts(Condition::Ge, 1)),
    ];
    for (code, expected) in cases {
        assert_eq!(last(code), Ok(expected));
    }
}

#[test]
fn switches_have_absolute_targets() {
    let switch = |opcode: u8, words: &[i32]| {
        [0, opcode, 0, 0]
            .into_iter()
            .chain(words.iter().flat_map(|word| word.to_be_bytes()))
            .collect::<Vec<_>>()
    };
    for code in [switch(0xaa, &[0, 5, 6, -1, 2]), switch(0xab, &[0, 2, 5, -1, 6, 2])] {
        let Ok(Instruction::Switch(decoded)) = last(&code) else { panic!("{code:?} is a switch") };
        assert_eq!((decoded.default, decoded.cases().collect()), (1, vec![(5, 0), (6, 3)]));
    }
    let fault = |code: Vec<u8>| last(&code).unwrap_err().fault;
    assert_eq!(fault(switch(0xaa, &[0, i32::MIN, i32::MAX])), Fault::Truncated);
    assert_eq!(fault(switch(0xaa, &[0, 1, 0])), Fault::SwitchSize);
    assert_eq!(fault(switch(0xab, &[0, 2, 5, 0, 5, 0])), Fault::SwitchOrder);
    assert_eq!(fault(switch(0xab, &[0, 1, 5, 99])), Fault::Target);
}
