//! What several topics work out.

use runtime::{Address, Error, IntoTerm, Pid, Scope, Term};
use term_abi::Word;

use crate::arguments::{Foreign, Given, Out, Owned};
use crate::context::answer;
use crate::status::Result;
use crate::{th_process, th_status};

/// The word of a term that may be absent.
pub(super) fn optional(term: Option<Term<'_>>) -> Word {
    term.map_or(0, Term::to_word)
}

/// The word of a value that the runtime has just made, or refused. A full collection may cure a refusal.
pub(super) fn term_of<'h>(
    scope: &Scope<'h>,
    made: std::result::Result<impl IntoTerm<'h>, impl Into<Error>>,
) -> Result<Word> {
    let made = made.map_err(Into::into);
    if made.as_ref().is_err_and(|error| error.is_memory()) {
        scope.request_full_sweep();
    }
    Ok(scope.term(made?)?.to_word())
}

/// The address of a living process of the runtime.
pub(super) fn address_of(scope: &Scope<'_>, pid: Given) -> Result<Address> {
    let pid: Pid = pid.term(scope)?.to()?;
    // A pid of another runtime is refused here, and has not ended.
    scope.term(pid)?;
    Ok(scope.runtime().address(pid).ok_or(Error::ProcessEnded)?)
}

/// [`answer`] with a term that owns `data`. After an error the data is still the caller's.
pub(super) fn hand_over(
    process: *mut th_process,
    data: Owned,
    out: Out<Word>,
    build: impl FnOnce(&Scope<'_>, Foreign) -> Result<Word>,
) -> th_status {
    // A short binary keeps no owner, and `out` may lie in what releasing frees.
    let mut kept = None;
    answer(process, out, |scope| {
        let foreign = kept.insert(data.take()?);
        build(scope, foreign.clone()).inspect(|_| foreign.accept())
    })
}
