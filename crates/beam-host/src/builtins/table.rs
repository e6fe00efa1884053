//! The form of a built-in function, and what it is given.

use runtime::{IntoTerm, Scope, Term};
use term_codegen::Stop;
use term_ops::Context;
use term_signals::ActorScope;

use crate::error::Error;
use crate::node::Node;
use crate::process::Me;

pub(super) type Result<'h, T = Term<'h>> = std::result::Result<T, Fail<'h>>;

/// A function that only returns, raises or aborts, so that it is called as a leaf.
pub(super) struct Row {
    pub(super) module: &'static str,
    pub(super) name: &'static str,
    pub(super) arity: u8,
    pub(super) body: for<'h> fn(&mut Cx<'_, 'h>, &[Term<'h>]) -> Result<'h>,
}

/// A table of [`Row`]s. An argument that does not convert to its type is `badarg`, and the result is
/// converted to a term.
macro_rules! rows {
    (|$cx:ident| $($module:literal {
        $($name:literal ($($argument:ident $(: $type:ty)?),*) = $body:expr;)*
    })*) => {
        pub(super) static ROWS: &[$crate::builtins::table::Row] = &[$($($crate::builtins::table::Row {
            module: $module,
            name: $name,
            arity: <[&str]>::len(&[$(stringify!($argument)),*]) as u8,
            body: |$cx, arguments| {
                let &[$($argument),*] = arguments else { return Err($crate::builtins::table::badarg()) };
                $($(let $argument: $type = $argument.to()?;)?)*
                let result = $body;
                Ok($cx.scope.term(result)?)
            },
        },)*)*];
    };
}
pub(super) use rows;

/// One call of a [`Row`].
pub(super) struct Cx<'a, 'h> {
    pub(super) scope: &'a Scope<'h>,
    pub(super) me: &'a mut Me,
    /// What the call is charged, in the units of `term-ops`.
    pub(super) work: usize,
}

impl<'h> Cx<'_, 'h> {
    pub(super) fn node(&self) -> &Node {
        &self.me.node
    }

    pub(super) fn actor(&self) -> Result<'h, ActorScope<'_, 'h>> {
        Ok(self.me.identity.scope(self.scope)?)
    }

    pub(super) fn atom(&self, name: &str) -> Result<'h> {
        Ok(self.scope.atom(name)?)
    }

    pub(super) fn term(&self, value: impl IntoTerm<'h>) -> Result<'h> {
        Ok(self.scope.term(value)?)
    }

    /// `value`, or else `otherwise`.
    pub(super) fn or(&self, value: Option<impl IntoTerm<'h>>, otherwise: Term<'h>) -> Result<'h> {
        value.map_or(Ok(otherwise), |value| self.term(value))
    }

    pub(super) fn list(&self, items: impl IntoIterator<Item: IntoTerm<'h>>) -> Result<'h> {
        Ok(self.scope.list_from_iter(items)?)
    }

    pub(super) fn string(&self, text: impl ToString) -> Result<'h> {
        self.list(text.to_string().chars())
    }

    /// The bytes of iodata, in one piece.
    pub(super) fn bytes(&mut self, iodata: Term<'h>) -> Result<'h, &'h [u8]> {
        let binary = term_ops::erlang::iolist_to_binary(&Context::new(self.scope), iodata)?;
        let bits = binary.as_bits().ok_or_else(badarg)?;
        self.work += bits.byte_len();
        match bits.as_bytes() {
            Some(bytes) => Ok(bytes),
            None => self
                .scope
                .bitstring(&[bits])?
                .as_bits()
                .and_then(|bits| bits.as_bytes())
                .ok_or_else(badarg),
        }
    }

    /// Ends the program, and gives what stops the caller.
    pub(super) fn end(&self, outcome: crate::error::Result<i32>) -> Fail<'h> {
        self.node().end(outcome);
        Fail(Stop::abort())
    }

    /// Why a name has no function. Each name that a program calls or makes a fun of takes one for good.
    pub(super) fn unnamed(&self, error: beam_load::Error) -> Fail<'h> {
        match error {
            beam_load::Error::Engine(term_codegen::Error::TooManyFunctions) => {
                term_ops::Error::SystemLimit.into()
            }
            error => self.fatal(error.into()),
        }
    }

    /// Exhaustion is the caller's, and any other error of the host ends the program.
    pub(super) fn fatal(&self, error: Error) -> Fail<'h> {
        if let Error::Runtime(error) = error { error.into() } else { self.end(Err(error)) }
    }
}

pub(super) fn atom_name<'h>(term: Term<'h>) -> Result<'h, &'h str> {
    term.as_atom().ok_or_else(badarg)
}

/// The text of a flat string.
pub(super) fn text<'h>(string: Term<'h>) -> Result<'h, String> {
    Ok(string.to::<Vec<char>>()?.into_iter().collect())
}

/// Visits the elements of a proper list of options.
pub(super) fn each<'h>(
    list: Term<'h>,
    visit: impl FnMut(Term<'h>) -> Result<'h, ()>,
) -> Result<'h, ()> {
    let mut elements = list.elements();
    elements.try_for_each(visit)?;
    require(elements.rest().is_nil())
}

/// An option's name, and its value unless it is a lone atom.
pub(super) fn option<'h>(option: Term<'h>) -> Result<'h, (&'h str, Option<Term<'h>>)> {
    let (name, value) =
        option.as_array().map_or((option, None), |[name, value]| (name, Some(value)));
    Ok((atom_name(name)?, value))
}

pub(super) fn require<'h>(condition: bool) -> Result<'h, ()> {
    if condition { Ok(()) } else { Err(badarg()) }
}

pub(super) fn badarg<'h>() -> Fail<'h> {
    term_ops::Error::BadArg.into()
}

/// Why a row gives no term.
pub(super) struct Fail<'h>(pub(super) Stop<'h>);

impl<'h> From<term_ops::Error<'h>> for Fail<'h> {
    fn from(error: term_ops::Error<'h>) -> Self {
        Fail(error.into())
    }
}

impl From<runtime::Error> for Fail<'_> {
    fn from(error: runtime::Error) -> Self {
        use runtime::Error::{DuplicateField, NoSuchKey, WrongLength};
        if matches!(error, WrongLength { .. } | NoSuchKey | DuplicateField) {
            badarg()
        } else {
            Fail(error.into())
        }
    }
}

impl<T> From<runtime::Rejected<T>> for Fail<'_> {
    fn from(rejected: runtime::Rejected<T>) -> Self {
        rejected.error.into()
    }
}

impl From<term_signals::Error> for Fail<'_> {
    fn from(error: term_signals::Error) -> Self {
        match error {
            term_signals::Error::Runtime(error) => error.into(),
            term_signals::Error::Exited => Fail(Stop::abort()),
            _ => badarg(),
        }
    }
}
