//! The longest stop of a process with a large state, beside BEAM and OCaml.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use plotters::prelude::*;
use xshell::Shell;

use super::measure::{check_sums, in_turns, median_round};
use super::page;
use super::program::{Program, Sample};
use super::sides::Sides;
use super::summary::{count, mark, median_by, megabytes, time};

/// How many `Root`s a process has, beside 100 MB of state.
const ROOTS: [u64; 3] = [10_000, 100_000, 1_000_000];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The sizes of the state, in MB
    #[arg(long, value_delimiter = ',', default_value = "10,100,1000")]
    megabytes: Vec<u32>,
    /// How many times each side runs, in turn with the others
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Also put the tables in docs/performance.md, and draw docs/pauses.svg
    #[arg(long)]
    page: bool,
}

/// The longest step in milliseconds. These programs print it in microseconds, in the place of a time.
fn longest(sample: &Sample) -> f64 {
    sample.milliseconds / 1000.0
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let sides = Sides::new(sh)?;
    let ours = sides.bench_binary("latency")?.map_err(|why| anyhow!(why))?;
    let ocaml =
        sides.ocaml("latency")?.inspect_err(|why| eprintln!("OCaml is left out: {why}")).ok();
    let names = ["Bounded pauses", "BEAM", "Default", "OCaml"];
    let mut lines = Vec::from(names.map(|name| (name, Vec::new())));
    let mut headline = String::new();
    let mut table = String::from(
        "| State, MB | Side | Longest step, ms | 99.9% of pauses, ms | Total, ms | Peak, MB | Live, MB |\n\
         |--:|---|--:|--:|--:|--:|--:|\n",
    );
    for &state in &args.megabytes {
        eprintln!("Measuring {state} MB");
        let (size, shown) = (state.to_string(), count(state.into()));
        let beam = sides.erlang("latency", &size, &["+S", "1"]).map_err(|why| anyhow!(why))?;
        let mut programs = vec![ours.with([&size, "bounded"]), beam, ours.with([&size])];
        programs.extend(ocaml.as_ref().map(|ocaml| ocaml.with([&size])));
        let rounds = in_turns(&Vec::from_iter(&programs), args.rounds)?;
        let round = median_round(&rounds, 1);
        for (column, (run, (name, points))) in round.iter().zip(&mut lines).enumerate() {
            check_sums(&rounds, column).with_context(|| format!("against {name}"))?;
            table += &format!("| {shown} | {name} | {} |\n", figures(run));
            points.push((state.into(), longest(run)));
        }
        let [ours, beam, default] = [0, 1, 2].map(|column| time(longest(&round[column])));
        headline = format!(
            "Longest step with {shown} MB alive: **{ours} ms** with bounded pauses, {default} ms by default, \
             {beam} ms on BEAM.\n{}",
            beside_the_aims(round).context("our side did not print its total and its live data")?
        );
    }
    let report = page::with_method(&format!("{headline}\n\n{table}"), args.rounds);
    page::publish(sh, "pauses", &report, args.page)?;
    if args.page {
        lines.retain(|line| !line.1.is_empty());
        plot(&sh.current_dir().join("docs/pauses.svg"), &lines)?;
    }
    page::publish(sh, "roots", &roots(&ours, args.rounds)?, args.page)
}

/// The round has bounded pauses, BEAM and the default, in that order.
fn beside_the_aims(round: &[Sample]) -> Option<String> {
    let (bounded, beam, default) = (&round[0], &round[1], &round[2]);
    Some(format!(
        "Bounded pauses take 1/{:.0} of BEAM's longest step, {:.2} times the default's total, and {:.2} times the live data.",
        longest(beam) / longest(bounded),
        bounded.notes.get("total_ms")? / default.notes.get("total_ms")?,
        bounded.peak_bytes as f64 / bounded.notes.get("live_bytes")?,
    ))
}

/// The peers do not time their work, so their total includes starting and ending.
fn figures(run: &Sample) -> String {
    let note = |key| run.notes.get(key).copied();
    let p999 = note("p999_us").map(|microseconds| time(microseconds / 1e3)).unwrap_or_default();
    let live = note("live_bytes").map(|bytes| megabytes(bytes as u64)).unwrap_or_default();
    let total = time(note("total_ms").unwrap_or(run.whole.as_secs_f64() * 1e3));
    let (mark, peak) = (mark(note("total_ms").is_some()), megabytes(run.peak_bytes));
    format!("{} | {p999} | {total}{mark} | {peak} | {live}", time(longest(run)))
}

fn roots(ours: &Program, rounds: u32) -> Result<String> {
    let mut table = String::from("| Roots | Longest step, ms |\n|--:|--:|\n");
    for roots in ROOTS {
        let runs = in_turns(&[&ours.with(["100", "bounded", &roots.to_string()])], rounds)?;
        let run = median_by(runs.iter().flatten(), |run| longest(run));
        table += &format!("| {} | {} |\n", count(roots), time(longest(run)));
    }
    Ok(page::with_method(&table, rounds))
}

fn plot(path: &Path, lines: &[(&str, Vec<(f64, f64)>)]) -> Result<()> {
    let points = || lines.iter().flat_map(|line| &line.1);
    let range = |of: fn(&(f64, f64)) -> f64| {
        (points().map(of).fold(f64::MAX, f64::min) * 0.8
            ..points().map(of).fold(0.0, f64::max) * 1.25)
            .log_scale()
    };
    let area = SVGBackend::new(path, (640, 400)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(60)
        .build_cartesian_2d(range(|point| point.0), range(|point| point.1))?;
    let plain = |value: &f64| format!("{value}");
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).x_label_formatter(&plain).y_label_formatter(&plain);
    mesh.x_desc("State, MB").y_desc("Longest step, ms").draw()?;
    for (index, (name, points)) in lines.iter().enumerate() {
        let style = Palette99::pick(index * 3 % 7).stroke_width(2);
        let legend = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style);
        chart
            .draw_series(LineSeries::new(points.iter().copied(), style))?
            .label(*name)
            .legend(legend);
    }
    let mut labels = chart.configure_series_labels();
    labels.position(SeriesLabelPosition::UpperLeft).background_style(WHITE).draw()?;
    Ok(area.present()?)
}
