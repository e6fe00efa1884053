//! The group `operations`: `term-ops` beside BEAM's operators and built-in functions. See
//! `matrix_operations.erl`.

mod operands;

use std::hint::black_box;

use runtime::{Process, Term};
use term_ops::bits::{self, Order, Segment};
use term_ops::{
    Context, Error, Result, atomics, binary, counters, erlang, lists, maps, math, unicode,
};

use crate::cell::{Cell, Job};
use crate::loops::{fold, holding};

const LIMBS: [usize; 5] = [2, 10, 100, 1000, 10_000];
const SHORT_AND_LONG: [usize; 2] = [10, 1000];
const TEN: u8 = 10;

/// A pass makes one call `calls` times, each followed by a safepoint, and the last gives its result.
#[inline(always)]
fn repeat(
    process: &mut Process,
    mut calls: usize,
    call: impl for<'h> Fn(&Context<'_, 'h>, [Term<'h>; 3]) -> Result<'h>,
) -> runtime::Result<()> {
    while calls > 0 {
        process.safepoint();
        process.enter(|scope| -> runtime::Result<()> {
            let (cx, (operands, [])) = (Context::new(scope), scope.stack().top()?);
            loop {
                let result = black_box(call(&cx, operands.map(black_box))?);
                calls -= 1;
                if calls == 0 || scope.wants_collection() {
                    scope.registers().store([result]);
                    return Ok(());
                }
            }
        })?;
    }
    Ok(())
}

/// A pass that is a loop, with a safepoint after each step. `start` makes what the loop walks and what
/// it carries along. `steps` goes on until a collection is wanted, or says that the loop has ended.
#[inline(always)]
fn walk(
    process: &mut Process,
    start: impl for<'h> Fn(&Context<'_, 'h>, [Term<'h>; 3]) -> Result<'h, [Term<'h>; 2]>,
    steps: impl for<'h> Fn(&Context<'_, 'h>, &mut Term<'h>, &mut Term<'h>) -> Result<'h, bool>,
) -> runtime::Result<()> {
    let mut started = false;
    loop {
        let ended = process.enter(|scope| -> runtime::Result<bool> {
            let (cx, (operands, [])) = (Context::new(scope), scope.stack().top()?);
            let [mut carried, mut walked] =
                if started { scope.registers().load()? } else { start(&cx, operands)? };
            let ended = steps(&cx, &mut carried, &mut walked)?;
            scope.registers().store([carried, walked]);
            Ok(ended)
        })?;
        if ended {
            return Ok(());
        }
        started = true;
        process.safepoint();
    }
}

/// The segment is a constant, as it is in the Erlang.
#[inline(always)]
fn sum_segments(
    process: &mut Process,
    operand: usize,
    segment: impl Fn() -> Segment,
) -> runtime::Result<()> {
    walk(
        process,
        |cx, operands| Ok([0u8.into(), cx.heap().match_cell(operands[operand])?.into()]),
        #[inline(always)]
        |cx, sum, cell| {
            let cell = cx.heap().as_match_cell(*cell).ok_or(Error::BadArg)?;
            while let Some(value) = bits::take(cx, cell, segment())? {
                *sum = erlang::add(cx, *sum, value)?;
                if cx.heap().wants_collection() {
                    return Ok(false);
                }
            }
            Ok(true)
        },
    )
}

fn sum_values(process: &mut Process) -> runtime::Result<()> {
    walk(
        process,
        |cx, [map, ..]| Ok([0u8.into(), maps::iterator(cx, map)?]),
        |cx, sum, iterator| {
            while let Some([_, value, rest]) = maps::next(cx, *iterator)?.as_array() {
                (*iterator, *sum) = (rest, erlang::add(cx, *sum, value)?);
                if cx.heap().wants_collection() {
                    return Ok(false);
                }
            }
            Ok(true)
        },
    )
}

fn append_bytes(process: &mut Process) -> runtime::Result<()> {
    fold(process, [1, 0], |scope, built, byte| {
        *built = bits::append(&Context::new(scope), *built, &[(unsigned(8), byte)])?;
        Ok(())
    })
}

fn cell(
    [operation, kind]: [&'static str; 2],
    size: usize,
    pass: impl Fn(&mut Process) -> runtime::Result<()> + Copy + 'static,
) -> Cell {
    Cell::new(operation, kind, size, move |inputs| {
        Job::new(holding(inputs, |scope| operands::make(scope, kind, size))?, pass)
    })
}

const fn unsigned(bits: usize) -> Segment {
    Segment::Unsigned(bits, Order::Big)
}

/// A row is an operation, the kind of its operands, their sizes, and the call on up to three of them.
macro_rules! cells {
    (|$cx:ident, $a:ident, $b:ident, $c:ident| $($operation:literal $kind:literal $sizes:expr => $call:expr;)*) => {{
        let mut cells = Vec::new();
        $(cells.extend($sizes.map(|size: usize| cell([$operation, $kind], size, move |process| {
            repeat(process, (1000 / size).max(1), #[inline(always)] |$cx, operands| {
                #[allow(unused_variables)]
                let [$a, $b, $c] = operands;
                $call
            })
        })));)*
        cells
    }};
}

pub(crate) fn cells() -> Vec<Cell> {
    let mut cells = cells! {
        |cx, a, b, c|
        "add" "limbs" LIMBS => erlang::add(cx, a, b);
        "multiply" "limbs" LIMBS => erlang::mul(cx, a, b);
        "multiply-by-small" "limbs" LIMBS => erlang::mul(cx, a, c);
        "divide" "quotient" LIMBS => erlang::div(cx, a, b);
        "remainder-by-small" "limbs" LIMBS => erlang::rem(cx, a, c);
        "xor" "limbs" LIMBS => erlang::bxor(cx, a, b);
        "shift" "limbs" LIMBS => erlang::bsl(cx, a, 100u8.into());
        "integer-to-text" "limbs" LIMBS => erlang::integer_to_binary(cx, a, TEN.into());
        "text-to-integer" "digits" LIMBS => erlang::binary_to_integer(cx, a, TEN.into());

        "add" "small" [1] => erlang::add(cx, a, b);
        "divide" "small" [1] => erlang::div(cx, a, b);
        "multiply" "float" [1] => erlang::mul(cx, a, b);
        "round" "float" [1] => erlang::round(cx, a);
        "sqrt" "float" [1] => math::sqrt(cx, a);
        "integer-to-text" "small" [1] => erlang::integer_to_binary(cx, a, TEN.into());
        "text-to-integer" "number-text" [1] => erlang::binary_to_integer(cx, a, TEN.into());
        "float-to-text" "shortest" [1] => erlang::float_to_binary(cx, a, b);
        "float-to-text" "decimals" [1] => erlang::float_to_binary(cx, a, b);
        "text-to-float" "number-text" [1] => erlang::binary_to_float(cx, b);

        "length" "list" [10, 1000, 100_000] => erlang::length(cx, a);
        "append" "list" [10, 1000, 100_000] => erlang::append(cx, a, b);
        "reverse" "list" [10, 1000, 100_000] => lists::reverse(cx, a, Term::NIL);
        "subtract" "list" [10, 1000, 100_000] => erlang::subtract(cx, a, b);
        "member" "list" SHORT_AND_LONG => lists::member(cx, c, a);
        "keyfind" "pairs" SHORT_AND_LONG => lists::keyfind(cx, c, 1u8.into(), a);
        "list-to-tuple" "list" SHORT_AND_LONG => erlang::list_to_tuple(cx, a);
        "tuple-to-list" "tuple" SHORT_AND_LONG => erlang::tuple_to_list(cx, a);
        "setelement" "tuple" SHORT_AND_LONG => erlang::setelement(cx, b, a, c);
        "append-element" "tuple" SHORT_AND_LONG => erlang::append_element(cx, a, c);
        "atom-to-binary" "name" [1] => erlang::atom_to_binary(cx, a, c);
        "binary-to-atom" "name" [1] => erlang::binary_to_atom(cx, b, c);

        "from-list" "pairs" SHORT_AND_LONG => maps::from_list(cx, a);
        "values" "map" SHORT_AND_LONG => maps::values(cx, a);

        "iolist-size" "iolist" SHORT_AND_LONG => erlang::iolist_size(cx, a);
        "flatten" "iolist" SHORT_AND_LONG => erlang::iolist_to_binary(cx, a);
        "flatten" "string" SHORT_AND_LONG => erlang::iolist_to_binary(cx, a);
        "flatten" "kilobytes" [100] => erlang::iolist_to_binary(cx, a);
        "binary-to-list" "text" SHORT_AND_LONG => erlang::binary_to_list(cx, a);
        "part" "text" SHORT_AND_LONG => binary::part(cx, a, 1u8.into(), c);
        "find" "absent" [10, 1000, 100_000] => binary::r#match(cx, a, b, Term::NIL);
        "split" "separator" [10, 1000, 100_000] => binary::split(cx, a, b, c);
        "find-all" "few-patterns" [1000] => binary::matches(cx, a, b, Term::NIL);
        "find-all" "many-patterns" [1000] => binary::matches(cx, a, b, Term::NIL);
        "find-all" "compiled" [1000] => binary::matches(cx, a, b, Term::NIL);
        "to-utf8" "characters" SHORT_AND_LONG => unicode::characters_to_binary(cx, a, c, c);
        "from-utf8" "characters" SHORT_AND_LONG => unicode::characters_to_list(cx, b, c);
        "check-utf8" "characters" SHORT_AND_LONG => unicode::characters_to_binary(cx, b, c, c);

        "build" "small" [1] => bits::build(cx, &[(unsigned(4), a), (unsigned(12), b), (unsigned(32), a)]);
        "frame" "text" SHORT_AND_LONG => bits::build(cx, &[(unsigned(32), c), (Segment::All(8), a)]);

        "phash2" "small" [1] => erlang::phash2(cx, a, 1000u16.into());
        "phash2" "name" [1] => erlang::phash2(cx, a, 1000u16.into());
        "phash2" "pairs" SHORT_AND_LONG => erlang::phash2(cx, a, 1000u16.into());
        "phash2" "text" SHORT_AND_LONG => erlang::phash2(cx, a, 1000u16.into());
        "phash2" "map" SHORT_AND_LONG => erlang::phash2(cx, a, 1000u16.into());
        "add-get" "atomics" [1] => atomics::add_get(cx, a, b, c);
        "count" "counters" [1] => counters::add(cx, a, b, c);
    };
    cells.extend([
        cell(["iterate", "map"], 1000, sum_values),
        cell(["match-bytes", "text"], 1000, |process| sum_segments(process, 0, || unsigned(8))),
        cell(["match-13-bits", "text"], 1000, |process| sum_segments(process, 0, || unsigned(13))),
        cell(["match-utf8", "characters"], 1000, |process| {
            sum_segments(process, 1, || Segment::Utf8)
        }),
        cell(["append-bytes", "string"], 1000, append_bytes),
    ]);
    cells
}
