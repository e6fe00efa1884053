//! The bytes that strings share, wherever they lie.
//!
//! Each body has one record, which is an object of the heap and the only thing that knows where
//! the bytes are. So however many strings share a body, it is moved once and freed once.

use std::cell::Cell;

use heap_blocks::AllocError;
use slot_arena::{Handle, impl_trace};

use crate::blocks::Span;
use crate::string::Header;
use crate::{Backend, Error, Pool};

pub(crate) struct Body {
    pub(crate) place: Place,
    /// At least the number of headers that name this. It is exact after a collection.
    pub(crate) sharers: Cell<u32>,
}
impl_trace!(struct Body { place, sharers: _ });

/// Every byte of a body is written; those that no string covers are spare room.
pub(crate) enum Place {
    Packed(Span),
    Constant(Span),
    /// Every body of the system back end, and every empty one.
    Own(Vec<u8>),
}
impl_trace!(
    enum Place {
        Packed(_),
        Constant(_),
        Own(bytes),
    }
);

impl Body {
    #[inline]
    pub(crate) fn size(&self) -> usize {
        match &self.place {
            Place::Packed(span) | Place::Constant(span) => span.size(),
            Place::Own(bytes) => bytes.len(),
        }
    }

    #[inline]
    pub(crate) fn share(&self) {
        self.sharers.set(self.sharers.get().saturating_add(1));
    }

    pub(crate) fn packed_span(&mut self) -> Option<&mut Span> {
        if let Place::Packed(span) = &mut self.place { Some(span) } else { None }
    }
}

fn own_bytes(first: &[u8], size: usize) -> Result<Vec<u8>, AllocError> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size)?;
    bytes.extend_from_slice(first);
    bytes.resize(size, 0);
    Ok(bytes)
}

impl Pool {
    /// A body for one header, of `size` bytes: `first`, then zeros.
    #[inline]
    pub(crate) fn new_body(&mut self, first: &[u8], size: u32) -> Result<Handle<Body>, Error> {
        let place = if self.backend == Backend::System || size == 0 {
            self.heap.reserve::<Body>(size as usize)?;
            own_bytes(first, size as usize).map(Place::Own)
        } else {
            self.heap.reserve::<Body>(0)?;
            if self.blocks.overflows(size) {
                self.request_collection();
            }
            self.blocks.cut(first, size).map(Place::Packed)
        };
        self.record_body(place)
    }

    /// Gives `place` its record, for which there is room.
    #[inline(always)]
    pub(crate) fn record_body(
        &mut self,
        place: Result<Place, AllocError>,
    ) -> Result<Handle<Body>, Error> {
        let place = place.inspect_err(|_| self.request_collection())?;
        Ok(self.heap.alloc(Body { place, sharers: Cell::new(1) })?)
    }

    #[inline]
    pub(crate) fn body(&self, body: Handle<Body>) -> Result<&[u8], Error> {
        Ok(match &self.heap.get(body)?.place {
            Place::Packed(span) => self.blocks.get(*span),
            Place::Constant(span) => self.constant_blocks.get(*span),
            Place::Own(bytes) => bytes,
        })
    }

    #[inline]
    pub(crate) fn body_mut(&mut self, body: Handle<Body>) -> Result<&mut [u8], Error> {
        match &mut self.heap.get_mut(body)?.place {
            Place::Packed(span) => Ok(self.blocks.get_mut(*span)),
            Place::Constant(_) => Err(Error::Constant),
            Place::Own(bytes) => Ok(bytes),
        }
    }

    /// Copies the string `source` to `at` in `target`, which may be its own body.
    #[inline]
    pub(crate) fn copy_to(
        &mut self,
        source: Header,
        target: Handle<Body>,
        at: usize,
    ) -> Result<(), Error> {
        let (part, to) = (source.range(), at..at + source.len as usize);
        if source.body == target {
            self.body_mut(target)?.copy_within(part, at);
            return Ok(());
        }
        let (from, into) = self.heap.get_pair_mut(source.body, target)?;
        let bytes = match (&from.place, &into.place) {
            (Place::Packed(from), Place::Packed(into)) => {
                self.blocks.copy(*from, part, *into, at);
                return Ok(());
            }
            (Place::Packed(_), _) => {
                // Beside packed bodies, the only others that can be written are empty.
                debug_assert!(part.is_empty());
                return Ok(());
            }
            (Place::Constant(from), _) => self.constant_blocks.get(*from),
            (Place::Own(bytes), _) => bytes,
        };
        match &mut into.place {
            Place::Packed(span) => self.blocks.get_mut(*span)[to].copy_from_slice(&bytes[part]),
            Place::Constant(_) => return Err(Error::Constant),
            Place::Own(own) => own[to].copy_from_slice(&bytes[part]),
        }
        Ok(())
    }
}
