//! Mutable objects and strings beside processes.

use runtime::byte_pool::{self, Backend, Pool};
use runtime::slot_arena::{self, Handle, Heap, Options, impl_trace};
use runtime::{AllocError, Error, Limit, Root, RuntimeOptions};

use crate::support::{in_every_mode, with_runtime};

struct Holder {
    term: Root,
    next: Option<Handle<Holder>>,
}
impl_trace!(struct Holder { term, next });

#[test]
fn an_object_holds_a_term_until_it_is_collected() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        let mut objects = Heap::new().unwrap();
        let term = process.enter(|scope| scope.root((1, scope.list_from_iter(0..3)?)))?;
        let holder = objects.alloc(Holder { term, next: None }).unwrap();
        objects.get_mut(holder).unwrap().next = Some(holder);

        objects.collect(&holder);
        process.safepoint();
        assert_eq!(process.collect()?.unwrap().live_words, 9);
        let root = &objects.get(holder).unwrap().term;
        assert_eq!(
            process.enter(|scope| scope.get(root).map(|term| term.to_string()))?,
            "{1,[0,1,2]}"
        );

        objects.collect(&());
        assert_eq!(process.collect()?.unwrap().live_words, 0);
        Ok(())
    });
}

#[test]
fn arenas_pools_and_processes_share_one_limit() {
    with_runtime(RuntimeOptions::default().max_memory_bytes(1_000_000), |runtime| {
        let options = Options::new().account(runtime.account());
        let mut objects = Heap::with_options(options.clone()).unwrap();
        let mut pool = Pool::with_options(Backend::Compacting, options).unwrap();
        let mut process = runtime.spawn()?;
        let large = vec![0u8; 600_000];
        let mut hold_binary = || process.enter(|scope| scope.root(scope.binary(&large)?));

        let before = runtime.memory_bytes();
        objects.alloc(large.clone()).unwrap();
        assert_eq!(runtime.memory_bytes() - before, objects.stats().charged_bytes);
        assert!(matches!(hold_binary(), Err(Error::LimitExceeded { limit: Limit::Memory, .. })));

        objects.collect(&());
        let _binary = hold_binary()?;
        let over = |error| matches!(error, AllocError::LimitExceeded { limit: Limit::Memory, .. });
        assert!(
            matches!(objects.alloc(large.clone()), Err(slot_arena::Error::Alloc(e)) if over(e))
        );
        assert!(matches!(pool.string(&large), Err(byte_pool::Error::Alloc(e)) if over(e)));
        Ok(())
    });
}
