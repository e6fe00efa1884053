//! What a heap says that it holds.

use heap_blocks::Shared;
use heap_gc::Heap;
use off_heap::Chain;
use term_abi::word::BYTES;

use crate::parcels::{mixed, parcel};
use crate::rig::{Rig, load};

/// The size of each holding, and the bytes in view.
fn live<'c>(rig: &Rig, unread: impl IntoIterator<Item = &'c Chain>) -> Vec<(usize, usize)> {
    let holdings = Heap::live_holdings(rig, &mut rig.roots.clone()[..], unread).unwrap();
    holdings.iter().map(|held| (held.capacity_bytes, held.viewed_bytes)).collect()
}

#[test]
fn the_bytes_in_view_are_the_union_of_the_live_views() {
    let mut rig = Rig::new();
    let whole = rig.root(|rig| rig.binary(1_000_000));
    let [a, b, c, _dead] = [(0, 100), (50, 100), (900_000, 100), (5000, 5000)]
        .map(|(offset, len)| rig.slice(whole, offset * 8, len * 8).unwrap());
    rig.root(|rig| {
        let list = rig.cons(b, c);
        rig.tuple(&[a, list, list])
    });
    rig.binary(500);
    assert_eq!(live(&rig, []), [(1_000_000, 1_000_000), (500, 0)]);
    rig.roots.remove(0);
    assert_eq!(live(&rig, []), [(1_000_000, 250), (500, 0)]);
    for _ in 0..3 {
        rig.next();
        assert_eq!(live(&rig, []), [(1_000_000, 250)]);
    }
}

#[test]
fn pinned_parcels_and_unread_messages_are_among_the_holdings() {
    let mut rig = Rig::new();
    let pinned = Shared::new(parcel(rig.account(), mixed)).unwrap();
    let blob = load(rig.pin(&pinned).unwrap(), 2);
    rig.roots.push(blob);
    let unread = parcel(rig.account(), |rig| {
        let whole = rig.binary(5000);
        rig.slice(whole, 80, 800).unwrap()
    });
    assert_eq!(live(&rig, [unread.chain()]), [(5000, 100), (1000, 0), (100 * BYTES, 87 * BYTES)]);
    assert_eq!(rig.holdings().unwrap().len(), 2);

    let size = 100 * BYTES + 1000;
    assert_eq!((rig.stats().pinned_bytes, rig.stats().off_heap_bytes), (size, 0));
    pinned.retire();
    assert_eq!((rig.stats().pinned_bytes, rig.stats().off_heap_bytes), (size, size));
}
