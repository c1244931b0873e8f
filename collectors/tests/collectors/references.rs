//! Reference processing does the work that its job needs, and no more.

use gclab_core::{Goal, Local, Mutator, Shape, Strength};

use crate::support::Lab;

const COLLECTORS: [&str; 4] = ["serial", "parallel", "cms", "g1"];
const COUNT: usize = 5000;

/// A lab in which every worker takes part in every phase.
fn lab(collector: &str) -> Lab {
    let workers: &[&str] =
        if collector == "serial" { &[] } else { &["-XX:ParallelGCThreads=3", "-XX:+WakeAllGCWorkers"] };
    let options =
        [&["-Xms16m", "-Xmx16m", "-XX:MaxTenuringThreshold=1", "-XX:+VerifyAfterGC"], workers].concat();
    Lab::built(gclab_collectors::registry().find(collector).unwrap(), &options, |builder| {
        builder.manual_steps()
    })
}

fn numbered(lab: &Lab, m: &mut Mutator, number: usize) -> Local {
    let node = m.allocate(lab.node).unwrap();
    m.write(m.get(&node), 0, number as u64);
    node
}

#[test]
fn young_pauses_pass_over_the_weak_handles_of_old_objects() {
    for collector in COLLECTORS {
        let lab = lab(collector);
        let m = &mut lab.runtime.attach();
        let mut nodes: Vec<_> = (0..COUNT).map(|number| numbered(&lab, m, number)).collect();
        let weaks: Vec<_> = nodes.iter().map(|node| m.weak(m.get(node))).collect();
        (0..3).for_each(|_| m.collect(Goal::Young));

        let visited = lab.counter("weak handles visited");
        let (kept, dropped) = (numbered(&lab, m, COUNT), numbered(&lab, m, 0));
        let young = [&kept, &dropped].map(|node| m.weak(m.get(node)));
        drop(dropped);
        m.collect(Goal::Young);
        assert_eq!(lab.counter("weak handles visited") - visited, 2);
        assert_eq!(young.each_ref().map(|weak| m.upgrade(weak)), [Some(m.get(&kept)), None]);

        nodes.truncate(COUNT / 2);
        for goal in [Goal::Full, Goal::Young] {
            m.collect(goal);
            let numbers = weaks.iter().filter_map(|weak| m.upgrade(weak)).map(|node| m.read(node, 0));
            assert!(numbers.eq(0..COUNT as u64 / 2));
        }
    }
}

#[test]
fn workers_share_the_references_and_make_each_pending_once() {
    for (collector, goal) in COLLECTORS.into_iter().flat_map(|it| [(it, Goal::Young), (it, Goal::Full)]) {
        let lab = lab(collector);
        let m = &mut lab.runtime.attach();
        let weak = lab.runtime.define(&Shape::reference("weak", Strength::Weak, 0, 1)).unwrap();
        let (mut references, mut kept) = (Vec::new(), Vec::new());
        for number in 0..COUNT {
            let (referent, reference) = (numbered(&lab, m, number), m.allocate(weak).unwrap());
            m.set_referent(m.get(&reference), m.get(&referent));
            m.write(m.get(&reference), 0, number as u64);
            references.push(reference);
            kept.extend(number.is_multiple_of(2).then_some(referent));
        }
        m.collect(goal);
        let referents = references.iter().filter_map(|reference| m.referent(m.get(reference)));
        assert!(referents.eq(kept.iter().map(|referent| m.get(referent))));
        let mut pending: Vec<_> = std::iter::from_fn(|| m.take_pending()).map(|it| m.read(it, 0)).collect();
        pending.sort_unstable();
        assert!(pending.into_iter().eq((1..COUNT as u64).step_by(2)));
    }
}

#[test]
fn a_concurrent_marking_follows_a_chain_of_soft_references_before_its_remark() {
    for collector in ["cms", "g1"] {
        let lab = lab(collector);
        let m = &mut lab.runtime.attach();
        let soft = lab.runtime.define(&Shape::reference("soft", Strength::Soft, 0, 0)).unwrap();
        let mut head = numbered(&lab, m, 7);
        for _ in 0..COUNT {
            let link = m.allocate(soft).unwrap();
            m.set_referent(m.get(&link), m.get(&head));
            head = link;
        }
        m.collect(Goal::Full);
        m.collect(Goal::Cycle);
        m.finish_cycle();
        assert_eq!(lab.counter("references discovered"), 0);
        let chain = std::iter::successors(Some(m.get(&head)), |&link| {
            if m.shape(link) == soft { m.referent(link) } else { None }
        });
        assert_eq!(chain.last().map(|end| m.read(end, 0)), Some(7));
    }
}
