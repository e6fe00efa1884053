//! Deep structures and long runs.

use slot_arena::Heap;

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
