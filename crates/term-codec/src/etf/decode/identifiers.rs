//! Pids, ports and references, in their old and new forms.

use runtime::{Atom, ExternalId, ReferenceNumbers, Term};
use term_abi::layout::external::MAX_NUMBERS;

use super::{Context, Input};
use crate::etf::{Cause, tag};

/// The old forms have a creation of one byte.
#[inline(always)]
pub(super) fn creation(tag: u8, input: &mut Input<'_>) -> Result<u32, Cause> {
    match tag {
        tag::PID | tag::PORT | tag::REFERENCE | tag::NEW_REFERENCE => input.u8().map(u32::from),
        _ => input.u32(),
    }
}

fn joined(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl<'h> Context<'_, 'h> {
    /// The node of an identifier. It is mostly that of the one before.
    #[inline(always)]
    fn node(&mut self, input: &mut Input<'_>) -> Result<Atom, Cause> {
        let tag = input.u8()?;
        if let (tag::SMALL_ATOM_UTF8, [len, rest @ ..], Some((node, name))) =
            (tag, input.0, self.last_node)
            && let Some((spelling, rest)) = rest.split_at_checked((*len).into())
            && spelling == name.as_bytes()
        {
            input.0 = rest;
            return Ok(node);
        }
        let name = self.atom(tag, input)?;
        let node = self.heap.atom_handle(name).map_err(Cause::of)?;
        self.last_node = name.as_atom().map(|name| (node, name));
        Ok(node)
    }

    pub(super) fn pid(&mut self, tag: u8, input: &mut Input<'_>) -> Result<Term<'h>, Cause> {
        let node = self.node(input)?;
        let id = ExternalId::Pid { id: input.u32()?, serial: input.u32()? };
        self.identifier(node, creation(tag, input)?, id)
    }

    pub(super) fn port(&mut self, tag: u8, input: &mut Input<'_>) -> Result<Term<'h>, Cause> {
        let node = self.node(input)?;
        let high = if tag == tag::V4_PORT { input.u32()? } else { 0 };
        let id = ExternalId::Port(joined(input.u32()?, high));
        self.identifier(node, creation(tag, input)?, id)
    }

    pub(super) fn reference(&mut self, tag: u8, input: &mut Input<'_>) -> Result<Term<'h>, Cause> {
        let len = if tag == tag::REFERENCE { 1 } else { input.count::<2>()? };
        let miscounted = Cause::Expected("a reference of 1 to 5 numbers");
        if !(1..=MAX_NUMBERS).contains(&len) {
            return Err(miscounted);
        }
        let (node, mut numbers) = (self.node(input)?, [0; MAX_NUMBERS]);
        let creation = if tag == tag::REFERENCE {
            numbers[0] = input.u32()?;
            creation(tag, input)?
        } else {
            let creation = creation(tag, input)?;
            let (given, _) = input.take(4 * len)?.as_chunks();
            numbers = std::array::from_fn(|index| {
                given.get(index).copied().map_or(0, u32::from_be_bytes)
            });
            creation
        };
        if let [low, high, 0, 0, 0] = numbers
            && (node, creation) == self.heap.runtime().node()
        {
            let (heap, number) = (self.heap, joined(low, high));
            let own = if self.options.resources {
                heap.resource_from_number(number)
            } else {
                heap.reference_from_number(number)
            };
            return own.map_err(Cause::of);
        }
        let numbers = ReferenceNumbers::new(&numbers[..len]).ok_or(miscounted)?;
        self.identifier(node, creation, ExternalId::Reference(numbers))
    }

    #[inline(always)]
    fn identifier(&self, node: Atom, creation: u32, id: ExternalId) -> Result<Term<'h>, Cause> {
        let heap = self.heap;
        let own = if (node, creation) == heap.runtime().node() { self.own(id) } else { None };
        own.unwrap_or_else(|| heap.external(heap.term(node)?, creation, id)).map_err(Cause::of)
    }

    /// The runtime's own pid or port with these numbers, if it has one.
    #[inline(always)]
    fn own(&self, id: ExternalId) -> Option<runtime::Result<Term<'h>>> {
        let (heap, runtime) = (self.heap, self.heap.runtime());
        Some(match id {
            ExternalId::Pid { id, serial } => {
                heap.term(runtime.pid_from_number(joined(id, serial))?)
            }
            ExternalId::Port(number) => heap.term(runtime.port_from_number(number)?),
            _ => return None,
        })
    }
}
