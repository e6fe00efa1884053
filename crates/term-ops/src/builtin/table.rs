//! The table of functions.

use runtime::{ExternalId, Term, View};

use super::entry::{Body, Builtin};
use crate::binary::search::{self, GLOBAL, SPLIT};
use crate::context::Name;
use crate::encoding::{Encoding, Order};
use crate::erlang::lists::{append_step, length_step};
use crate::erlang::subtract::subtract_step;
use crate::erlang::types::{self, boolean, external};
use crate::erlang::{self, binaries, iolists};
use crate::error::Error;
use crate::lists::{key_step, member_step, reverse_step};
use crate::step::Task;
use crate::{atomics, binary, counters, maps, math, unicode};

/// A row is a name and its arguments, and then one of: `: function`, which takes just those;
/// `= result`; `? test`; or `=> step`, for a function that can pause.
macro_rules! table {
    (|$cx:ident, $quantum:ident| $($module:literal {
        $($name:literal ($($argument:ident),*) $form:tt $body:expr;)*
    })*) => {
        &[$($(Builtin {
            module: $module,
            name: $name,
            arity: <[&str]>::len(&[$(stringify!($argument)),*]),
            body: table!(@ $cx $quantum ($($argument),*) $form $body),
        },)*)*]
    };
    (@ $cx:ident $quantum:ident ($($argument:ident),*) : $function:expr) => {
        table!(@ $cx $quantum ($($argument),*) = $function($cx, $($argument),*))
    };
    (@ $cx:ident $quantum:ident ($($argument:ident),*) ? $test:expr) => {
        table!(@ _cx $quantum ($($argument),*) = Ok(Term::from($test)))
    };
    (@ $cx:ident $quantum:ident ($($argument:ident),*) = $result:expr) => {
        Body::Plain(|$cx, arguments| match *arguments {
            [$($argument),*] => $result,
            _ => Err(Error::BadArg),
        })
    };
    (@ $cx:ident $quantum:ident ($($argument:ident),*) => $step:expr) => {
        Body::Pausing(|$cx, arguments, $quantum| match *arguments {
            [$($argument),*] => $step,
            _ => Err(Error::BadArg),
        })
    };
}

static ALL: &[Builtin] = table! {
    |cx, quantum|
    "erlang" {
        "+"(a, b): erlang::add; "-"(a, b): erlang::sub; "*"(a, b): erlang::mul; "/"(a, b): erlang::fdiv;
        "div"(a, b): erlang::div; "rem"(a, b): erlang::rem; "-"(a): erlang::negate;
        "+"(a) = erlang::negate(cx, a).map(|_| a);
        "band"(a, b): erlang::band; "bor"(a, b): erlang::bor; "bxor"(a, b): erlang::bxor;
        "bsl"(a, b): erlang::bsl; "bsr"(a, b): erlang::bsr; "bnot"(a): erlang::bnot;
        "abs"(a): erlang::abs; "float"(a): erlang::float; "trunc"(a): erlang::trunc;
        "round"(a): erlang::round; "floor"(a): erlang::floor; "ceil"(a): erlang::ceil;

        "=:="(a, b): erlang::exact_eq; "=/="(a, b): erlang::exact_ne;
        "=="(a, b): erlang::eq; "/="(a, b): erlang::ne;
        "<"(a, b): erlang::lt; "=<"(a, b): erlang::le; ">"(a, b): erlang::gt; ">="(a, b): erlang::ge;
        "min"(a, b): erlang::min; "max"(a, b): erlang::max;
        "not"(a) ? !boolean(a)?;
        "and"(a, b) ? boolean(a)? & boolean(b)?;
        "or"(a, b) ? boolean(a)? | boolean(b)?;
        "xor"(a, b) ? boolean(a)? ^ boolean(b)?;

        "is_atom"(a) ? a.as_atom().is_some();
        "is_binary"(a) ? a.as_bits().is_some_and(|bits| bits.is_binary());
        "is_bitstring"(a) ? a.as_bits().is_some();
        "is_boolean"(a) ? boolean(a).is_ok();
        "is_float"(a) ? a.as_float().is_some();
        "is_function"(a) ? matches!(a.view(), View::Fun(_));
        "is_function"(a, arity) ? types::has_arity(a, arity)?;
        "is_integer"(a) ? a.as_integer().is_some();
        "is_integer"(a, least, most) ? types::is_between(a, least, most)?;
        "is_list"(a) ? a.is_nil() || a.as_cons().is_some();
        "is_map"(a) ? a.as_map().is_some();
        "is_number"(a) ? a.as_integer().is_some() || a.as_float().is_some();
        "is_pid"(a) ? a.as_pid().is_some() || matches!(external(a), Some(ExternalId::Pid { .. }));
        "is_port"(a) ? matches!((a.view(), external(a)), (View::Port(_), _) | (_, Some(ExternalId::Port(_))));
        "is_record"(a) ? matches!(a.view(), View::Record(_));
        "is_record"(a, name) ? types::has_name(a, name)?;
        "is_record"(a, b, c) ? types::is_record(a, b, c)?;
        "is_reference"(a) ?
            matches!((a.view(), external(a)), (View::Reference(_), _) | (_, Some(ExternalId::Reference(_))));
        "is_tuple"(a) ? a.as_tuple().is_some();

        "integer_to_list"(a) = erlang::integer_to_list(cx, a, 10u8.into());
        "integer_to_binary"(a) = erlang::integer_to_binary(cx, a, 10u8.into());
        "list_to_integer"(a) = erlang::list_to_integer(cx, a, 10u8.into());
        "binary_to_integer"(a) = erlang::binary_to_integer(cx, a, 10u8.into());
        "integer_to_list"(a, base): erlang::integer_to_list;
        "integer_to_binary"(a, base): erlang::integer_to_binary;
        "list_to_integer"(a, base): erlang::list_to_integer;
        "binary_to_integer"(a, base): erlang::binary_to_integer;
        "float_to_list"(a) = erlang::float_to_list(cx, a, Term::NIL);
        "float_to_binary"(a) = erlang::float_to_binary(cx, a, Term::NIL);
        "float_to_list"(a, options): erlang::float_to_list;
        "float_to_binary"(a, options): erlang::float_to_binary;
        "list_to_float"(a): erlang::list_to_float; "binary_to_float"(a): erlang::binary_to_float;

        "hd"(a): erlang::hd; "tl"(a): erlang::tl;
        "length"(a) => length_step(cx, a, 0, quantum);
        "++"(a, b) => append_step(cx, a, b, Term::NIL, quantum);
        "append"(a, b) => append_step(cx, a, b, Term::NIL, quantum);
        "--"(a, b) => subtract_step(cx, a, b, quantum);
        "subtract"(a, b) => subtract_step(cx, a, b, quantum);

        "element"(a, b): erlang::element; "setelement"(a, b, c): erlang::setelement;
        "tuple_size"(a): erlang::tuple_size; "size"(a): erlang::size;
        "make_tuple"(a, b) = erlang::make_tuple(cx, a, b, Term::NIL);
        "make_tuple"(a, b, c): erlang::make_tuple; "append_element"(a, b): erlang::append_element;
        "insert_element"(a, b, c): erlang::insert_element; "delete_element"(a, b): erlang::delete_element;
        "tuple_to_list"(a): erlang::tuple_to_list; "list_to_tuple"(a): erlang::list_to_tuple;

        "atom_to_list"(a): erlang::atom_to_list; "list_to_atom"(a): erlang::list_to_atom;
        "list_to_existing_atom"(a): erlang::list_to_existing_atom;
        "atom_to_binary"(a) = erlang::atom_to_binary(cx, a, cx.atom(Name::Utf8)?);
        "binary_to_atom"(a) = erlang::binary_to_atom(cx, a, cx.atom(Name::Utf8)?);
        "binary_to_existing_atom"(a) = erlang::binary_to_existing_atom(cx, a, cx.atom(Name::Utf8)?);
        "atom_to_binary"(a, b): erlang::atom_to_binary; "binary_to_atom"(a, b): erlang::binary_to_atom;
        "binary_to_existing_atom"(a, b): erlang::binary_to_existing_atom;

        "byte_size"(a): erlang::byte_size; "bit_size"(a): erlang::bit_size;
        "binary_part"(a, b) = b.to::<(_, _)>().map(|(start, len)| binary::part(cx, a, start, len))?;
        "binary_part"(a, b, c): binary::part; "split_binary"(a, b): erlang::split_binary;
        "binary_to_list"(a): erlang::binary_to_list; "binary_to_list"(a, b, c): binaries::part_to_list;
        "bitstring_to_list"(a): erlang::bitstring_to_list; "iolist_to_iovec"(a): erlang::iolist_to_iovec;
        "iolist_size"(a) => iolists::size_step(cx, a, 0, quantum);
        "iolist_to_binary"(a) => iolists::iodata_step(cx, a, quantum);
        "list_to_binary"(a) => iolists::list_step(cx, a, false, quantum);
        "list_to_bitstring"(a) => iolists::list_step(cx, a, true, quantum);

        "map_size"(a): maps::size; "map_get"(a, b): maps::get; "is_map_key"(a, b): maps::is_key;
        "phash2"(a) = erlang::phash2(cx, a, cx.term(1 << 27)?);
        "phash2"(a, range): erlang::phash2;
    }
    "erts_internal" {
        "cmp_term"(a, b) = cx.term(a.try_cmp(b)? as i8);
        "map_next"(a, b, c): maps::map_next;
    }
    "math" {
        "acos"(x): math::acos; "acosh"(x): math::acosh; "asin"(x): math::asin; "asinh"(x): math::asinh;
        "atan"(x): math::atan; "atan2"(y, x): math::atan2; "atanh"(x): math::atanh; "ceil"(x): math::ceil;
        "cos"(x): math::cos; "cosh"(x): math::cosh; "erf"(x): math::erf; "erfc"(x): math::erfc;
        "exp"(x): math::exp; "floor"(x): math::floor; "fmod"(x, y): math::fmod; "log"(x): math::log;
        "log10"(x): math::log10; "log2"(x): math::log2; "pow"(x, y): math::pow; "sin"(x): math::sin;
        "sinh"(x): math::sinh; "sqrt"(x): math::sqrt; "tan"(x): math::tan; "tanh"(x): math::tanh;
        "pi"() = cx.term(std::f64::consts::PI);
        "tau"() = cx.term(std::f64::consts::TAU);
    }
    "lists" {
        "reverse"(a, tail) => reverse_step(cx, a, tail, quantum);
        "member"(a, b) => member_step(cx, a, b, quantum);
        "keyfind"(a, b, c) => key_step(cx, Task::KeyFind, [a, b, c], quantum);
        "keymember"(a, b, c) => key_step(cx, Task::KeyMember, [a, b, c], quantum);
        "keysearch"(a, b, c) => key_step(cx, Task::KeySearch, [a, b, c], quantum);
    }
    "maps" {
        "get"(a, b): maps::get; "find"(a, b): maps::find; "is_key"(a, b): maps::is_key;
        "put"(a, b, c): maps::put; "update"(a, b, c): maps::update; "remove"(a, b): maps::remove;
        "take"(a, b): maps::take; "merge"(a, b): maps::merge; "keys"(a): maps::keys;
        "values"(a): maps::values; "from_list"(a): maps::from_list; "from_keys"(a, b): maps::from_keys;
        "iterator"(a): maps::iterator; "next"(a): maps::next;
    }
    "binary" {
        "at"(a, b): binary::at; "first"(a): binary::first; "last"(a): binary::last;
        "part"(a, b) = b.to::<(_, _)>().map(|(start, len)| binary::part(cx, a, start, len))?;
        "part"(a, b, c): binary::part;
        "copy"(a) = binary::copy(cx, a, 1u8.into());
        "copy"(a, times): binary::copy; "referenced_byte_size"(a): binary::referenced_byte_size;
        "encode_unsigned"(a) = binary::bytes::encode(cx, a, Order::Big);
        "decode_unsigned"(a) = binary::bytes::decode(cx, a, Order::Big);
        "encode_unsigned"(a, b): binary::encode_unsigned; "decode_unsigned"(a, b): binary::decode_unsigned;
        "longest_common_prefix"(a): binary::longest_common_prefix;
        "longest_common_suffix"(a): binary::longest_common_suffix;
        "compile_pattern"(a): binary::compile_pattern;
        "list_to_bin"(a) => iolists::list_step(cx, a, false, quantum);
        "match"(a, b) => search::start(cx, 0, [a, b, Term::NIL], quantum);
        "match"(a, b, options) => search::start(cx, 0, [a, b, options], quantum);
        "matches"(a, b) => search::start(cx, GLOBAL, [a, b, Term::NIL], quantum);
        "matches"(a, b, options) => search::start(cx, GLOBAL, [a, b, options], quantum);
        "split"(a, b) => search::start(cx, SPLIT, [a, b, Term::NIL], quantum);
        "split"(a, b, options) => search::start(cx, SPLIT, [a, b, options], quantum);
    }
    "unicode" {
        "characters_to_binary"(a) = unicode::to_binary(cx, a, Encoding::Utf8, Encoding::Utf8);
        "characters_to_binary"(a, from): unicode::to_utf8;
        "characters_to_binary"(a, from, to): unicode::characters_to_binary;
        "characters_to_list"(a) = unicode::to_list(cx, a, Encoding::Utf8);
        "characters_to_list"(a, from): unicode::characters_to_list;
        "bin_is_7bit"(a): unicode::bin_is_7bit;
    }
    "atomics" {
        "new"(a, b): atomics::new; "info"(a): atomics::info; "get"(a, b): atomics::get;
        "put"(a, b, c): atomics::put; "add"(a, b, c): atomics::add; "sub"(a, b, c): atomics::sub;
        "add_get"(a, b, c): atomics::add_get; "sub_get"(a, b, c): atomics::sub_get;
        "exchange"(a, b, c): atomics::exchange; "compare_exchange"(a, b, c, d): atomics::compare_exchange;
    }
    "counters" {
        "new"(a, b): counters::new; "info"(a): counters::info; "get"(a, b): counters::get;
        "put"(a, b, c): counters::put; "add"(a, b, c): counters::add; "sub"(a, b, c): counters::sub;
    }
};

impl Builtin {
    /// Every function.
    pub fn all() -> &'static [Builtin] {
        ALL
    }

    /// The function with this name. It searches the table, so keep what it returns.
    pub fn find(module: &str, name: &str, arity: usize) -> Option<&'static Builtin> {
        ALL.iter().find(|row| row.arity == arity && row.name == name && row.module == module)
    }
}
