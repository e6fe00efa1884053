//! Making strings. Each way first makes room for the header, so that no body is left without one.

use std::ops::{Bound, Range, RangeBounds};

use crate::pool::Constant;
use crate::string::{Header, Place, checked_len};
use crate::{Error, Pool, Str};

impl Pool {
    /// A new string with a copy of `bytes`.
    ///
    /// # Errors
    /// `Alloc` if memory is refused, or for over [`MAX_LEN`](crate::MAX_LEN) bytes.
    #[inline]
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> Result<Str, Error> {
        let bytes = bytes.as_ref();
        let len = checked_len(bytes.len())?;
        self.heap.reserve::<Header>(0)?;
        let place = self.new_body(bytes, len)?;
        Ok(Str(self.heap.alloc(Header::new(place, len))?))
    }

    /// A string that needs no root, and is never changed, moved or freed. Its copies and
    /// substrings are ordinary strings.
    ///
    /// ```
    /// let mut pool = byte_pool::Pool::new(Default::default())?;
    /// let keyword = pool.constant("end")?;
    /// pool.collect(&());
    /// assert_eq!(pool.append(keyword, "!"), Err(byte_pool::Error::Constant));
    /// let copy = pool.copy(keyword)?;
    /// pool.append(copy, "!")?;
    /// assert_eq!(pool.bytes(copy)?, b"end!");
    /// # Ok::<(), byte_pool::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Alloc` if memory is refused, or for over [`MAX_LEN`](crate::MAX_LEN) bytes.
    pub fn constant(&mut self, bytes: impl AsRef<[u8]>) -> Result<Str, Error> {
        let bytes = bytes.as_ref();
        let len = checked_len(bytes.len())?;
        self.heap.reserve::<Constant>(0)?;
        self.heap.reserve::<Header>(0)?;
        let spot = self.constant_blocks.cut(len).inspect_err(|_| self.request_collection())?;
        self.constant_blocks.get_mut(spot, len).copy_from_slice(bytes);
        let place = Place::Constant(spot);
        let string = Str(self.heap.alloc(Header { constant: true, ..Header::new(place, len) })?);
        self.constants = Some(self.heap.alloc(Constant(string, self.constants))?);
        Ok(string)
    }

    /// A new string with the same bytes. It shares the body until either is written.
    ///
    /// # Errors
    /// `Heap` if the string is stale or of another pool, and `Alloc` if memory is refused.
    #[inline]
    pub fn copy(&mut self, string: Str) -> Result<Str, Error> {
        self.substring(string, ..)
    }

    /// A new string with the bytes in `range`. It shares the body until either is written, and
    /// keeps all of it alive; [`concat`](Self::concat) of it alone gives one that does not.
    ///
    /// ```
    /// let mut pool = byte_pool::Pool::new(Default::default())?;
    /// let page = pool.string([b'.'; 1000])?;
    /// let part = pool.substring(page, 10..13)?;
    /// pool.collect(&part);
    /// assert_eq!(pool.stats().body_bytes, 1000);
    /// let own = pool.concat(&[part])?;
    /// pool.collect(&own);
    /// assert_eq!(pool.stats().body_bytes, 3);
    /// # Ok::<(), byte_pool::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfRange` if the range does not lie in the string, and otherwise as for
    /// [`copy`](Self::copy).
    #[inline]
    pub fn substring(&mut self, string: Str, range: impl RangeBounds<usize>) -> Result<Str, Error> {
        let whole = *self.header(string)?;
        let len = whole.len as usize;
        let part = within(range, len).ok_or(Error::OutOfRange { len })?;
        let len = (part.end - part.start) as u32;
        let Place::Packed(spot) = whole.place else {
            return self.substring_unpacked(string, part.start, len);
        };
        let substring = self.heap.alloc(Header::new(Place::Packed(spot.plus(part.start)), len))?;
        let record = self.blocks.record(spot);
        record.sharers = record.sharers.saturating_add(1);
        Ok(Str(substring))
    }

    #[cold]
    #[inline(never)]
    fn substring_unpacked(&mut self, string: Str, skip: usize, len: u32) -> Result<Str, Error> {
        let place = match self.header(string)?.place {
            Place::Own(body, start) => Place::Own(body, start + skip as u32),
            Place::Packed(spot) => Place::Packed(spot.plus(skip)),
            Place::Constant(spot) => Place::Constant(spot.plus(skip)),
        };
        let substring = self.heap.alloc(Header::new(place, len))?;
        self.change_sharers(place, 1)?;
        Ok(Str(substring))
    }

    /// A new string with the bytes of all `parts`, in a body of its own.
    ///
    /// # Errors
    /// `Heap` if a part is stale or of another pool. `Alloc` if memory is refused, or for over
    /// [`MAX_LEN`](crate::MAX_LEN) bytes.
    #[inline]
    pub fn concat(&mut self, parts: &[Str]) -> Result<Str, Error> {
        let add = |len: usize, &part| self.len(part).map(|more| len.saturating_add(more));
        let len = checked_len(parts.iter().try_fold(0, add)?)?;
        self.heap.reserve::<Header>(0)?;
        let place = self.new_body(&[], len)?;
        let mut at = 0;
        for &part in parts {
            let part = *self.header(part)?;
            self.copy_to(part, place, at)?;
            at += part.len as usize;
        }
        Ok(Str(self.heap.alloc(Header::new(place, len))?))
    }
}

#[inline]
fn within(range: impl RangeBounds<usize>, len: usize) -> Option<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.checked_add(1)?,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.checked_add(1)?,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    (start <= end && end <= len).then_some(start..end)
}
