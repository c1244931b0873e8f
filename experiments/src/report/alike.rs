//! Which groups of a section are alike: fit to be ranked together, or to share an ideal cost.

use super::groups::Group;
use super::sections::Section;
use crate::results::OptionRoles;
use crate::text::split_option;
use std::collections::BTreeSet;

/// Parts of the names of HotSpot's options for sizing the heap and steering its collectors.
const OF_COLLECTORS: &str = "Xms Xmn GC Heap NewRatio NewSize Young Old Survivor Tenur Promot PLAB Scavenge \
    AdaptiveSize Pause Parallel ParNew CMS G1 Shenandoah Epsilon ZAllocation ZCollection ZFragmentation SoftRef";

static NO_ROLES: OptionRoles =
    OptionRoles { of_vm: Vec::new(), of_collector: Vec::new(), without_effect: Vec::new() };

impl<'a> Group<'a> {
    fn roles(&self) -> &'a OptionRoles {
        self.runs[0].roles.as_ref().unwrap_or(&NO_ROLES)
    }

    /// The options that it ran with, less those that belong to its VM.
    fn given(&self) -> BTreeSet<&'a String> {
        self.setup.options.iter().filter(|option| !self.roles().of_vm.contains(option)).collect()
    }

    /// The options that the plan asked of it.
    fn asked(&self) -> BTreeSet<&'a String> {
        self.given().into_iter().chain(&self.roles().without_effect).collect()
    }

    /// Whether it is the run that these options would have given. An option that has no effect under its
    /// collector is left out whatever its value, so one group can stand for several values.
    fn stands_for(&self, asked: &BTreeSet<&'a String>) -> bool {
        let ignored: Vec<_> =
            self.roles().without_effect.iter().map(|option| split_option(option).0).collect();
        let effective = asked.iter().copied().filter(|option| !ignored.contains(&split_option(option).0));
        self.given().into_iter().eq(effective)
    }

    /// Whether the two ran with the same options. If a record does not say what its options are for, only the
    /// varied ones can be compared.
    pub fn has_options_of(&self, other: &Self) -> bool {
        if self.runs[0].roles.is_none() || other.runs[0].roles.is_none() {
            return self.varied == other.varied;
        }
        self.stands_for(&other.asked()) || other.stands_for(&self.asked())
    }

    /// The options that may change the program's own speed, as a compiler's do. Any unknown one may.
    fn mutator_options(&self) -> BTreeSet<&'a String> {
        let is_collectors = |option: &String| {
            let name = split_option(option).0;
            let is_known =
                !option.starts_with("-D") && OF_COLLECTORS.split_whitespace().any(|part| name.contains(part));
            is_known || self.roles().of_collector.contains(option)
        };
        self.setup.options.iter().filter(|option| !is_collectors(option)).collect()
    }

    /// What is equal between groups in which the program would cost the same if collection were free.
    pub fn mutator(&self) -> impl PartialEq + use<'a> {
        (&self.setup.vm, &self.setup.build, &self.setup.jdk, self.mutator_options())
    }
}

/// Sets of groups that have the same heap and options, and so differ only in their VM and collector. A baseline
/// that never collects goes with every heap.
pub(super) fn sets<'s, 'a>(section: &'s Section<'a>) -> Vec<Vec<&'s Group<'a>>> {
    let sized = section.groups.iter().filter(|group| !group.is_baseline());
    let conditions: BTreeSet<_> = sized.map(|group| (group.setup.heap_bytes, group.asked())).collect();
    let mut sets: Vec<Vec<&Group<'_>>> = Vec::new();
    for (heap_bytes, asked) in &conditions {
        let fits = |group: &&Group<'a>| group.is_baseline() || group.setup.heap_bytes == *heap_bytes;
        let set: Vec<_> =
            section.groups.iter().filter(fits).filter(|group| group.stands_for(asked)).collect();
        let is_known = |known: &Vec<&Group<'_>>| {
            known.iter().map(|group| group.setup).eq(set.iter().map(|group| group.setup))
        };
        if !sets.iter().any(is_known) {
            sets.push(set);
        }
    }
    sets
}
