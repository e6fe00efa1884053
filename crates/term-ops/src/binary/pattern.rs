//! What is searched for. Of the patterns that start first, the longest matches.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use memchr::memmem::Finder;
use runtime::{Reference, Term};

use super::few::{self, Few};
use crate::arguments::{binary, bytes, each};
use crate::context::{Context, Name};
use crate::error::{Error, Result, require};

/// The automaton for patterns of `total` bytes that are to search `searched` bytes, and about how many
/// words it takes for each byte of them. A quicker one takes longer to build, and for few bytes
/// none pays.
fn automaton(total: usize, searched: usize) -> Option<(AhoCorasickKind, usize)> {
    match (total, searched / total) {
        (..=32, _) | (..=few::MAX_BYTES, ..32) => None,
        (_, ..32) => Some((AhoCorasickKind::NoncontiguousNFA, 8)),
        (..=1024, 512..) => Some((AhoCorasickKind::DFA, 128)),
        _ => Some((AhoCorasickKind::ContiguousNFA, 16)),
    }
}

#[expect(clippy::large_enum_variant, reason = "a box could not fail to be allocated")]
pub(super) enum Pattern<'a> {
    One(Cow<'a, [u8]>),
    Few(Few),
    Many(AhoCorasick),
}

impl<'h> Pattern<'h> {
    /// The pattern in a result of [`compile_pattern`].
    #[inline]
    pub(super) fn compiled(term: Term<'h>) -> Option<&'h Pattern<'static>> {
        let [kind, reference] = term.as_array()?;
        let pattern = reference.to::<Reference<'h>>().ok()?.resource::<Pattern<'static>>()?;
        matches!(kind.as_atom(), Some("bm" | "ac")).then_some(pattern)
    }

    /// Reads a binary or a list of them, to search this many bytes with. None may be empty.
    #[inline]
    pub(super) fn new(
        cx: &Context<'_, 'h>,
        term: Term<'h>,
        searched: usize,
    ) -> Result<'h, Pattern<'h>> {
        match term.as_cons() {
            Some((only, rest)) if rest.is_nil() => Ok(Pattern::One(needle(cx, only)?)),
            Some(_) => Pattern::several(cx, term, searched),
            None => Ok(Pattern::One(needle(cx, term)?)),
        }
    }

    fn several(cx: &Context<'_, 'h>, list: Term<'h>, searched: usize) -> Result<'h, Pattern<'h>> {
        let total = total_bytes(cx, list)?;
        let Some((kind, words_per_byte)) = automaton(total, searched) else {
            let mut few = Few::new(total)?;
            for pattern in list.elements() {
                few.add(&needle(cx, pattern)?);
            }
            return Ok(Pattern::Few(few));
        };
        cx.heap.check_room(total.saturating_mul(words_per_byte))?;
        cx.charge(total.saturating_mul(words_per_byte));
        let mut patterns = Vec::new();
        patterns.try_reserve_exact(list.elements().count())?;
        for pattern in list.elements() {
            patterns.push(needle(cx, pattern)?);
        }
        let built = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(kind))
            .prefilter(kind != AhoCorasickKind::NoncontiguousNFA)
            .build(patterns);
        built.map(Pattern::Many).map_err(|_| Error::SystemLimit)
    }

    /// Puts the pattern in a resource, and returns the term that OTP makes of one.
    pub(super) fn compile(self, cx: &Context<'_, 'h>) -> Result<'h> {
        let (kind, bytes, owned): (_, _, Pattern<'static>) = match self {
            Pattern::One(needle) => {
                let mut copy = Vec::new();
                copy.try_reserve_exact(needle.len())?;
                copy.extend_from_slice(&needle);
                (Name::Bm, copy.len(), Pattern::One(copy.into()))
            }
            Pattern::Few(few) => (Name::Ac, few.bytes(), Pattern::Few(few)),
            Pattern::Many(many) => (Name::Ac, many.memory_usage(), Pattern::Many(many)),
        };
        cx.term((cx.atom(kind)?, cx.heap.runtime().resource(owned, bytes)?))
    }

    /// No match is longer.
    pub(super) fn longest(&self) -> usize {
        match self {
            Pattern::One(needle) => needle.len(),
            Pattern::Few(few) => few.longest,
            Pattern::Many(many) => many.max_pattern_len(),
        }
    }

    /// Calls `visit` on each match that overlaps none before it, for as long as it returns true.
    #[inline]
    pub(super) fn search<'e>(
        &self,
        text: &[u8],
        mut visit: impl FnMut(Range<usize>) -> Result<'e, bool>,
    ) -> Result<'e, ()> {
        let (mut finder, mut from) = (None, 0);
        loop {
            let found = match self {
                Pattern::One(needle) => {
                    let rest = &text[from..];
                    let start = match **needle {
                        [byte] => memchr::memchr(byte, rest),
                        _ if rest.len() < 64 => memchr::memmem::find(rest, needle),
                        _ => finder.get_or_insert_with(|| Finder::new(needle)).find(rest),
                    };
                    start.map(|start| from + start..from + start + needle.len())
                }
                Pattern::Few(few) => few.find(text, from),
                Pattern::Many(many) => {
                    many.find(Input::new(text).range(from..)).map(|at| at.range())
                }
            };
            let Some(found) = found else { return Ok(()) };
            from = found.end;
            if !visit(found)? {
                return Ok(());
            }
        }
    }
}

fn total_bytes<'h>(cx: &Context<'_, 'h>, patterns: Term<'h>) -> Result<'h, usize> {
    let mut total = 0usize;
    each(cx, patterns, |pattern| {
        let len = binary(pattern)?.byte_len();
        total = total.saturating_add(len);
        require(len > 0)
    })?;
    Ok(total)
}

#[inline]
fn needle<'h>(cx: &Context<'_, 'h>, term: Term<'h>) -> Result<'h, Cow<'h, [u8]>> {
    let bits = binary(term)?;
    require(bits.bit_len() > 0)?;
    cx.charge_bytes(bits.byte_len());
    bytes(bits)
}

/// `binary:compile_pattern/1`. The result holds a resource, so any process of the runtime can use it.
///
/// ```
/// # use term_ops::*;
/// # use runtime::Term;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// let pattern = binary::compile_pattern(&cx, scope.term(["\n", "\r\n"])?)?;
/// let found = binary::r#match(&cx, scope.term("one\r\ntwo")?, pattern, Term::NIL)?;
/// assert_eq!(found.to::<(u8, u8)>()?, (3, 2));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// `badarg` unless it is a binary or a list of one or more, none of them empty. `system_limit` if
/// they are too large to compile, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn compile_pattern<'h>(cx: &Context<'_, 'h>, pattern: Term<'h>) -> Result<'h> {
    Pattern::new(cx, pattern, usize::MAX)?.compile(cx)
}
