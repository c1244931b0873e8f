//! Tables of fixed-size rows, left in the class file until they are read.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// A row of a [`Table`], stored as big-endian 16-bit words.
pub trait Row {
    /// How many words a row takes.
    const WORDS: usize;

    /// Builds the row from its words, which `word` gives by position.
    fn from_words(word: impl Fn(usize) -> u16) -> Self;
}

impl Row for u16 {
    const WORDS: usize = 1;

    #[inline]
    fn from_words(word: impl Fn(usize) -> u16) -> u16 {
        word(0)
    }
}

/// Defines a public struct of `u16` fields that is a [`Row`], with the fields in the file's order.
macro_rules! row {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name { $($(#[$field_doc])* pub $field: u16,)+ }

        impl $crate::Row for $name {
            const WORDS: usize = [$(stringify!($field)),+].len();

            #[inline]
            fn from_words(word: impl Fn(usize) -> u16) -> Self {
                let [$($field),+] = std::array::from_fn(word);
                Self { $($field),+ }
            }
        }
    };
}
pub(crate) use row;

/// A list whose rows are decoded on each access.
#[derive(Clone)]
pub struct Table<'a, T> {
    /// Owned only where a class file splits one table over several attributes.
    bytes: Cow<'a, [u8]>,
    row: PhantomData<T>,
}

impl<'a, T: Row> Table<'a, T> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Table { bytes: Cow::Borrowed(bytes), row: PhantomData }
    }

    pub(crate) fn append(&mut self, more: Self) {
        if self.is_empty() {
            *self = more;
        } else {
            self.bytes.to_mut().extend_from_slice(&more.bytes);
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.bytes.len() / (T::WORDS * 2)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The row at `index`.
    pub fn get(&self, index: usize) -> Option<T> {
        self.bytes.chunks_exact(T::WORDS * 2).nth(index).map(Self::decode)
    }

    /// The rows in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {
        self.bytes.chunks_exact(T::WORDS * 2).map(Self::decode)
    }

    #[inline]
    fn decode(row: &[u8]) -> T {
        T::from_words(|at| u16::from_be_bytes([row[2 * at], row[2 * at + 1]]))
    }
}

impl<T: Row> Default for Table<'_, T> {
    fn default() -> Self {
        Table::new(&[])
    }
}

impl<T: Row + fmt::Debug> fmt::Debug for Table<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
