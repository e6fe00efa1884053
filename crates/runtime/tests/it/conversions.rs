//! The standard library's types as terms, and what derived conversions stand on.

use std::collections::{BTreeMap, HashMap, HashSet};

use runtime::convert::Names;
use runtime::{Atom, Error, Reference, Result, Runtime, Term};

use crate::support::in_every_mode;

fn runtime() -> Runtime {
    Runtime::new(Default::default()).unwrap()
}

#[test]
fn containers_go_there_and_back() {
    type All = (Vec<Option<u8>>, [Result<Box<f32>, bool>; 2], BTreeMap<i8, HashMap<char, ()>>);
    let inner = HashMap::from([('a', ())]);
    let all: All = (vec![None, Some(1)], [Ok(Box::new(0.5)), Err(true)], [(-1, inner)].into());
    in_every_mode(|runtime| {
        runtime.spawn()?.enter(|scope| {
            let term = scope.term(&all)?;
            assert_eq!(term.to_string(), "{[nil,1],[{ok,0.5},{error,true}],#{-1 => #{97 => {}}}}");
            assert_eq!(term.to::<All>()?, all);
            assert_eq!(scope.term((Some(Box::new(1)), all.2.clone()))?, scope.term((1, &all.2))?);
            assert_eq!(Term::UNDEFINED.to(), Ok(None::<u8>));
            // A result of the runtime's is still its value.
            assert_eq!(scope.term(Ok(1))?.to(), Ok(1));
            Ok(())
        })
    });
}

#[test]
fn a_binary_is_read_as_bytes() -> Result<()> {
    runtime().spawn()?.enter(|scope| {
        let binary = scope.binary(&[1; 100])?;
        assert_eq!(binary.to::<&[u8]>()?, [1; 100]);
        assert_eq!((binary.to(), binary.to()), (Ok(vec![1u8; 100]), Ok([1u8; 100])));
        let unaligned = scope.slice_bits(binary, 1, 8 * 99)?;
        assert_eq!(unaligned.to(), Ok(vec![2u8; 99]));
        assert!(unaligned.to::<&[u8]>().is_err());
        assert!(scope.slice_bits(binary, 0, 9)?.to::<Vec<u8>>().is_err());
        assert!(scope.binary(&[])?.to::<Vec<u16>>().is_err());
        assert_eq!(binary.to::<[u8; 2]>(), Err(Error::WrongLength { expected: 2 }));
        Ok(())
    })
}

#[test]
fn an_error_is_short_and_stays_text() -> Result<()> {
    runtime().spawn()?.enter(|scope| {
        let map = scope.term(HashMap::from([("\x1b[2J", 1e300)]))?;
        assert_eq!(
            map.decode::<HashMap<&str, f32>>().unwrap_err().to_string(),
            r#"at [<<"\u{1b}[2J">>]: expected a float that fits f32, found 1.0e300"#
        );
        assert_eq!(map.decode::<HashMap<u8, f32>>().unwrap_err().place().path(), ".(key)");
        for long in [scope.term("é".repeat(999))?, scope.term([0; 999])?] {
            let error = long.decode::<bool>().unwrap_err();
            assert!(error.place().found().unwrap().chars().count() < 70);
        }
        Ok(())
    })
}

#[test]
fn an_atom_from_a_term_stands_for_its_name() -> Result<()> {
    let (first, second) = (runtime(), runtime());
    let read: Atom = first.spawn()?.enter(|scope| scope.atom("read from a term")?.to())?;
    assert!(HashSet::from([first.atom("read from a term")?]).contains(&read));
    assert_eq!(first.atom_name(read), Ok("read from a term"));
    let as_term = |runtime: &Runtime| runtime.spawn()?.enter(|scope| scope.term(read).map(drop));
    assert_eq!((as_term(&first), as_term(&second)), (Ok(()), Err(Error::WrongOwner)));
    drop(first);
    // One of these is likely to get its number.
    (0..100).try_for_each(|number| second.atom(&format!("successor {number}")).map(drop))?;
    assert_eq!(as_term(&second), Err(Error::WrongOwner));
    Ok(())
}

#[test]
fn addresses_and_references_are_keys() -> Result<()> {
    let mut process = runtime().spawn()?;
    let addresses = [process.address(), process.address()];
    assert_eq!(addresses.iter().collect::<HashSet<_>>().len(), 1);
    process.enter(|scope| {
        let [one, other] =
            [scope.new_reference()?.to::<Reference<'_>>()?, scope.new_reference()?.to()?];
        let same = scope.reference_from_number(one.number())?.to()?;
        assert!(one == same && one != other);
        Ok(())
    })
}

#[test]
fn names_follow_the_runtime_and_prepare_each_once() -> Result<()> {
    let (sorted, unsorted) = (Names::new(&["aa", "bb"]), Names::new(&["bb", "aa"]));
    let mut processes = [runtime().spawn()?, runtime().spawn()?];
    let (turns, mut sizes) = (1000, Vec::new());
    for turn in 0..turns {
        let process = &mut processes[turn % 2];
        process.enter(|scope| {
            let map = sorted.map(scope, [Term::OK, Term::NIL])?;
            assert_eq!(map.to_string(), "#{aa => ok,bb => []}");
            assert_eq!(unsorted.map(scope, [Term::NIL, Term::OK])?, map);
            assert_eq!(unsorted.values(map)?, [Some(Term::NIL), Some(Term::OK)]);
            assert_eq!(sorted.values(scope.map(&[])?)?, [None; 2]);
            assert!(sorted.atom(scope, 2).is_err());
            Ok::<_, Error>(())
        })?;
        process.verify()?;
        process.collect()?;
        sizes.push(process.runtime().memory_bytes());
    }
    assert_eq!(sizes[10], sizes[turns - 2]);
    Ok(())
}

#[test]
fn a_lack_of_memory_while_preparing_names_is_an_error() {
    testkit::fail_each_allocation(
        || (runtime().spawn().unwrap(), Names::new(&["cc", "dd"])),
        |(process, names)| process.enter(|scope| names.map(scope, [Term::OK; 2]).map(drop)),
        |(mut process, names), outcome, refused| {
            assert!(outcome.is_ok() || refused && outcome == Err(Error::OutOfMemory));
            let again =
                process.enter(|scope| names.map(scope, [Term::OK; 2]).map(|it| it.to_string()));
            assert_eq!(again.unwrap(), "#{cc => ok,dd => ok}");
        },
    );
}

#[test]
fn a_program_can_have_its_own_conversion_for_a_box_of_its_type() {
    #[derive(Debug, PartialEq)]
    struct Local(&'static str);
    impl runtime::FromTerm<'_> for Local {
        fn from_term(_: Term<'_>) -> Result<Local> {
            Ok(Local("plain"))
        }
    }
    impl runtime::FromTerm<'_> for Box<Local> {
        fn from_term(_: Term<'_>) -> Result<Box<Local>> {
            Ok(Box::new(Local("boxed")))
        }
    }
    assert_eq!(Term::NIL.to(), Ok(Local("plain")));
    assert_eq!(Term::NIL.to(), Ok(Some(Box::new(Local("boxed")))));
}

#[test]
fn an_atom_never_equals_a_name_that_gets_its_number_later() -> Result<()> {
    // Other tests take freed numbers too, so each round has many names, and the rounds go on until
    // a number has come round.
    let atoms = |round: usize| -> Result<Vec<(usize, [Atom; 2])>> {
        Runtime::new(Default::default())?.spawn()?.enter(|scope| {
            let both = |index| {
                let term = scope.atom(&format!("a name with a long start {round} {index}"))?;
                Ok((term.to_word(), [scope.atom_handle(term)?, term.to()?]))
            };
            (0..20).map(both).collect()
        })
    };
    let (mut earlier, mut reused) = (Vec::new(), 0);
    for round in 0..200 {
        let now = atoms(round)?;
        for (word, [own, read]) in &now {
            assert_eq!(own, read);
            for (_, old) in earlier.iter().filter(|(old, _): &&(usize, [Atom; 2])| old == word) {
                assert!(!old.contains(own) && !old.contains(read));
                reused += 1;
            }
        }
        if reused > 0 {
            return Ok(());
        }
        earlier.extend(now);
    }
    panic!("no number was used again");
}
