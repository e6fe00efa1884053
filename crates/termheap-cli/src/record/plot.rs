//! Heap size, live words and pauses over time, as SVG.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::Event;

const SIZE: (u32, u32) = (800, 440);
/// Time is cut into this many columns, so the file stays small however many collections there were.
const COLUMNS: f64 = 360.0;
const FONT: &str = "sans-serif";

// These four stay apart for colour-blind readers.
const HEAP: RGBColor = RGBColor(0, 114, 178);
const LIVE: RGBColor = RGBColor(0, 158, 115);
const MINOR: RGBColor = RGBColor(110, 110, 110);
const FULL: RGBColor = RGBColor(213, 94, 0);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T> = Result<T, DrawingAreaErrorKind<io::Error>>;
type Points = Vec<(f64, f64)>;

/// Draws heap size, live words and pauses over time, as SVG.
///
/// # Errors
/// The error of `out`, or that of the drawing library.
pub fn write_plot(
    out: &mut dyn Write,
    title: &str,
    length: Duration,
    events: &[Event],
) -> io::Result<()> {
    let mut svg = String::new();
    let length = milliseconds(length).max(1e-3);
    draw(&SVGBackend::with_string(&mut svg, SIZE).into_drawing_area(), title, length, events)
        .map_err(io::Error::other)?;
    out.write_all(svg.as_bytes())
}

fn draw(page: &Area<'_>, title: &str, length: f64, events: &[Event]) -> Drawn<()> {
    page.fill(&WHITE)?;
    let plural = if events.len() == 1 { "" } else { "s" };
    let body = page.titled(&format!("{title}: {} collection{plural}", events.len()), (FONT, 22))?;
    let (top, bottom) = body.split_vertically(220);

    let sizes = [
        ("heap size", HEAP, steps(&totals(events, Event::heap_words), length)),
        ("live words", LIVE, steps(&totals(events, Event::live_words), length)),
    ];
    let mut chart = axes(&top, length, &sizes, ("", "words"), &count)?;
    for (name, colour, points) in sizes {
        chart
            .draw_series(LineSeries::new(points, colour.stroke_width(2)))?
            .label(name)
            .legend(key(colour));
    }
    legend(&mut chart)?;

    let pauses_of = |full| {
        let chosen = events.iter().filter(|event| event.is_full() == full);
        peaks(chosen.map(|event| (milliseconds(event.end), milliseconds(event.time()))), length)
    };
    let pauses = [("minor", MINOR, pauses_of(false)), ("full", FULL, pauses_of(true))];
    let mut chart = axes(&bottom, length, &pauses, ("time, ms", "pause, ms"), &decimal)?;
    for (name, colour, points) in pauses {
        let bars = points
            .into_iter()
            .map(|(x, y)| PathElement::new([(x, 0.0), (x, y)], colour.stroke_width(2)));
        chart.draw_series(bars)?.label(name).legend(key(colour));
    }
    legend(&mut chart)?;
    page.present()
}

fn axes<'a, 'b>(
    area: &'a Area<'b>,
    length: f64,
    series: &[(&str, RGBColor, Points)],
    (x_name, y_name): (&str, &str),
    y_label: &dyn Fn(&f64) -> String,
) -> Drawn<Chart<'a, 'b>> {
    let highest =
        series.iter().flat_map(|series| &series.2).map(|point| point.1).fold(0.0, f64::max);
    // The legend sits in the room above the highest point.
    let height = if highest > 0.0 { highest * 1.4 } else { 1.0 };
    let mut chart = ChartBuilder::on(area)
        .margin(6)
        .margin_right(24)
        .x_label_area_size(if x_name.is_empty() { 20 } else { 42 })
        .y_label_area_size(68)
        .build_cartesian_2d(0.0..length, 0.0..height)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .label_style((FONT, 15))
        .y_labels(6)
        .x_label_formatter(&decimal)
        .y_label_formatter(y_label)
        .x_desc(x_name)
        .y_desc(y_name)
        .draw()?;
    Ok(chart)
}

fn legend<'a, 'b: 'a>(chart: &mut Chart<'a, 'b>) -> Drawn<()> {
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .margin(2)
        .label_font((FONT, 15))
        .draw()
}

fn key(colour: RGBColor) -> impl Fn((i32, i32)) -> PathElement<(i32, i32)> {
    move |(x, y)| PathElement::new([(x + 6, y), (x + 24, y)], colour.stroke_width(2))
}

/// After each collection, the sum of `words` over the latest collection of every process.
fn totals(events: &[Event], words: impl Fn(&Event) -> usize) -> Points {
    let (mut latest, mut total) = (BTreeMap::new(), 0.0);
    let point = |event: &Event| {
        let words = words(event) as f64;
        total += words - latest.insert(event.process(), words).unwrap_or(0.0);
        (milliseconds(event.end), total)
    };
    events.iter().map(point).collect()
}

fn column(time: f64, length: f64) -> u32 {
    (time / length * COLUMNS) as u32
}

/// The highest point of each column.
fn peaks(points: impl Iterator<Item = (f64, f64)>, length: f64) -> Points {
    let mut columns = BTreeMap::new();
    for point in points {
        let peak = columns.entry(column(point.0, length)).or_insert(point);
        if point.1 > peak.1 {
            *peak = point;
        }
    }
    columns.into_values().collect()
}

/// A line that holds each value until the next. In each column it reaches the highest value and leaves at the last.
fn steps(points: &[(f64, f64)], length: f64) -> Points {
    let (mut line, mut level) = (vec![(0.0, 0.0)], 0.0);
    for group in points.chunk_by(|a, b| column(a.0, length) == column(b.0, length)) {
        let (time, last) = group[group.len() - 1];
        let peak = group.iter().map(|point| point.1).fold(0.0, f64::max);
        if (peak, last) != (level, level) {
            line.extend([(time, level), (time, peak), (time, last)]);
            level = last;
        }
    }
    line.push((length, level));
    line.dedup();
    line
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn decimal(value: &f64) -> String {
    ((value * 1e6).round() / 1e6).to_string()
}

fn count(value: &f64) -> String {
    let (unit, suffix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|unit| *value >= unit.0)
        .unwrap_or((1.0, ""));
    decimal(&(value / unit)) + suffix
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_highest_point() {
        let points =
            (0..100_000).map(|index| (f64::from(index), if index == 777 { 9.0 } else { 1.0 }));
        let thinned = peaks(points.clone(), 100_000.0);
        assert_eq!(thinned.len(), COLUMNS as usize);
        assert!(thinned.contains(&(777.0, 9.0)));
        let levels: Vec<_> =
            steps(&points.collect::<Points>(), 100_000.0).iter().map(|point| point.1).collect();
        assert_eq!(levels, [0.0, 0.0, 1.0, 1.0, 9.0, 1.0, 1.0]);
    }

    #[test]
    fn markup_in_the_title_stays_text() {
        let mut svg = Vec::new();
        write_plot(&mut svg, "<script>&", Duration::ZERO, &[]).unwrap();
        assert!(String::from_utf8(svg).unwrap().contains("&lt;script&gt;&amp;: 0 collections"));
    }
}
