//! Comparisons across configurations: the lower-bound overhead and the Pareto front.

/// What a run cost in wall or CPU time, and the part that is plainly the collector's.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// The whole cost.
    pub total: f64,
    /// The part spent in pauses or on the collector's own threads.
    pub collector: f64,
}

/// The least that any run cost once its collector's part is taken out.
///
/// Barriers, allocation and cache effects stay in, so a free collector could only be cheaper. A
/// run's cost divided by this is therefore a lower bound on its collector's overhead.
pub fn ideal_cost(costs: impl IntoIterator<Item = Cost>) -> Option<f64> {
    costs
        .into_iter()
        .map(|cost| cost.total - cost.collector)
        .filter(|&rest| rest > 0.0)
        .min_by(f64::total_cmp)
}

/// The indices of the points that no other point beats, where lower is better in both coordinates,
/// in ascending order of the first.
pub fn pareto_front(points: &[(f64, f64)]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[a].0.total_cmp(&points[b].0).then(points[a].1.total_cmp(&points[b].1)));
    let mut front: Vec<usize> = Vec::new();
    for index in order {
        if front.last().is_none_or(|&last| points[index].1 < points[last].1 || points[index] == points[last])
        {
            front.push(index);
        }
    }
    front
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn the_front_is_exactly_the_unbeaten_points(grid in prop::collection::vec((0u8..6, 0u8..6), 0..20)) {
            let points: Vec<_> = grid.iter().map(|&(x, y)| (f64::from(x), f64::from(y))).collect();
            let beaten = |p: (u8, u8)| grid.iter().any(|&q| q != p && q.0 <= p.0 && q.1 <= p.1);
            let mut front = pareto_front(&points);
            front.sort_unstable();
            prop_assert_eq!(front, (0..grid.len()).filter(|&i| !beaten(grid[i])).collect::<Vec<_>>());
        }
    }

    #[test]
    fn the_ideal_need_not_come_from_the_fastest_run() {
        let costs = [Cost { total: 100.0, collector: 5.0 }, Cost { total: 130.0, collector: 50.0 }];
        assert_eq!(ideal_cost(costs), Some(80.0));
        assert_eq!(ideal_cost([]), None);
    }
}
