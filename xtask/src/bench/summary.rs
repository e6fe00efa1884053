//! What many figures come to.

/// The note under a table with marked rows.
pub(super) const MARKED: &str = "† Not like for like, and in no mean.";

/// There is at least one value.
pub(super) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// The geometric mean of some ratios, which is never given without the worst of them.
#[derive(Debug)]
pub(super) struct Mean<Name> {
    pub(super) mean: f64,
    pub(super) count: usize,
    pub(super) worst: (Name, f64),
}

/// `None` if there is no ratio.
pub(super) fn mean<Name>(ratios: impl IntoIterator<Item = (Name, f64)>) -> Option<Mean<Name>> {
    let ratios: Vec<_> = ratios.into_iter().collect();
    let (count, logarithms) =
        (ratios.len(), ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>());
    let worst = ratios.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(Mean { mean: (logarithms / count as f64).exp(), count, worst })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_is_geometric_and_names_its_worst() {
        let all = mean([("a", 8.0), ("b", 0.5), ("c", 2.0)]).unwrap();
        assert!((all.mean - 2.0).abs() < 1e-12);
        assert_eq!((all.count, all.worst), (3, ("b", 0.5)));
        assert!(mean::<()>([]).is_none());
    }
}
