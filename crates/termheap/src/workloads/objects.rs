//! `object-graph` and `string-churn`, on the heap for mutable objects. Each has a safepoint at every step, and gives
//! the checksum of its namesake in `crates/bench/src/bin/objects`.

use runtime::byte_pool::{self, Backend, Pool, Str};
use runtime::slot_arena::{self, Handle, Heap, Options, impl_trace};
use runtime::{Error, Result};
use termheap_cli::record::Recorder;

use super::{Outcome, Scale, timed};

const STEPS: i64 = 5_000_000;

/// The settings of a workload's heap, and where its collections are reported.
pub(crate) struct ObjectHost<'a> {
    pub(crate) options: Options,
    pub(crate) recorder: Option<&'a Recorder>,
}

/// Anything but a lack of memory would be a fault of the workload.
fn failure(error: impl Into<byte_pool::Error>) -> Error {
    match error.into() {
        byte_pool::Error::Alloc(error) => error.into(),
        _ => Error::WrongType { expected: "a live object" },
    }
}

/// A generator of numbers below the bound that it is given.
fn random() -> impl FnMut(usize) -> usize {
    let mut state = 1u32;
    move |bound| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((u64::from(state) * bound as u64) >> 32) as usize
    }
}

struct Node {
    value: i64,
    next: Option<Handle<Node>>,
    anchor: Option<Handle<Node>>,
}
impl_trace!(struct Node { value, next, anchor });

/// Gives one of a table of anchors after another a new cycle of nodes, which makes its old one garbage.
pub(super) fn graph(host: ObjectHost<'_>, scale: Scale) -> Result<Outcome> {
    let steps = scale.size(STEPS);
    timed(steps, || rewire(host, scale.size(50_000), steps).map_err(failure))
}

fn rewire(host: ObjectHost<'_>, anchors: i64, steps: i64) -> Result<i64, slot_arena::Error> {
    let mut heap = Heap::with_options(host.options)?;
    let anchor = |value| heap.alloc(Node { value, next: None, anchor: None });
    let anchors: Vec<_> = (0..anchors).map(anchor).collect::<Result<_, _>>()?;
    let (mut below, mut checksum) = (random(), 0);
    for value in 0..steps {
        let (from, to) = (anchors[below(anchors.len())], anchors[below(anchors.len())]);
        checksum += three_edges_on(&heap, from)?;
        let first = heap.alloc(Node { value, next: None, anchor: Some(from) })?;
        let second = heap.alloc(Node { value, next: Some(first), anchor: Some(to) })?;
        heap.get_mut(first)?.next = Some(second);
        heap.get_mut(from)?.next = Some(first);
        if let (Some(stats), Some(recorder)) = (heap.safepoint(&anchors), host.recorder) {
            recorder.objects(stats, heap.stats().charged_bytes);
        }
    }
    Ok(checksum)
}

/// The value of the second node of an anchor's cycle, plus that of the anchor which it points to.
fn three_edges_on(heap: &Heap, anchor: Handle<Node>) -> Result<i64, slot_arena::Error> {
    let Some(first) = heap.get(anchor)?.next else { return Ok(0) };
    let second = heap.get(heap.get(first)?.next.unwrap_or(first))?;
    Ok(second.value + heap.get(second.anchor.unwrap_or(anchor))?.value)
}

const LONGEST: usize = 64;

/// Replaces or changes one of a table of strings after another.
pub(super) fn strings(host: ObjectHost<'_>, scale: Scale, backend: Backend) -> Result<Outcome> {
    let (count, steps) = (scale.size(10_000) as usize, scale.size(STEPS));
    timed(steps, || churn(host, backend, count, steps).map_err(failure))
}

fn churn(
    host: ObjectHost<'_>,
    backend: Backend,
    count: usize,
    steps: i64,
) -> Result<i64, byte_pool::Error> {
    let mut pool = Pool::with_options(backend, host.options)?;
    let letters: Vec<u8> = (b'a'..=b'z').cycle().take(26 + LONGEST).collect();
    let mut table: Vec<Str> =
        (0..count).map(|_| pool.string(&letters[..LONGEST])).collect::<Result<_, _>>()?;
    let (mut below, mut checksum) = (random(), 0);
    for _ in 0..steps {
        let (to, from) = (below(count), below(count));
        let text = &letters[from % 26..];
        match below(8) {
            0 | 1 => table[to] = pool.string(&text[..=below(LONGEST)])?,
            2 | 3 => table[to] = pool.copy(table[from])?,
            4 | 5 => table[to] = pool.substring(table[from], pool.len(table[from])? / 4..)?,
            6 => pool.append(table[to], &text[..8])?,
            _ => pool.bytes_mut(table[to])?[0].make_ascii_uppercase(),
        }
        let bytes = pool.bytes(table[to])?;
        checksum += bytes.len() as i64 + i64::from(bytes[0]);
        if let (Some(collection), Some(recorder)) = (pool.safepoint(&table), host.recorder) {
            // Count the compaction's time, and the bodies that lie outside the heap.
            let (mut stats, after) = (collection.heap, pool.stats());
            stats.time = collection.time;
            stats.live_bytes += if backend == Backend::System { 0 } else { after.body_bytes };
            recorder.objects(stats, after.charged_bytes);
        }
    }
    Ok(checksum)
}
