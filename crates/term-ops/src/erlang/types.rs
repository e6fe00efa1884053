//! The type tests that take more than a look at the term's view, and the boolean operators.

use runtime::{ExternalId, Term, View};

use crate::arguments::modest;
use crate::error::{Error, Result, require};

pub(crate) fn boolean<'h>(term: Term<'h>) -> Result<'h, bool> {
    require(term == Term::TRUE || term == Term::FALSE).map(|()| term == Term::TRUE)
}

pub(crate) fn external(term: Term<'_>) -> Option<ExternalId> {
    if let View::External(external) = term.view() { Some(external.id()) } else { None }
}

/// `is_function/2`.
pub(crate) fn has_arity<'h>(term: Term<'h>, arity: Term<'h>) -> Result<'h, bool> {
    require(arity.as_integer().is_some_and(|arity| !arity.is_negative()))?;
    Ok(matches!(term.view(), View::Fun(fun) if Term::from(fun.arity()) == arity))
}

/// `is_integer/3`.
pub(crate) fn is_between<'h>(term: Term<'h>, least: Term<'h>, most: Term<'h>) -> Result<'h, bool> {
    let (least, most) = least.as_integer().zip(most.as_integer()).ok_or(Error::BadArg)?;
    Ok(term.as_integer().is_some_and(|integer| least <= integer && integer <= most))
}

/// `is_record/2`.
pub(crate) fn has_name<'h>(term: Term<'h>, name: Term<'h>) -> Result<'h, bool> {
    require(name.as_atom().is_some())?;
    Ok(match term.view() {
        View::Tuple([tag, ..]) => *tag == name,
        View::Record(record) => record.name() == name,
        _ => false,
    })
}

/// `is_record/3`: a tuple's tag and size, or a native record's module and name.
pub(crate) fn is_record<'h>(term: Term<'h>, first: Term<'h>, second: Term<'h>) -> Result<'h, bool> {
    require(first.as_atom().is_some() && (modest(second).is_some() || second.as_atom().is_some()))?;
    Ok(match term.view() {
        View::Tuple(all @ [tag, ..]) => *tag == first && modest(second) == Some(all.len() as i64),
        View::Record(record) => record.module() == first && record.name() == second,
        _ => false,
    })
}
