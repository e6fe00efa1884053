//! What is searched for. Of the patterns that start first, the longest matches.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use memchr::memmem::Finder;
use runtime::{Reference, Term};

use crate::arguments::{binary, bytes, each};
use crate::context::{Context, Name};
use crate::error::{Error, Result, require};

/// Patterns of up to this many bytes in all are tried one by one, which needs no automaton.
const FEW_BYTES: usize = 32;

/// The automaton for patterns of `total` bytes that are to search `searched` bytes, and about how many
/// words it takes for each byte of them. A quicker one takes longer to build.
fn automaton(total: usize, searched: usize) -> (AhoCorasickKind, usize) {
    match searched / total {
        ..32 => (AhoCorasickKind::NoncontiguousNFA, 8),
        512.. if total <= 1024 => (AhoCorasickKind::DFA, 128),
        _ => (AhoCorasickKind::ContiguousNFA, 16),
    }
}

pub(super) enum Pattern<'a> {
    One(Cow<'a, [u8]>),
    Few(Few),
    Many(AhoCorasick),
}

pub(super) struct Few {
    /// Each pattern's length and then its bytes, up to `len`.
    packed: [u8; 2 * FEW_BYTES],
    len: usize,
    /// Which bytes start a pattern.
    starts: [bool; 256],
}

impl Few {
    fn patterns(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.packed[..self.len];
        std::iter::from_fn(move || {
            let len = usize::from(*rest.split_off_first()?);
            rest.split_off(..len)
        })
    }

    fn find(&self, text: &[u8], mut from: usize) -> Option<Range<usize>> {
        loop {
            from += text[from..].iter().position(|&byte| self.starts[usize::from(byte)])?;
            let is_here = |pattern: &&[u8]| {
                let here = &text[from..];
                here.len() >= pattern.len() && pattern.iter().zip(here).all(|(a, b)| a == b)
            };
            match self.patterns().filter(is_here).map(<[u8]>::len).max() {
                Some(len) => return Some(from..from + len),
                None => from += 1,
            }
        }
    }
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
        if total <= FEW_BYTES {
            let mut few = Few { packed: [0; _], len: 0, starts: [false; _] };
            for pattern in list.elements() {
                let pattern = needle(cx, pattern)?;
                few.starts[usize::from(pattern[0])] = true;
                few.packed[few.len] = pattern.len() as u8;
                few.packed[few.len + 1..][..pattern.len()].copy_from_slice(&pattern);
                few.len += 1 + pattern.len();
            }
            return Ok(Pattern::Few(few));
        }
        let (kind, words_per_byte) = automaton(total, searched);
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
            Pattern::Few(few) => (Name::Ac, 0, Pattern::Few(few)),
            Pattern::Many(many) => (Name::Ac, many.memory_usage(), Pattern::Many(many)),
        };
        cx.term((cx.atom(kind)?, cx.heap.runtime().resource(owned, bytes)?))
    }

    /// No match is longer.
    pub(super) fn longest(&self) -> usize {
        match self {
            Pattern::One(needle) => needle.len(),
            Pattern::Few(_) => FEW_BYTES,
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
pub fn compile_pattern<'h>(cx: &Context<'_, 'h>, pattern: Term<'h>) -> Result<'h> {
    Pattern::new(cx, pattern, usize::MAX)?.compile(cx)
}
