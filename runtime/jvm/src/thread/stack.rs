//! A thread's Java stack and local handles, which are its roots.
//!
//! ```text
//! | registers → …          … ← frames |
//! ```
//!
//! A callee's registers start at its caller's arguments, so a call copies nothing. Registers and frames
//! grow towards each other, so one comparison detects overflow.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use gclab_classfile::bytecode::Element;
use gclab_core::{Frames, Handle, Mutator, ObjRef, RootSlot, ShapeId, SideTable};

use gclab_jit::{CompiledFrame, Site};

use crate::class::Method;
use crate::code::Op;
use crate::code::unit::Unit;
use crate::meta::Meta;

/// How many local handles a thread has room for from the start.
const FIRST_HANDLES: usize = 128;
/// Registers beyond a frame's own that are always usable: for an appendix argument, or a result.
const SPARE_REGISTERS: usize = 2;

/// A local handle to an object, and JNI's `jobject`. It is good until the [scope](super::Thread::scope)
/// or native call that made it ends. One that is used later names some other object, or panics.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Ref(NonNull<RootSlot>);

impl Ref {
    /// A handle to what `slot` holds, unless that is null.
    ///
    /// # Safety
    /// `slot` must stay a root for as long as the handle is used.
    #[inline(always)]
    pub unsafe fn in_slot(slot: &RootSlot) -> Option<Self> {
        slot.get().map(|_| Self(slot.into()))
    }

    /// The slot, which is one of this thread's own roots and so needs no barrier.
    #[inline(always)]
    pub fn slot(&self) -> &RootSlot {
        // SAFETY: the slot is in this thread's stack, which outlives its handles, or `in_slot` vouched for it.
        unsafe { self.0.as_ref() }
    }
}

impl Handle for Ref {
    #[inline(always)]
    fn object(&self, _: &Mutator) -> ObjRef {
        ObjRef::decode(self.slot().bits().0).expect("a handle is never null")
    }

    #[inline(always)]
    fn replace(&self, _: &Mutator, object: ObjRef) {
        self.slot().set(Some(object));
    }
}

/// The first of a frame's registers. Each has 64 bits; a `long` or `double` leaves the next one unused.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(transparent)]
pub struct Registers(*mut u64);

impl Registers {
    /// # Safety
    /// The register must lie in the frame, or be one of its spare ones.
    #[inline(always)]
    pub unsafe fn get(self, index: impl Into<usize>) -> u64 {
        // SAFETY: by the caller's promise.
        unsafe { self.0.add(index.into()).read() }
    }

    /// # Safety
    /// As for [`get`](Self::get).
    #[inline(always)]
    pub unsafe fn set(self, index: impl Into<usize>, bits: u64) {
        // SAFETY: by the caller's promise.
        unsafe { self.0.add(index.into()).write(bits) }
    }

    /// # Safety
    /// As for [`get`](Self::get), for as long as the result is used.
    #[inline(always)]
    pub unsafe fn slot<'a>(self, index: impl Into<usize>) -> &'a RootSlot {
        // SAFETY: by the caller's promise; a root slot is a transparent 64-bit atomic.
        unsafe { &*self.0.add(index.into()).cast() }
    }

    /// The registers that start at `first`.
    pub fn at(first: *mut u64) -> Self {
        Self(first)
    }

    pub fn as_ptr(self) -> *mut u64 {
        self.0
    }

    /// The registers from `index` on.
    #[inline(always)]
    pub fn from(self, index: impl Into<usize>) -> Self {
        Self(self.0.wrapping_add(index.into()))
    }
}

/// One call that is under way, and is not compiled.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    pub method: Meta<Method>,
    /// The instruction that is running, as of the last time that anyone could look. Null for a method
    /// without bytecode, whose registers are its arguments.
    pub pc: *const Op,
    pub registers: Registers,
}

/// A call as Java code sees it.
#[derive(Clone, Copy)]
pub struct Activation {
    pub method: Meta<Method>,
    /// The position in the bytecode, unless the method has none.
    pub bci: Option<u16>,
}

/// A frame of either kind. Their second words tell them apart.
#[repr(C)]
union AnyFrame {
    plain: Frame,
    compiled: CompiledFrame,
}

const _: () = assert!(size_of::<Frame>() == size_of::<CompiledFrame>());

enum View {
    Plain(Frame),
    Compiled(Meta<Unit>, Option<Meta<Site>>),
}

impl AnyFrame {
    #[inline]
    fn view(&self) -> (View, Registers) {
        // SAFETY: every frame on a stack is whole, and only a compiled one has an odd second word.
        unsafe {
            if self.compiled.site.is_multiple_of(2) {
                return (View::Plain(self.plain), self.plain.registers);
            }
            let (unit, site) = Unit::of(&self.compiled);
            (View::Compiled(unit, site), Registers(self.compiled.registers))
        }
    }
}

impl View {
    fn register_count(&self) -> usize {
        match self {
            Self::Plain(Frame { method, .. }) => {
                method.code().map_or(method.argument_slots, |code| code.registers).into()
            }
            Self::Compiled(unit, _) => unit.compiled.registers,
        }
    }

    #[inline]
    fn for_each_reference(&self, mut visit: impl FnMut(usize)) {
        match *self {
            Self::Compiled(_, site) => {
                site.iter().flat_map(|site| &site.references).for_each(|&register| visit(register as usize))
            }
            Self::Plain(Frame { method, pc, .. }) if let Some(code) = method.code() => {
                code.for_each_reference(code.index_of(pc), visit)
            }
            Self::Plain(Frame { method, .. }) => {
                method.arguments().fold(0, |register, element| {
                    if element == Element::Reference {
                        visit(register);
                    }
                    register + element.kind().slots()
                });
            }
        }
    }

    /// The calls that the frame stands for, innermost first.
    fn activations(self) -> impl Iterator<Item = Activation> {
        let (plain, inlined) = match self {
            Self::Plain(frame) => (Some(frame), None),
            Self::Compiled(unit, site) => (None, Some(unit.positions_at(site.as_deref()))),
        };
        let plain =
            plain.map(|Frame { method, pc, .. }| (method, method.code().map_or(0, |code| code.index_of(pc))));
        let inlined =
            inlined.into_iter().flatten().map(|position| (position.method, position.instruction as usize));
        let activation = |(method, index): (Meta<Method>, _)| Activation {
            method,
            bci: method.code().map(|code| code.bci(index)),
        };
        plain.into_iter().chain(inlined).map(activation)
    }
}

/// The owner uses this while it runs, and others only while the owner is stopped. The exception is a concurrent scan of
/// the frames behind the watermark, to none of which the owner returns meanwhile.
pub struct Stack {
    /// The innermost frame, or `bottom`.
    top: Cell<*mut Frame>,
    bottom: *mut Frame,
    registers: Registers,
    /// A handle is its slot's address, so slots never move: the stack lies in an `Arc`, and the vector grows by
    /// adding blocks.
    first_handles: [RootSlot; FIRST_HANDLES],
    further_handles: boxcar::Vec<RootSlot>,
    handles_used: Cell<usize>,
    /// The compiled code that has left its call to the interpreter, and that will be returned through.
    pub frameless_units: RefCell<Vec<Meta<Unit>>>,
    /// Where the registers of the last frame that a concurrent scan has visited start. Only that scan uses it.
    scanned_registers: Cell<Registers>,
    /// The exception that is being thrown.
    pub exception: RootSlot,
    /// The thread's `Thread` object.
    pub object: RootSlot,
    _memory: SideTable<AtomicU64>,
}

// SAFETY: the pointers lead into `_memory`, and the safepoint protocol makes the users take turns.
unsafe impl Send for Stack {}
// SAFETY: as for `Send`.
unsafe impl Sync for Stack {}

impl Stack {
    pub fn new(bytes: usize) -> std::io::Result<Arc<Self>> {
        let memory = SideTable::<AtomicU64>::sparse(bytes / size_of::<u64>())?;
        let all = memory.as_ptr_range();
        let bottom = all.end.cast_mut().cast();
        Ok(Arc::new(Self {
            top: Cell::new(bottom),
            bottom,
            registers: Registers(all.start.cast_mut().cast()),
            first_handles: std::array::from_fn(|_| RootSlot::default()),
            further_handles: boxcar::Vec::new(),
            handles_used: Cell::new(0),
            frameless_units: Default::default(),
            scanned_registers: Cell::new(Registers(bottom.cast())),
            exception: RootSlot::default(),
            object: RootSlot::default(),
            _memory: memory,
        }))
    }

    #[inline(always)]
    pub fn new_handle(&self, object: ObjRef) -> Ref {
        let used = self.handles_used.get();
        let slot = self.first_handles.get(used).unwrap_or_else(|| self.further_slot(used - FIRST_HANDLES));
        self.handles_used.set(used + 1);
        slot.set(Some(object));
        Ref(slot.into())
    }

    #[cold]
    fn further_slot(&self, index: usize) -> &RootSlot {
        if index == self.further_handles.count() {
            self.further_handles.push(RootSlot::default());
        }
        &self.further_handles[index]
    }

    /// How many handles there are, to go back to with [`release_handles`](Self::release_handles).
    #[inline(always)]
    pub fn handle_mark(&self) -> usize {
        self.handles_used.get()
    }

    #[inline(always)]
    pub fn release_handles(&self, mark: usize) {
        self.handles_used.set(mark.min(self.handles_used.get()));
    }

    fn handles(&self) -> impl Iterator<Item = &RootSlot> {
        let further = self.further_handles.iter().map(|(_, slot)| slot);
        self.first_handles.iter().chain(further).take(self.handles_used.get())
    }

    /// The innermost frame. It may be read only if there is one.
    #[inline(always)]
    pub fn top(&self) -> *mut Frame {
        self.top.get()
    }

    /// Makes `frame` the innermost, for compiled code, which does not keep track.
    ///
    /// # Safety
    /// `frame` and every frame above it must be whole, and say where it is.
    #[inline(always)]
    pub unsafe fn set_top(&self, frame: *mut Frame) {
        self.top.set(frame);
    }

    /// The frames, innermost first. They are good until one is pushed or popped.
    fn frames(&self) -> impl Iterator<Item = (View, Registers)> {
        self.frames_from(self.top.get()).iter().map(AnyFrame::view)
    }

    fn frames_from(&self, first: *mut Frame) -> &[AnyFrame] {
        // SAFETY: the callers pass a frame that is on the stack, and all from there to `bottom` have been written.
        unsafe { std::slice::from_raw_parts(first.cast(), self.bottom.offset_from_unsigned(first)) }
    }

    /// The calls that are under way, innermost first.
    pub fn activations(&self) -> impl Iterator<Item = Activation> {
        self.frames().flat_map(|(frame, _)| frame.activations())
    }

    /// The compiled code that is running.
    pub fn units(&self) -> impl Iterator<Item = Meta<Unit>> {
        self.frames()
            .filter_map(|(frame, _)| if let View::Compiled(unit, _) = frame { Some(unit) } else { None })
            .chain(self.frameless_units.borrow().clone())
    }

    /// The bytes between the innermost frame's first register and the frame itself.
    pub fn room_in_top_frame(&self) -> usize {
        self.frames().next().map_or(0, |(_, registers)| self.top.get().addr() - registers.0.addr())
    }

    /// Room for `count` arguments, above every register that is in use.
    pub fn free_registers(&self, count: usize) -> Option<Registers> {
        let free = self
            .frames()
            .next()
            .map_or(self.registers, |(top, registers)| registers.from(top.register_count()));
        self.has_room(free, count).then_some(free)
    }

    #[inline(always)]
    fn has_room(&self, registers: Registers, count: usize) -> bool {
        registers.from(count + SPARE_REGISTERS).0.addr() <= self.top.get().wrapping_sub(1).addr()
    }

    /// Adds a frame of `count` registers, unless the stack is full.
    ///
    /// # Safety
    /// `frame.registers` must be the caller's arguments or come from [`free_registers`](Self::free_registers),
    /// and hold the method's arguments. `frame.pc` must be as [`Frame::pc`] says.
    #[inline(always)]
    pub unsafe fn push(&self, frame: Frame, count: usize) -> Option<*mut Frame> {
        self.has_room(frame.registers, count).then(|| {
            let top = self.top.get().wrapping_sub(1);
            // SAFETY: the place lies above the registers and below the frames.
            unsafe { top.write(frame) };
            self.top.set(top);
            top
        })
    }

    /// Makes `frame` the innermost again, after the frames that it has called.
    ///
    /// # Safety
    /// As for [`set_top`](Self::set_top), and `owner` is this stack's.
    #[inline(always)]
    pub unsafe fn return_to(&self, owner: &Mutator, frame: *mut Frame) {
        owner.return_to(frame.addr());
        self.top.set(frame);
    }

    /// Removes `frame`, and returns its caller's.
    ///
    /// # Safety
    /// `frame` must be the innermost, and `owner` this stack's.
    #[inline(always)]
    pub unsafe fn pop(&self, owner: &Mutator, frame: *mut Frame) -> *mut Frame {
        // SAFETY: by the caller's promise.
        unsafe { self.return_to(owner, frame.wrapping_add(1)) };
        frame.wrapping_add(1)
    }
}

impl Stack {
    /// Visits the roots of some adjacent frames. `callee` is where the registers of the frame that the first has
    /// called start, and the result is the same for the frame after the last.
    fn visit_frames(
        frames: &[AnyFrame],
        mut callee: Registers,
        slot: &mut dyn FnMut(&RootSlot),
        running: &mut dyn FnMut(ShapeId),
    ) -> Registers {
        for (frame, registers) in frames.iter().map(AnyFrame::view) {
            frame.for_each_reference(|register| {
                // Arguments belong to the callee, which may have stored something else in them.
                if registers.from(register) < callee {
                    // SAFETY: a map names only registers of its frame.
                    slot(unsafe { registers.slot(register) });
                }
            });
            callee = registers;
            // Compiled code keeps alive the classes that it has inlined.
            let method = match frame {
                View::Plain(frame) => frame.method,
                View::Compiled(unit, _) => unit.method,
            };
            if method.class.unloadable {
                running(method.class.shape);
            }
        }
        callee
    }

    /// Visits each root with the depth of the [activation](Self::activations) that holds it, or `None` for a handle. The
    /// roots of compiled code count as those of the method that has inlined the others.
    pub fn visit_by_depth(&self, mut slot: impl FnMut(Option<usize>, &RootSlot)) {
        self.visit_handles(&mut |root| slot(None, root));
        let (mut callee, mut calls) = (Registers(self.bottom.cast()), 0);
        for frame in self.frames_from(self.top.get()) {
            calls += frame.view().0.activations().count();
            let slot = &mut |root: &RootSlot| slot(calls.checked_sub(1), root);
            callee = Self::visit_frames(std::slice::from_ref(frame), callee, slot, &mut |_| ());
        }
    }

    fn visit_handles(&self, slot: &mut dyn FnMut(&RootSlot)) {
        self.handles().chain([&self.exception, &self.object]).for_each(slot);
    }
}

/// A frame's position is its address.
impl Frames for Stack {
    fn visit(&self, slot: &mut dyn FnMut(&RootSlot), running: &mut dyn FnMut(ShapeId)) {
        self.visit_handles(slot);
        Self::visit_frames(self.frames_from(self.top.get()), Registers(self.bottom.cast()), slot, running);
    }

    fn site_key(&self) -> gclab_core::SiteKey {
        super::site::key(self)
    }

    fn site_name(&self) -> String {
        super::site::name(self)
    }

    fn visit_part(
        &self,
        from: Option<usize>,
        frames: usize,
        slot: &mut dyn FnMut(&RootSlot),
        running: &mut dyn FnMut(ShapeId),
    ) -> Option<usize> {
        let (first, callee) = match from {
            Some(position) => (self.bottom.with_addr(position), self.scanned_registers.get()),
            None => {
                self.visit_handles(slot);
                (self.top.get(), Registers(self.bottom.cast()))
            }
        };
        let all = self.frames_from(first);
        let (now, later) = all.split_at(frames.min(all.len()));
        self.scanned_registers.set(Self::visit_frames(now, callee, slot, running));
        later.first().map(|next| std::ptr::from_ref(next).addr())
    }
}
