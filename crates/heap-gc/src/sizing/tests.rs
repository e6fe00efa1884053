use super::*;

fn before(block: usize) -> Before {
    Before { min_heap: Words(233), block: Words(block), used: Words(block), ..Before::default() }
}

fn after_minor(before: Before, survivors: usize, old: usize) -> usize {
    before.after_minor(Words(survivors), Words(old)).0
}

#[test]
fn heap_sizes_follow_the_series() {
    let series = std::iter::successors(Some(12), |&size| Some(heap_size(size + 1)));
    let sizes: Vec<usize> = series.take(25).collect();
    assert_eq!(sizes[..7], [12, 38, 51, 90, 142, 233, 376]);
    assert_eq!(sizes[22..], [833_026, 999_631, 1_199_557]);
    assert_eq!(heap_size(usize::MAX), usize::MAX);
    assert_eq!(rounded(BUSY_MAX), BUSY_MAX);
}

#[test]
fn fragments_double() {
    let fragment = |request, heap, so_far| {
        Minimum { heap: Words(heap), first: Words(0) }
            .fragment(Words(request), Words(so_far), None)
            .0
    };
    assert_eq!([fragment(3, 233, 0), fragment(3, 12, 0), fragment(3, 10_958, 0)], [233, 12, 233]);
    assert_eq!([fragment(3, 233, 5000), fragment(9000, 233, 5000)], [5000, 9000]);
}

#[test]
fn a_fragment_that_the_system_refuses_is_halved_three_times_and_then_given_up() {
    let so_far = Words(8 << 20);
    let smaller = |&size: &Words| smaller_fragment(size, Words(2), so_far, AllocError::OutOfMemory);
    let tried =
        Vec::from_iter(std::iter::successors(Some(so_far), smaller).map(|size| size.0 >> 20));
    assert_eq!(tried, [8, 4, 2, 1]);
    let by_limit = heap_blocks::Limit::Memory.exceeded(2, 1);
    assert_eq!(smaller_fragment(so_far, Words(2), so_far, by_limit), Some(Words(2)));
    assert_eq!(smaller_fragment(Words(2), Words(2), so_far, by_limit), None);
}

#[test]
fn a_full_collection_leaves_headroom_and_shrinks_when_little_lives() {
    assert_eq!(before(740).after_full(Words(740)).0, 987);
    assert_eq!(Before { roots: Words(1), ..before(740) }.after_full(Words(740)).0, 1598);
    let after = [50_000, 1000, 0].map(|live| before(100_000).after_full(Words(live)).0);
    assert_eq!(after, [196_650, 1598, 233]);
}

#[test]
fn a_minor_collection_keeps_grows_or_shrinks_the_block() {
    assert_eq!(after_minor(before(6772), 0, 0), 6772);
    assert_eq!(after_minor(before(6772), 6000, 0), 10_958);
    assert_eq!(after_minor(before(46_422), 20_000, 0), 46_422);
    assert_eq!(after_minor(before(46_422), 500, 0), 1598);
    assert_eq!(after_minor(Before { overflow: Words(12_000), ..before(46_422) }, 0, 0), 75_113);
    assert_eq!(after_minor(Before { overflow: Words(11_000), ..before(46_422) }, 0, 0), 233);
}

#[test]
fn floors_win_over_the_shrink() {
    assert_eq!(after_minor(before(46_422), 0, 80_000), 10_958);
    assert_eq!(after_minor(Before { roots: Words(100_000), ..before(46_422) }, 0, 0), 196_650);
    assert_eq!(after_minor(Before { min_heap: Words(28_690), ..before(46_422) }, 0, 0), 28_690);
}

#[test]
fn a_busy_block_grows_by_steps_to_a_bound() {
    let busy = |block| Before { busy: true, ..before(block) };
    assert_eq!(after_minor(busy(233), 0, 0), 610);
    assert_eq!(after_minor(busy(2586), 0, 0), 2586);
    assert_eq!(after_minor(Before { waits: 4, ..busy(233) }, 0, 0), 610);
    assert_eq!(after_minor(Before { waits: 40, ..busy(233) }, 0, 0), 233);
    assert_eq!(after_minor(busy(BUSY_MAX.0), 2000, 0), BUSY_MAX.0);
}

#[test]
fn limits_follow_the_survivors_and_the_budget() {
    let limit = |all, own, work, free: Option<usize>| {
        Survivors { all: Words(all), own: Words(own) }.limit(Words(work), free.map(Words)).0
    };
    assert_eq!(limit(10, 10, 10, None), 46_422);
    assert_eq!(limit(50_000, 50_000, 10, None), 100_000);
    assert_eq!(limit(50_000, 50_000, 70_000, None), 120_000);
    assert_eq!(limit(50_000, 50_000, 70_000, Some(1000)), 50_500);
    assert_eq!(limit(5_000_000, 422, 10, None), 5_046_000);
    assert_eq!([1100, 50].map(|budget| budget_cap(Words(100), Words(budget)).0), [600, 100]);
    let worth = |allocation, capacity| worth_recopying(Words(allocation), Words(capacity));
    assert!(worth(5000, 1000) && !worth(5000, 1250) && !worth(4096, 12));
}
