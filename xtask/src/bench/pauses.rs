//! The longest stop of a process with a large state, beside BEAM and OCaml.

use std::path::Path;

use anyhow::{Result, ensure};
use plotters::prelude::*;
use xshell::Shell;

use super::program::{Available, Sample};
use super::sides::Sides;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The sizes of the state, in MB
    #[arg(long, value_delimiter = ',', default_value = "10,100,1000")]
    megabytes: Vec<u32>,
    /// How many times each side runs. A machine stalls by itself, so the best run counts
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The same for the peers, and for our default mode, whose pauses are far longer than a stall
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    peer_rounds: u32,
    /// Also put the table in docs/performance.md, and draw docs/pauses.svg
    #[arg(long)]
    page: bool,
}

/// The longest step in milliseconds. These programs print it in microseconds, in the place of a time.
fn longest(sample: &Sample) -> f64 {
    sample.milliseconds / 1000.0
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let sides = Sides::new(sh)?;
    let (ours, ocaml) = (sides.bench_binary("latency")?, sides.ocaml("latency")?);
    let with =
        |side: &Available, arguments: &[&str]| side.clone().map(|program| program.with(arguments));
    let mut lines: Vec<(&str, Vec<(f64, f64)>)> = Vec::new();
    let mut table = String::from(
        "| State, MB | Side | Longest step, ms | 99.9% of pauses, ms | Total, s | Peak, MB | Live, MB |\n\
         |--:|---|--:|--:|--:|--:|--:|\n",
    );
    for &megabytes in &args.megabytes {
        let size = &megabytes.to_string();
        let all = [
            ("Bounded pauses", with(&ours, &[size, "bounded"]), args.rounds),
            ("Default", with(&ours, &[size]), args.peer_rounds),
            ("BEAM", sides.erlang("latency", size, &["+S", "1"]), args.peer_rounds),
            ("OCaml", with(&ocaml, &[size]), args.peer_rounds),
        ];
        let mut checksum = None;
        for (name, side, rounds) in all {
            let Ok(program) = side.inspect_err(|why| eprintln!("{name} is left out: {why}")) else {
                continue;
            };
            let mut runs = Vec::new();
            for _ in 0..rounds {
                let started = std::time::Instant::now();
                runs.push((program.sample()?, started.elapsed().as_secs_f64()));
            }
            runs.sort_by(|left, right| longest(&left.0).total_cmp(&longest(&right.0)));
            let (best, wall) = &runs[0];
            ensure!(
                *checksum.get_or_insert(best.checksum) == best.checksum,
                "{name} has another checksum"
            );
            let note = |key: &str, unit: f64| best.notes.get(key).map(|value| value / unit);
            let cell = |value: Option<f64>, digits| {
                value.map(|it| format!("{it:.digits$}")).unwrap_or_default()
            };
            let (p999, live) = (cell(note("p999_us", 1e3), 2), cell(note("live_bytes", 1e6), 0));
            let (total, peak) =
                (note("total_ms", 1e3).unwrap_or(*wall), best.peak_bytes as f64 / 1e6);
            table += &format!(
                "| {size} | {name} | {:.2} | {p999} | {total:.2} | {peak:.0} | {live} |\n",
                longest(best)
            );
            if lines.iter().all(|line| line.0 != name) {
                lines.push((name, Vec::new()));
            }
            let line = lines.iter_mut().filter(|line| line.0 == name);
            line.for_each(|line| line.1.push((megabytes.into(), longest(best))));
        }
    }
    println!("{table}");
    if args.page {
        super::page::write(sh, "pauses", &table)?;
        plot(&sh.current_dir().join("docs/pauses.svg"), &lines)?;
    }
    Ok(())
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
