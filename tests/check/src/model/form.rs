//! The kinds of object that programs make, and where their parts lie.
//!
//! The offsets are worked out here, not read from the layouts that collectors use.

use std::fmt;

use gclab_core::{Fields, Shape, Strength, WORD, elements_offset};

/// What objects of one shape have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Record {
        references: usize,
        words: usize,
        data_first: bool,
    },
    /// A referent, the runtime's state word, a stamp that tells which object it is, and one strong field.
    Reference(Strength),
    References,
    Data {
        element_bytes: usize,
    },
}

/// Where an object's references and data lie. Each is one run.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub(crate) references_at: usize,
    pub(crate) references: usize,
    pub(crate) data_at: usize,
    pub(crate) data_bytes: usize,
    pub(crate) bytes: usize,
}

impl Form {
    pub(crate) const STAMP_OFFSET: usize = 3 * WORD;

    pub(crate) const fn record(references: usize, words: usize) -> Self {
        Self::Record { references, words, data_first: false }
    }

    pub(crate) fn is_array(self) -> bool {
        matches!(self, Self::References | Self::Data { .. })
    }

    /// The plan of an object with `length` elements, where a reference takes `width` bytes.
    pub(crate) fn plan(self, length: usize, width: usize) -> Plan {
        let (references_at, references, data_at, data_bytes) = match self {
            Self::Record { references, words, data_first: true } => {
                (WORD + words * WORD, references, WORD, words * WORD)
            }
            Self::Record { references, words, .. } => {
                (WORD, references, (WORD + references * width).next_multiple_of(WORD), words * WORD)
            }
            Self::Reference(_) => (Self::STAMP_OFFSET + WORD, 1, Self::STAMP_OFFSET, WORD),
            Self::References => (elements_offset(width), length, WORD, 0),
            Self::Data { element_bytes } => (WORD, 0, elements_offset(element_bytes), length * element_bytes),
        };
        let bytes = (references_at + references * width).max(data_at + data_bytes).next_multiple_of(WORD);
        Plan { references_at, references, data_at, data_bytes, bytes }
    }

    pub(crate) fn shape(self, width: usize) -> Shape {
        let (name, plan) = (self.to_string(), self.plan(0, width));
        let strength = match self {
            Self::References => return Shape::reference_array(&name),
            Self::Data { element_bytes } => return Shape::data_array(&name, element_bytes),
            Self::Reference(strength) => Some(strength),
            Self::Record { .. } => None,
        };
        let references = (0..plan.references).map(|index| plan.references_at + index * width).collect();
        Shape::with_fields(&name, Fields { bytes: plan.bytes, references, strength, state_offset: 2 * WORD })
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Record { references, words, data_first: true } => {
                write!(f, "Record({words} words, {references} refs)")
            }
            Self::Record { references, words, .. } => write!(f, "Record({references} refs, {words} words)"),
            Self::Reference(strength) => write!(f, "{strength:?}Reference"),
            Self::References => write!(f, "Refs"),
            Self::Data { element_bytes } => write!(f, "Int{}s", element_bytes * 8),
        }
    }
}
