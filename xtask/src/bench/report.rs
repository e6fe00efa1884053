//! The workloads' results as the tables of the performance page, and as JSON. A table with no row is `None`.

use serde_json::{Value, json};

use super::measure::{Comparison, Figures, Side};
use super::plan::{Place, UNLIKE_PEERS};
use super::summary::{mark, mean, megabytes, time};

const TIMES: &str =
    "Workload | Ours, ms | Theirs, ms | Ratio | Aim | Ours, added MB | Theirs, added MB";
const COLLECTIONS: &str = "Heap, MB | Longest pause, ms | 99% pause, ms";

/// The main table, after its mean and the worst row of that.
pub(super) fn against_beam(lines: &[Comparison]) -> Option<String> {
    let counted = measured(lines, Place::Counted).map(|(line, all)| (&line.workload, all.ratio()));
    let headline = mean(counted).map(|mean| mean.headline(|workload| workload.to_string()));
    let rows = lines.iter().filter(|line| matches!(line.place, Place::Counted | Place::Marked));
    let heading = format!("{} | {COLLECTIONS}", TIMES.replace("Theirs", "BEAM"));
    let table = table(&heading, rows, |line, all| {
        let collections = all.collections.map_or(" | | ".into(), |all| {
            let (longest, p99) = (all.longest_microseconds / 1e3, all.p99_microseconds / 1e3);
            format!("{} | {} | {}", megabytes(all.heap_bytes), time(longest), time(p99))
        });
        format!("{} | {collections}", times(line, all))
    })?;
    Some(headline.unwrap_or_default() + &table)
}

/// The workloads on other threads or compilers, under a budget, or at another size.
pub(super) fn variants(lines: &[Comparison]) -> Option<String> {
    table(TIMES, lines.iter().filter(|line| line.place == Place::Variant), times)
}

/// The variants that miss their aim, after how many meet it.
pub(super) fn misses(lines: &[Comparison]) -> String {
    let lines = Vec::from_iter(measured(lines, Place::Variant));
    let missed =
        lines.iter().filter(|(line, all)| line.target.is_some_and(|aim| all.ratio() < aim));
    let met = format!(
        "{} of {} workloads meet the aim.",
        lines.len() - missed.clone().count(),
        lines.len()
    );
    let table = table(TIMES, missed.map(|missed| missed.0), times);
    table.map_or_else(|| format!("{met}\n"), |table| format!("{met} These miss it:\n\n{table}"))
}

/// A row for each workload that has peers other than BEAM.
pub(super) fn peers(lines: &[Comparison]) -> Option<String> {
    let lines: Vec<_> = lines.iter().filter(|line| line.place == Place::Peer).collect();
    let mut text =
        "| Workload | We are faster than | We are slower than |\n|---|---|---|\n".to_owned();
    for workload in lines.chunk_by(|a, b| a.workload == b.workload) {
        let (mut faster, mut slower) = (Vec::new(), Vec::new());
        for Comparison { rival, figures, .. } in workload {
            match figures {
                Ok(all) => {
                    let (ratio, mark) = (all.ratio(), mark(!UNLIKE_PEERS.contains(rival)));
                    let column = if ratio >= 1.0 { &mut faster } else { &mut slower };
                    column.push(format!("{rival} {ratio:.2}{mark}"));
                }
                Err(reason) => eprintln!("warning: {rival} is skipped: {reason}"),
            }
        }
        text += &format!(
            "| {} | {} | {} |\n",
            workload[0].workload,
            faster.join(", "),
            slower.join(", ")
        );
    }
    (!lines.is_empty()).then_some(text)
}

fn measured(lines: &[Comparison], place: Place) -> impl Iterator<Item = (&Comparison, &Figures)> {
    let here = lines.iter().filter(move |line| line.place == place);
    here.filter_map(|line| Some((line, line.figures.as_ref().ok()?)))
}

/// `figures` gives the columns after the workload's.
fn table<'a>(
    heading: &str,
    lines: impl Iterator<Item = &'a Comparison>,
    figures: impl Fn(&Comparison, &Figures) -> String,
) -> Option<String> {
    let columns = heading.matches('|').count();
    let row = |line: &Comparison| {
        let mark = mark(line.place != Place::Marked);
        let rest = match &line.figures {
            Ok(all) => figures(line, all),
            Err(reason) => format!("skipped: {reason}{}", " |".repeat(columns - 1)),
        };
        format!("| {}{mark} | {rest} |\n", line.workload)
    };
    let rows: String = lines.map(row).collect();
    (!rows.is_empty()).then(|| format!("| {heading} |\n|---|{}\n{rows}", "--:|".repeat(columns)))
}

fn times(line: &Comparison, all: &Figures) -> String {
    let (ratio, sides) = (all.ratio(), [all.ours, all.theirs]);
    let aim = line.target.map_or(String::new(), |target| {
        format!("{target:.2}{}", if ratio >= target { "" } else { ", missed" })
    });
    let [ours, theirs] = sides.map(|side| time(side.milliseconds));
    let [our_peak, their_peak] = sides.map(|side| megabytes(side.peak_bytes));
    format!("{ours} | {theirs} | {ratio:.2} | {aim} | {our_peak} | {their_peak}")
}

pub(super) fn json(line: &Comparison) -> Value {
    let side = |side: Side| json!({ "ms": side.milliseconds, "peak_bytes": side.peak_bytes });
    match &line.figures {
        Err(reason) => {
            json!({ "workload": line.workload, "against": line.rival, "skipped": reason })
        }
        Ok(figures) => json!({
            "workload": line.workload,
            "against": line.rival,
            "ours": side(figures.ours),
            "theirs": side(figures.theirs),
            "ratio": figures.ratio(),
            "in_mean": line.place == Place::Counted,
            "target": line.target,
            "heap_bytes": figures.collections.map(|all| all.heap_bytes),
            "longest_pause_us": figures.collections.map(|all| all.longest_microseconds),
            "p99_pause_us": figures.collections.map(|all| all.p99_microseconds),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::super::measure::Collections;
    use super::*;

    fn line(workload: &str, place: Place, ratio: f64) -> Comparison {
        let side = Side { milliseconds: 10.0, peak_bytes: 1_500_000 };
        let collections = Some(Collections {
            heap_bytes: 500_000,
            longest_microseconds: 1500.0,
            p99_microseconds: 20.0,
        });
        let theirs = Side { milliseconds: 10.0 * ratio, ..side };
        let figures = Ok(Figures { ours: side, theirs, collections });
        Comparison { workload: workload.into(), rival: "peer", target: Some(2.0), place, figures }
    }

    #[test]
    fn the_mean_takes_only_the_rows_that_are_like_for_like() {
        let lines = [
            line("a", Place::Counted, 9.0),
            line("b", Place::Counted, 1.0),
            line("c", Place::Marked, 30.0),
            line("d", Place::Variant, 0.1),
            line("e", Place::Peer, 0.1),
        ];
        let text = against_beam(&lines).unwrap();
        for part in [
            "Mean of 2: **3.00** times BEAM. Worst: 1.00, b.\n",
            "| b | 10.0 | 10.0 | 1.00 | 2.00, missed | 1.5 | 1.5 | 0.5 | 1.50 | 0.020 |",
            "| c † | 10.0 | 300 | 30.00 | 2.00 | ",
        ] {
            assert!(text.contains(part), "{part} is not in {text}");
        }
        assert!(
            variants(&lines)
                .unwrap()
                .ends_with("|\n| d | 10.0 | 1.00 | 0.10 | 2.00, missed | 1.5 | 1.5 |\n")
        );
        assert!(peers(&lines).unwrap().ends_with("| e |  | peer 0.10 |\n"));
        assert_eq!((variants(&lines[..3]), peers(&lines[..3])), (None, None));
    }

    #[test]
    fn only_the_variants_that_miss_their_aim_are_listed() {
        let lines = [line("a", Place::Variant, 2.0), line("b", Place::Variant, 1.9)];
        assert_eq!(misses(&lines[..1]), "1 of 1 workloads meet the aim.\n");
        let text = misses(&lines);
        assert!(
            text.starts_with("1 of 2 ") && text.contains("| b |") && !text.contains("| a |"),
            "{text}"
        );
    }

    #[test]
    fn a_skipped_line_fills_every_column() {
        let skipped =
            Comparison { figures: Err("no OTP".into()), ..line("a", Place::Counted, 1.0) };
        let text = against_beam(&[skipped]).unwrap();
        assert_eq!(text.lines().map(|line| line.matches('|').count()).collect::<Vec<_>>(), [11; 3]);
    }
}
