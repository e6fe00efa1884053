//! `beam/latency.erl` on the safe API: `latency MEGABYTES [bounded [ROOTS]]`.
//!
//! It prints the longest step in microseconds where the workloads print their time. The note before
//! that has the total time, the 99.9th percentile of the collections, and the live data.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use runtime::{Map, ProcessOptions, Result, Runtime, RuntimeOptions, Sharing, Term};

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let Some(megabytes) = arguments.first().and_then(|text| text.parse::<i64>().ok()) else {
        return Ok(());
    };
    let pauses = Arc::new(Mutex::new(Vec::new()));
    let observed = pauses.clone();
    let options = RuntimeOptions::default()
        .process(ProcessOptions::default().bounded_pauses(arguments.len() > 1))
        .max_message_words(usize::MAX)
        .observer(move |_, stats| observed.lock().unwrap().push(stats.time));
    let runtime = Runtime::new(options)?;
    let (mut process, tag, rows) =
        (runtime.spawn()?, runtime.atom("row")?, megabytes * 1_000_000 / 700);

    let roots = arguments.get(2).and_then(|text| text.parse().ok()).unwrap_or(0);
    let _roots = process.enter(|scope| {
        (0..roots).map(|number: i64| scope.root(scope.term([number])?)).collect::<Result<Vec<_>>>()
    })?;
    process.collect()?;
    pauses.lock().unwrap().clear();

    let started = Instant::now();
    process.enter(|scope| scope.map(&[]).map(|state| scope.registers().store([state.into()])))?;
    let (mut longest, mut before) = (Duration::ZERO, started);
    for number in 0..3 * rows {
        process.safepoint();
        process.enter(|scope| -> Result<()> {
            let mut digits = std::io::Cursor::new([0; 20]);
            write!(digits, "{number}").expect("any `i64` has at most 20 characters");
            let text = scope.binary(&digits.get_ref()[..digits.position() as usize])?;
            let row = (tag, number, text, scope.list_from_iter(number..number + 38)?);
            let state = scope.registers().get(0)?.to::<Map<'_>>()?;
            scope.registers().store([state.insert(scope, number * 7919 % rows, row)?.into()]);
            Ok(())
        })?;
        let now = Instant::now();
        (longest, before) = (longest.max(now - before), now);
    }
    let checksum = process.enter(|scope| {
        let state = scope.registers().get(0)?;
        let number =
            |row: Term<'_>| row.to::<(Term<'_>, i64, Term<'_>, Term<'_>)>().map(|row| row.1);
        state.to::<Map<'_>>()?.iter().map(|(_, row)| number(row)).sum::<Result<i64>>()
    })?;
    let total = started.elapsed();

    let mut pauses = pauses.lock().unwrap();
    pauses.sort_unstable();
    let p999 = pauses.get(pauses.len() * 999 / 1000).copied().unwrap_or_default();
    let live_words =
        process.enter(|scope| scope.copy_words(scope.registers().get(0)?, Sharing::Flatten))?;
    let live_bytes = live_words * size_of::<usize>();
    println!(
        "# total_ms={} p999_us={} live_bytes={live_bytes}",
        total.as_millis(),
        p999.as_micros()
    );
    println!("latency {checksum} {}", longest.as_micros());
    Ok(())
}
