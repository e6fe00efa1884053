//! What `tracing` and `metrics` are told.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use metrics::atomics::AtomicU64;
use metrics::{Counter, Gauge, Histogram, Key, KeyName, SharedString, Unit};
use runtime::{Runtime, RuntimeOptions};
use term_inspect::{Inspector, Result, trace_collection};
use tracing::{Event, Metadata, field, span};

use crate::support::{LARGE, WORD, process_with, runtime};

#[derive(Clone, Default)]
struct Events(Arc<Mutex<Vec<String>>>);

impl tracing::Subscriber for Events {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "termheap::collection"
    }
    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &field::Field, value: &dyn std::fmt::Debug| {
            self.0.lock().unwrap().push(format!("{field}={value:?}"));
        });
    }
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn a_collection_is_an_event() -> Result<()> {
    let runtime = Runtime::new(RuntimeOptions::default().observer(trace_collection))?;
    let mut process =
        process_with(&runtime, |s| s.term([0; 9]).and(s.registers().set(0, s.term([1])?)));
    let events = Events::default();
    let stats = tracing::subscriber::with_default(events.clone(), || process.collect())?.unwrap();
    let (pid, before, live, nanos) = (process.pid(), 20 * WORD, 2 * WORD, stats.time.as_nanos());
    let expected = format!(
        "pid={pid} kind=Full trigger=Explicit bytes_before={before} live_bytes={live} binary_bytes=0 nanos={nanos}"
    );
    assert_eq!(events.0.lock().unwrap().join(" "), expected);
    Ok(())
}

#[derive(Default)]
struct Gauges(Mutex<BTreeMap<String, Arc<AtomicU64>>>);

impl metrics::Recorder for Gauges {
    fn register_gauge(&self, key: &Key, _: &metrics::Metadata<'_>) -> Gauge {
        let labels: String =
            key.labels().map(|it| format!(" {}={}", it.key(), it.value())).collect();
        Gauge::from_arc(
            self.0.lock().unwrap().entry(key.name().to_owned() + &labels).or_default().clone(),
        )
    }
    fn register_counter(&self, _: &Key, _: &metrics::Metadata<'_>) -> Counter {
        Counter::noop()
    }
    fn register_histogram(&self, _: &Key, _: &metrics::Metadata<'_>) -> Histogram {
        Histogram::noop()
    }
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
}

#[test]
fn the_totals_are_gauges() -> Result<()> {
    let (runtime, gauges) = (runtime(), Gauges::default());
    let _held = (runtime.spawn()?, runtime.binary_from_vec(LARGE.to_vec()).unwrap());
    let totals = Inspector::new(&runtime).totals()?;
    metrics::with_local_recorder(&gauges, || totals.record());
    let all = gauges.0.into_inner().unwrap();
    let names =
        ["termheap_memory_bytes category=binaries", "termheap_charged_bytes", "termheap_processes"];
    assert_eq!(names.map(|name| f64::from_bits(all[name].load(SeqCst))), [1e5, 1e5, 1.0]);
    assert_eq!(all.len(), 13);
    Ok(())
}
