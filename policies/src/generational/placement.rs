//! Which generation a new object is born in.

/// Where to allocate an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In eden, after a young collection if need be.
    Eden,
    /// In eden if there is room now, or else in the old generation.
    EdenOrOld,
    /// In the old generation: it is pretenured.
    Old,
}

/// Places objects that do not fit their thread's buffer. Many mutators ask at once.
pub trait Placement: Send + Sync {
    /// Where an object of `bytes` bytes goes. One that eden could never hold is born old regardless.
    fn place(&self, bytes: usize, eden_capacity: usize) -> Place;
}

/// Keeps large objects out of eden, since they are costly to copy.
#[derive(Clone, Copy, Debug)]
pub struct BySize {
    /// Objects at least this large are pretenured.
    pub pretenure_bytes: Option<usize>,
    /// Whether an object of half of eden goes to the old generation sooner than cause a collection.
    pub spill_half_eden: bool,
}

impl Placement for BySize {
    fn place(&self, bytes: usize, eden_capacity: usize) -> Place {
        if self.pretenure_bytes.is_some_and(|threshold| bytes >= threshold) {
            Place::Old
        } else if self.spill_half_eden && bytes >= eden_capacity / 2 {
            Place::EdenOrOld
        } else {
            Place::Eden
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_starts_at_its_size() {
        let policy = BySize { pretenure_bytes: Some(700), spill_half_eden: true };
        let places = [499, 500, 699, 700].map(|bytes| policy.place(bytes, 1000));
        assert_eq!(places, [Place::Eden, Place::EdenOrOld, Place::EdenOrOld, Place::Old]);
        assert_eq!(BySize { pretenure_bytes: None, spill_half_eden: false }.place(999, 1000), Place::Eden);
    }
}
