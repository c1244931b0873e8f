//! Raw memory and the objects in it, as collectors see them: with no barriers.
//!
//! ```text
//! instance   | header | fields …
//! reference  | header | referent | fields …
//! array      | header | length (32 bits) | elements, aligned to their size …
//! ```

mod address;
mod header;
mod mapping;
mod memory;
mod prefault;
mod scan;
mod shape;
mod shape_table;
mod slot;
mod width;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

pub use address::{Address, ObjRef, Span, WORD};
pub use header::{Header, MAX_AGE};
pub use mapping::{Atomics, GrowingTable, HUGE_PAGE, PAGE, SideTable};
pub use memory::{Memory, Scalar, Window};
pub use prefault::{Prefault, Prefaulting};
pub use shape::{Fields, Layout, Shape, ShapeError, ShapeId, Strength};
pub(crate) use shape_table::{Entry, ShapeTable};
pub use slot::{Encoding, Slot, SlotBits};
pub use width::{Narrow, RefWidth, Wide, Width};

/// Where an array's 32-bit length lies.
pub const LENGTH_OFFSET: usize = WORD;
/// Where a reference object's referent lies.
pub const REFERENT_OFFSET: usize = WORD;
/// The most elements of an array.
pub const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

/// Where the first element of an array lies.
#[inline(always)]
pub const fn elements_offset(element_bytes: usize) -> usize {
    if element_bytes == WORD { 2 * WORD } else { LENGTH_OFFSET + size_of::<u32>() }
}

#[cold]
#[inline(never)]
fn no_object(at: Address, span: Span) -> ! {
    panic!("no object at {at:?} in {span:?}")
}

/// Owns a heap's memory and shapes.
pub(crate) struct Storage {
    words: Arc<SideTable<AtomicU64>>,
    pub(crate) shapes: ShapeTable,
    pub(crate) prefault_cpu: Arc<prefault::PrefaultCpu>,
    pub(crate) span: Span,
    width: RefWidth,
}

impl Storage {
    /// Where a heap of `bytes` bytes lies: above null, and aligned for regions of any useful size.
    pub(crate) fn span_for(bytes: usize) -> Span {
        Span::sized(Address::new(bytes.next_power_of_two().min(32 << 20)), bytes)
    }

    pub(crate) fn reserve(span: Span, width: RefWidth, huge_pages: bool) -> io::Result<Self> {
        let len = (span.end + PAGE).word();
        let words = if huge_pages { SideTable::huge(len) } else { SideTable::new(len) }?;
        Ok(Self {
            words: Arc::new(words),
            shapes: ShapeTable::new(width)?,
            prefault_cpu: Arc::default(),
            span,
            width,
        })
    }

    #[inline]
    pub(crate) fn heap(&self) -> Heap<'_> {
        Heap { memory: Memory(&self.words), entries: self.shapes.entries(), storage: self, width: self.width }
    }
}

/// A view of a heap, small enough to stay in registers. Pass it by value.
///
/// A page of readable and writable slack follows the heap, so a fixed-width move may overrun the last
/// object.
#[derive(Clone, Copy)]
pub struct Heap<'h, W: Width = RefWidth> {
    memory: Memory<'h>,
    entries: &'h [Entry; ShapeId::COUNT],
    storage: &'h Storage,
    width: W,
}

impl<'h, W: Width> Heap<'h, W> {
    /// The raw memory.
    #[inline(always)]
    pub fn memory(self) -> Memory<'h> {
        self.memory
    }

    /// The range that objects may occupy.
    pub fn span(self) -> Span {
        self.storage.span
    }

    /// The width of references in fields.
    #[inline(always)]
    pub fn width(self) -> W {
        self.width
    }

    /// The same heap with its width as another type. See [`with_width!`](crate::with_width).
    #[inline(always)]
    pub fn with_width<V: Width>(self, width: V) -> Heap<'h, V> {
        assert_eq!(width.bytes(), self.width.bytes(), "a heap has one reference width");
        Heap { memory: self.memory, entries: self.entries, storage: self.storage, width }
    }

    /// The word that holds an object's header, for atomic updates.
    #[inline(always)]
    pub fn header_cell(self, object: ObjRef) -> &'h AtomicU64 {
        self.memory.word(object.word())
    }

    /// An object's header, with no ordering.
    #[inline(always)]
    pub fn header(self, object: ObjRef) -> Header {
        Header(self.header_cell(object).load(Ordering::Relaxed))
    }

    /// Replaces an object's header, with no ordering.
    #[inline(always)]
    pub fn set_header(self, object: ObjRef, header: Header) {
        self.header_cell(object).store(header.0, Ordering::Relaxed);
    }

    #[inline(always)]
    pub(crate) fn entry(self, shape: ShapeId) -> &'h Entry {
        &self.entries[shape.index()]
    }

    /// The layout of a shape.
    #[inline(always)]
    pub fn layout(self, shape: ShapeId) -> Layout {
        self.entry(shape).layout()
    }

    /// The layout of an object, forwarded or not.
    #[inline(always)]
    pub fn layout_of(self, object: ObjRef) -> Layout {
        self.layout(self.header(object).shape())
    }

    /// The name that a shape was defined with.
    pub fn shape_name(self, shape: ShapeId) -> Option<Arc<str>> {
        self.storage.shapes.name(shape)
    }

    /// The object that instances of an [unloadable](Layout::is_unloadable) shape keep alive. A marker
    /// that starts from [`RootSet::Marking`](crate::RootSet::Marking) treats it as one more edge of each.
    #[inline]
    pub fn anchor(self, shape: ShapeId) -> Option<ObjRef> {
        self.anchor_slot(shape).get()
    }

    /// Where that object is held.
    #[inline]
    pub fn anchor_slot(self, shape: ShapeId) -> &'h crate::RootSlot {
        &self.entry(shape).anchor
    }

    /// An array's length.
    #[inline(always)]
    pub fn length(self, array: ObjRef) -> usize {
        self.memory.read::<u32>(array.address() + LENGTH_OFFSET) as usize
    }

    /// The bytes that an object takes, given its layout.
    #[inline(always)]
    pub fn size(self, object: ObjRef, layout: Layout) -> usize {
        if layout.is_array() { layout.array_bytes(self.length(object)) } else { layout.base_bytes() }
    }

    /// The bytes that an object takes, forwarded or not.
    #[inline(always)]
    pub fn size_of(self, object: ObjRef) -> usize {
        self.size(object, self.layout_of(object))
    }

    /// Reads a field. It sees the object whole if a mutator has just published it.
    #[inline(always)]
    pub fn load_bits(self, slot: Address) -> SlotBits {
        SlotBits(match self.width.bytes() {
            4 => self.memory.cell::<AtomicU32>(slot).load(Ordering::Acquire).into(),
            _ => self.memory.cell::<AtomicU64>(slot).load(Ordering::Acquire),
        })
    }

    /// Reads the reference in a field, without its colour.
    #[inline(always)]
    pub fn load(self, slot: Address) -> Option<ObjRef> {
        self.load_bits(slot).object()
    }

    /// Like [`load`](Self::load), for the field at `offset` in a window.
    #[inline(always)]
    pub fn load_in(self, window: Window<'_>, offset: usize) -> Option<ObjRef> {
        let bits = match self.width.bytes() {
            4 => window.cell::<AtomicU32>(offset).load(Ordering::Acquire).into(),
            _ => window.cell::<AtomicU64>(offset).load(Ordering::Acquire),
        };
        SlotBits(bits).object()
    }

    /// Writes a field, publishing what was written before.
    #[inline(always)]
    pub fn store_bits(self, slot: Address, SlotBits(bits): SlotBits) {
        match self.width.bytes() {
            4 => self.memory.cell::<AtomicU32>(slot).store(bits as u32, Ordering::Release),
            _ => self.memory.cell::<AtomicU64>(slot).store(bits, Ordering::Release),
        }
    }

    /// Copies adjacent fields as if through a temporary array, and gives them a colour. Each is read as by
    /// [`load_bits`](Self::load_bits) and written as by [`store_bits`](Self::store_bits).
    #[inline(always)]
    pub(crate) fn copy_fields(self, from: Span, to: Span, colour: u64) {
        #[inline(always)]
        fn each<T>(from: &[T], to: &[T], backwards: bool, copy: impl Fn((&T, &T))) {
            let pairs = from.iter().zip(to);
            if backwards { pairs.rev().for_each(copy) } else { pairs.for_each(copy) }
        }
        let backwards = from.start < to.start && to.start < from.end;
        if self.width.bytes() != size_of::<AtomicU32>() {
            return each(
                self.memory.cells(from),
                self.memory.cells(to),
                backwards,
                |(from, to): (&AtomicU64, _)| {
                    to.store(SlotBits(from.load(Ordering::Acquire)).with_colour(colour).0, Ordering::Release);
                },
            );
        }
        // Narrow references have no colour.
        let (fours, rest) = self.memory.cells::<AtomicU32>(from).as_chunks();
        let (to_fours, to_rest) = self.memory.cells::<AtomicU32>(to).as_chunks();
        for copies_rest in [backwards, !backwards] {
            if copies_rest {
                each(rest, to_rest, backwards, |(from, to)| {
                    to.store(from.load(Ordering::Acquire), Ordering::Release)
                });
            } else {
                each(fours, to_fours, backwards, |(from, to)| crate::platform::copy_four(from, to));
            }
        }
    }

    /// Writes the reference in a field, with no colour.
    #[inline(always)]
    pub fn store(self, slot: Address, value: Option<ObjRef>) {
        self.store_bits(slot, SlotBits::plain(value));
    }

    /// Writes a field if it holds `expected`; returns what it held.
    #[inline]
    pub fn compare_exchange_bits(
        self,
        slot: Address,
        expected: SlotBits,
        SlotBits(bits): SlotBits,
    ) -> SlotBits {
        SlotBits(match self.width.bytes() {
            4 => (bits as u32).compare_exchange(self.memory.cell(slot), expected.0 as u32).into(),
            _ => bits.compare_exchange(self.memory.cell(slot), expected.0),
        })
    }

    /// Writes the reference in a field if it holds `expected`, in any colour; returns what it held.
    #[inline]
    pub fn compare_exchange(
        self,
        slot: Address,
        expected: Option<ObjRef>,
        value: Option<ObjRef>,
    ) -> Option<ObjRef> {
        let mut guess = SlotBits::plain(expected);
        loop {
            let held = self.compare_exchange_bits(slot, guess, SlotBits::plain(value));
            if held == guess || held.object() != expected {
                return held.object();
            }
            guess = held;
        }
    }

    /// Covers a span of whole words with dead objects, so that a walk can step over it.
    pub fn fill(self, span: Span) {
        const HEAD: usize = elements_offset(WORD);
        let mut at = span.start;
        while at < span.end {
            let filler = ObjRef::at(at);
            if span.end - at < HEAD {
                self.set_header(filler, Header::new(ShapeId::FILLER_WORD));
            } else {
                let words = ((span.end - at - HEAD) / WORD).min(MAX_ARRAY_LENGTH);
                self.memory.write(at + LENGTH_OFFSET, words as u32);
                self.set_header(filler, Header::new(ShapeId::FILLER_ARRAY));
            }
            at += self.size_of(filler);
        }
    }

    /// The objects, fillers included, that lie side by side from the start of `span`. Each is sized
    /// before it is yielded, so the caller may overwrite it.
    #[inline(always)]
    pub fn walk(self, span: Span) -> impl Iterator<Item = ObjRef> {
        self.walk_skipping(span, |at| at).map(|(object, ..)| object)
    }

    /// Like [`walk`](Self::walk), with each object's layout and size, where objects may have gaps between
    /// them. `skip` gives the first object at or after an address.
    #[inline(always)]
    pub fn walk_skipping(
        self,
        span: Span,
        skip: impl Fn(Address) -> Address,
    ) -> impl Iterator<Item = (ObjRef, Layout, usize)> {
        // While the shape repeats, the processor can find the next object before it has read this one.
        let (mut at, mut shape, mut layout) =
            (span.start, ShapeId::FILLER_WORD, self.layout(ShapeId::FILLER_WORD));
        std::iter::from_fn(
            #[inline(always)]
            move || {
                at = skip(at);
                if at >= span.end {
                    return None;
                }
                let object = ObjRef::at(at);
                let found = self.header(object).shape();
                if found != shape {
                    (shape, layout) = (found, self.layout(found));
                    if !layout.is_defined() {
                        no_object(at, span);
                    }
                }
                let bytes = self.size(object, layout);
                at += bytes;
                Some((object, layout, bytes))
            },
        )
    }

    /// Backs `span` with memory now, so that a pause need not fault it in.
    pub fn populate(self, span: Span) {
        self.storage.words.populate(span.start.word()..span.end.word());
    }

    /// Gives the whole pages of `span` back to the operating system.
    pub fn discard(self, span: Span) {
        self.storage.words.discard(span.start.word()..span.end.word());
    }
}
