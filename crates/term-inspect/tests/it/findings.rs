//! Which terms an analysis shows.

use runtime::{Scope, Term};
use term_inspect::Result;

use crate::support::{LARGE, WORD, analyse, largest, process_with, runtime};

type Build = for<'h> fn(&Scope<'h>) -> runtime::Result<Term<'h>>;

fn tree<'h>(s: &Scope<'h>, depth: u32) -> runtime::Result<Term<'h>> {
    if depth == 0 { s.term((0, 0)) } else { s.term((tree(s, depth - 1)?, tree(s, depth - 1)?)) }
}

#[test]
fn a_large_term_of_any_shape_is_shown_at_its_start_and_hides_no_smaller_leak() {
    let shapes: [(&str, Build); 4] = [
        ("list", |s| s.list_from_iter(0..5000)),
        ("map of 2000 keys", |s| {
            s.map_from_iter((0..2000).map(|key| (key, [key]))).map(Term::from)
        }),
        ("tuple of 2", |s| (0..4000).try_fold(Term::NIL, |rest, item| s.term((item, rest)))),
        ("tuple of 2", |s| tree(s, 11)),
    ];
    for (name, build) in shapes {
        let mut process = process_with(&runtime(), |s| {
            s.dictionary().put(1, build(s))?;
            s.registers().set(0, s.binary(&LARGE[..2500])?)
        });
        process.hibernate().unwrap();
        let found = largest(&analyse(&mut [&mut process]), 4);
        assert_eq!(found[0], format!("dictionary > key 1: {name}"));
        assert!(
            found.contains(&"registers > register 0: binary of 2500 bytes".into()),
            "{found:?}"
        );
    }
}

#[test]
fn a_retained_size_is_exact_and_a_shared_tail_is_its_own_finding() -> Result<()> {
    let mut process = process_with(&runtime(), |s| {
        let tail = s.list_from_iter(0..1000)?;
        let before = |count| (0..count).try_fold(tail, |rest, _: i32| s.cons(Term::NIL, rest));
        s.registers().store([before(5)?]);
        s.dictionary().put(1, before(700)?).map(drop)
    });
    process.hibernate()?;
    let findings = analyse(&mut [&mut process]).largest(3)?;
    let lists = findings.iter().filter(|found| found.name == "list");
    let lists: Vec<_> =
        lists.map(|it| (it.path[2..].join(" > "), it.retained_bytes as usize)).collect();
    assert_eq!(
        lists,
        [("register 0 > from item 6".into(), 2000 * WORD), ("key 1".into(), 1400 * WORD)]
    );
    Ok(())
}

#[test]
fn a_long_path_loses_its_middle() -> Result<()> {
    let runtime = runtime();
    let binary = runtime.binary_from_vec(LARGE.to_vec()).unwrap();
    let deep = || {
        process_with(&runtime, |s| {
            let slice = s.slice(s.term(&binary)?, 0, 100)?;
            s.registers().set(0, (0..100).try_fold(slice, |inner, _| s.term((inner,)))?)
        })
    };
    let path = analyse(&mut [&mut deep(), &mut deep()]).largest(1)?.remove(0).path;
    assert_eq!((path.len(), &*path[2], &*path[12]), (25, "register 0", "81 more"));
    assert_eq!(path[23], "sliced from (binary of 100 bytes)");
    Ok(())
}

#[test]
fn growth_follows_paths_through_collections_and_a_map_that_changes_shape() -> Result<()> {
    let mut process = runtime().spawn()?;
    let mut with = |keys: usize, items: usize| {
        let filled = process.enter(|s| {
            let entry = |key| (key, s.list_from_iter(0..if key == 7 { items } else { 1 }));
            s.dictionary().put(1, s.map_from_iter((0..keys).map(entry)))?;
            s.dictionary().put(2, s.binary(LARGE)).map(drop)
        });
        filled.and_then(|()| process.hibernate()).unwrap();
        analyse(&mut [&mut process])
    };
    let (old, new) = (with(10, 1000), with(50, 3000));
    let grown = new.grown_since(&old, 1)?.remove(0);
    assert_eq!(grown.path[1..], ["dictionary", "key 1", "key 7"]);
    assert_eq!(
        [grown.grown_bytes, grown.retained_bytes],
        [4000, 6000].map(|it| (it * WORD) as u64)
    );
    assert_eq!(new.grown_since(&new, 10)?, []);
    Ok(())
}
