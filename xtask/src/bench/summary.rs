//! What many figures come to, and how a figure is written. Every report uses these, so all have one method.

/// The item in the middle by `key`, or the lower of two. There is at least one.
///
/// With rounds as the items and their ratio as the key, this is the round that a report shows: its ratio is the median,
/// and its two times give that ratio.
pub(super) fn median_by<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> T {
    let mut items = Vec::from_iter(items);
    items.sort_by(|a, b| key(a).total_cmp(&key(b)));
    items.swap_remove((items.len() - 1) / 2)
}

/// The geometric mean of some ratios, which is never given without the worst of them.
#[derive(Debug)]
pub(super) struct Mean<Name> {
    pub(super) mean: f64,
    pub(super) count: usize,
    pub(super) worst: (Name, f64),
}

impl<Name> Mean<Name> {
    /// The paragraph that opens a report.
    pub(super) fn headline(&self, name: impl FnOnce(&Name) -> String) -> String {
        let (Mean { mean, count, worst: (_, least) }, worst) = (self, name(&self.worst.0));
        format!("Mean of {count}: **{mean:.2}** times BEAM. Worst: {least:.2}, {worst}.\n\n")
    }
}

/// `None` if there is no ratio.
pub(super) fn mean<Name>(ratios: impl IntoIterator<Item = (Name, f64)>) -> Option<Mean<Name>> {
    let ratios: Vec<_> = ratios.into_iter().collect();
    let (count, logarithms) =
        (ratios.len(), ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>());
    let worst = ratios.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(Mean { mean: (logarithms / count as f64).exp(), count, worst })
}

/// A time, with the three digits that it takes to divide it by another.
pub(super) fn time(value: f64) -> String {
    match [100.0, 10.0, 1.0].iter().position(|&least| value >= least) {
        Some(0) => count(value.round() as u64),
        decimals => format!("{value:.*}", decimals.unwrap_or(3)),
    }
}

/// With commas between the thousands.
pub(super) fn count(value: u64) -> String {
    match value / 1000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", count(thousands), value % 1000),
    }
}

/// In millions of bytes, the one unit of memory.
pub(super) fn megabytes(bytes: u64) -> String {
    let tenths = (bytes + 50_000) / 100_000;
    format!("{}.{}", count(tenths / 10), tenths % 10)
}

/// What follows a name or a ratio that is not like for like.
pub(super) fn mark(like_for_like: bool) -> &'static str {
    if like_for_like { "" } else { " †" }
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

    #[test]
    fn the_median_round_keeps_its_two_times_together() {
        let ratio = |(ours, theirs): &(f64, f64)| theirs / ours;
        assert_eq!(median_by([(1.0, 9.0), (10.0, 20.0), (2.0, 6.0)], ratio), (2.0, 6.0));
        assert_eq!(median_by([(1.0, 4.0), (1.0, 2.0)], ratio), (1.0, 2.0));
    }

    #[test]
    fn figures_keep_three_digits_and_a_megabyte_is_a_million_bytes() {
        let times = [0.0164, 4.551, 31.74, 888.4, 1_002_003.0].map(time);
        assert_eq!(times, ["0.016", "4.55", "31.7", "888", "1,002,003"]);
        assert_eq!([0, 1 << 20, 1 << 30].map(megabytes), ["0.0", "1.0", "1,073.7"]);
    }
}
