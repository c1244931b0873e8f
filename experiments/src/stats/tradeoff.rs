//! The Pareto front of two costs.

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
}
