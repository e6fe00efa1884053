//! Memory that is no longer needed comes back: spare room, dead old data and tables.

use heap_blocks::{Account, Shared};
use heap_gc::Sweep;
use off_heap::{Bits, Buffer};
use term_abi::word::{self, BYTES};

use crate::parcels::parcel;
use crate::rig::{Rig, bits};

const MIB: usize = 1 << 20;
/// Whether large buffers reserve addresses to grow into.
const RESERVES: bool = heap_blocks::ByteBuffer::is_backed_on_demand(4 * MIB);

fn held(rig: &Rig) -> usize {
    rig.stats().off_heap_bytes
}

/// Appends `chunk` bytes at a time to the first root until it has `bytes`. Returns the bytes copied.
fn grow(rig: &mut Rig, bytes: usize, chunk: usize) -> usize {
    let (chunk, mut copied) = (vec![7; chunk], 0);
    let place =
        |rig: &Rig| bits(rig.roots[0]).as_bytes().map(|all| (all.as_ptr(), all.len())).unwrap();
    while place(rig).1 < bytes {
        let ((first, len), more) = (place(rig), Bits::new(&chunk).unwrap());
        let appended = rig.append(rig.roots[0], more).or_else(|_| {
            rig.safepoint();
            rig.append(rig.roots[0], more)
        });
        rig.roots[0] = appended.unwrap();
        copied += if place(rig).0 == first { 0 } else { len };
        rig.safepoint();
    }
    copied
}

fn appending(mut rig: Rig) -> Rig {
    rig.root(|rig| rig.binary(0));
    rig
}

#[test]
fn a_large_buffer_has_at_most_a_fifth_spare() {
    for bytes in [300_000, MIB, 3 * MIB, 9 * MIB] {
        let mut rig = appending(Rig::new());
        let copied = grow(&mut rig, bytes, 4096);
        rig.full();
        assert!(held(&rig) <= (bytes + 4096) * 6 / 5 && copied < 10 * bytes, "{bytes}");
    }
    let mut rig = Rig::new();
    let whole = rig.binary(8 * MIB);
    rig.root(|rig| rig.append(whole, Bits::from(&[1])).unwrap());
    rig.full();
    assert_eq!(held(&rig), 9 * MIB + 1);
}

#[test]
fn a_binary_can_grow_to_nearly_all_of_its_budget() {
    let most = if RESERVES && BYTES == 8 { 10 * MIB - 100_000 } else { 4 * MIB };
    let mut rig = appending(Rig::budgeted(10 * MIB / BYTES));
    grow(&mut rig, most, 4096);
    assert!(bits(rig.roots[0]).as_bytes().unwrap().chunks(4096).all(|chunk| chunk == [7; 4096]));
    assert_eq!(rig.verify(), Ok(()));
}

#[test]
fn a_buffer_that_another_heap_holds_keeps_its_size() {
    let mut rig = appending(Rig::new());
    grow(&mut rig, 3 * MIB, MIB);
    let mut other = Rig::charging(rig.account());
    let copy = other.copy(&rig.source(), rig.roots[0]).unwrap().0;
    let (before, _) = (held(&other), other.roots.push(copy));
    rig.sweep(Sweep::Hibernate);
    assert!(held(&rig) == before && before > 3 * MIB);
    grow(&mut rig, 4 * MIB, MIB);
    assert_eq!(
        (other.full().off_heap_words, bits(other.roots[0]).byte_len()),
        (before / BYTES, 3 * MIB)
    );
}

#[test]
fn spare_room_goes_once_a_binary_has_stopped_growing() {
    let stops: [fn(&mut Rig); 3] = [
        |rig| _ = rig.sweep(Sweep::Hibernate),
        |rig| (0..2).for_each(|_| _ = rig.full()),
        |rig| churn(rig, 3 * MIB),
    ];
    for (stop, bytes) in
        stops.iter().flat_map(|stop| [600, 70_000, 5 * MIB / 2].map(|bytes| (stop, bytes)))
    {
        let mut rig = appending(Rig::new());
        grow(&mut rig, bytes, bytes / 2);
        assert!(held(&rig) > bytes);
        stop(&mut rig);
        assert_eq!((held(&rig), rig.verify()), (bytes, Ok(())));
        assert_eq!(rig.account().used_bytes(), rig.stats().charged_bytes);
        grow(&mut rig, bytes + 1, 1);
        assert!(bits(rig.roots[0]).as_bytes().unwrap() == vec![7; bytes + 1]);
    }
}

#[test]
fn a_binary_that_grows_slowly_is_not_trimmed_between_appends() {
    let mut rig = appending(Rig::new());
    rig.change(|options| options.fullsweep_after = Some(0));
    grow(&mut rig, 70_000, 70_000);
    let before = held(&rig);
    for len in 70_001..70_050 {
        (0..3).for_each(|_| _ = rig.next());
        assert_eq!((grow(&mut rig, len, 1), held(&rig)), (0, before));
    }
}

/// Allocates `words` of garbage, with safepoints.
fn churn(rig: &mut Rig, words: usize) {
    for _ in 0..words / 1000 {
        rig.reserve(1000).unwrap();
        rig.safepoint();
    }
}

#[test]
fn dead_old_data_goes_after_allocation_in_proportion_to_it() {
    let cells = |rig: &mut Rig| rig.blob(200_000);
    let buffers = |rig: &mut Rig| {
        let all = [(); 10].map(|()| rig.resource((), 200_000 * BYTES));
        rig.tuple(&all)
    };
    let pinned = |rig: &mut Rig| {
        let value = Shared::new(parcel(rig.account(), |rig| rig.blob(200_000))).unwrap();
        rig.pin(&value).unwrap()
    };
    for make in [cells as fn(&mut Rig) -> usize, buffers, pinned] {
        let mut rig = Rig::new();
        rig.root(make);
        (0..3).for_each(|_| _ = rig.next());
        rig.roots.clear();
        churn(&mut rig, 2_100_000);
        assert!(rig.account().used_bytes() < 30_000 * BYTES, "{:?}", rig.stats());
    }
}

#[test]
fn old_data_that_stays_alive_is_looked_at_ever_more_rarely() {
    let mut rig = Rig::new();
    rig.keep(140_000);
    churn(&mut rig, 140_000 * (8 + 16 + 32 + 16));
    assert_eq!(rig.stats().full_collections, 3);
}

#[test]
fn a_shared_buffer_does_not_raise_the_garbage_that_each_holder_keeps() {
    let account = Account::new(None).unwrap();
    let registry = off_heap::Registry::new().unwrap();
    let shared = Buffer::from_value((), 20 * MIB, 1, &registry, &account).unwrap();
    // The short-lived ones die young, or just after their promotion.
    for kept in [0, 30] {
        let mut rig = Rig::charging(&account);
        rig.root(|rig| rig.handle(&shared).unwrap());
        rig.roots.resize(2 + kept, word::NIL);
        for step in 0..2000 {
            rig.roots[1 + step % (kept + 1)] = rig.resource((), 60_000);
            rig.safepoint();
            assert!(held(&rig) - 20 * MIB < MIB + 8 * 60_000 * kept);
        }
    }
}

#[test]
fn the_table_of_pins_is_charged_and_shrinks() {
    let mut rig = Rig::new();
    let parcels = Vec::from_iter(
        (0..1000).map(|_| Shared::new(parcel(rig.account(), |rig| rig.list(1))).unwrap()),
    );
    let before = rig.account().used_bytes();
    let ((), real) =
        testkit::retained_bytes(|| parcels.iter().for_each(|it| _ = rig.pin(it).unwrap()));
    assert_eq!(rig.account().used_bytes() - before, rig.pin_table_bytes());
    assert!(rig.pin_table_bytes() >= real.unsigned_abs());
    rig.roots.push(parcels[500].root());
    let (_, freed) = testkit::retained_bytes(|| rig.collect(Sweep::Hibernate));
    assert!(rig.pin_table_bytes() < 1000 && real + freed < 1000);
}
