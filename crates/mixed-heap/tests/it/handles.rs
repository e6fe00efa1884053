//! Handles as terms, and what cannot be done with them.

use std::collections::BTreeMap;

use runtime::{Error, ProcessOptions, Result, Scope, SendOptions, Sharing, Term, TermHasher, View};
use term_codec::etf::{self, EncodeError};
use term_codec::text::{self, WriteError};

use crate::{Table, cycle, heap};

#[test]
fn a_stale_or_foreign_handle_or_field_is_an_error() {
    let [mut own, mut other] = [(); 2].map(|()| heap(ProcessOptions::default()));
    let make = |heap: &mut mixed_heap::MixedHeap| {
        heap.enter(|_, objects| {
            cycle(objects, 1).map(|table| (table, objects.get(table).unwrap().0))
        })
        .unwrap()
    };
    let (stale, foreign) = (make(&mut own), make(&mut other));
    own.collect(&()).unwrap();
    // It takes the slots that the stale ones had.
    let live = make(&mut own);
    for (table, field) in [stale, foreign] {
        let root = own.enter(|scope, _| scope.root([table])).unwrap();
        assert_eq!(own.collect(&(live, table, field)).unwrap().objects.unwrap().live_objects, 2);
        own.enter(|scope, objects| {
            let (term, _) = scope.get(&root).unwrap().as_cons().unwrap();
            assert_eq!(objects.handle::<Table>(term), Err(Error::InvalidHandle));
            assert_eq!(objects.get(table).err(), Some(Error::InvalidHandle));
            assert_eq!(objects.load(field), Err(Error::InvalidHandle));
            assert_eq!(objects.store(field, (1, 2)), Err(Error::InvalidHandle));
        });
    }
    own.enter(|scope, objects| {
        assert_eq!(objects.handle::<u8>(scope.term(live.0).unwrap()), Err(Error::InvalidHandle));
        let reference = scope.reference_from_number(live.0.to_word()).unwrap();
        assert!(matches!(objects.handle::<Table>(reference), Err(Error::WrongType { .. })));
        assert_eq!(objects.get_pair_mut(live.0, live.0).err(), Some(Error::SameObject));
    });
}

/// `inside` alone and in each sort of cell, and last in terms that a copy sizes in its other ways.
fn wrappings<'h>(scope: &Scope<'h>, inside: Term<'h>) -> Result<Vec<Term<'h>>> {
    let (runtime, name) = (scope.runtime(), scope.runtime().atom("name")?);
    let shared = (0..14).try_fold(scope.term((1, 2.5))?, |half, _| scope.term((half, half)))?;
    let entries = Vec::from_iter(
        (0..100u8).map(|key| [Term::from(key), if key == 50 { inside } else { Term::NIL }]),
    );
    Ok(vec![
        inside,
        scope.term((1, inside))?,
        scope.term([inside])?,
        scope.cons(Term::NIL, inside)?,
        scope.map(&[[inside, Term::NIL]])?.into(),
        scope.map(&entries)?.into(),
        scope.fun(runtime.define_fun(name, name, 0, 1, 0)?, &[inside])?,
        scope.term((shared, inside))?,
    ])
}

#[test]
fn a_term_that_holds_an_object_does_not_leave_its_process() {
    let mut own = heap(ProcessOptions::default().min_heap_words(10_000));
    let mut other = own.process().runtime().spawn().unwrap();
    let address = other.address();
    own.enter(|scope, objects| {
        let table = scope.term(cycle(objects, 1)).unwrap();
        for (inside, error) in [(table, Some(Error::HoldsObject)), (Term::NIL, None)] {
            for term in wrappings(scope, inside).unwrap() {
                let errors = [
                    scope.send(&address, term).err(),
                    scope
                        .send_with(&address, term, SendOptions::default().sharing(Sharing::Keep))
                        .err(),
                    scope.send_to(address.pid(), term).err(),
                    scope.deliver(&mut other, term).err(),
                    scope.message(term).err(),
                    scope.persistent_terms().put(1, term).err(),
                    other.enter(|other| other.copy_from(scope, term).err()),
                ];
                assert_eq!(errors, [error; 7]);
                assert_eq!(
                    etf::encode(scope, term).err(),
                    error.and(Some(EncodeError::HoldsObject))
                );
            }
            assert_eq!(other.has_message(), error.is_none());
            assert!(error.is_none() || !other.wants_collection() && !scope.wants_collection());
        }
        let written = text::display(scope.term([table]).unwrap()).err();
        assert_eq!(written, Some(WriteError::NoSyntax("a mutable object")));
    });
}

#[test]
fn an_object_is_a_key_by_its_identity_after_all_other_terms() -> Result<()> {
    heap(ProcessOptions::default()).enter(|scope, objects| {
        let (mut model, mut map, hasher) = (BTreeMap::new(), scope.map(&[])?, TermHasher::new());
        let mut keys = vec![];
        for _ in 0..40 {
            let table = cycle(objects, 1)?;
            let (term, again) = (scope.term(table)?, scope.term(table)?);
            let (reference, binary) =
                (scope.reference_from_number(table.to_word())?, scope.binary(&[255; 9])?);
            assert!(
                term == again
                    && hasher.hash(term) == hasher.hash(again)
                    && reference < binary
                    && binary < term
            );
            assert!(matches!(term.view(), View::Object(number) if number == table.to_word()));
            for part in [term, reference, binary, scope.term([1])?] {
                keys.extend([part, scope.term((part, 1))?, scope.cons(Term::NIL, part)?]);
            }
        }
        for (value, &key) in keys.iter().enumerate() {
            model.insert(key, scope.term(value)?);
            map = map.insert(scope, key, model[&key])?;
        }
        assert!(map.iter().eq(model.iter().map(|(&key, &value)| (key, value))));
        assert!(model.iter().all(|(&key, &value)| map.get(key) == Ok(Some(value))));
        Ok(())
    })
}

#[test]
fn it_waits_for_messages_on_another_thread() {
    let mut heap = heap(ProcessOptions::default().stress(runtime::Stress::Full));
    let table = heap.enter(|_, objects| cycle(objects, [1.5])).unwrap();
    let (address, runtime) = (heap.process().address(), heap.process().runtime().clone());
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(!heap.has_message() && heap.poll_ready(&mut context).is_pending());
    let thread = std::thread::spawn(move || (heap.wait(None), heap));
    address.send_buffer(runtime.message(|heap| heap.term(1)).unwrap()).unwrap();
    let (has_message, mut heap) = thread.join().unwrap();
    assert!(has_message && heap.poll_ready(&mut context).is_ready());
    assert_eq!(crate::payload(&mut heap, table).unwrap(), "[1.5]");
}

#[test]
fn an_inspection_neither_ends_a_wait_nor_collects_without_the_fields() {
    let mut heap = heap(ProcessOptions::default());
    let table = heap.enter(|_, objects| cycle(objects, [1.5])).unwrap();
    let request = heap.process().address().inspect(|process| _ = process.collect()).unwrap();
    let (timeout, started) = (std::time::Duration::from_millis(20), runtime::clock::Instant::now());
    assert!(!heap.wait(timeout) && started.elapsed() >= timeout);
    assert!(request.cancel());
    assert_eq!(crate::payload(&mut heap, table).unwrap(), "[1.5]");
}
