//! `match`, `matches` and `split`. A step searches a window of the subject, and sees as far past it
//! as a match that starts in it can reach.

use std::ops::Range;

use runtime::Term;

use super::pattern::Pattern;
use crate::arguments::{binary, byte, bytes, natural, part, span, tuple};
use crate::context::{BYTES_PER_UNIT, Context, Name};
use crate::error::{Error, Result, require};
use crate::gather::Gather;
use crate::step::{Step, Task, UNLIMITED, add_chunk, finish_list, finished, pause};

/// The flags of a search. With none it is `match`.
pub(crate) const GLOBAL: u8 = 1;
pub(crate) const SPLIT: u8 = 2;
const TRIM: u8 = 4;
const TRIM_ALL: u8 = 8;

/// The work of a match, beyond that of reading its bytes.
const MATCH_WORK: usize = 4;

struct Search<'h> {
    subject: Term<'h>,
    pattern: Term<'h>,
    flags: u8,
    /// What is left to search.
    scope: Range<usize>,
    /// Where the next part of a split starts.
    part: usize,
    chunks: Term<'h>,
}

#[inline]
pub(crate) fn start<'h>(
    cx: &Context<'_, 'h>,
    mut flags: u8,
    [subject, pattern, options]: [Term<'h>; 3],
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let size = binary(subject)?.byte_len();
    let mut scope = 0..size;
    // OTP does not look at how a list of options ends.
    require(options.is_nil() || options.as_cons().is_some())?;
    for option in options.elements() {
        cx.charge(1);
        match (option.as_atom().filter(|_| flags & SPLIT != 0), option.as_array()) {
            (Some("global"), _) => flags |= GLOBAL,
            (Some("trim"), _) => flags |= TRIM,
            (Some("trim_all"), _) => flags |= TRIM_ALL,
            (_, Some([name, range])) if name.as_atom() == Some("scope") => {
                let [start, len] = range.as_array().ok_or(Error::BadArg)?;
                scope = span(start, len, size)?;
            }
            _ => return Err(Error::BadArg),
        }
    }
    Search { subject, pattern, flags, scope, part: 0, chunks: Term::NIL }.step(cx, quantum)
}

pub(crate) fn resume<'h>(
    cx: &Context<'_, 'h>,
    [subject, pattern, flags, start, end, part, chunks]: [Term<'h>; 7],
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let (flags, scope) = (byte(flags).ok_or(Error::BadArg)?, natural(start)?..natural(end)?);
    Search { subject, pattern, flags, scope, part: natural(part)?, chunks }.step(cx, quantum)
}

impl<'h> Search<'h> {
    fn step(mut self, cx: &Context<'_, 'h>, quantum: usize) -> Result<'h, Step<'h>> {
        let (subject, mut made) = (binary(self.subject)?, None);
        let pattern: &Pattern<'h> = match Pattern::compiled(self.pattern) {
            Some(compiled) => compiled,
            None => made.insert(Pattern::new(cx, self.pattern, self.scope.len())?),
        };
        let (start, len) = (self.scope.start, self.scope.len());
        let window = len.min((quantum / 2).saturating_mul(BYTES_PER_UNIT).max(pattern.longest()));
        let seen = len.min(window.saturating_add(pattern.longest()));
        let text = bytes(part(subject, start..start + seen)?)?;

        let (mut found, mut matches) = (Gather::new(Term::NIL), 0);
        let (mut searched, mut satisfied) = (if seen == len { len } else { window }, false);
        pattern.search(&text, |at| {
            if at.start >= searched {
                return Ok(false);
            }
            self.record(cx, &mut found, start + at.start..start + at.end)?;
            (matches, satisfied) = (matches + 1, self.flags & GLOBAL == 0);
            let stops = satisfied || matches >= quantum / (2 * MATCH_WORK);
            searched = if stops { at.end } else { searched.max(at.end) };
            Ok(!stops)
        })?;
        cx.charge(searched / BYTES_PER_UNIT + matches * MATCH_WORK);
        if satisfied || searched == len {
            return self.finish(cx, &mut found, subject.byte_len());
        }
        let pattern = made.map_or(Ok(self.pattern), |made| made.compile(cx))?;
        let [start, end, part] =
            [start + searched, self.scope.end, self.part].map(|at| cx.term(at));
        let chunks = add_chunk(cx, self.chunks, &found)?;
        pause(
            cx,
            Task::Search,
            &[self.subject, pattern, self.flags.into(), start?, end?, part?, chunks],
        )
    }

    /// Adds the place of a match, or for a split the part before it.
    #[inline]
    fn record(
        &mut self,
        cx: &Context<'_, 'h>,
        found: &mut Gather<Term<'h>>,
        at: Range<usize>,
    ) -> Result<'h, ()> {
        if self.flags & SPLIT == 0 {
            return found.push(cx.heap, cx.term((at.start, at.len()))?);
        }
        let start = std::mem::replace(&mut self.part, at.end);
        match at.start.checked_sub(start).ok_or(Error::BadArg)? {
            0 if self.flags & TRIM_ALL != 0 => Ok(()),
            len => found.push(cx.heap, cx.heap.slice_bits(self.subject, start * 8, len * 8)?),
        }
    }

    #[inline]
    fn finish(
        &mut self,
        cx: &Context<'_, 'h>,
        found: &mut Gather<Term<'h>>,
        size: usize,
    ) -> Result<'h, Step<'h>> {
        if self.flags == 0 {
            return found
                .first()
                .map_or_else(|| cx.atom(Name::NoMatch), |&at| Ok(at))
                .map(Step::Done);
        }
        if self.flags & SPLIT != 0 {
            self.record(cx, found, size..size)?;
        }
        let mut last = &found[..];
        while self.flags & TRIM != 0 {
            match (last, self.chunks.as_cons()) {
                ([rest @ .., part], _) if binary(*part)?.bit_len() == 0 => last = rest,
                ([], Some((chunk, earlier))) => (last, self.chunks) = (tuple(chunk)?, earlier),
                _ => break,
            }
        }
        finish_list(cx, self.chunks, last, Term::NIL)
    }
}

macro_rules! searches {
    ($($name:ident $doc:literal $flags:expr;)*) => {$(
        #[doc = $doc]
        ///
        /// # Errors
        /// `badarg` if `subject` is no binary, for an unknown option, or for a scope outside the
        /// subject. For a pattern that is not compiled, the errors of
        /// [`compile_pattern`](super::compile_pattern). [`Exhausted`](crate::Error::Exhausted) if
        /// memory runs out.
        pub fn $name<'h>(
            cx: &Context<'_, 'h>,
            subject: Term<'h>,
            pattern: Term<'h>,
            options: Term<'h>,
        ) -> Result<'h> {
            finished(start(cx, $flags, [subject, pattern, options], UNLIMITED))
        }
    )*};
}

searches! {
    r#match "`binary:match/3`." 0;
    matches "`binary:matches/3`." GLOBAL;
    split "`binary:split/3`." SPLIT;
}
