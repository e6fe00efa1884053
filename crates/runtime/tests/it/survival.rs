//! Every place that keeps a term across a safepoint.

use runtime::{Heap, Result, Term};

use crate::support::in_every_mode;

fn sample<'h>(heap: &Heap<'h>, number: u32) -> Result<Term<'h>> {
    let map = heap.map_from_iter((0..40).map(|key| (key, f64::from(key + number))))?;
    heap.term((number, heap.atom("sample")?, [1u128 << 100], map, "x".repeat(100), 1e-7))
}

#[test]
fn terms_survive_in_every_kind_of_root() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        let (root, parked, literal) = process.enter(|scope| -> Result<_> {
            scope.stack().push([sample(scope, 0)?], [2])?;
            scope.registers().store([sample(scope, 1)?]);
            scope.dictionary().put("key", sample(scope, 2)?)?;
            scope.set_failure(Some(sample(scope, 3)?));
            scope.set_suspended(Some(sample(scope, 4)?));
            scope.send_to(scope.pid(), sample(scope, 5)?)?;
            scope.mailbox().peek()?;
            let mut builder = scope.map_from_iter((0..100).map(|key| (key, key)))?.builder(scope);
            builder.insert(0, sample(scope, 7)?)?;
            scope.persistent_terms().put("key", sample(scope, 9)?)?;
            scope.stack().push([scope.persistent_terms().get("key")?.unwrap()], [])?;
            assert!(scope.persistent_terms().erase("key")?);
            let literal = scope.literal(sample(scope, 8)?)?;
            Ok((scope.root(sample(scope, 6)?)?, builder.park(scope)?, literal))
        })?;
        for round in 0..30 {
            process.enter(|scope| sample(scope, round).map(drop))?;
            process.safepoint();
            if round == 20 {
                process.hibernate()?;
            }
        }
        process.verify()?;
        assert!(process.stats().heap.full_collections > 0);
        process.enter(|scope| {
            let ([pinned], []) = scope.stack().pop()?;
            let ([stacked], [2]) = scope.stack().pop()? else { panic!("the raw slot changed") };
            let survivors = [
                stacked,
                scope.registers().get(0)?,
                scope.dictionary().get("key")?.unwrap(),
                scope.failure().unwrap(),
                scope.suspended().unwrap(),
                scope.mailbox().receive()?.unwrap(),
                scope.get(&root)?,
                parked.resume(scope)?.finish()?.get(0u8.into())?.unwrap(),
                scope.term(literal)?,
                pinned,
            ];
            for (number, survivor) in (0..).zip(survivors) {
                assert_eq!(survivor, sample(scope, number)?);
            }
            Ok(())
        })
    });
}

#[test]
fn a_stack_that_shrinks_frees_its_block_and_keeps_its_frames() -> Result<()> {
    let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
    process.enter(|scope| {
        let stack = scope.stack();
        stack.push([scope.term([1.5])?], [7])?;
        (0..100_000).try_for_each(|_| stack.push([], [0]))?;
        (0..100_000).try_for_each(|_| stack.pop::<0, 1>().map(drop))?;
        runtime::trim_caches();
        let shrink = || (stack.shrink(), runtime::trim_caches());
        assert!(testkit::retained_bytes(shrink).1 < -800_000);
        (0..1000).try_for_each(|_| stack.push([], [0]))?;
        (0..1000).try_for_each(|_| stack.pop::<0, 1>().map(drop))
    })?;
    process.collect()?;
    process.enter(|scope| {
        assert_eq!(scope.stack().pop()?, ([scope.term([1.5])?], [7]));
        Ok(())
    })
}
