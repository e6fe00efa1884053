//! Who may change a node in place, and when.

use map_tree::{Editor, Map, Tokens};
use term_abi::layout::tree_map::{COUNT, EDIT, ROOT};
use term_abi::word::{NIL, small};

use crate::host::{Host, Model, evens, key, slot};

/// An owned update of key 0.
fn set(host: &Host, map: Map, value: isize, tokens: &mut Tokens) -> Map {
    // SAFETY: the tests use the source no more as a map.
    unsafe { map.update_owned(small(0), small(value), tokens, host, &mut &*host) }.unwrap().unwrap()
}

/// A map whose stub holds the token of the path to key 0.
fn owned(host: &Host, tokens: &mut Tokens) -> (Map, Model) {
    let (map, model) = host.build(&evens(300));
    let other = set(host, map, -1, tokens);
    (set(host, other, 0, tokens), model)
}

#[test]
fn an_owned_update_consumes_its_source_and_then_reuses_the_stub() {
    let (host, tokens) = (Host::default(), &mut Tokens::new());
    let (source, mut model) = host.build(&evens(300));
    let first = set(&host, source, 1, tokens);
    assert_eq!([COUNT, ROOT].map(|index| slot(source.to_word(), index)), [0, NIL]);
    assert_eq!(host.verify(source.to_word()), Ok(()));

    let (second, allocations, _) = host.cost(|| set(&host, first, 2, tokens));
    assert_eq!((second.to_word(), allocations), (first.to_word(), 0));
    model.insert(key(small(0)), small(2));
    host.check(second, &model);
}

#[test]
fn nothing_older_than_a_collection_gets_a_pointer() {
    let (host, tokens) = (Host::default(), &mut Tokens::new());
    let (old, _) = owned(&host, tokens);
    tokens.expire_all();
    let snapshot = host.snapshot();
    let new = set(&host, old, 1, tokens);
    assert_ne!(new.to_word(), old.to_word());
    assert_eq!(slot(old.to_word(), ROOT), NIL);
    host.check_nodes_unchanged(&snapshot);
}

#[test]
fn whatever_shares_a_tree_takes_its_token() {
    let (host, tokens) = (Host::default(), &mut Tokens::new());
    let heap = &mut &host;
    for way in 0..8 {
        let (map, _) = owned(&host, tokens);
        let far = small(598);
        let other = host.build(&[[far, NIL]]).0;
        // SAFETY: the host frees nothing.
        let shared = unsafe {
            match way {
                0 => map.insert(far, NIL, &host, heap).unwrap(),
                1 => map.update(far, NIL, &host, heap).unwrap().unwrap(),
                2 => map.remove(far, &host, heap).unwrap().unwrap(),
                3 => map.update_many(&[[far, NIL]], tokens, &host, heap).unwrap().unwrap(),
                4 => map.merge(other, tokens, &host, heap).unwrap(),
                5 => other.merge(map, tokens, &host, heap).unwrap(),
                6 => map.merge(host.build(&[]).0, tokens, &host, heap).unwrap(),
                _ => Editor::begin(map, tokens).finish(heap).unwrap(),
            }
        };
        assert_eq!(slot(shared.to_word(), EDIT), 0);
        set(&host, map, 1, tokens);
        // SAFETY: only `map` was consumed.
        assert_eq!(unsafe { shared.get(small(0), &host) }, Ok(Some(small(0))), "way {way}");
    }
}

#[test]
fn a_parked_builder_keeps_its_token_until_a_collection() {
    let (host, tokens) = (Host::default(), &mut Tokens::new());
    let map = host.build(&evens(300)).0;
    let update = |builder: &mut Editor, n| {
        // SAFETY: the host frees nothing.
        host.cost(|| unsafe { builder.update(small(n), NIL, &host, &mut &host) }).1
    };
    // SAFETY: as above.
    let mut builder = unsafe { Editor::begin(map, tokens) };
    assert_eq!(update(&mut builder, 0), 1);
    builder = Host::park(builder, tokens, false);
    assert_eq!(update(&mut builder, 2), 0);
    builder = Host::park(builder, tokens, true);
    let snapshot = host.snapshot();
    assert_eq!([update(&mut builder, 4), update(&mut builder, 6)], [1, 0]);
    host.check_nodes_unchanged(&snapshot);
    assert_eq!(host.verify(builder.into_parts().0), Ok(()));
}

#[test]
fn without_tokens_updates_copy_until_a_restart() {
    let (host, tokens) = (Host::default(), &mut Tokens::with_remaining(1));
    assert!(!tokens.is_exhausted());
    let (mut map, mut model) = owned(&host, tokens);
    assert!(tokens.is_exhausted());
    assert_eq!(host.cost(|| map = set(&host, map, 1, tokens)).1, 0, "the last token works");

    tokens.expire_all();
    for value in 2..5 {
        let snapshot = host.snapshot();
        map = set(&host, map, value, tokens);
        host.check_nodes_unchanged(&snapshot);
    }
    // SAFETY: the host frees nothing.
    unsafe {
        let mut builder = Editor::begin(map, tokens);
        for n in [0, 2, 4] {
            let snapshot = host.snapshot();
            builder.update(small(n), NIL, &host, &mut &host).unwrap();
            host.check_nodes_unchanged(&snapshot);
        }
    }

    // The path that had the token has been copied, so no reachable cell carries one.
    tokens.restart();
    map = set(&host, map, 5, tokens);
    assert_eq!(host.cost(|| map = set(&host, map, 6, tokens)).1, 0);
    model.insert(key(small(0)), small(6));
    host.check(map, &model);
}
