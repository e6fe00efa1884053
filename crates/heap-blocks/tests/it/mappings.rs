//! Large memory is mapped, and advice about it ends with it.

use heap_blocks::{Block, ByteBuffer};

/// Whether the mapping that holds `address` is advised to use huge pages.
fn is_advised(address: usize) -> bool {
    let (maps, mut inside) = (std::fs::read_to_string("/proc/self/smaps").unwrap(), false);
    maps.lines().any(|line| {
        let range = line.split(' ').next().and_then(|range| range.split_once('-'));
        if let Some((start, end)) = range {
            let number = |hex| u64::from_str_radix(hex, 16).unwrap();
            inside = (number(start)..number(end)).contains(&(address as u64));
        }
        inside && line.starts_with("VmFlags:") && line.contains(" hg")
    })
}

#[test]
fn the_hosts_own_memory_is_never_advised_to_use_huge_pages() {
    const BYTES: usize = 8 << 20;
    // After it has freed a larger one, glibc serves both sizes from its own heap.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(2 * BYTES)));
    Block::exact(BYTES / size_of::<usize>()).unwrap().free();
    let hosts = std::hint::black_box(Vec::<u8>::with_capacity(BYTES));
    assert!(!is_advised(hosts.as_ptr().addr() + BYTES / 2));
}

#[test]
fn a_mapped_buffer_shrinks_in_place_and_keeps_its_bytes() {
    let mut buffer = ByteBuffer::uncached(32 << 20).unwrap();
    buffer.resize(5 << 20, 7).unwrap();
    assert!(!buffer.shrink_in_place(4 << 20) && !buffer.shrink_in_place(33 << 20));
    let size = (5 << 20) + 1;
    assert_eq!(buffer.shrink_in_place(size), ByteBuffer::is_backed_on_demand(size));
    buffer.extend_from_slice(&[8]).unwrap();
    assert_eq!((buffer[0], &buffer[size - 2..]), (7, &[7, 8][..]));
}
