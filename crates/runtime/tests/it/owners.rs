//! Atoms, identifiers and handles belong to one runtime or process.

use runtime::{Error, Limit, Result, Runtime, RuntimeOptions, Term};

use crate::support::with_runtime;

#[test]
fn a_handle_of_another_runtime_is_refused_also_after_it_has_ended() -> Result<()> {
    let (ours, theirs) = (Runtime::new(Default::default())?, Runtime::new(Default::default())?);
    let (mut process, mut stranger) = (ours.spawn()?, theirs.spawn()?);
    let (atom, port, pid) = (theirs.atom("only theirs")?, theirs.new_port()?, stranger.pid());
    let (fun, record) =
        (theirs.define_fun(atom, atom, 0, 0, 0)?, theirs.define_record(atom, atom, true, &[])?);
    let (literal, root) = stranger.enter(|scope| (scope.literal([1.5]), scope.root([1.5])));
    let (literal, root) = (literal?, root?);
    let held = (theirs.binary_from_vec(vec![0; 100])?, theirs.atomics(1)?);
    process.enter(|scope| {
        let (address, message) = (stranger.address(), theirs.message(|heap| heap.term([1]))?);
        assert_eq!(scope.send(&address, 1), Err(Error::WrongOwner));
        assert_eq!(scope.deliver(&mut stranger, 1), Err(Error::WrongOwner));
        assert_eq!(scope.term(&message), Err(Error::WrongOwner));
        assert_eq!(scope.address().send_buffer(message).unwrap_err().error, Error::WrongOwner);
        stranger
            .enter(|there| assert_eq!(scope.copy_from(there, Term::OK), Err(Error::WrongOwner)));
        drop((stranger, theirs, address));
        let handles = [scope.term(atom), scope.term(port), scope.term(pid), scope.term(literal)];
        let others =
            [scope.fun(fun, &[]), scope.record(record, &[]), scope.get(&root), scope.term(&held.0)];
        assert_eq!([handles, others], [[Err(Error::WrongOwner); 4]; 2]);
        assert_eq!(scope.term(&held.1), Err(Error::WrongOwner));
        assert_eq!(scope.set(&root, 1), Err(Error::WrongOwner));
        assert_eq!(ours.atom_name(atom), Err(Error::WrongOwner));
        Ok(())
    })
}

#[test]
fn a_process_keeps_its_runtime_and_names_outlive_other_runtimes() -> Result<()> {
    let (first, second) = (Runtime::new(Default::default())?, Runtime::new(Default::default())?);
    let mut process = second.spawn()?;
    let root = process.enter(|scope| scope.root(scope.atom("known to both")))?;
    (0..1000).try_for_each(|number| first.atom(&format!("filler {number}")).map(drop))?;
    first.atom("known to both")?;
    drop((first, second));
    process.enter(|scope| {
        (0..1000).try_for_each(|number| scope.atom(&format!("reuses {number}")).map(drop))?;
        assert_eq!(scope.get(&root)?.as_atom(), Some("known to both"));
        assert_eq!(scope.runtime().existing_atom("filler 1"), None);
        Ok(())
    })
}

#[test]
fn atoms_are_limited_in_length_and_number() {
    with_runtime(RuntimeOptions::default().max_atoms(8), |runtime| {
        let fixed =
            ["false", "true", "undefined", "ok", "error"].map(|name| runtime.atom(name).unwrap());
        assert!([Term::FALSE, Term::TRUE, Term::UNDEFINED, Term::OK, Term::ERROR] == fixed);
        let too_long = Error::LimitExceeded { limit: Limit::AtomLength, asked: 256, allowed: 255 };
        assert_eq!(runtime.atom(&"é".repeat(256)), Err(too_long));
        assert_eq!(runtime.atom_name(runtime.atom(&"é".repeat(255))?)?, "é".repeat(255));
        let last = runtime.atom("last")?;
        assert_eq!(
            runtime.atom("more"),
            Err(Error::LimitExceeded { limit: Limit::Atoms, asked: 9, allowed: 8 })
        );
        assert_eq!((runtime.atom("last")?, runtime.atom_count()), (last, 8));
        Ok(())
    });
}

#[test]
fn threads_intern_and_read_the_same_atoms_while_the_table_grows() {
    with_runtime(Default::default(), |runtime| {
        let intern = || {
            let mut process = runtime.spawn().unwrap();
            let names = (0..2000).map(|number| format!("concurrent {number}"));
            let checked = |name: String| {
                process
                    .enter(|scope| assert_eq!(scope.atom(&name).unwrap().as_atom(), Some(&*name)));
                runtime.atom(&name).unwrap()
            };
            names.map(checked).collect::<Vec<_>>()
        };
        std::thread::scope(|threads| {
            let other = threads.spawn(intern);
            assert_eq!(intern(), other.join().unwrap());
        });
        Ok(())
    });
}

#[test]
fn identifiers_are_never_reused_and_are_known_to_their_runtime() -> Result<()> {
    let runtimes = [Runtime::new(Default::default())?, Runtime::new(Default::default())?];
    let mut seen = std::collections::BTreeSet::new();
    for round in 0..200 {
        let (own, other) = (&runtimes[round % 2], &runtimes[1 - round % 2]);
        let pid = own.spawn()?.pid();
        assert!(seen.insert(pid));
        assert_eq!(
            (own.pid_from_number(pid.number()), other.pid_from_number(pid.number())),
            (Some(pid), None)
        );
        assert_eq!(own.pid_from_number(pid.number() + 1), None);
    }
    runtimes[0].spawn()?.enter(|scope| {
        assert_ne!(scope.new_reference()?, scope.new_reference()?);
        Ok(())
    })
}

#[test]
fn a_raw_word_is_admitted_only_if_it_is_a_term_of_the_heap() {
    with_runtime(Default::default(), |runtime| {
        let (mut process, mut other) = (runtime.spawn()?, runtime.spawn()?);
        let foreign = other.enter(|scope| scope.term([1]).map(Term::to_word))?;
        process.enter(|scope| {
            let triple = scope.term((1, 2, 3))?;
            assert_eq!(scope.admit(triple.to_word())?, triple);
            // The last is a well-formed cons inside the tuple, which only the exact check sees through.
            let inside = triple.to_word() - 1 + size_of::<usize>();
            for word in [0, foreign, 0x0b | 0x3ff_ffff << 6, triple.to_word() - 1, inside] {
                assert!(matches!(scope.admit(word), Err(Error::CorruptHeap(_))), "{word:#x}");
            }
            Ok(())
        })
    });
}

#[test]
fn a_root_is_refused_by_every_other_process_of_its_runtime() {
    with_runtime(Default::default(), |runtime| {
        let (mut owner, mut other) = (runtime.spawn()?, runtime.spawn()?);
        let root = owner.enter(|scope| scope.root([1.5]))?;
        other.enter(|scope| assert_eq!(scope.get(&root), Err(Error::WrongOwner)));
        drop(owner);
        for mut process in [other, runtime.spawn()?] {
            process.enter(|scope| assert_eq!(scope.get(&root), Err(Error::WrongOwner)));
        }
        Ok(())
    });
}

#[test]
fn the_fields_of_records_count_towards_the_limit_on_definitions() {
    with_runtime(RuntimeOptions::default().max_definitions(5), |runtime| {
        let names =
            (0..100).map(|number| runtime.atom(&number.to_string())).collect::<Result<Vec<_>>>()?;
        runtime.define_record(names[0], names[0], true, &names)?;
        let refusal = Error::LimitExceeded { limit: Limit::Definitions, asked: 8, allowed: 5 };
        assert_eq!(runtime.define_record(names[0], names[1], true, &names), Err(refusal));
        Ok(())
    });
}

#[test]
fn a_definition_that_is_made_again_is_the_latest() {
    with_runtime(Default::default(), |runtime| {
        let name = runtime.atom("f")?;
        let [first, _, again] =
            [1, 2, 1].map(|host| runtime.define_export(name, name, 0, host).ok());
        assert!(first == again && runtime.existing_export(name, name, 0) == again);
        Ok(())
    });
}

#[test]
fn the_default_limits_are_those_of_the_manual() {
    let words = if size_of::<usize>() == 8 { 134_217_728 } else { 16_777_216 };
    let expected =
        format!("max_message_words: {words}, max_atoms: 1048576, max_definitions: 1048576");
    assert!(format!("{:?}", RuntimeOptions::default()).contains(&expected));
}

#[test]
fn a_name_is_freed_with_the_last_runtime_that_has_it() -> Result<()> {
    const NAMES: isize = 200;
    let _keeps_the_node_name = Runtime::new(Default::default())?;
    let runtimes = [Runtime::new(Default::default())?, Runtime::new(Default::default())?];
    for number in 0..NAMES {
        for runtime in &runtimes {
            runtime.atom(&format!("{number:~<255}"))?;
        }
    }
    let [first, last] = runtimes.map(|runtime| -testkit::retained_bytes(|| drop(runtime)).1);
    assert_eq!(last - first, NAMES * 255);
    Ok(())
}
