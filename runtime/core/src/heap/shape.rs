//! What a client says about a kind of object, and the packed form that collectors read.

use super::{LENGTH_OFFSET, REFERENT_OFFSET, RefWidth, WORD, Width, elements_offset};

/// The 24-bit index of a [`Shape`] in its heap, as held in every header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ShapeId(u32);

impl ShapeId {
    /// How many indices there are.
    pub const COUNT: usize = 1 << 24;
    /// A dead word. Index 0 is never used, so that zeroed memory is no object.
    pub const FILLER_WORD: Self = Self(1);
    /// A dead range, as an array of words.
    pub const FILLER_ARRAY: Self = Self(2);

    /// A long reference array while it is being zeroed, as an array of numbers of the same size.
    pub const UNFINISHED_ARRAY: Self = Self(3);

    /// The shape with this index, taken modulo [`COUNT`](Self::COUNT).
    #[inline(always)]
    pub const fn new(index: u32) -> Self {
        Self(index % Self::COUNT as u32)
    }

    /// The index.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    /// Whether objects of this shape only fill dead space.
    #[inline(always)]
    pub fn is_filler(self) -> bool {
        self == Self::FILLER_WORD || self == Self::FILLER_ARRAY
    }
}

/// How firmly a reference object holds its referent, in the order that collectors consider them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strength {
    /// Kept until memory is short or the reference has been idle for long.
    Soft,
    /// Cleared once the referent is neither strongly nor softly reachable.
    Weak,
    /// Made pending once, with the referent kept alive for its finalizer. Strong afterwards.
    Final,
    /// Cleared once not even a finalizer can reach the referent.
    Phantom,
}

impl Strength {
    /// Every strength, strongest first.
    pub const ALL: [Self; 4] = [Self::Soft, Self::Weak, Self::Final, Self::Phantom];
}

/// The fields of an object, at byte offsets that the client chose.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    /// The size, header included. It is rounded up to whole words.
    pub bytes: usize,
    /// Where the strong references lie.
    pub references: Vec<usize>,
    /// Makes this a reference object, whose referent lies at [`REFERENT_OFFSET`].
    pub strength: Option<Strength>,
    /// For soft and final references, where the runtime keeps a word of its own: the time of last use,
    /// or whether the reference has been made pending.
    pub state_offset: usize,
}

#[derive(Clone, Debug)]
enum Body {
    Record { strength: Option<Strength>, references: usize, words: usize },
    Fields(Fields),
    References,
    Data { element_bytes: usize },
}

/// A kind of object. [`Runtime::define`](crate::Runtime::define) turns it into a [`ShapeId`].
#[derive(Clone, Debug)]
pub struct Shape {
    pub(super) name: String,
    body: Body,
    unloadable: bool,
}

/// Why a [`Shape`] was refused.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("shape {name}: {problem}")]
pub struct ShapeError {
    pub(super) name: String,
    pub(super) problem: &'static str,
}

impl Shape {
    /// The most reference fields of a [`record`](Self::record). Use an array for more.
    pub const MAX_RECORD_REFERENCES: usize = u64::BITS as usize;

    fn new(name: &str, body: Body) -> Self {
        Self { name: name.to_owned(), body, unloadable: false }
    }

    /// An object with reference fields numbered from 0, and 64-bit data words numbered from 0.
    pub fn record(name: &str, references: usize, words: usize) -> Self {
        Self::new(name, Body::Record { strength: None, references, words })
    }

    /// A record that also has a referent. Its strong reference fields are numbered from 1.
    pub fn reference(name: &str, strength: Strength, references: usize, words: usize) -> Self {
        Self::new(name, Body::Record { strength: Some(strength), references, words })
    }

    /// An array of references.
    pub fn reference_array(name: &str) -> Self {
        Self::new(name, Body::References)
    }

    /// An array of numbers of 1, 2, 4 or 8 bytes.
    pub fn data_array(name: &str, element_bytes: usize) -> Self {
        Self::new(name, Body::Data { element_bytes })
    }

    /// An object that a virtual machine has laid out itself, and accesses by offset.
    pub fn with_fields(name: &str, fields: Fields) -> Self {
        Self::new(name, Body::Fields(fields))
    }

    /// Makes the shape's anchor live only as long as something, such as an instance, reaches it. This is
    /// how classes are unloaded. See [`Mutator::set_anchor`](crate::Mutator::set_anchor).
    pub fn unloadable(self) -> Self {
        Self { unloadable: true, ..self }
    }

    /// The packed layout, and the offsets of the references that its mask cannot reach.
    pub(super) fn pack(&self, width: RefWidth) -> Result<(Layout, Box<[u32]>), ShapeError> {
        let array = |element_bytes, flags| {
            Ok((Layout::pack(elements_offset(element_bytes), element_bytes, 0, flags, 0), Box::default()))
        };
        let packed = match self.body {
            Body::References => array(width.bytes(), Layout::REFERENCE_ARRAY),
            Body::Data { element_bytes: bytes @ (1 | 2 | 4 | 8) } => array(bytes, 0),
            Body::Data { .. } => Err("elements must take 1, 2, 4 or 8 bytes"),
            Body::Fields(ref fields) => fields.pack(width),
            Body::Record { strength, references, words } => {
                Fields::of_record(strength, references, words, width).and_then(|fields| fields.pack(width))
            }
        };
        let (mut layout, far) = packed.map_err(|problem| ShapeError { name: self.name.clone(), problem })?;
        if self.unloadable {
            layout.info |= Layout::UNLOADABLE;
        }
        Ok((layout, far))
    }
}

impl Fields {
    const MAX_BYTES: usize = 1 << 30;

    fn of_record(
        strength: Option<Strength>,
        references: usize,
        words: usize,
        width: RefWidth,
    ) -> Result<Self, &'static str> {
        let first = usize::from(strength.is_some());
        if references > Shape::MAX_RECORD_REFERENCES - first {
            return Err("a record holds at most 64 references");
        }
        let offset = |slot: usize| WORD + slot * width.bytes();
        let end = offset(first + references).next_multiple_of(WORD) + words.min(Self::MAX_BYTES) * WORD;
        let has_state = matches!(strength, Some(Strength::Soft | Strength::Final));
        Ok(Self {
            bytes: end + usize::from(has_state) * WORD,
            references: (first..first + references).map(offset).collect(),
            strength,
            state_offset: if has_state { end } else { 0 },
        })
    }

    fn pack(&self, width: RefWidth) -> Result<(Layout, Box<[u32]>), &'static str> {
        if self.bytes > Self::MAX_BYTES {
            return Err("an object that is not an array takes at most 1 GB");
        }
        let bytes = self.bytes.max(WORD).next_multiple_of(WORD);
        let first = if self.strength.is_some() { REFERENT_OFFSET + width.bytes() } else { WORD };
        if first > bytes {
            return Err("there is no room for the referent");
        }
        let (mut mask, mut far) = (0, Vec::new());
        for &offset in &self.references {
            if !(first..bytes).contains(&offset) || !offset.is_multiple_of(width.bytes()) {
                return Err("a reference field is misaligned or out of bounds");
            }
            match (offset - WORD) / width.bytes() {
                slot @ 0..64 => mask |= 1 << slot,
                _ => far.push(offset as u32),
            }
        }
        far.sort_unstable();
        far.dedup();
        let has_state = matches!(self.strength, Some(Strength::Soft | Strength::Final));
        let state = if has_state { self.state_offset } else { 0 };
        if has_state && !((first..bytes.min(256 * WORD)).contains(&state) && state.is_multiple_of(WORD)) {
            return Err("the state word must be aligned, and within the object's first 2 KB");
        }
        let mut flags = if far.is_empty() { 0 } else { Layout::FAR };
        if let Some(strength) = self.strength {
            flags |= Layout::REFERENCE | (strength as u64) << Layout::STRENGTH_SHIFT;
        }
        Ok((Layout::pack(bytes, 0, state, flags, mask), far.into()))
    }
}

/// All that a collector needs to size and scan objects of one shape, in two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// Bits 0–31: base bytes. 32–39: element bytes. 40–47: the state word's number. 48 up: flags.
    pub(super) info: u64,
    pub(super) mask: u64,
}

const _: () = assert!(LENGTH_OFFSET == WORD);

impl Layout {
    const REFERENCE_ARRAY: u64 = 1 << 48;
    const FAR: u64 = 1 << 49;
    const REFERENCE: u64 = 1 << 50;
    const UNLOADABLE: u64 = 1 << 51;
    const STRENGTH_SHIFT: u32 = 52;

    fn pack(base: usize, element: usize, state_offset: usize, flags: u64, mask: u64) -> Self {
        Self {
            info: base as u64 | (element as u64) << 32 | ((state_offset / WORD) as u64) << 40 | flags,
            mask,
        }
    }

    /// Whether any shape has this layout. Unused indices have none.
    #[inline(always)]
    pub fn is_defined(self) -> bool {
        self.info != 0
    }

    /// The size of an instance, or the offset of an array's first element.
    #[inline(always)]
    pub fn base_bytes(self) -> usize {
        self.info as u32 as usize
    }

    /// The size of an array element, or 0.
    #[inline(always)]
    pub fn element_bytes(self) -> usize {
        (self.info >> 32) as u8 as usize
    }

    /// Whether objects have a length and elements.
    #[inline(always)]
    pub fn is_array(self) -> bool {
        self.element_bytes() != 0
    }

    /// The size of an array of `length` elements.
    #[inline(always)]
    pub fn array_bytes(self, length: usize) -> usize {
        (self.base_bytes() + length * self.element_bytes() + WORD - 1) & !(WORD - 1)
    }

    /// Whether the elements are references.
    #[inline(always)]
    pub fn is_reference_array(self) -> bool {
        self.info & Self::REFERENCE_ARRAY != 0
    }

    /// Bit `i` is set if the `i`th reference-sized slot after the header holds a strong reference.
    #[inline(always)]
    pub fn mask(self) -> u64 {
        self.mask
    }

    /// Whether [`mask`](Self::mask) says all there is to trace: the common case, tested with one branch.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.info >> 48 == 0
    }

    /// Whether objects hold no reference at all.
    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.mask == 0 && self.info & (Self::REFERENCE_ARRAY | Self::FAR | Self::REFERENCE) == 0
    }

    #[inline(always)]
    pub(super) fn has_far_references(self) -> bool {
        self.info & Self::FAR != 0
    }

    /// Whether instances keep their shape's anchor alive. See [`Heap::anchor`](super::Heap::anchor).
    #[inline(always)]
    pub fn is_unloadable(self) -> bool {
        self.info & Self::UNLOADABLE != 0
    }

    /// Whether objects have a referent.
    #[inline(always)]
    pub fn is_reference(self) -> bool {
        self.info & Self::REFERENCE != 0
    }

    /// How objects hold their referent, if they have one.
    #[inline(always)]
    pub fn strength(self) -> Option<Strength> {
        self.is_reference().then(|| Strength::ALL[(self.info >> Self::STRENGTH_SHIFT) as usize % 4])
    }

    /// See [`Fields::state_offset`]; 0 if there is no such word.
    #[inline(always)]
    pub(crate) fn state_offset(self) -> usize {
        (self.info >> 40) as u8 as usize * WORD
    }
}
