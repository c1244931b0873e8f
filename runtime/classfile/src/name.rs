//! Strings in modified UTF-8 (JVMS 4.4.7).

use std::borrow::Borrow;
use std::fmt::{self, Write};

/// A string as a class file stores it: a name, a descriptor or a string constant.
///
/// Each UTF-16 unit is encoded on its own, so lone surrogates are representable, and NUL takes two bytes.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Name([u8]);

#[allow(unsafe_code)]
impl Name {
    /// Views bytes as a name. They need not be well formed: bad sequences decode as U+FFFD.
    #[inline]
    pub const fn from_bytes(bytes: &[u8]) -> &Name {
        // SAFETY: `Name` is a transparent wrapper of `[u8]`, and has no invariant of its own.
        unsafe { &*(bytes as *const [u8] as *const Name) }
    }

    fn from_boxed(bytes: Box<[u8]>) -> Box<Name> {
        // SAFETY: `Name` has the layout of `[u8]`, so the allocation is freed as it was made.
        unsafe { Box::from_raw(Box::into_raw(bytes) as *mut Name) }
    }
}

impl Name {
    /// The name of every constructor.
    pub const INIT: &Name = Name::new("<init>");
    /// The name of a class initialiser.
    pub const CLINIT: &Name = Name::new("<clinit>");
    /// The root of the class hierarchy.
    pub const OBJECT: &Name = Name::new("java/lang/Object");

    /// Views an ASCII literal as a name. [`Name::encode`] takes any text.
    ///
    /// # Panics
    /// If `text` is not ASCII.
    pub const fn new(text: &str) -> &Name {
        assert!(text.is_ascii(), "Name::new takes ASCII; use Name::encode");
        Name::from_bytes(text.as_bytes())
    }

    /// Encodes any text.
    pub fn encode(text: &str) -> Box<Name> {
        Name::from_units(text.encode_utf16())
    }

    /// Encodes a Java string.
    pub fn from_utf16(units: &[u16]) -> Box<Name> {
        Name::from_units(units.iter().copied())
    }

    fn from_units(units: impl Iterator<Item = u16>) -> Box<Name> {
        let mut bytes = Vec::with_capacity(units.size_hint().0);
        let tail = |bits: u16| 0x80 | (bits & 0x3f) as u8;
        for unit in units {
            match unit {
                1..0x80 => bytes.push(unit as u8),
                0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(unit)]),
                _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
            }
        }
        Name::from_boxed(bytes.into())
    }

    /// The encoded bytes.
    #[inline]
    pub const fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether this class name or field descriptor denotes an array.
    #[inline]
    pub fn is_array(&self) -> bool {
        self.0.first() == Some(&b'[')
    }

    /// The package part of an internal class name, which is empty in the unnamed package.
    pub fn package(&self) -> &Name {
        Name::from_bytes(&self.0[..self.0.iter().rposition(|&byte| byte == b'/').unwrap_or(0)])
    }

    /// The UTF-16 units, one at a time.
    pub fn units(&self) -> impl Iterator<Item = u16> {
        let mut rest = &self.0;
        std::iter::from_fn(move || {
            let (unit, length) = first_unit(rest).unwrap_or((0xfffd, 1));
            rest = rest.get(length..)?;
            Some(unit)
        })
    }

    /// The UTF-16 units.
    pub fn to_utf16(&self) -> Vec<u16> {
        let mut units = Vec::with_capacity(self.0.len());
        units.extend(self.units());
        units
    }

    /// Whether the bytes are modified UTF-8, optionally admitting units that take more bytes than they need.
    pub(crate) fn is_well_formed(&self, admit_overlong: bool) -> bool {
        if self.0.is_ascii() {
            return !self.0.contains(&0);
        }
        let mut rest = &self.0;
        while let Some((unit, length)) = first_unit(rest) {
            if !admit_overlong && matches!((length, unit), (2, 1..0x80) | (3, ..0x800)) {
                return false;
            }
            rest = &rest[length..];
        }
        rest.is_empty()
    }
}

/// The unit that `bytes` start with, and how many bytes it takes.
#[inline]
fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let low = |byte: u8| u16::from(byte & 0x3f);
    match *bytes {
        [a @ 1..0x80, ..] => Some((a.into(), 1)),
        [a @ 0xc0..0xe0, b @ 0x80..0xc0, ..] => Some((low(a) << 6 | low(b), 2)),
        [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => {
            Some((u16::from(a & 0x0f) << 12 | low(b) << 6 | low(c), 3))
        }
        _ => None,
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match std::str::from_utf8(&self.0) {
            Ok(text) => f.pad(text),
            Err(_) => char::decode_utf16(self.units())
                .try_for_each(|decoded| f.write_char(decoded.unwrap_or(char::REPLACEMENT_CHARACTER))),
        }
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}

impl PartialEq<str> for Name {
    #[inline]
    fn eq(&self, text: &str) -> bool {
        // Only NUL and supplementary characters differ from UTF-8, and both take more bytes here.
        match self.0.len().cmp(&text.len()) {
            std::cmp::Ordering::Less => false,
            std::cmp::Ordering::Equal => self.0 == *text.as_bytes(),
            std::cmp::Ordering::Greater => self.units().eq(text.encode_utf16()),
        }
    }
}

impl ToOwned for Name {
    type Owned = Box<Name>;

    fn to_owned(&self) -> Box<Name> {
        Name::from_boxed(self.0.into())
    }
}

impl From<&Name> for Box<Name> {
    fn from(name: &Name) -> Self {
        name.to_owned()
    }
}

impl Clone for Box<Name> {
    fn clone(&self) -> Self {
        Name::to_owned(self)
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}
