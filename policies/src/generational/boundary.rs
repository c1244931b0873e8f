//! Where the old generation ends and the young begins.

/// Divides the reserved memory. It is asked after each full collection, when the young generation is empty.
pub trait Boundary: Send {
    /// How many of the `free` bytes to set aside for the young generation.
    fn young_room(&self, free: usize) -> usize;
}

/// Gives the young generation its largest size while there is plenty, and a share of what is free when
/// there is not. The rest takes promotions, so young collections go on in a heap that is nearly full.
#[derive(Clone, Copy, Debug)]
pub struct ShareFreeSpace {
    /// The largest young generation.
    pub max_young: usize,
    /// Whether the user set a least size. If so, the young generation yields only to live data.
    pub chosen: bool,
}

impl Boundary for ShareFreeSpace {
    fn young_room(&self, free: usize) -> usize {
        if self.chosen && free >= self.max_young { self.max_young } else { self.max_young.min(free / 3 * 2) }
    }
}

/// The textbook's boundary: the young generation has this size. Only live data that the old generation cannot hold
/// takes from it, and then every collection that would promote is a full one.
#[derive(Clone, Copy, Debug)]
pub struct FixedBoundary(pub usize);

impl Boundary for FixedBoundary {
    fn young_room(&self, free: usize) -> usize {
        self.0.min(free)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_young_generation_yields_as_the_heap_fills() {
        let rooms =
            |chosen| [900, 330, 90, 0].map(|free| ShareFreeSpace { max_young: 300, chosen }.young_room(free));
        assert_eq!(rooms(false), [300, 220, 60, 0]);
        assert_eq!(rooms(true), [300, 300, 60, 0]);
        assert_eq!([900, 330, 90, 0].map(|free| FixedBoundary(300).young_room(free)), [300, 300, 90, 0]);
    }
}
