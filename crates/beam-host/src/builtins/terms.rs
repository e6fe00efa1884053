//! The functions on terms that need more than `term-ops` has: identifiers, funs, the external format and
//! persistent terms.

use runtime::{External, Fun, Sharing, Term, View};
use term_codec::etf::{Decoder, EncodeError, Encoder};

use super::table::{Cx, Result, atom_name, badarg, each, option, require, rows};

rows! {
    |cx|
    "erlang" {
        "make_ref"() = cx.scope.new_reference()?;
        "node"() = cx.node().runtime.node().0;
        "node"(id) = match id.view() {
            View::Pid(_) | View::Port(_) | View::Reference(_) => cx.term(cx.node().runtime.node().0)?,
            _ => id.to::<External<'_>>()?.node(),
        };
        "make_fun"(module, name, arity: u8) = {
            atom_name(module).and(atom_name(name))?;
            cx.node().code.program.external_fun(cx.scope, module, name, arity).map_err(|error| cx.unnamed(error))?
        };
        "term_to_binary"(term) = encode(cx, term, Term::NIL)?;
        "term_to_binary"(term, options) = encode(cx, term, options)?;
        "binary_to_term"(binary) = decode(cx, binary, Term::NIL)?;
        "binary_to_term"(binary, options) = decode(cx, binary, options)?;
    }
    "erts_debug" {
        "flat_size"(term) = cx.scope.copy_words(term, Sharing::Flatten)?;
        "same"(a, b) = a.to_word() == b.to_word();
    }
    "persistent_term" {
        "put"(key, value) = cx.scope.persistent_terms().put(key, value).map(|()| Term::OK)?;
        "put_new"(key, value) = {
            let terms = cx.scope.persistent_terms();
            require(terms.put_new(key, value)? || terms.get(key)? == Some(value)).map(|()| Term::OK)?
        };
        "get"() = cx.scope.persistent_terms().to_list()?;
        "get"(key) = cx.scope.persistent_terms().get(key)?.ok_or_else(badarg)?;
        "get"(key, default) = cx.scope.persistent_terms().get(key)?.unwrap_or(default);
        "erase"(key) = cx.scope.persistent_terms().erase(key)?;
        "info"() = {
            let terms = cx.scope.persistent_terms();
            cx.scope.map_from_iter([(cx.atom("count")?, terms.len()), (cx.atom("memory")?, terms.bytes())])?
        };
    }
    "termheap" {
        "text"(term) = cx.string(term)?;
        "fun_parts"(fun: Fun<'_>) = {
            let origin = fun.origin().map(|origin| {
                (origin.index, cx.scope.binary(&origin.uniq), origin.old_index, origin.old_uniq)
            });
            (fun.module(), fun.name(), fun.arity(), fun.captured(), cx.or(origin, Term::FALSE)?)
        };
        "identifier"(kind, number: u64) = match atom_name(kind)? {
            "pid" => cx.term(cx.node().runtime.pid_from_number(number).ok_or_else(badarg)?)?,
            "port" => cx.term(cx.node().runtime.port_from_number(number).ok_or_else(badarg)?)?,
            _ => cx.scope.reference_from_number(number)?,
        };
    }
}

fn encode<'h>(cx: &mut Cx<'_, 'h>, term: Term<'h>, options: Term<'h>) -> Result<'h> {
    let (mut level, mut minor_version) = (0, 2);
    each(options, |term| {
        match option(term)? {
            ("compressed", given) => level = given.map_or(Ok(6), Term::to)?,
            ("minor_version", Some(given)) => minor_version = given.to()?,
            // Maps are always written in order, and this node's identifiers always read back.
            ("deterministic" | "local", None) => {}
            _ => return Err(badarg()),
        }
        require(level <= 9 && minor_version <= 2)
    })?;
    let mut encoder =
        Encoder::new().max_bytes(usize::MAX).compression(level).minor_version(minor_version);
    let binary = encoder.encode_binary(cx.scope, term).map_err(|error| match error {
        EncodeError::Exhausted(error) => error.into(),
        EncodeError::OutOfMemory => runtime::Error::OutOfMemory.into(),
        EncodeError::Unsupported => badarg(),
        _ => term_ops::Error::SystemLimit.into(),
    })?;
    cx.work += binary.as_bits().map_or(0, |bits| bits.byte_len());
    Ok(binary)
}

fn decode<'h>(cx: &mut Cx<'_, 'h>, binary: Term<'h>, options: Term<'h>) -> Result<'h> {
    let (mut is_safe, mut says_used) = (false, false);
    each(options, |option| {
        match atom_name(option)? {
            "safe" => is_safe = true,
            name => says_used = require(name == "used").map(|()| true)?,
        }
        Ok(())
    })?;
    require(binary.as_bits().is_some())?;
    let mut decoder =
        Decoder::new().max_bytes(usize::MAX).existing_atoms_only(is_safe).resources(true);
    let decoded = decoder.decode_prefix(cx.scope, cx.bytes(binary)?);
    let (term, used) =
        decoded.map_err(|error| error.exhaustion().map_or_else(badarg, Into::into))?;
    if says_used { cx.term((term, used)) } else { Ok(term) }
}
