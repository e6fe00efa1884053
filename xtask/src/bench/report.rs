//! The results as a Markdown table and as JSON.

use serde_json::{Value, json};

use super::measure::{Comparison, Side};

pub(super) const HEADER: &str = "\
| Workload | Against | Ours, ms | Theirs, ms | Ratio | Target | Ours, MB | Theirs, MB | Heap, MB | Longest pause, ms | 99% pause, ms |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|";

pub(super) const LEGEND: &str = "\
Times are the best of all rounds. The ratio is the median of their time divided by ours, so above 1 we are faster; with
`--scale` it is per unit of work. MB is the peak resident size less the program's idle size. Heap is the largest
block and old area of one process after a collection. On one thread the message workloads have no scheduler, while BEAM
pays for its own.";

pub(super) fn markdown(line: &Comparison) -> String {
    let Comparison { workload, rival, target, figures } = line;
    let figures = match figures {
        Ok(figures) => figures,
        Err(reason) => {
            return format!("| {workload} | {rival} | skipped: {reason} | | | | | | | | |");
        }
    };
    let target = target.map_or(String::new(), |target| {
        format!("{target:.2}, {}", if figures.ratio >= target { "met" } else { "missed" })
    });
    let collections = figures.collections.map_or(" | | ".into(), |all| {
        let (longest, p99) = (all.longest_microseconds / 1e3, all.p99_microseconds / 1e3);
        format!("{:.1} | {longest:.3} | {p99:.3}", all.heap_bytes / f64::from(1 << 20))
    });
    let megabytes = |side: Side| side.peak_bytes as f64 / f64::from(1 << 20);
    format!(
        "| {workload} | {rival} | {:.0} | {:.0} | {:.2} | {target} | {:.1} | {:.1} | {collections} |",
        figures.ours.best_milliseconds,
        figures.theirs.best_milliseconds,
        figures.ratio,
        megabytes(figures.ours),
        megabytes(figures.theirs),
    )
}

pub(super) fn json(line: &Comparison) -> Value {
    let side =
        |side: Side| json!({ "best_ms": side.best_milliseconds, "peak_bytes": side.peak_bytes });
    match &line.figures {
        Err(reason) => {
            json!({ "workload": line.workload, "against": line.rival, "skipped": reason })
        }
        Ok(figures) => json!({
            "workload": line.workload,
            "against": line.rival,
            "ours": side(figures.ours),
            "theirs": side(figures.theirs),
            "ratio": figures.ratio,
            "target": line.target,
            "heap_bytes": figures.collections.map(|all| all.heap_bytes),
            "longest_pause_us": figures.collections.map(|all| all.longest_microseconds),
            "p99_pause_us": figures.collections.map(|all| all.p99_microseconds),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::super::measure::{Collections, Figures};
    use super::*;

    fn line(figures: Result<Figures, String>) -> String {
        markdown(&Comparison {
            workload: "spawn".into(),
            rival: "BEAM",
            target: Some(2.0),
            figures,
        })
    }

    #[test]
    fn a_line_says_whether_its_target_was_met() {
        let side = Side { best_milliseconds: 10.0, peak_bytes: 3 << 19 };
        let collections = Some(Collections {
            heap_bytes: 5e5,
            longest_microseconds: 1500.0,
            p99_microseconds: 20.0,
        });
        let at = |ratio| line(Ok(Figures { ours: side, theirs: side, ratio, collections }));
        assert_eq!(
            at(2.0),
            "| spawn | BEAM | 10 | 10 | 2.00 | 2.00, met | 1.5 | 1.5 | 0.5 | 1.500 | 0.020 |"
        );
        assert!(at(1.9).contains("2.00, missed"));
    }

    #[test]
    fn a_skipped_line_fills_every_column() {
        let bars = |text: &str| text.lines().next().unwrap().matches('|').count();
        assert_eq!(bars(&line(Err("no OTP".into()))), bars(HEADER));
    }
}
