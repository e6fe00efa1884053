//! The bytes that strings share, wherever they lie.

use std::cell::Cell;

use heap_blocks::AllocError;
use slot_arena::impl_trace;

use crate::blocks::Spot;
use crate::string::{Header, Place};
use crate::{Backend, Error, Pool};

/// A body of the system back end, which is an object of the heap.
pub(crate) struct Own {
    /// Those that no string covers are spare room.
    pub(crate) bytes: Vec<u8>,
    /// At least the number of headers that name this. It is exact after a collection.
    pub(crate) sharers: Cell<u32>,
}
impl_trace!(struct Own { bytes, sharers: _ });

impl Pool {
    /// A body for one header, of `size` bytes. It starts with `first`, and the caller writes the rest.
    #[inline(always)]
    pub(crate) fn new_body(&mut self, first: &[u8], size: u32) -> Result<Place, Error> {
        let spot = match self.backend {
            _ if size == 0 => return Ok(Place::EMPTY),
            Backend::System => return self.own_body(first, size as usize),
            Backend::Compacting => self.blocks.cut_at_once(size),
        };
        let spot = spot.map_or_else(|| self.cut_slowly(size), Ok)?;
        self.blocks.get_mut(spot, first.len() as u32).copy_from_slice(first);
        Ok(Place::Packed(spot))
    }

    #[cold]
    #[inline(never)]
    fn cut_slowly(&mut self, size: u32) -> Result<Spot, AllocError> {
        if self.blocks.overflows(size) {
            self.request_collection();
        }
        self.blocks.cut(size).inspect_err(|_| self.request_collection())
    }

    #[inline(never)]
    fn own_body(&mut self, first: &[u8], size: usize) -> Result<Place, Error> {
        self.heap.reserve::<Own>(size)?;
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(size)
            .map_err(AllocError::from)
            .inspect_err(|_| self.request_collection())?;
        bytes.extend_from_slice(first);
        bytes.resize(size, 0);
        Ok(Place::Own(self.heap.alloc(Own { bytes, sharers: Cell::new(1) })?, 0))
    }

    /// Adds to the count of a body's sharers, and returns it. A constant's is always high.
    pub(crate) fn change_sharers(&mut self, place: Place, by: i32) -> Result<u32, Error> {
        let sharers = match place {
            Place::Packed(spot) => &mut self.blocks.record(spot).sharers,
            Place::Constant(_) => return Ok(u32::MAX),
            Place::Own(body, _) => self.heap.get_mut(body)?.sharers.get_mut(),
        };
        *sharers = sharers.saturating_add_signed(by);
        Ok(*sharers)
    }

    /// The bytes of a string.
    #[inline(always)]
    pub(crate) fn read(&self, header: &Header) -> &[u8] {
        match header.place {
            Place::Packed(spot) => self.blocks.get(spot, header.len),
            _ => self.read_unpacked(header),
        }
    }

    #[cold]
    #[inline(never)]
    fn read_unpacked(&self, &Header { place, len, .. }: &Header) -> &[u8] {
        match place {
            Place::Constant(spot) if len > 0 => self.constant_blocks.get(spot, len),
            Place::Own(body, start) => {
                let body = self.heap.get(body).expect("a header keeps its body alive");
                &body.bytes[start as usize..][..len as usize]
            }
            _ => &[],
        }
    }

    /// The bytes of a string that shares its body with no other, or is empty.
    #[inline(always)]
    pub(crate) fn write(&mut self, Header { place, len, .. }: Header) -> Result<&mut [u8], Error> {
        Ok(match place {
            Place::Packed(spot) => self.blocks.get_mut(spot, len),
            Place::Constant(_) => &mut [],
            Place::Own(body, start) => {
                &mut self.heap.get_mut(body)?.bytes[start as usize..][..len as usize]
            }
        })
    }

    /// Copies the string `source` to `at` bytes past `target`, which may be in its own body.
    #[inline(always)]
    pub(crate) fn copy_to(
        &mut self,
        source: Header,
        target: Place,
        at: usize,
    ) -> Result<(), Error> {
        if let (Place::Packed(from), Place::Packed(to)) = (source.place, target) {
            self.blocks.copy(from, source.len, to, at);
            return Ok(());
        }
        self.copy_otherwise(source, target, at)
    }

    fn copy_otherwise(&mut self, source: Header, target: Place, at: usize) -> Result<(), Error> {
        let len = source.len as usize;
        if len == 0 {
            return Ok(());
        }
        let (from, to) = match (source.place, target) {
            (Place::Constant(from), Place::Packed(to)) => (
                self.constant_blocks.get(from, source.len),
                self.blocks.get_mut(to.plus(at), source.len),
            ),
            (Place::Constant(from), Place::Own(body, start)) => {
                let to = &mut self.heap.get_mut(body)?.bytes[start as usize + at..];
                (self.constant_blocks.get(from, source.len), to)
            }
            (Place::Own(from, first), Place::Own(body, start)) if from == body => {
                let part = first as usize..first as usize + len;
                self.heap.get_mut(body)?.bytes.copy_within(part, start as usize + at);
                return Ok(());
            }
            (Place::Own(from, first), Place::Own(body, start)) => {
                let (from, to) = self.heap.get_pair_mut(from, body)?;
                (&from.bytes[first as usize..], &mut to.bytes[start as usize + at..])
            }
            _ => unreachable!("a pool has one back end, and no constant is written"),
        };
        to[..len].copy_from_slice(&from[..len]);
        Ok(())
    }
}
