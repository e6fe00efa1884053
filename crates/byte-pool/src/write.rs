//! Changing strings. No byte of a body is written while another string may share it.

use crate::blocks::room_for;
use crate::string::{Header, Place, checked_len};
use crate::{Error, MAX_LEN, Pool, Str};

impl Pool {
    /// The bytes of `string`, to change. A shared body is copied first.
    ///
    /// # Errors
    /// `Constant` for a constant, `Heap` if the string is stale or of another pool, and `Alloc` if
    /// memory for the copy is refused.
    #[inline]
    pub fn bytes_mut(&mut self, string: Str) -> Result<&mut [u8], Error> {
        self.extend(string, 0)
    }

    /// Adds `bytes` at the end of `string`, in amortised constant time for each.
    ///
    /// # Errors
    /// `Constant` if `string` is one, and `Heap` for a string that is stale or of another pool.
    /// `Alloc` if memory is refused, or for over [`MAX_LEN`](crate::MAX_LEN) bytes.
    #[inline]
    pub fn append(&mut self, string: Str, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        let bytes = bytes.as_ref();
        self.new_tail(string, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    /// Adds the bytes of `other`, which may be the same string, at the end of `string`.
    ///
    /// # Errors
    /// `Constant` if `string` is one, and `Heap` for a string that is stale or of another pool.
    /// `Alloc` if memory is refused, or for over [`MAX_LEN`](crate::MAX_LEN) bytes.
    #[inline]
    pub fn append_str(&mut self, string: Str, other: Str) -> Result<(), Error> {
        let source = *self.header(other)?;
        let end = self.extend_slowly(string, source.len as usize)?;
        self.copy_to(source, end.place, (end.len - source.len) as usize)
    }

    /// Cuts `string` to `len` bytes, which copies nothing, or fills it to that length with `value`.
    ///
    /// ```
    /// let mut pool = byte_pool::Pool::new(Default::default())?;
    /// let line = pool.string("total")?;
    /// pool.resize(line, 3, b' ')?;
    /// pool.resize(line, 6, b'.')?;
    /// assert_eq!(pool.bytes(line)?, b"tot...");
    /// # Ok::<(), byte_pool::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Constant` if `string` is one, and `Heap` for a string that is stale or of another pool.
    /// `Alloc` if memory is refused, or for over [`MAX_LEN`](crate::MAX_LEN) bytes.
    #[inline]
    pub fn resize(&mut self, string: Str, len: usize, value: u8) -> Result<(), Error> {
        let old_len = self.writable_header(string)?.len as usize;
        if len > old_len {
            self.new_tail(string, len - old_len)?.fill(value);
        } else {
            self.heap.get_mut(string.0)?.len = len as u32;
        }
        Ok(())
    }

    #[inline]
    fn writable_header(&self, string: Str) -> Result<Header, Error> {
        let header = *self.header(string)?;
        if header.constant { Err(Error::Constant) } else { Ok(header) }
    }

    /// Lengthens `string` by `more` bytes, and returns them to be written.
    #[inline(always)]
    fn new_tail(&mut self, string: Str, more: usize) -> Result<&mut [u8], Error> {
        let bytes = self.extend(string, more)?;
        Ok(bytes.split_at_mut(bytes.len() - more).1)
    }

    /// Gives `string` a body that it does not share, and `more` bytes that the caller must write.
    #[inline(always)]
    fn extend(&mut self, string: Str, more: usize) -> Result<&mut [u8], Error> {
        let header = self.heap.get_mut(string.0)?;
        if let Place::Packed(spot) = header.place
            && let len @ 1..=MAX_LEN = (header.len as usize).saturating_add(more)
            && let Some(spot) = self.blocks.make_writable(spot, header.len, len as u32)
        {
            (header.place, header.len) = (Place::Packed(spot), len as u32);
            return Ok(self.blocks.get_mut(spot, len as u32));
        }
        let header = self.extend_slowly(string, more)?;
        self.write(header)
    }

    /// The same for any string, whatever it takes. Returns its header.
    #[inline(never)]
    fn extend_slowly(&mut self, string: Str, more: usize) -> Result<Header, Error> {
        let mut header = self.writable_header(string)?;
        let len = checked_len((header.len as usize).saturating_add(more))?;
        let is_writable = match header.place {
            Place::Packed(spot) => self.blocks.record(spot).allows_writing(spot, len),
            Place::Constant(_) => len == 0,
            Place::Own(body, start) => {
                let body = self.heap.get(body)?;
                body.sharers.get() == 1 && len as usize <= body.bytes.len() - start as usize
            }
        };
        if !is_writable {
            header.place = self.move_out(header, len)?;
        }
        header.len = len;
        *self.heap.get_mut(string.0)? = header;
        Ok(header)
    }

    /// Copies a string to a new body of at least `len` bytes, with room to grow if there is memory for that.
    fn move_out(&mut self, old: Header, len: u32) -> Result<Place, Error> {
        let size = room_for(old.len, len, self.change_sharers(old.place, 0)?);
        let roomy = (size > len).then(|| self.new_body(&[], size));
        let place = roomy.and_then(Result::ok).map_or_else(|| self.new_body(&[], len), Ok)?;
        self.copy_to(old, place, 0)?;
        self.change_sharers(old.place, -1)?;
        Ok(place)
    }
}
