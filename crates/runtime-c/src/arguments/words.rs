//! The caller's words: terms, definitions, and the count of its live registers.
//!
//! The promises are about the process that the argument is passed with, which is the only one that a
//! function enters.

use std::ops::Deref;
use std::ptr;

use runtime::{Atom, Map, Process, Scope, Term, raw};
use term_abi::{FrameDescriptor, FrameState, REGISTERS, Word};

use super::{Items, Promised};
use crate::status::{Result, wrong_type};

/// A term of the process, read since its last safepoint.
pub(crate) type Given<'call, Meaning = ()> = Promised<'call, (Word,), Meaning>;
/// A number of which `Meaning` says more.
pub(crate) type Number<'call, Meaning> = Promised<'call, (usize,), Meaning>;

/// Of [`Given`]: after a success nothing reads it again, nor anything that reaches it.
pub(crate) enum Dead {}
/// Of [`Items`]: each is as [`Given`].
pub(crate) enum Terms {}
/// Of [`Items`]: the count is of pairs of [`Terms`].
pub(crate) enum Pairs {}
/// Of [`Number`]: the runtime gave it, for a definition of the kind that the function makes.
pub(crate) enum Definition {}
/// Of [`Number`]: the frame state keeps the rules of [`raw`], with terms in this many registers.
pub(crate) enum Live {}

#[inline]
fn admit<'w, 'h>(scope: &Scope<'h>, words: &'w [Word]) -> Result<&'w [Term<'h>]> {
    // SAFETY: the callers below pass only words that were promised to be terms of this process, and
    // copy those that lie in its frame state.
    Ok(unsafe { raw::terms(scope, words) }?)
}

fn map_of(term: Term<'_>) -> Result<Map<'_>> {
    term.as_map().ok_or_else(|| wrong_type("a map"))
}

impl Given<'_> {
    #[inline]
    pub(crate) fn term<'h>(&self, scope: &Scope<'h>) -> Result<Term<'h>> {
        Ok(admit(scope, &[self.0.0])?[0])
    }

    #[inline]
    pub(crate) fn map<'h>(&self, scope: &Scope<'h>) -> Result<Map<'h>> {
        map_of(self.term(scope)?)
    }

    pub(crate) fn atom(&self, scope: &Scope<'_>) -> Result<Atom> {
        Ok(scope.atom_handle(self.term(scope)?)?)
    }
}

/// An update of a map.
pub(crate) enum Change<'h> {
    Insert(Term<'h>, Term<'h>),
    Update(Term<'h>, Term<'h>),
    Remove(Term<'h>),
}

impl Given<'_, Dead> {
    /// Makes the change in place where it can.
    #[inline]
    pub(crate) fn consume<'h>(self, scope: &Scope<'h>, change: Change<'h>) -> Result<Map<'h>> {
        let map = map_of(admit(scope, &[self.0.0])?[0])?;
        // SAFETY: the caller is done with a `Dead` map, and so are we: this took the argument by value.
        Ok(unsafe {
            match change {
                Change::Insert(key, value) => raw::insert_owned(scope, map, key, value),
                Change::Update(key, value) => raw::update_owned(scope, map, key, value),
                Change::Remove(key) => raw::remove_owned(scope, map, key),
            }
        }?)
    }
}

/// An array of terms. One in the registers is copied out, since allocating borrows the frame state.
pub(crate) enum Array<'call, 'h> {
    InPlace(&'call [Term<'h>]),
    Copied([Term<'h>; REGISTERS], usize),
}

impl<'call, 'h> Array<'call, 'h> {
    fn new(scope: &Scope<'h>, words: &'call [Word]) -> Result<Self> {
        let offset = words.as_ptr().addr().wrapping_sub(ptr::from_ref(scope).addr());
        if offset >= size_of::<FrameState>() || words.len() > REGISTERS {
            return Ok(Array::InPlace(admit(scope, words)?));
        }
        let mut copy = [Term::NIL; REGISTERS];
        for (copy, &word) in copy.iter_mut().zip(words) {
            *copy = admit(scope, &[word])?[0];
        }
        Ok(Array::Copied(copy, words.len()))
    }
}

impl<'h> Deref for Array<'_, 'h> {
    type Target = [Term<'h>];

    fn deref(&self) -> &[Term<'h>] {
        match self {
            Array::InPlace(terms) => terms,
            Array::Copied(terms, count) => &terms[..*count],
        }
    }
}

impl<'call> Items<'call, Word, Terms> {
    pub(crate) fn terms<'h>(&self, scope: &Scope<'h>) -> Result<Array<'call, 'h>> {
        Array::new(scope, Self::items(self.0).get()?)
    }
}

impl<'call> Items<'call, Word, Pairs> {
    pub(crate) fn terms<'h>(&self, scope: &Scope<'h>) -> Result<Array<'call, 'h>> {
        Array::new(scope, Self::items((self.0.0, self.0.1.saturating_mul(2))).get()?)
    }
}

impl Number<'_, Definition> {
    pub(crate) fn fun<'h>(self, scope: &Scope<'h>, captured: &[Term<'h>]) -> Result<Term<'h>> {
        // SAFETY: only `th_make_fun` calls this, so the `Definition` is a fun's, of this runtime.
        Ok(unsafe { raw::fun(scope, self.0.0, captured) }?)
    }

    pub(crate) fn record<'h>(self, scope: &Scope<'h>, values: &[Term<'h>]) -> Result<Term<'h>> {
        // SAFETY: only `th_make_record` calls this, so the `Definition` is a record's, of this runtime.
        Ok(unsafe { raw::record(scope, self.0.0, values) }?)
    }
}

/// What generated code asks for around a call.
pub(crate) enum Service {
    Enter(FrameDescriptor),
    TailCall(FrameDescriptor),
    Leave,
    LoopHead,
}

impl Number<'_, Live> {
    /// All but [`Service::Leave`] may collect, so they take the process from `Context::at_safepoint`.
    #[inline]
    pub(crate) fn serve(self, process: &mut Process, service: Service) -> Result<()> {
        let (context, live) = (raw::context(process), self.0.0);
        // SAFETY: the borrow shows that the process is alive and that no scope of it is open, and
        // `Live` vouches for its frames and registers.
        Ok(unsafe {
            match service {
                Service::Enter(frame) => raw::enter_function(context, live, frame),
                Service::TailCall(frame) => raw::tail_call(context, live, frame),
                Service::Leave => raw::leave_function(context, live),
                Service::LoopHead => raw::loop_head(context, live),
            }
        }?)
    }
}
