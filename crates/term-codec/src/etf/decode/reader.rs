//! The loop that reads a term, children first.
//!
//! Invariant: `values` ends with the children read so far of each open term, outermost first. Both
//! stacks grow only as bytes are read, never by what the input claims.

use std::mem;

use runtime::{Heap, Limit, Term};
use term_abi::layout::tuple::MAX_ARITY;

use super::definitions::Definition;
use super::{Context, Decoder, Input};
use crate::etf::{Cause, DecodeError, tag};

/// A decoder keeps no stack of more items than this between terms.
const KEPT_ITEMS: usize = 1 << 14;

/// A term whose children are being read.
#[derive(Clone, Copy)]
struct Open {
    tag: u8,
    /// The bytes of input from its tag on.
    from_end: usize,
    /// Where its children start in `values`.
    first: usize,
    /// The children that its parent lacks, itself included.
    siblings: usize,
}

/// The memory of the work stacks, which are empty between terms.
#[derive(Default)]
pub(super) struct Stacks {
    /// Words, since a `Term` cannot leave its scope.
    values: Vec<usize>,
    open: Vec<Open>,
    /// One for each open fun or record.
    definitions: Vec<Definition>,
}

/// An empty vector. Collecting reuses the memory, as the two items have the same layout.
fn recycled<A, B>(mut items: Vec<A>) -> Vec<B> {
    items.clear();
    if items.capacity() > KEPT_ITEMS {
        return Vec::new();
    }
    items.into_iter().filter_map(|_| None).collect()
}

/// The term at `start`, and where it ends.
pub(super) fn read<'h>(
    decoder: &mut Decoder,
    heap: &Heap<'h>,
    bytes: &[u8],
    start: usize,
) -> Result<(Term<'h>, usize), DecodeError> {
    let Stacks { values, open, definitions } = mem::take(&mut decoder.stacks);
    let context = Context { heap, options: decoder.options, atoms: &mut decoder.atoms };
    let mut reader = Reader { context, values: recycled(values), open, definitions };
    let mut from_end = 0;
    let outcome = reader.run(Input(&bytes[start..]), &mut from_end);
    decoder.stacks = Stacks {
        values: recycled(reader.values),
        open: recycled(reader.open),
        definitions: recycled(reader.definitions),
    };
    let offset = bytes.len() - from_end;
    outcome.map(|term| (term, offset)).map_err(|cause| cause.at(offset))
}

struct Reader<'a, 'h> {
    context: Context<'a, 'h>,
    values: Vec<Term<'h>>,
    open: Vec<Open>,
    definitions: Vec<Definition>,
}

impl<'h> Reader<'_, 'h> {
    /// Leaves in `from_end` how far from the end the input was left, or the term at fault starts.
    fn run(&mut self, mut input: Input<'_>, from_end: &mut usize) -> Result<Term<'h>, Cause> {
        let heap = self.context.heap;
        // The children that the innermost open term lacks.
        let mut wanted = 1;
        'read: loop {
            *from_end = input.0.len();
            let tag = input.u8()?;
            let mut term = 'term: {
                let children = match tag {
                    tag::SMALL_INTEGER => break 'term Term::from(input.u8()?),
                    tag::INTEGER => {
                        let value = i32::from_be_bytes(input.array()?);
                        break 'term heap.integer(value.into()).map_err(Cause::of)?;
                    }
                    tag::NIL => break 'term Term::NIL,
                    tag::SMALL_TUPLE => input.count::<1>()?,
                    tag::LARGE_TUPLE => {
                        let arity = input.count::<4>().and_then(|arity| input.require(arity))?;
                        Limit::Arity
                            .check(arity, MAX_ARITY)
                            .map_err(|error| Cause::of(error.into()))?;
                        arity
                    }
                    tag::LIST => match input.count::<4>()? {
                        // A list of no elements is its tail.
                        0 => continue 'read,
                        elements => elements.saturating_add(1),
                    },
                    tag::MAP => input.count::<4>()?.saturating_mul(2),
                    tag::NEW_FUN | tag::RECORD => {
                        let mut rest = input;
                        let (definition, values) = self.context.definition(tag, &mut rest)?;
                        push(heap, &mut self.definitions, definition)?;
                        input = rest;
                        values
                    }
                    _ => break 'term self.leaf(tag, &mut input)?,
                };
                let first = self.values.len();
                if input.require(children)? == 0 {
                    break 'term self.close(tag, first)?;
                }
                let open = Open { tag, from_end: *from_end, first, siblings: wanted };
                push(heap, &mut self.open, open)?;
                wanted = children;
                continue 'read;
            };
            while wanted == 1 {
                let Some(open) = self.open.pop() else {
                    *from_end = input.0.len();
                    return Ok(term);
                };
                *from_end = open.from_end;
                push(heap, &mut self.values, term)?;
                term = self.close(open.tag, open.first)?;
                wanted = open.siblings;
            }
            push(heap, &mut self.values, term)?;
            wanted -= 1;
        }
    }

    #[inline(always)]
    fn leaf(&mut self, tag: u8, input: &mut Input<'_>) -> Result<Term<'h>, Cause> {
        if let (tag::SMALL_ATOM_UTF8, [len, name @ ..]) = (tag, input.0)
            && let Some(atom) = self.context.atoms.short(self.context.heap, name, (*len).into())
        {
            input.0 = &name[usize::from(*len)..];
            return Ok(atom);
        }
        // The call gets a copy, so that the loop's input can stay in registers.
        let mut rest = *input;
        let term = self.context.leaf(tag, &mut rest)?;
        *input = rest;
        Ok(term)
    }

    /// Builds a term of the values from `first` on, and removes them.
    #[inline(always)]
    fn close(&mut self, tag: u8, first: usize) -> Result<Term<'h>, Cause> {
        let heap = self.context.heap;
        let term = match (tag, &self.values[first..]) {
            (tag::SMALL_TUPLE, elements) => heap.tuple(elements).map_err(Cause::of)?,
            (tag::LIST, [elements @ .., tail]) => {
                heap.list_with_tail(elements, *tail).map_err(Cause::of)?
            }
            (_, children) => close_other(heap, tag, children, &mut self.definitions)?,
        };
        self.values.truncate(first);
        Ok(term)
    }
}

#[inline(never)]
fn close_other<'h>(
    heap: &Heap<'h>,
    tag: u8,
    children: &[Term<'h>],
    definitions: &mut Vec<Definition>,
) -> Result<Term<'h>, Cause> {
    if tag == tag::MAP {
        let (entries, _) = children.as_chunks();
        let map = heap.map(entries).map_err(Cause::of)?;
        return if map.len() == entries.len() { Ok(map.into()) } else { Err(Cause::DuplicateKey) };
    }
    let built = match definitions.pop_if(|_| tag != tag::LARGE_TUPLE) {
        Some(Definition::Fun(definition)) => heap.fun(definition, children),
        Some(Definition::Record(definition)) => heap.record(definition, children),
        None => heap.tuple(children),
    };
    built.map_err(Cause::of)
}

#[inline(always)]
fn push<T>(heap: &Heap<'_>, stack: &mut Vec<T>, item: T) -> Result<(), Cause> {
    while stack.len() == stack.capacity() {
        grow(heap, stack)?;
    }
    stack.push(item);
    Ok(())
}

/// Each item of a stack will take a word of the heap or more, so the heap's limits bound the stacks.
#[cold]
#[inline(never)]
fn grow<T>(heap: &Heap<'_>, stack: &mut Vec<T>) -> Result<(), Cause> {
    heap.check_room(stack.len()).map_err(Cause::of)?;
    stack.try_reserve(16).map_err(Cause::no_memory)
}
