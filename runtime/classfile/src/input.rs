//! A cursor over big-endian bytes.

use crate::{FormatError, Row, Table};

/// The bytes ran out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Truncated;

impl From<Truncated> for FormatError {
    #[cold]
    fn from(_: Truncated) -> Self {
        FormatError::Malformed("Truncated class file".into())
    }
}

/// The bytes that are still to be read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        let (taken, rest) = self.0.split_at_checked(length).ok_or(Truncated)?;
        self.0 = rest;
        Ok(taken)
    }

    #[inline]
    pub fn take_rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (taken, rest) = self.0.split_first_chunk().ok_or(Truncated)?;
        self.0 = rest;
        Ok(*taken)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn i32(&mut self) -> Result<i32, Truncated> {
        self.array().map(i32::from_be_bytes)
    }

    /// Bytes that follow their 32-bit length.
    #[inline]
    pub fn block(&mut self) -> Result<&'a [u8], Truncated> {
        let length = self.array().map(u32::from_be_bytes)?;
        self.take(length as usize)
    }

    /// Rows that follow their 16-bit count.
    #[inline]
    pub fn table<T: Row>(&mut self) -> Result<Table<'a, T>, Truncated> {
        let count = self.u16()?;
        self.rows(count.into())
    }

    #[inline]
    pub fn rows<T: Row>(&mut self, count: usize) -> Result<Table<'a, T>, Truncated> {
        self.take(count * T::WORDS * 2).map(Table::new)
    }
}
