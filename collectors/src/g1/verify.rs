//! G1's invariants, for the heap verifier.

use std::collections::HashSet;

use gclab_core::{Address, Heap, ObjRef};

use super::G1;
use super::cycle::Phase;
use super::regions::State;

/// The log and the remembered sets, in a form that can be searched.
#[derive(Default)]
pub(super) struct Index {
    /// The epoch, the slots ever logged and the phase when it was made. Refinement only moves slots from the log
    /// to the sets, so nothing else makes it stale.
    made_at: Option<(u64, usize, Phase)>,
    logged: HashSet<Address>,
    remembered: HashSet<(usize, Address)>,
}

impl G1 {
    pub(super) fn check_object(&self, heap: Heap<'_>, object: ObjRef) -> Result<(), String> {
        let (regions, address, bytes) = (self.regions(), object.address(), heap.size_of(object));
        let (region, state) = (regions.of(address), regions.state_at(address));
        let is_joined = state.has(State::JOINED);
        let last = if is_joined {
            regions.of(address + bytes - 1)
        } else if state.is(State::HUMONGOUS) {
            regions.run_from(region).end - 1
        } else {
            region
        };
        let is_dead = self.shared.snapshot.is_unreached(address) && self.cycle.phase() == Phase::Rebuilding;
        let problems = [
            (state == State::FREE, "is free"),
            (state.has(State::COLLECTED), "is still in a collection set"),
            (!is_joined && state.is(State::CONTINUED), "belongs to a humongous object"),
            (
                !is_joined && state.is(State::HUMONGOUS) != self.is_humongous(bytes),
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

    pub(super) fn check_edge(&self, slot: Address, target: Address) -> Result<(), String> {
        let (regions, shared) = (self.regions(), &*self.shared);
        if !regions.flags().watches(slot, target) {
            return Ok(());
        }
        let (state, phase) = (regions.state_at(target), self.cycle.phase());
        if state.has(State::YOUNG) {
            let missing = || "it leads from a tenured region to a young one, but its bit is clear".to_owned();
            return shared.young_slots.contains(slot).then_some(()).ok_or_else(missing);
        }
        if state.is_candidate() && phase == Phase::Rebuilding {
            return Ok(());
        }
        let (mut index, now) = (self.index.lock(), (shared.remsets.epoch(), shared.log.total(), phase));
        if index.made_at != Some(now) {
            let mut remembered = HashSet::new();
            for region in regions.matching(|state| state.has(State::REMEMBERED)) {
                shared.remsets.any(regions, region, |slot| {
                    remembered.insert((region, slot));
                    false
                });
            }
            *index =
                Index { made_at: Some(now), logged: shared.log.to_vec().into_iter().collect(), remembered };
        }
        let region = regions.of(target);
        let is_known = index.logged.contains(&slot) || index.remembered.contains(&(region, slot));
        is_known
            .then_some(())
            .ok_or_else(|| format!("it is neither logged nor in the remembered set of region {region}"))
    }
}
