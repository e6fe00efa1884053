//! Changing strings. No byte of a body is written while another string may share it.

use crate::string::{Header, checked_len};
use crate::{Error, MAX_LEN, Pool, Str};

impl Pool {
    /// The bytes of `string`, to change. A shared body is copied first.
    ///
    /// # Errors
    /// `Constant` for a constant, `Heap` if the string is stale or of another pool, and `Alloc` if
    /// memory for the copy is refused.
    #[inline]
    pub fn bytes_mut(&mut self, string: Str) -> Result<&mut [u8], Error> {
        let header = self.extend(string, 0)?;
        Ok(&mut self.body_mut(header.body)?[header.range()])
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
        let source = self.header(other)?;
        let end = self.extend(string, source.len as usize)?;
        self.copy_to(source, end.body, end.range().end - source.len as usize)
    }

    /// Cuts `string` to `len` bytes, which copies nothing, or fills it to that length with `value`.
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
        let header = self.header(string)?;
        if header.constant { Err(Error::Constant) } else { Ok(header) }
    }

    /// Lengthens `string` by `more` bytes, and returns them to be written.
    #[inline]
    fn new_tail(&mut self, string: Str, more: usize) -> Result<&mut [u8], Error> {
        let header = self.extend(string, more)?;
        let end = header.range().end;
        Ok(&mut self.body_mut(header.body)?[end - more..end])
    }

    /// Gives `string` a body that it does not share, and `more` bytes that the caller must write.
    #[inline]
    fn extend(&mut self, string: Str, more: usize) -> Result<Header, Error> {
        let mut header = self.writable_header(string)?;
        let len = checked_len((header.len as usize).saturating_add(more))?;
        let body = self.heap.get(header.body)?;
        if body.sharers.get() > 1 || more > body.size() - header.range().end {
            header = self.move_out(header, len)?;
        }
        header.len = len;
        *self.heap.get_mut(string.0)? = header;
        Ok(header)
    }

    /// Copies a string to a new body of at least `len` bytes. A growing string gets twice its old
    /// length, if there is memory for that.
    fn move_out(&mut self, old: Header, len: u32) -> Result<Header, Error> {
        let doubled = old.len.saturating_mul(2).min(MAX_LEN as u32);
        let roomy = (len > old.len && doubled > len).then(|| self.new_body(&[], doubled));
        let body = roomy.and_then(Result::ok).map_or_else(|| self.new_body(&[], len), Ok)?;
        self.copy_to(old, body, 0)?;
        self.heap.get(old.body)?.sharers.update(|sharers| sharers - 1);
        Ok(Header::new(body, old.len))
    }
}
