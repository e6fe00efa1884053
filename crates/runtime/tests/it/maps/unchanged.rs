//! An update that changes nothing gives the same map, and allocates nothing.

use runtime::{Map, Result, Scope, Term, raw};

use super::{evens, in_scope, used_words};

type Update = for<'h> fn(&Scope<'h>, Map<'h>, Map<'h>) -> Result<Map<'h>>;

/// Each gets a map in which 2 has the value 1, and an empty one.
const UPDATES: [Update; 9] = [
    |scope, map, _| map.insert(scope, 2, 1),
    |scope, map, _| map.update(scope, 2, 1),
    |scope, map, _| map.remove(scope, 3),
    |scope, map, empty| map.merge(scope, empty),
    |scope, map, empty| empty.merge(scope, map),
    |scope, map, _| map.merge(scope, map),
    |scope, map, _| map.update_many(scope, &[]),
    |scope, map, _| map.update_many(scope, &[[2u8, 1].map(Term::from), [4u8, 2].map(Term::from)]),
    |scope, map, _| {
        let mut builder = map.builder(scope);
        builder.insert(2, 1)?;
        builder.update(4, 2)?;
        builder.remove(3)?;
        Ok(builder.finish()?)
    },
];

fn word(map: Map<'_>) -> usize {
    Term::from(map).to_word()
}

#[test]
fn in_every_form_and_place() {
    in_scope(|scope| {
        let (flat, tree, empty) = (evens(scope, 20)?, evens(scope, 300)?, scope.map(&[])?);
        let shape = scope.map_shape(&[2u8, 4].map(Term::from))?;
        let shaped = scope.shaped_map(&shape, &[1u8, 2].map(Term::from))?;
        let literal = scope.term(scope.literal(tree)?)?.to()?;
        let before = used_words(scope);
        for map in [flat, tree, shaped, literal] {
            for (number, update) in UPDATES.iter().enumerate() {
                assert_eq!(word(update(scope, map, empty)?), word(map), "update {number}");
            }
        }
        // SAFETY: only the result is used from here on.
        let owned = unsafe { raw::insert_owned(scope, tree, 2u8.into(), 1u8.into()) }?;
        assert_eq!((word(owned), used_words(scope)), (word(tree), before));
        Ok(())
    });
}

/// A compiler takes the result of an update for a new map, and may give either to an owned update.
#[test]
fn an_owned_update_of_the_result_spares_the_source() {
    in_scope(|scope| {
        for update in UPDATES {
            // SAFETY: each source is a temporary, and `source` is not what `result` names in the program.
            unsafe {
                let source = raw::insert_owned(scope, evens(scope, 300)?, 0u8.into(), Term::NIL)?;
                let result = update(scope, source, scope.map(&[])?)?;
                let changed = raw::update_owned(scope, result, 0u8.into(), Term::OK)?;
                assert_eq!(source.get(0u8.into())?, Some(Term::NIL));
                assert_eq!(changed.get(0u8.into())?, Some(Term::OK));
            }
        }
        Ok(())
    });
}
