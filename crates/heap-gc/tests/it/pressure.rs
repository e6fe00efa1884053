//! A heap near its limits, and the work that each step costs it there.

use heap_blocks::{Account, AllocError, Limit};
use heap_gc::{CollectionStats, Sweep};
use off_heap::{Buffer, Registry};
use term_abi::word::{self, BYTES};

use crate::rig::Rig;

fn work(stats: Option<CollectionStats>) -> usize {
    stats.map_or(0, |stats| stats.copied_words + stats.visited)
}

/// The collector's work for each of `steps`, which each add a root and run `garbage`.
fn work_per_step(mut rig: Rig, steps: usize, garbage: impl Fn(&mut Rig)) -> f64 {
    let step = |_| {
        rig.roots.push(word::NIL);
        garbage(&mut rig);
        work(rig.safepoint())
    };
    (0..steps).map(step).sum::<usize>() as f64 / steps as f64
}

#[test]
#[cfg(not(termheap_slow))]
fn many_roots_make_neither_buffers_nor_a_small_budget_costlier_for_each_step() {
    let registry = Registry::new().unwrap();
    let buffer = |rig: &mut Rig| {
        let dead = Buffer::from_value((), 128 * BYTES, 1, &registry, rig.account()).unwrap();
        rig.handle(&dead).unwrap();
    };
    let [few, many] = [25_000, 250_000].map(|steps| work_per_step(Rig::new(), steps, buffer));
    assert!(many < 1.5 * few, "{few} {many}");
    let cells = |rig: &mut Rig| _ = rig.reserve(8).unwrap();
    let [few, many] =
        [10_000, 100_000].map(|steps| work_per_step(Rig::budgeted(2000), steps, cells));
    assert!(many < 1.5 * few, "{few} {many}");
}

#[test]
fn a_large_old_area_is_not_copied_for_every_few_buffers() {
    let mut rig = Rig::new();
    let registry = Registry::new().unwrap();
    let shared = Buffer::from_value((), 20 << 20, 1, &registry, rig.account()).unwrap();
    rig.root(|rig| rig.handle(&shared).unwrap());
    rig.keep(500_000);
    (0..3).for_each(|_| _ = rig.next());
    let each = work_per_step(rig, 200, |rig| {
        rig.resource((), 25_000 * BYTES);
        rig.request_collection();
    });
    assert!(each < 2.0 * 25_000.0, "{each}");
}

#[test]
fn room_that_roots_bring_is_for_garbage_only() {
    let mut rig = Rig::budgeted(2000);
    rig.roots = vec![word::NIL; 20_000];
    let mut kept = 0;
    while let Ok(cons) = rig.try_cons(word::NIL, rig.roots[0]) {
        (rig.roots[0], kept) = (cons, kept + 2);
        rig.safepoint();
    }
    assert!((1990..=2000).contains(&kept), "{kept}");

    // Once it has been lent, the next collection finds that it holds live data.
    rig.roots[0] = word::NIL;
    rig.full();
    for _ in 0..2000 {
        rig.reserve(100).unwrap();
        rig.safepoint();
    }
    assert!(rig.stats().block_words > 10_000 && rig.stats().charged_bytes <= 2000 * BYTES);
    rig.keep(3000);
    rig.next();
    assert!(matches!(rig.reserve(1), Err(AllocError::LimitExceeded { limit: Limit::Heap, .. })));
}

#[test]
fn a_heap_that_frees_next_to_nothing_can_be_made_to_fail() {
    let account = Account::new(Some(10_000 * BYTES)).unwrap();
    for mut rig in [Rig::budgeted(10_000), Rig::charging(&account)] {
        let churn =
            |rig: &mut Rig| (0..2000).try_for_each(|_| rig.reserve(2).map(|_| _ = rig.safepoint()));
        rig.keep(9700);
        rig.full();
        rig.change(|options| options.max_live_percent = Some(98));
        assert_eq!(churn(&mut rig), Ok(()));
        rig.full();
        rig.root(|rig| rig.list(60));
        let collections = rig.collections();
        let refusal = Limit::LiveData.exceeded(9822 * BYTES, 9800 * BYTES);
        assert_eq!((churn(&mut rig), rig.collections() - collections), (Err(refusal), 3));
        rig.safepoint();
        assert_eq!(churn(&mut rig), Err(refusal));
        rig.roots.pop();
        rig.safepoint();
        assert_eq!(churn(&mut rig), Ok(()));
    }
}

#[test]
fn a_buffer_that_is_charged_to_the_account_alone_fits_any_budget_and_still_causes_collections() {
    let mut rig = Rig::budgeted(1000);
    let buffer = Buffer::from_vec(vec![0; 1 << 20], rig.account()).unwrap();
    // SAFETY: the range lies in the buffer.
    let share = |rig: &mut Rig| unsafe { rig.share(&buffer, 0, 800) };
    assert!(share(&mut rig).is_err());
    rig.safepoint();
    buffer.charge_account_alone();
    rig.root(|rig| share(rig).unwrap());
    assert_eq!(rig.sweep(Sweep::Wanted).trigger, heap_gc::Trigger::OffHeap);
    let stats = rig.stats();
    assert_eq!((stats.off_heap_bytes, stats.charged_bytes), (1 << 20, 233 * BYTES));
    assert_eq!(rig.account().used_bytes(), (1 << 20) + 233 * BYTES);
}

#[test]
fn a_collection_that_finds_no_memory_is_not_tried_again_until_the_heap_has_grown() {
    let setup = || {
        let mut rig = Rig::new();
        rig.root(|rig| rig.list(200));
        rig.resource((), 1 << 20);
        heap_blocks::trim_caches();
        rig
    };
    let check = |mut rig: Rig, result: Result<_, _>, _| {
        if result.is_err() {
            rig.list(2);
            assert!(!rig.wants_collection());
            rig.list(200);
            assert!(rig.safepoint().is_some());
        }
    };
    assert!(testkit::fail_each_allocation(setup, |rig| rig.collect(Sweep::Wanted), check) > 0);
}

/// Runs itself again, in a program whose addresses are limited.
#[test]
#[cfg(all(target_os = "linux", not(termheap_slow)))]
fn when_the_system_refuses_memory_allocation_fails_after_few_fragments_and_collections() {
    const LIMITED: &str = "HEAP_GC_TEST_IS_LIMITED";
    if std::env::var_os(LIMITED).is_none() {
        let mut child = std::process::Command::new("sh");
        child.args(["-c", r#"ulimit -v 300000 && exec "$0" when_the_system_refuses"#]);
        let output =
            child.arg(std::env::current_exe().unwrap()).env(LIMITED, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    let (mut rig, mut failed_collections) = (Rig::new(), 0);
    rig.roots.push(word::NIL);
    let error = loop {
        let cell = match rig.reserve(1000) {
            Ok(reservation) => reservation.as_ptr(),
            Err(error) => break error,
        };
        // SAFETY: the reservation is written whole, as a tuple of the root and `[]`s.
        unsafe {
            let words = std::slice::from_raw_parts_mut(cell, 1000);
            words.fill(word::NIL);
            (words[0], words[1]) = (word::header(term_abi::Kind::Tuple, 999), rig.roots[0]);
        }
        rig.roots[0] = word::boxed(cell);
        failed_collections += usize::from(rig.collect(Sweep::Wanted).is_err());
    };
    assert_eq!(error, AllocError::OutOfMemory);
    assert!(
        (1..40).contains(&failed_collections) && rig.stats().fragments < 40,
        "{:?}",
        rig.stats()
    );
}
