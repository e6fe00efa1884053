//! The loop that reads a term, children first.
//!
//! Invariant: `values` holds the children read so far of each open term, outermost first. The loop
//! stops only where a term starts, and nothing of that term has been recorded by then, so it can go
//! on from there with larger stacks or more input.

use runtime::{Heap, Term};

use super::compound::{close_other, large_arity, tuple};
use super::{Context, Decoder, Input, leaves};
use crate::etf::stack::Slots;
use crate::etf::{Cause, tag};

/// A term whose children are being read.
#[derive(Clone, Copy, Default)]
struct Open {
    /// The bytes of input from its tag on, and below them the tag.
    start: u64,
    /// Where its children start in `values`.
    first: usize,
    /// Where those of its parent end.
    outer_end: usize,
}

/// The memory of the work stacks between terms.
#[derive(Default)]
pub(super) struct Stacks {
    /// Words, since a `Term` cannot leave its scope or its thread.
    values: Vec<usize>,
    open: Vec<Open>,
}

#[derive(Clone, Copy)]
struct Progress {
    /// The heights of the two stacks.
    values: usize,
    open: usize,
    /// The height of `values` at which the innermost open term is whole.
    end: usize,
    /// The bytes of input that are left, or those from the term at fault on.
    left: usize,
}

/// All that the loop does not keep in registers, behind one pointer.
struct State<'a, 'h> {
    context: Context<'a, 'h>,
    progress: Progress,
    /// The bytes of input that follow those at hand.
    beyond: usize,
}

pub(super) struct Reader<'a, 'h> {
    state: State<'a, 'h>,
    kept: &'a mut Stacks,
    values: Slots<Term<'h>, 32>,
    open: Slots<Open, 6>,
}

impl<'a, 'h> Reader<'a, 'h> {
    #[inline(always)]
    pub(super) fn new(decoder: &'a mut Decoder, heap: &'a Heap<'h>) -> Self {
        let Decoder { options, atoms, stacks } = decoder;
        let (options, definitions) = (*options, Vec::new());
        let context =
            Context { heap, options, atoms, definitions, last_node: None, shared_keys: None };
        let progress = Progress { values: 0, open: 0, end: 1, left: 0 };
        let state = State { context, progress, beyond: 0 };
        Reader {
            state,
            kept: stacks,
            values: Slots::new(Term::NIL),
            open: Slots::new(Open::default()),
        }
    }

    /// Reads on in `bytes`, which `beyond` more bytes of input follow. Also gives the bytes of input
    /// that are left, or those from the term at fault on.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        mut bytes: &[u8],
        beyond: usize,
    ) -> (Result<Term<'h>, Cause>, usize) {
        self.state.beyond = beyond;
        let outcome = loop {
            let values = self.values.all();
            match run(&mut self.state, values, self.open.all(), Input(bytes)) {
                Ok(true) => break Ok(values[0]),
                Ok(false) => bytes = &bytes[bytes.len() - (self.state.progress.left - beyond)..],
                Err(cause) => break Err(cause),
            }
            if let Err(cause) = self.grow(bytes.len()) {
                break Err(cause);
            }
        };
        (outcome, self.state.progress.left)
    }

    /// Each value will take a word of the heap and each open term two, so the heap's limits
    /// bound the stacks. A count that the input claims is trusted as far as there are bytes at hand.
    #[cold]
    fn grow(&mut self, bytes: usize) -> Result<(), Cause> {
        let Progress { values, open, end, .. } = self.state.progress;
        let least = end.min(values + bytes);
        self.state
            .context
            .heap
            .check_room((least.max(open) + open).saturating_sub(2))
            .map_err(Cause::of)?;
        if values == self.values.all().len() {
            self.values.grow(least, &mut self.kept.values)
        } else {
            self.open.grow(0, &mut self.kept.open)
        }
        .map_err(Cause::no_memory)
    }

    #[inline(always)]
    pub(super) fn finish(self) {
        self.values.keep_in(&mut self.kept.values);
        self.open.keep_in(&mut self.kept.open);
    }
}

/// Says whether the term is whole, in the first of `values`. If not, a stack is full.
#[inline(never)]
fn run<'h>(
    state: &mut State<'_, 'h>,
    values: &mut [Term<'h>],
    open: &mut [Open],
    mut input: Input<'_>,
) -> Result<bool, Cause> {
    let State { context, progress, beyond } = state;
    let heap = context.heap;
    let (mut height, mut end) = (progress.values, progress.end);
    let mut steps = || 'read: loop {
        progress.left = input.0.len();
        let Some(slot) = values.get_mut(height) else { return Ok(false) };
        let tag = input.u8()?;
        *slot = 'leaf: {
            let children = match tag {
                tag::SMALL_INTEGER => break 'leaf Term::from(input.u8()?),
                tag::INTEGER => {
                    let value = i32::from_be_bytes(input.array()?);
                    break 'leaf heap.integer(value.into()).map_err(Cause::of)?;
                }
                tag::NIL => break 'leaf Term::NIL,
                tag::NEW_FLOAT => match heap.float(f64::from_be_bytes(input.array()?)) {
                    Ok(float) => break 'leaf float,
                    Err(error) => return Err(Cause::of(error)),
                },
                tag::BINARY => break 'leaf leaves::binary(heap, input.counted::<4>()?)?,
                tag::STRING => break 'leaf leaves::string(heap, input.counted::<2>()?)?,
                tag::SMALL_ATOM_UTF8
                    if let [len, name @ ..] = input.0
                        && let Some(atom) = context.atoms.short(heap, name, (*len).into()) =>
                {
                    input.0 = &name[usize::from(*len)..];
                    break 'leaf atom;
                }
                tag::SMALL_BIG
                    if let [len @ ..=16, sign, ref rest @ ..] = *input.0
                        && rest.len() >= 16 =>
                {
                    input.0 = &rest[len.into()..];
                    break 'leaf leaves::short_integer(heap, sign != 0, rest, len)?;
                }
                tag::SMALL_TUPLE => input.count::<1>()?,
                tag::LIST => match input.count::<4>()? {
                    // A list of no elements is its tail.
                    0 => continue 'read,
                    elements => elements.saturating_add(1),
                },
                tag::MAP => input.count::<4>()?.saturating_mul(2),
                tag::LARGE_TUPLE => large_arity(&mut input, *beyond)?,
                tag::NEW_FUN | tag::RECORD if progress.open < open.len() => {
                    let mut rest = input;
                    let values = context.open_definition(tag, &mut rest)?;
                    input = rest;
                    values
                }
                tag::NEW_FUN | tag::RECORD => return Ok(false),
                _ => {
                    // The call gets a copy, so that the loop's input can stay in registers.
                    let mut rest = input;
                    let leaf = context.leaf(tag, &mut rest)?;
                    input = rest;
                    break 'leaf leaf;
                }
            };
            if children == 0 {
                break 'leaf close_other(context, tag, &[])?;
            }
            input.require_within(children, *beyond)?;
            let Some(slot) = open.get_mut(progress.open) else { return Ok(false) };
            let start = ((progress.left + *beyond) as u64) << 8 | u64::from(tag);
            *slot = Open { start, first: height, outer_end: end };
            progress.open += 1;
            end = height + children;
            continue 'read;
        };
        height += 1;
        while height == end {
            let Some(innermost) = progress.open.checked_sub(1) else {
                progress.left = input.0.len();
                return Ok(true);
            };
            let Open { start, first, outer_end } = open[innermost];
            let mut fault = |cause| {
                progress.left = ((start >> 8) as usize).wrapping_sub(*beyond);
                cause
            };
            values[first] = match (start as u8, &values[first..end]) {
                (tag::SMALL_TUPLE, elements) => {
                    tuple(heap, elements).map_err(|error| fault(Cause::of(error)))?
                }
                (tag::LIST, [elements @ .., tail]) => {
                    heap.list_with_tail(elements, *tail).map_err(|error| fault(Cause::of(error)))?
                }
                (tag, children) => close_other(context, tag, children).map_err(fault)?,
            };
            (progress.open, height, end) = (innermost, first + 1, outer_end);
        }
    };
    let outcome = steps();
    (progress.values, progress.end) = (height, end);
    progress.left = progress.left.wrapping_add(*beyond);
    outcome
}
