//! Every allocation and comparison fails in turn, and nothing changes.

use map_tree::{Editor, Map, Tokens};
use term_abi::word::{NIL, small};

use crate::host::{Host, Refused, key, model_of};

const SIZES: [isize; 9] = [1, 31, 32, 33, 34, 35, 130, 255, 256];

/// Trees of odd sizes have indexes.
fn host_for(len: isize) -> Host {
    if len % 2 == 1 { Host::indexing() } else { Host::default() }
}

/// Runs `attempt` with its first call to the host failing, then its second, until it succeeds.
fn fail_each<T>(host: &Host, mut attempt: impl FnMut() -> Result<T, Refused>) -> T {
    for successes in 0.. {
        let snapshot = host.snapshot();
        host.fuse.set(Some(successes));
        let result = attempt();
        let unburnt = host.fuse.take().is_some();
        assert_eq!(result.is_ok(), unburnt, "a failure was swallowed");
        match result {
            Ok(value) => return value,
            Err(Refused) => host.check_nodes_unchanged(&snapshot),
        }
    }
    unreachable!()
}

fn entries(host: &Host, len: isize) -> Vec<[usize; 2]> {
    (0..len).map(|n| [host.boxed(2 * n), small(n)]).collect()
}

#[test]
fn a_failed_owned_update_leaves_its_source_whole() {
    for (len, collect) in SIZES.into_iter().flat_map(|len| [(len, false), (len, true)]) {
        let (host, tokens) = (host_for(len), &mut Tokens::new());
        let (mut map, mut model) = host.build(&entries(&host, len));
        for (step, number) in [0, 1, 0, 3, 2, 1, 5, 7, 3, 9].into_iter().enumerate() {
            let word = host.boxed(number);
            // SAFETY: a source is used again only after a failure.
            let new = fail_each(&host, || unsafe {
                let fuse = host.fuse.take();
                host.check(map, &model);
                host.fuse.set(fuse);
                match step % 3 {
                    0 => map.update_owned(word, NIL, tokens, &host, &mut &host),
                    1 => map.insert_owned(word, NIL, tokens, &host, &mut &host).map(Some),
                    _ => map.remove_owned(word, tokens, &host, &mut &host),
                }
            });
            if let Some(new) = new {
                map = new;
                if step % 3 == 2 {
                    model.remove(&key(word))
                } else {
                    model.insert(key(word), NIL)
                };
            }
            if collect {
                tokens.expire_all();
            }
        }
        host.check(map, &model);
    }
}

#[test]
fn a_builder_carries_on_after_a_failure() {
    for len in SIZES {
        let host = host_for(len);
        let (map, source) = host.build(&entries(&host, len));
        let mut model = source.clone();
        // SAFETY: the host frees nothing.
        unsafe {
            let mut builder = Editor::begin(map, &mut Tokens::new());
            for word in (0..12).map(|n| host.boxed(n)) {
                let old = fail_each(&host, || builder.insert(word, NIL, &host, &mut &host));
                assert_eq!(old, model.insert(key(word), NIL));
            }
            for word in (0..40).map(|n| host.boxed(n)) {
                let old = fail_each(&host, || builder.remove(word, &host, &mut &host));
                assert_eq!(old, model.remove(&key(word)));
            }
            host.check(builder.finish(&mut &host).unwrap(), &model);
        }
        host.check(map, &source);
    }
}

#[test]
fn failed_persistent_operations_change_nothing() {
    for len in SIZES {
        let (host, tokens) = (host_for(len), &mut Tokens::new());
        let all = entries(&host, len);
        let (map, model) = host.build(&all);
        let (present, absent) = (host.boxed(0), host.boxed(1));
        let (other, other_model) = host.build(&entries(&host, 40).split_off(5));
        let updates = [[present, NIL], [all[all.len() - 1][0], NIL]];
        // SAFETY: the host frees nothing.
        unsafe {
            let lengths = [
                fail_each(&host, || map.insert(absent, NIL, &host, &mut &host)),
                fail_each(&host, || map.update(present, NIL, &host, &mut &host)).unwrap(),
                fail_each(&host, || map.update_many(&updates, tokens, &host, &mut &host)).unwrap(),
                fail_each(&host, || map.remove(present, &host, &mut &host)).unwrap(),
            ];
            assert_eq!(lengths.map(|map| map.len() as isize - len), [1, 0, 0, -1]);
            let merged = fail_each(&host, || map.merge(other, tokens, &host, &mut &host));
            host.check(merged, &model.clone().into_iter().chain(other_model).collect());
        }
        host.check(map, &model);
    }
}

#[test]
fn a_failed_build_says_so() {
    let host = Host::default();
    let shuffled: Vec<_> = (0..80).map(|n| [host.boxed(n * 37 % 71), small(n)]).collect();
    // SAFETY: the host frees nothing.
    let map = fail_each(&host, || unsafe {
        Map::from_entries(&mut shuffled.clone(), &mut shuffled.clone(), &host, &mut &host)
    });
    host.check(map, &model_of(&shuffled));
}
