//! Deep structures and long runs.

use slot_arena::{Handle, Heap, RawWords, Trace, Tracer};

use crate::chain;

#[test]
fn a_chain_of_ten_million_collects_on_a_small_stack() {
    let length = if cfg!(termheap_slow) { 500_000 } else { 10_000_000 };
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        let mut heap = Heap::new().unwrap();
        let head = chain(&mut heap, length);
        (heap.collect(&head).live_objects, heap.collect(&()).freed_objects)
    });
    assert_eq!(thread.unwrap().join().unwrap(), (length, length));
}

#[test]
fn a_steady_live_set_stays_in_bounded_memory_over_ten_thousand_collections() {
    const BUFFER_BYTES: usize = 100_000;
    let mut heap = Heap::new().unwrap();
    let links = chain(&mut heap, 100);
    let mut buffers = [None; 10];
    let mut peak = 0;
    for step in 0.. {
        buffers[step % 10] = Some(heap.alloc(Vec::<u8>::with_capacity(BUFFER_BYTES)).unwrap());
        peak = peak.max(heap.account().used_bytes());
        heap.safepoint(&(links, &buffers));
        if heap.stats().collections == if cfg!(termheap_slow) { 1000 } else { 10_000 } {
            break;
        }
    }
    let live_bytes = heap.collect(&(links, &buffers)).live_bytes;
    assert!(peak < 9 * live_bytes, "{peak} bytes for {live_bytes} live");
}

/// Roots that a host walks by itself.
struct Repeated(Handle<u8>, usize);

impl Trace for Repeated {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        (0..self.1).for_each(|_| self.0.trace(tracer));
    }
}

#[test]
fn the_roots_scanned_for_each_allocation_do_not_grow_with_their_number() {
    type Roots = fn(Handle<u8>, usize) -> Box<dyn Trace>;
    struct Words(Vec<u64>);
    impl Trace for Words {
        fn trace(&self, tracer: &mut Tracer<'_>) {
            RawWords(&self.0).trace(tracer);
        }
    }
    let kinds: [Roots; 4] = [
        |handle, count| Box::new(vec![handle; count]),
        |_, count| Box::new(vec![None::<Handle<u8>>; count]),
        |handle, count| Box::new(Repeated(handle, count)),
        |_, count| Box::new(Words(vec![0; count])),
    ];
    for roots in kinds {
        let collections =
            [150_000, if cfg!(termheap_slow) { 600_000 } else { 1_500_000 }].map(|count| {
                let mut heap = Heap::new().unwrap();
                let roots = roots(heap.alloc(0).unwrap(), count);
                for _ in 0..count / 5000 {
                    heap.charge(5000 * 16).unwrap();
                    heap.safepoint(&roots);
                }
                heap.stats().collections
            });
        assert!(collections.iter().all(|count| (1..=2).contains(count)), "{collections:?}");
    }
}
