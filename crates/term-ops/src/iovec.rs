//! An iolist as the slices of a vectored write.

use std::io::{self, IoSlice, Write};
use std::ops::Range;

use runtime::{Bits, Term};

use crate::arguments::bytes;
use crate::context::Context;
use crate::error::Result;
use crate::leaves::{Leaves, Place};
use crate::step::UNLIMITED;

/// A binary of up to this many bytes is joined to its neighbours.
const SHORT: usize = 64;

/// The slices that one vectored write is given.
const BATCH: usize = 64;

#[derive(Debug)]
enum Part<'h> {
    Copied(Range<usize>),
    InPlace(Term<'h>, &'h [u8]),
}

/// The bytes of an iolist or binary, as slices. A binary of over 64 bytes is read where it lies,
/// unless it starts inside a byte. What comes between such binaries is copied into one slice.
///
/// ```
/// # use term_ops::{Context, IoVec};
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let body = scope.binary(&[b'x'; 1000])?;
/// let iolist = scope.list(&[scope.term("200 OK")?, b'\n'.into(), body])?;
/// let iovec = IoVec::new(&Context::new(scope), iolist)?;
/// assert!(iovec.slices().map(<[u8]>::len).eq([7, 1000]));
/// iovec.write_to(std::io::sink()).expect("a sink takes everything");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct IoVec<'h> {
    copied: Vec<u8>,
    /// None is empty.
    parts: Vec<Part<'h>>,
}

struct Collector<'a, 'h> {
    cx: &'a Context<'a, 'h>,
    iovec: IoVec<'h>,
    /// The copied bytes from here on are in no part yet.
    open: usize,
}

impl<'h> Collector<'_, 'h> {
    /// Sharing can make an iolist far larger than its heap, so growth is held to the heap's limits.
    #[inline]
    fn reserve<T>(cx: &Context<'_, 'h>, items: &mut Vec<T>, more: usize) -> Result<'h, ()> {
        if items.capacity() - items.len() < more {
            cx.heap.check_room(size_of_val(&items[..]) / size_of::<usize>())?;
            items.try_reserve(more)?;
        }
        Ok(())
    }

    #[inline]
    fn copy(&mut self, bytes: &[u8]) -> Result<'h, ()> {
        Self::reserve(self.cx, &mut self.iovec.copied, bytes.len())?;
        self.iovec.copied.extend_from_slice(bytes);
        Ok(())
    }

    /// Ends the copied part, and then adds `next`.
    fn close(&mut self, next: Option<Part<'h>>) -> Result<'h, ()> {
        let copied = self.open..self.iovec.copied.len();
        self.open = copied.end;
        Self::reserve(self.cx, &mut self.iovec.parts, 2)?;
        self.iovec.parts.extend((!copied.is_empty()).then_some(Part::Copied(copied)));
        self.iovec.parts.extend(next);
        Ok(())
    }
}

impl<'h> Leaves<'h> for Collector<'_, 'h> {
    const COPIES: bool = false;

    #[inline]
    fn byte(&mut self, byte: u8) -> Result<'h, ()> {
        self.copy(&[byte])
    }

    fn bits(&mut self, term: Term<'h>, bits: Bits<'h>) -> Result<'h, ()> {
        if let Some(long) = bits.as_bytes().filter(|bytes| bytes.len() > SHORT) {
            return self.close(Some(Part::InPlace(term, long)));
        }
        self.cx.charge_bytes(bits.byte_len());
        self.copy(&bytes(bits)?)
    }
}

impl<'h> IoVec<'h> {
    /// The slices of an iolist or binary.
    ///
    /// # Errors
    /// `badarg` for any other term, before a byte is written, or
    /// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
    pub fn new(cx: &Context<'_, 'h>, iodata: Term<'h>) -> Result<'h, IoVec<'h>> {
        let iovec = IoVec { copied: Vec::new(), parts: Vec::new() };
        let mut collector = Collector { cx, iovec, open: 0 };
        Place::new(iodata, false).walk(cx, &mut collector, UNLIMITED)?;
        collector.close(None)?;
        Ok(collector.iovec)
    }

    /// The slices, in order. None is empty.
    pub fn slices(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.parts.iter().map(|part| match part {
            Part::Copied(range) => &self.copied[range.clone()],
            Part::InPlace(_, bytes) => bytes,
        })
    }

    /// Writes all the bytes, by vectored writes.
    ///
    /// # Errors
    /// The first error of `out` but `Interrupted`, or `WriteZero` if it takes nothing. Some bytes
    /// may have been written.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        let mut slices = self.slices();
        while let len @ 1.. = slices.len().min(BATCH) {
            let mut batch: [_; BATCH] =
                std::array::from_fn(|_| IoSlice::new(slices.next().unwrap_or_default()));
            let mut batch = &mut batch[..len];
            while !batch.is_empty() {
                match out.write_vectored(batch) {
                    Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                    Ok(written) => IoSlice::advance_slices(&mut batch, written),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }
}

/// `iolist_to_iovec/1`.
///
/// # Errors
/// `badarg` for no iolist or binary, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn iolist_to_iovec<'h>(cx: &Context<'_, 'h>, iodata: Term<'h>) -> Result<'h> {
    let iovec = IoVec::new(cx, iodata)?;
    Ok(cx.heap.list_from_iter(iovec.parts.iter().map(|part| match part {
        Part::Copied(range) => cx.heap.binary(&iovec.copied[range.clone()]),
        Part::InPlace(binary, _) => Ok(*binary),
    }))?)
}
