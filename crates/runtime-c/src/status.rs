//! How an outcome crosses into C: as a status, and a message that the thread keeps.

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use runtime::{Error, Rejected};

/// What a call came to. `th_error_message` has the details of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
#[repr(i32)]
pub enum th_status {
    /// Success.
    TH_OK = 0,
    /// The host's allocator had no memory.
    TH_OUT_OF_MEMORY = 1,
    /// The request would pass a limit.
    TH_LIMIT_EXCEEDED = 2,
    /// A root, pid or module is not, or no longer, one of this process or runtime.
    TH_WRONG_OWNER = 3,
    /// The handle names nothing that is alive.
    TH_EXPIRED_CONTEXT = 4,
    /// A reservation or a critical section is open, so nothing may move.
    TH_UNSAFE_POINT = 5,
    /// A word is no term of the process, or its heap is damaged.
    TH_CORRUPT_HEAP = 6,
    /// A pointer or handle is null.
    TH_NULL_POINTER = 7,
    /// The caller was built for another ABI version or word size.
    TH_ABI_MISMATCH = 8,
    /// A term is not of the type that the function takes.
    TH_WRONG_TYPE = 9,
    /// An argument has a value that the function does not take.
    TH_BAD_ARGUMENT = 10,
    /// A key to update is not in the map.
    TH_NO_SUCH_KEY = 11,
    /// The receiver of a message has ended.
    TH_PROCESS_ENDED = 12,
    /// Encoded literals or external terms are malformed.
    TH_BAD_ENCODING = 13,
    /// Another call is using the process, on another thread or further up this one.
    TH_BUSY = 14,
    /// The library panicked, which is a fault of its own.
    TH_INTERNAL_ERROR = 15,
}

use th_status::*;

/// An error whose message has been recorded.
#[derive(Debug)]
pub(crate) struct Failure(th_status);

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Text of a fixed size, because recording an error must not allocate. What does not fit is cut.
struct Message {
    bytes: [u8; 255],
    len: usize,
}

thread_local! {
    static MESSAGE: RefCell<Message> = const { RefCell::new(Message { bytes: [0; _], len: 0 }) };
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = &mut self.bytes[self.len..];
        let fits = text.floor_char_boundary(room.len());
        room[..fits].copy_from_slice(&text.as_bytes()[..fits]);
        self.len += fits;
        if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

#[cold]
pub(crate) fn failure(status: th_status, cause: impl fmt::Display) -> Failure {
    MESSAGE.with_borrow_mut(|message| {
        message.len = 0;
        // The one error is that the text was cut.
        let _ = write!(message, "{cause}");
    });
    Failure(status)
}

pub(crate) fn ensure(holds: bool, status: th_status, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(failure(status, cause)) }
}

pub(crate) fn wrong_type(expected: &'static str) -> Failure {
    Error::WrongType { expected }.into()
}

/// Lends the message of this thread's latest error.
pub(crate) fn with_message<R>(read: impl FnOnce(&[u8]) -> R) -> R {
    MESSAGE.with_borrow(|message| read(&message.bytes[..message.len]))
}

/// Runs the body of an exported function.
#[inline]
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> th_status {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref().copied());
        Err(failure(TH_INTERNAL_ERROR, text.unwrap_or("a panic")))
    });
    outcome.map_or_else(|Failure(status)| status, |()| TH_OK)
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Failure {
        let status = match error {
            Error::OutOfMemory => TH_OUT_OF_MEMORY,
            Error::LimitExceeded { .. } => TH_LIMIT_EXCEEDED,
            Error::WrongOwner => TH_WRONG_OWNER,
            Error::ExpiredContext => TH_EXPIRED_CONTEXT,
            Error::UnsafePoint => TH_UNSAFE_POINT,
            Error::CorruptHeap(_) => TH_CORRUPT_HEAP,
            Error::WrongType { .. } => TH_WRONG_TYPE,
            Error::NoSuchKey => TH_NO_SUCH_KEY,
            Error::ProcessEnded => TH_PROCESS_ENDED,
            Error::BadLiterals(_) => TH_BAD_ENCODING,
            _ => TH_BAD_ARGUMENT,
        };
        failure(status, error)
    }
}

impl From<runtime::AllocError> for Failure {
    fn from(error: runtime::AllocError) -> Failure {
        Error::from(error).into()
    }
}

impl From<std::collections::TryReserveError> for Failure {
    fn from(_: std::collections::TryReserveError) -> Failure {
        Error::OutOfMemory.into()
    }
}

impl From<hashbrown::TryReserveError> for Failure {
    fn from(_: hashbrown::TryReserveError) -> Failure {
        Error::OutOfMemory.into()
    }
}

impl<T> From<Rejected<T>> for Failure {
    fn from(rejected: Rejected<T>) -> Failure {
        rejected.error.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_its_message_is_cut_between_characters() {
        let long = "é".repeat(200);
        assert_eq!(guard(|| panic!("{long}")), TH_INTERNAL_ERROR);
        assert_eq!(with_message(<[u8]>::to_vec), "é".repeat(127).as_bytes());
    }
}
