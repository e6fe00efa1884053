//! What is in a snapshot, and under which names.

use std::io;
use std::time::Duration;

use runtime::{ProcessOptions, Scope, Stress, Term};
use term_inspect::{Analysis, Error, Inspector, Result, Snapshot, SnapshotOptions};
use term_table::Table;

use crate::support::*;

type Place = for<'h> fn(&Scope<'h>, Term<'h>) -> runtime::Result<()>;

fn in_register<'h>(s: &Scope<'h>, term: impl runtime::IntoTerm<'h>) -> runtime::Result<()> {
    s.registers().set(0, s.term(term)?)
}

thread_local! {
    static KEPT: std::cell::Cell<Option<runtime::Root>> = const { std::cell::Cell::new(None) };
}

const PLACES: &[(&str, Place)] = &[
    ("registers > register 0", |s, it| in_register(s, it)),
    ("registers > failure", |s, it| {
        s.set_failure(Some(it));
        Ok(())
    }),
    ("registers > suspended state", |s, it| {
        s.set_suspended(Some(it));
        Ok(())
    }),
    ("stack > frame 1 slot 2", |s, it| {
        s.stack().push([], [7])?;
        s.stack().push([Term::NIL, Term::NIL, it], [7])?;
        (0..2).try_for_each(|_| s.stack().push([Term::NIL], []))
    }),
    ("dictionary > key {user,7}", |s, it| s.dictionary().put((s.atom("user"), 7), it).map(drop)),
    ("dictionary > a key", |s, it| s.dictionary().put(it, 1).map(drop)),
    ("roots > root 0", |s, it| s.root(it).map(|root| KEPT.set(Some(root)))),
    ("mailbox > message 2", |s, it| s.send(&s.address(), 1).and(s.send(&s.address(), it))),
    ("mailbox > message 1", |s, it| s.send(&s.address(), it).and(s.mailbox().peek()).map(drop)),
    ("mailbox > message 1", |s, it| {
        let mut envelope = s.envelope(&s.address(), (1, Term::NIL))?;
        envelope.set_last(&s.message(it)?)?;
        Ok(envelope.post().map(drop)?)
    }),
    ("key config", |s, it| s.persistent_terms().put(s.atom("config"), it)),
    ("registers > register 0 > element 3", |s, it| in_register(s, (1, [2], it))),
    ("registers > register 0 > item 3", |s, it| in_register(s, [Term::NIL, Term::NIL, it])),
    ("registers > register 0 > tail", |s, it| in_register(s, s.cons(Term::NIL, it))),
    ("registers > register 0 > key 5", |s, it| {
        in_register(s, s.map_from_iter([(4, Term::NIL), (5, it)]))
    }),
    ("registers > register 0 > key 321", |s, it| {
        in_register(
            s,
            s.map_from_iter((0..600).map(|n| (n, if n == 321 { it } else { Term::NIL }))),
        )
    }),
    ("registers > register 0 > key k321", |s, it| {
        let entry = |n| (s.atom(&format!("k{n}")), if n == 321 { it } else { Term::NIL });
        in_register(s, s.map_from_iter((0..600).map(entry)))
    }),
    ("registers > register 0 > key b", |s, it| {
        let shape = s.map_shape(&[s.atom("a")?, s.atom("b")?])?;
        in_register(s, s.shaped_map(&shape, &[Term::NIL, it]))
    }),
    ("registers > register 0 > field body", |s, it| {
        let [name, head, body] =
            ["page", "head", "body"].map(|name| s.runtime().atom(name).unwrap());
        let page = s.runtime().define_record(name, name, true, &[head, body])?;
        in_register(s, s.record(page, &[Term::NIL, it]))
    }),
    ("registers > register 0 > captured 1", |s, it| {
        let name = s.runtime().atom("f")?;
        in_register(s, s.fun(s.runtime().define_fun(name, name, 0, 1, 0)?, &[it]))
    }),
];

#[test]
fn each_root_and_each_edge_has_its_name() {
    for (path, place) in PLACES {
        let mut process = process_with(&runtime(), |s| place(s, s.binary(&[0; 1 << 20])?));
        let found = largest(&analyse(&mut [&mut process]), 1);
        assert_eq!(found, [format!("{path}: binary of 1048576 bytes")]);
    }
}

#[test]
fn a_whole_runtime_has_its_tables_and_those_who_do_not_answer() -> Result<()> {
    let runtime = runtime();
    let table = Table::new(&runtime, Default::default())?;
    table.set_label("users")?;
    let stuck = process_with(&runtime, |s| {
        table.insert(s, (7, s.binary(LARGE)))?;
        (0..500).try_for_each(|n| s.send(&s.address(), n))
    });
    let inspector = Inspector::new(&runtime).patience(Duration::ZERO);
    let file = written(inspector.snapshot(Default::default()));
    let findings = Analysis::read(file.as_bytes())?.largest(2)?;
    assert_eq!(findings[0].path, ["table 1 users", "key 7", "element 2"]);
    assert_eq!(findings[1].path, [&format!("process {}", stuck.pid()), "mailbox"]);
    assert_eq!(findings[1].retained_bytes, stuck.address().backlog().bytes as u64);
    Ok(())
}

#[test]
fn a_snapshot_of_one_process_has_no_other() -> Result<()> {
    let runtime = runtime();
    let all = [0; 2].map(|_| Waiting::new(runtime.spawn().unwrap()));
    let file = written(patient(&runtime).snapshot_of(all[1].0.pid(), Default::default()));
    assert_eq!(all.each_ref().map(|it| file.contains(&it.0.pid().to_string())), [false, true]);
    let empty = written(Snapshot::new(&runtime, Default::default()));
    assert_eq!(Analysis::read(empty.as_bytes())?.largest(10)?, []);
    Ok(())
}

#[test]
fn what_is_shared_is_counted_once_and_retained_by_no_holder() -> Result<()> {
    let runtime = runtime();
    let binary = runtime.binary_from_vec(LARGE.to_vec()).unwrap();
    let literal = runtime.spawn()?.enter(|s| {
        s.persistent_terms().put(1, s.list_from_iter(0..20_000))?;
        s.literal(s.list_from_iter(0..15_000))
    })?;
    let holder = || {
        process_with(&runtime, |s| {
            in_register(s, (&binary, literal, s.persistent_terms().get(1)?.unwrap()))
        })
    };
    let analysis = analyse(&mut [&mut holder(), &mut holder()]);
    let shared = (LARGE.len() + 35_000 * 2 * WORD) as u64;
    assert!((shared..shared + 10_000).contains(&analysis.total_bytes()));
    let findings = analysis.largest(4)?;
    let names: Vec<_> = findings.iter().map(|found| &*found.name).collect();
    assert_eq!(names[..3], ["list", "literals", "buffer"]);
    assert_eq!(findings[0].path, ["persistent terms", "key 1"]);
    assert!(findings[3].retained_bytes < 5000);
    Ok(())
}

#[test]
fn contents_are_left_out_unless_they_are_asked_for() {
    let mut process = process_with(&runtime(), |s| {
        let long = s.binary("secret-1".repeat(20).as_bytes())?;
        let keys = [s.term("secret-2")?, s.term((1, ("secret-3",)))?, s.term(('s', ['s', 'e']))?];
        s.dictionary().put("secret-4", s.map_from_iter(keys.map(|key| (key, long)))).map(drop)
    });
    let shown = ["secret-1", "secret-2", "115,101,99,114,101,116,45,51", "secret-4", "[115,101]"];
    for contents in [false, true] {
        let file = file_of(&mut [&mut process], SnapshotOptions::default().contents(contents));
        assert_eq!(shown.map(|text| file.contains(text)), [contents; 5]);
    }
}

#[test]
fn the_name_of_a_sort_of_term_is_written_once_among_any_number_of_keys() {
    let mut process = process_with(&runtime(), |s| {
        in_register(s, s.map_from_iter((0..5000).map(|key| (key, [key]))))
    });
    assert_eq!(file_of(&mut [&mut process], Default::default()).matches("\"list\"").count(), 1);
}

#[test]
fn garbage_is_listed_on_request_and_takes_nothing_from_the_living() -> Result<()> {
    let mut process = process_with(&runtime(), |s| {
        let live = s.binary(LARGE)?;
        s.term((live, s.binary(&[0; 50_000])))?;
        in_register(s, live)
    });
    let live = "registers > register 0: binary of 100000 bytes";
    assert!(!largest(&analyse(&mut [&mut process]), 10).concat().contains("50000"));
    let file = file_of(&mut [&mut process], SnapshotOptions::default().garbage(true));
    let found = largest(&Analysis::read(file.as_bytes())?, 2);
    assert_eq!(found, [live, "garbage > no root > element 2: binary of 50000 bytes"]);
    Ok(())
}

#[test]
fn a_heap_in_the_middle_of_a_cycle_and_a_parked_builder_are_read_whole() -> Result<()> {
    // Under stress even a small heap has chunks, and a cycle is always under way.
    let options = ProcessOptions::default().bounded_pauses(true).stress(Stress::Minor);
    let mut process = runtime().spawn_with(options)?;
    let _parked = process.enter(|s| {
        let mut builder = s.map(&[])?.builder(s);
        (0..100).try_for_each(|key| builder.insert(key, [key]).map(drop))?;
        runtime::Result::<_>::Ok(builder.park(s)?)
    })?;
    for round in 0..20 {
        process.enter(|s| s.dictionary().put(round % 2, s.list_from_iter(0..300)).map(drop))?;
        process.safepoint();
        let snapshot = Snapshot::new(process.runtime(), SnapshotOptions::default().garbage(true));
        snapshot.add(&mut process.inspect());
        let total = Analysis::read(written(snapshot).as_bytes())?.total_bytes();
        let info = process.address().info()?;
        assert_eq!(total, (info.heap_bytes + info.side_table_bytes) as u64);
    }
    Ok(())
}

#[test]
fn garbage_can_be_read_whatever_has_become_of_what_it_held() -> Result<()> {
    for bounded in [false, true] {
        // Under stress, what is freed is poisoned.
        let options = ProcessOptions::default().bounded_pauses(bounded).stress(Stress::Minor);
        let mut process = runtime().spawn_with(options)?;
        for round in 0..if cfg!(termheap_slow) { 4u8 } else { 10 } {
            process.enter(|s| {
                s.persistent_terms().put(0, [round; 9])?;
                let grown = (0..5).try_fold(s.binary(&LARGE[..99])?, |start, _| {
                    s.append_bits(start, (&[round; 99]).into())
                })?;
                let mut builder = s.map(&[])?.builder(s);
                (0..70).try_for_each(|key| builder.insert((key, grown), [key]).map(drop))?;
                let cut = [Ok(grown), Err(runtime::Error::NoSuchKey)];
                assert!(s.tuple_from_iter(cut).is_err() && s.list_from_iter(cut).is_err());
                let map = (round % 2 == 0).then(|| builder.finish()).transpose()?;
                let (pinned, slice) = (s.persistent_terms().get(0)?, s.slice_bits(grown, 3, 4000)?);
                let kept = (pinned.unwrap(), slice, map.map_or(Term::NIL, Term::from));
                s.dictionary().put(round % 3, kept).map(drop)
            })?;
            let options = SnapshotOptions::default().garbage(true).contents(true);
            let snapshot = Snapshot::new(process.runtime(), options);
            snapshot.add(&mut process.inspect());
            let total = Analysis::read(written(snapshot).as_bytes())?.total_bytes();
            assert!(total >= process.address().info()?.heap_bytes as u64);
            process.safepoint();
        }
    }
    Ok(())
}

#[test]
#[cfg(not(termheap_slow))]
fn the_memory_that_writing_takes_is_a_small_part_of_the_heap() -> Result<()> {
    let peak = |items: usize| {
        let mut process = process_with(&runtime(), |s| {
            in_register(s, s.map_from_iter((0..items).map(|key| (key, [key; 4]))))
        });
        process.collect().unwrap();
        let snapshot = Snapshot::new(process.runtime(), Default::default());
        let ((), peak) = testkit::peak_bytes(|| {
            snapshot.add(&mut process.inspect());
            snapshot.write(io::sink()).unwrap();
        });
        (peak, process.stats().heap.used_words * WORD)
    };
    // The spools have a fixed size in memory, which the smaller heap fills too.
    let (small, large) = (peak(25_000), peak(60_000));
    assert!(large.0.saturating_sub(small.0) < (large.1 - small.1) / 10, "{small:?} {large:?}");
    Ok(())
}

#[test]
fn a_failure_is_kept_until_the_snapshot_is_written() -> Result<()> {
    let mut process = process_with(&runtime(), |s| in_register(s, s.list_from_iter(0..30_000)));
    let folder = tempfile::tempdir()?;
    let nowhere = SnapshotOptions::default().spool_folder(folder.path().join("absent"));
    let (unspooled, foreign) =
        (Snapshot::new(process.runtime(), nowhere), Snapshot::new(&runtime(), Default::default()));
    [&unspooled, &foreign].iter().for_each(|snapshot| snapshot.add(&mut process.inspect()));
    assert!(matches!(unspooled.write(io::sink()), Err(Error::Io(_))));
    assert!(matches!(foreign.write(io::sink()), Err(Error::Runtime(runtime::Error::WrongOwner))));
    let empty = Snapshot::new(process.runtime(), Default::default());
    assert!(matches!(empty.clone().write(&mut [0; 100][..]), Err(Error::Io(_))));
    assert!(empty.write(io::sink()).is_err_and(|error| error.to_string().contains("already")));
    Ok(())
}
