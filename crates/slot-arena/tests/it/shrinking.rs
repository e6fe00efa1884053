//! An arena gives its slots back, even from under a survivor.

use slot_arena::{Error, Handle, Heap, RawWords, impl_trace};
use testkit::{fail_each_allocation, retained_bytes};

/// Large, so that few make a large arena.
struct Page {
    number: usize,
    next: Option<Handle<Page>>,
    _padding: [u8; 2000],
}
impl_trace!(struct Page { number: _, next, _padding: _ });

fn pages(heap: &mut Heap, count: usize) -> Vec<Handle<Page>> {
    let page = |number| heap.alloc(Page { number, next: None, _padding: [0; _] }).unwrap();
    (0..count).map(page).collect()
}

#[test]
fn a_survivor_in_the_last_slot_keeps_no_other() {
    let mut heap = Heap::new().unwrap();
    let ((), held) = retained_bytes(|| {
        let last = pages(&mut heap, 5000)[4999];
        heap.collect(&last);
        assert_eq!(heap.get(last).unwrap().number, 4999);
    });
    let charged = heap.account().used_bytes();
    assert!(charged < 1_100_000 && charged.abs_diff(held as usize) < 5000, "{charged}, {held}");
}

#[test]
fn a_moved_object_answers_to_its_handle_and_to_no_other() {
    let mut heap = Heap::new().unwrap();
    let (mut kept, other) = (Vec::new(), heap.alloc(7u8).unwrap());
    for round in 0..3 {
        // These take the slots that the keys of the moved objects name.
        let all = pages(&mut heap, 3000);
        kept.extend([0, 1000, 2998].map(|number| (all[number], number)));
        let hidden = all[2999];
        heap.get_mut(all[2998]).unwrap().next = Some(hidden);
        let words = Vec::from_iter(kept.iter().map(|(page, _)| page.to_word()));
        let live = 4 * (round + 1);
        assert_eq!(heap.collect(&(&all, RawWords(&words), other)).freed_objects, 0);
        assert_eq!(heap.collect(&(&kept, other)).live_objects, live + 1);
        assert_eq!(heap.collect(&(RawWords(&words), other)).live_objects, live + 1);
        assert!(heap.arenas().all(|arena| arena.slots < 600));

        assert_eq!(all.iter().filter(|&&page| heap.contains(page)).count(), 4);
        assert_eq!(heap.iter::<Page>().filter(|&(page, _)| heap.contains(page)).count(), live);
        for &(page, number) in &kept {
            assert_eq!(heap.get_mut(page).unwrap().number, number);
            let (first, second) = heap.get_pair_mut(page, hidden).unwrap();
            assert_eq!((first.number, second.number), (number, 2999));
            assert_eq!(heap.get_pair_mut(other, page).unwrap().1.number, number);
        }
        assert_eq!(heap.get_pair_mut(hidden, hidden).err(), Some(Error::SameObject));
    }
    heap.collect(&());
    pages(&mut heap, 100);
    assert!(kept.iter().all(|&(page, _)| !heap.contains(page) && heap.get_mut(page).is_err()));
}

#[test]
fn an_arena_that_cannot_shrink_stays_as_it_is() {
    let setup = || {
        let mut heap = Heap::new().unwrap();
        let last = pages(&mut heap, 2000)[1999];
        (heap, last)
    };
    let collect = |(heap, last): &mut (Heap, Handle<Page>)| heap.collect(last);
    let refusals = fail_each_allocation(setup, collect, |(heap, last), stats, refused| {
        assert_eq!((stats.live_objects, heap.get(last).unwrap().number), (1, 1999));
        assert_eq!(heap.arenas().all(|arena| arena.slots >= 2000), refused);
    });
    assert_eq!(refusals, 4);
}
