//! Methods of strings and encoders. Most become calls to the loops in [`text`]. Short Latin-1 strings are compared by whole words,
//! which spares the processor a loop whose end it cannot predict.

use gclab_core::{LENGTH_OFFSET, WORD, elements_offset};
use gclab_jit::{Access, Alias, Binary, Cell, Level, Op, Place, Type, Unary, Value};

use super::super::bulk::text;
use super::intrinsics::{Intrinsic, query};
use super::kernels::writing;
use super::{Builder, Result, Scope, Slot};
use crate::class::Method;
use crate::meta::Meta;

impl Builder<'_> {
    /// Writes a method of the boot loader's, if it is one of those. The name of its `class` lacks the usual packages.
    pub(super) fn text_kernel(
        &mut self,
        scope: &Scope<'_>,
        class: &[u8],
        method: Meta<Method>,
        values: &[Value],
    ) -> Result<Intrinsic> {
        let is_full = self.level == Level::Full;
        let call = match (class, method.name.as_bytes(), values) {
            (b"StringLatin1", b"equals", &[a, b]) if is_full => {
                return self.equal_bytes(scope, [a, b]).map(Some);
            }
            (b"StringLatin1", b"compareTo", &[a, b]) if is_full => {
                return self.order_of_bytes(scope, [a, b]).map(Some);
            }
            (b"StringLatin1", b"equals", _) => query(text::equals as _),
            (b"StringLatin1", b"indexOfChar", _) => query(text::index_of_byte as _),
            (b"StringLatin1", b"indexOf", [_, _, _, _, _]) => query(text::find_bytes as _),
            (b"StringLatin1", b"inflate", [_, _, _, _, _]) => writing(text::widen::<u8> as _),
            (b"StringCoding", b"hasNegatives", _) => query(text::has_negatives as _),
            (b"StringCoding", b"countPositives", _) => query(text::count_positives as _),
            (b"StringCoding", b"implEncodeAsciiArray", _) => writing(text::narrow::<0x7f> as _),
            (b"StringCoding" | b"sun/nio/cs/ISO_8859_1$Encoder", b"implEncodeISOArray", _)
            | (b"StringUTF16", b"compress", [_, _, _, _, _]) => writing(text::narrow::<0xff> as _),
            (b"StringUTF16", b"compareTo", [_, _]) => query(text::compare::<u16> as _),
            (b"StringUTF16", b"indexOfChar", _) => query(text::index_of_wide as _),
            (b"StringUTF16", b"indexOfUnsafe", _) => query(text::find_wide::<u16> as _),
            (b"StringUTF16", b"indexOfLatin1Unsafe", _) => query(text::find_wide::<u8> as _),
            (b"StringUTF16", b"getChars", _) if method.descriptor == "([BII[CI)V" => {
                writing(text::copy_wide as _)
            }
            _ => return Ok(None),
        };
        let result = self.in_bulk(scope, call, values);
        Ok(Some(method.returns.map(|_| result.into())))
    }

    fn word_at(&mut self, array: Value, offset: Value) -> Value {
        let access = Access {
            cell: Cell::Whole(Type::Long),
            place: Place::Computed,
            alias: Alias::Element,
            volatile: false,
        };
        self.add(Op::Load(access), Type::Long, &[array, offset])
    }

    /// The bits that differ between the words at an offset in two arrays.
    fn difference(&mut self, arrays: [Value; 2], offset: Value) -> Value {
        let [a, b] = arrays.map(|array| self.word_at(array, offset));
        self.binary(Binary::Xor, a, b)
    }

    /// Whether two arrays of bytes are equal. Short ones are compared by whole words, from the one with their length. What
    /// follows the last element is zero in both.
    fn equal_bytes(&mut self, scope: &Scope<'_>, arrays: [Value; 2]) -> Result<Option<Slot>> {
        const MOST_WORDS: usize = 4;
        let [array, _] = arrays.map(|array| self.require_nonzero(scope, array));
        let (length, first) = (self.length(array), self.address(LENGTH_OFFSET));
        let start = self.difference(arrays, first);
        let starts_alike = self.is_zero(start);
        let ([alike, unlike], mut paths) = (self.fork(starts_alike), Vec::new());
        self.alternative(unlike, &mut paths, |builder| Ok(Some(builder.graph.int(0).into())))?;

        self.block = alike;
        let length = self.add(Op::Unary(Unary::Convert), Type::Long, &[length]);
        let last_byte = self.with_constant(Binary::Add, length, elements_offset(1) as u64 - 1);
        let last = self.with_constant(Binary::And, last_byte, !(WORD as u64 - 1));
        let is_short =
            self.with_constant(Binary::Less, last_byte, (LENGTH_OFFSET + MOST_WORDS * WORD) as u64);
        let [short, long] = self.fork(is_short);
        long.iter().for_each(|&block| self.graph[block].is_rare = true);
        self.alternative(long, &mut paths, |builder| {
            Ok(Some(builder.in_bulk(scope, query(text::equals as _), &arrays).into()))
        })?;
        self.alternative(short, &mut paths, |builder| {
            let mut all = builder.difference(arrays, last);
            for word in 1..MOST_WORDS - 1 {
                let offset = builder.with_constant(Binary::Min, last, (LENGTH_OFFSET + word * WORD) as u64);
                let next = builder.difference(arrays, offset);
                all = builder.binary(Binary::Or, all, next);
            }
            Ok(Some(builder.is_zero(all).into()))
        })?;
        Ok(self.join(paths))
    }

    /// `StringLatin1.compareTo`. The first word of elements mostly settles it. That may reach past the end of a short array, but
    /// not past the slack after the heap, and those bytes are ignored.
    fn order_of_bytes(&mut self, scope: &Scope<'_>, arrays: [Value; 2]) -> Result<Option<Slot>> {
        let [length, other_length] = arrays.map(|array| {
            self.require_nonzero(scope, array);
            self.length(array)
        });
        let first = self.address(elements_offset(1));
        let words = arrays.map(|array| self.word_at(array, first));
        let difference = self.binary(Binary::Xor, words[0], words[1]);
        let equal_bits = self.add(Op::Unary(Unary::TrailingZeros), Type::Int, &[difference]);
        let equal_bytes = self.with_constant(Binary::Ushr, equal_bits, u8::BITS.ilog2().into());
        let shorter = self.binary(Binary::Min, length, other_length);

        // It takes a call only if both are longer than the word, and alike throughout it.
        let compared = self.binary(Binary::Min, equal_bytes, shorter);
        let is_settled = self.with_constant(Binary::Less, compared, WORD as u64);
        let ([settled, open], mut paths) = (self.fork(is_settled), Vec::new());
        self.alternative(settled, &mut paths, |builder| {
            let distance = builder.with_constant(Binary::And, equal_bits, !u64::from(u8::BITS - 1));
            let [a, b] = words.map(|word| {
                let shifted = builder.binary(Binary::Ushr, word, distance);
                let low = builder.add(Op::Unary(Unary::Convert), Type::Int, &[shifted]);
                builder.with_constant(Binary::And, low, u8::MAX.into())
            });
            let differs = builder.binary(Binary::Less, equal_bytes, shorter);
            let [by_byte, by_length] =
                [(a, b), (length, other_length)].map(|(a, b)| builder.binary(Binary::Sub, a, b));
            Ok(Some(builder.add(Op::Select, Type::Int, &[differs, by_byte, by_length]).into()))
        })?;
        self.alternative(open, &mut paths, |builder| {
            Ok(Some(builder.in_bulk(scope, query(text::compare::<u8> as _), &arrays).into()))
        })?;
        Ok(self.join(paths))
    }
}
