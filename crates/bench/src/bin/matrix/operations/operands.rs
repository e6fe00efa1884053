//! The operands of each kind. `matrix_operations:operands/2` makes the same.

use anyhow::{Result, bail};
use runtime::{Scope, Term};
use term_codec::text::parse;
use term_ops::{Context, atomics, binary, counters, erlang};

/// Numbers below 2^31 in no order.
fn random(seed: u64, count: usize) -> impl Iterator<Item = u64> {
    let next = |state: &u64| Some(state * 48_271 % 2_147_483_647);
    std::iter::successors(next(&seed), next).take(count)
}

/// An integer of this many 64-bit limbs.
fn big<'h>(scope: &Scope<'h>, seed: u64, limbs: usize) -> runtime::Result<Term<'h>> {
    let bytes: Vec<u8> = random(seed, 8 * limbs).map(|number| number as u8 | 1).collect();
    scope.integer_from_bytes(false, &bytes)
}

/// Letters, with a space or comma after about every seven.
fn text(len: usize) -> Vec<u8> {
    random(1, len).map(|number| b"abcdefghijklmnopqrstuvwxyzea   ,"[number as usize % 32]).collect()
}

pub(super) fn make<'h>(scope: &Scope<'h>, kind: &str, size: usize) -> Result<[Term<'h>; 3]> {
    let (cx, absent) = (Context::new(scope), Term::from(-1i8));
    let operation = |result: term_ops::Result<'h>| result.map_err(runtime::Error::from);
    let numbers = || random(1, size).map(|number| number >> 4);
    let words = || scope.list_from_iter(text(200).chunks(4).map(|word| scope.binary(word)));
    let with_text = |pattern: &str, third| -> Result<_> {
        Ok([scope.binary(&text(size))?, parse(scope, pattern)?, third])
    };
    let written = |text: &str| -> Result<_> { Ok(parse(scope, text)?.to::<(_, _, _)>()?.into()) };
    Ok(match kind {
        "limbs" => [big(scope, 1, size)?, big(scope, 2, size)?, scope.term(1_000_003)?],
        "quotient" => [big(scope, 1, 2 * size)?, big(scope, 2, size)?, absent],
        "digits" => {
            [operation(erlang::integer_to_binary(&cx, big(scope, 1, size)?, 10u8.into()))?; 3]
        }
        "small" => written("{123456789,1234,0}")?,
        "float" => written("{1234.5678,0.37,0}")?,
        "shortest" => written("{1234.5678,[short],0}")?,
        "decimals" => written("{1234.5678,[{decimals,2}],0}")?,
        "number-text" => written("{<<\"123456789\">>,<<\"1234.5678\">>,0}")?,
        "name" => written("{content_length,<<\"content_length\">>,utf8}")?,
        "list" => {
            [scope.list_from_iter(numbers())?, scope.list_from_iter(numbers().step_by(2))?, absent]
        }
        "pairs" => [scope.list_from_iter(numbers().map(|key| (key, 7)))?, absent, absent],
        "map" => [scope.map_from_iter(numbers().map(|key| (key, 7)))?.into(); 3],
        "tuple" => [scope.tuple_from_iter(numbers())?, 2u8.into(), absent],
        "string" => [scope.term(text(size))?, scope.binary(&[])?, absent],
        "iolist" => {
            let field = |_| scope.list(&[scope.term("name")?, b':'.into(), scope.term(text(4))?]);
            [scope.list_from_iter((0..size).map(field))?; 3]
        }
        "kilobytes" => [scope.list_from_iter((0..size).map(|_| scope.binary(&text(1000))))?; 3],
        "text" => with_text("0", scope.term(size - 2)?)?,
        "absent" => with_text("<<\"\\r\\n\">>", absent)?,
        "separator" => with_text("<<\",\">>", parse(scope, "[global]")?)?,
        "few-patterns" => with_text("[<<\", \">>,<<\"q\">>,<<\"\\r\\n\">>]", absent)?,
        "many-patterns" => [scope.binary(&text(size))?, words()?, absent],
        "compiled" => {
            let pattern = operation(binary::compile_pattern(&cx, words()?))?;
            [scope.binary(&text(size))?, pattern, absent]
        }
        "characters" => {
            let character =
                |number: u64| ['a', 'b', 'c', ' ', 'e', 'f', 'é', '€'][number as usize % 8];
            let string: String = random(1, size).map(character).collect();
            [scope.list_from_iter(string.chars())?, scope.term(&string)?, scope.atom("utf8")?]
        }
        "atomics" => [operation(atomics::new(&cx, 1u8.into(), Term::NIL))?, 1u8.into(), 1u8.into()],
        "counters" => {
            let options = parse(scope, "[write_concurrency]")?;
            [operation(counters::new(&cx, 1u8.into(), options))?, 1u8.into(), 1u8.into()]
        }
        _ => bail!("no kind of operands `{kind}`"),
    })
}
