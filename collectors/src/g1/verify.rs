//! G1's invariants, for the heap verifier.

use gclab_core::{Heap, ObjRef};

use super::G1;
use super::cycle::Phase;
use super::state::{RegionStates, State};

impl G1 {
    pub(super) fn check_object(&self, heap: Heap<'_>, object: ObjRef) -> Result<(), String> {
        let (regions, address, bytes) = (&*self.regions, object.address(), heap.size_of(object));
        let (region, state) = (regions.of(address), regions.state_at(address));
        let is_joined = state.has(State::JOINED);
        let last = if is_joined {
            regions.of(address + bytes - 1)
        } else if state.is(State::HUMONGOUS) {
            regions.run_from(region).end - 1
        } else {
            region
        };
        let is_dead = self.snapshot.is_unreached(address) && self.cycle.phase() == Phase::Rebuilding;
        let problems = [
            (state == State::FREE, "is free"),
            (state.has(State::COLLECTED), "is still in a collection set"),
            (!is_joined && state.is(State::CONTINUED), "belongs to a humongous object"),
            (
                !is_joined && state.is(State::HUMONGOUS) != self.regions.is_humongous(bytes),
                "is not for objects of its size",
            ),
            ((region + 1..=last).any(|next| !regions.state(next).is(State::CONTINUED)), "is not continued"),
            (address + bytes > regions.occupied(last).end, "is not filled that far"),
            (is_dead, "was marked without it"),
        ];
        match problems.into_iter().find(|&(is_so, _)| is_so) {
            Some((_, problem)) => Err(format!("its region, number {region}, {problem}")),
            None => Ok(()),
        }
    }
}
