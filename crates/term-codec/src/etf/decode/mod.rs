//! The decoder's options, and what surrounds a term: the version, compression and the size limit.

mod atoms;
mod compound;
mod definitions;
mod identifiers;
mod inflate;
mod input;
mod leaves;
mod reader;

use std::fmt;

use runtime::{Atom, Heap, SharedKeys, Term};

use self::atoms::AtomCache;
use self::definitions::Definition;
use self::input::Input;
use self::reader::{Reader, Stacks};
use super::{Cause, DEFAULT_MAX_BYTES, DecodeError, VERSION, tag};

#[derive(Clone, Copy, Debug)]
struct Options {
    max_bytes: usize,
    existing_only: bool,
    resources: bool,
    refuse_funs: bool,
    share_map_keys: bool,
}

/// Reads terms. It keeps a cache of atoms and its work stacks from one to the next, and may be used
/// with any heap of any runtime.
///
/// When decoding fails, what it had built is garbage until the next collection. The atoms and
/// definitions that it had made stay.
///
/// ```
/// use term_codec::etf::{Cause, Decoder};
///
/// let mut decoder = Decoder::new().existing_atoms_only(true);
/// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
///     let (term, used) = decoder.decode_prefix(scope, b"\x83\x77\x02ok and more").unwrap();
///     assert_eq!((term.as_atom(), used), (Some("ok"), 5));
///     assert_eq!(decoder.decode(scope, b"\x83\x77\x03new").unwrap_err().cause(), Cause::NewAtom);
/// });
/// # Ok::<(), runtime::Error>(())
/// ```
pub struct Decoder {
    options: Options,
    atoms: AtomCache,
    stacks: Stacks,
}

impl Decoder {
    /// A decoder with the default options. Making one allocates nothing.
    #[inline]
    pub fn new() -> Decoder {
        let options = Options {
            max_bytes: DEFAULT_MAX_BYTES,
            existing_only: false,
            resources: false,
            refuse_funs: false,
            share_map_keys: false,
        };
        Decoder { options, atoms: AtomCache::default(), stacks: Stacks::default() }
    }

    /// Refuses a term that has, claims or inflates to more than `bytes`. The default is
    /// [`DEFAULT_MAX_BYTES`].
    #[must_use]
    pub fn max_bytes(mut self, bytes: usize) -> Decoder {
        self.options.max_bytes = bytes;
        self
    }

    /// Refuses atoms, funs and records that the runtime does not have already, as OTP's `safe`
    /// does. They are never collected, so turn this on for input that you do not trust.
    #[must_use]
    pub fn existing_atoms_only(mut self, on: bool) -> Decoder {
        self.options.existing_only = on;
        self
    }

    /// Gives a reference of this runtime its [`Resource`](runtime::Resource) back, if that is still
    /// alive. Numbers can be guessed, so the input can then reach every resource.
    #[must_use]
    pub fn resources(mut self, on: bool) -> Decoder {
        self.options.resources = on;
        self
    }

    /// Refuses every closure and export with [`Cause::Fun`], at any depth. `existing_atoms_only`
    /// lets through a fun that the runtime has, and code that expects data may come to call it.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
    /// use term_codec::etf::{self, Cause, Decoder};
    ///
    /// let bytes = etf::encode(scope, term_codec::text::parse(scope, "[fun os:cmd/1]")?)?;
    /// assert_eq!(Decoder::new().refuse_funs(true).decode(scope, &bytes).unwrap_err().cause(), Cause::Fun);
    /// # Ok(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn refuse_funs(mut self, on: bool) -> Decoder {
        self.options.refuse_funs = on;
        self
    }

    /// Gives the maps of one term that have the same keys one tuple of them, as [`SharedKeys`] does.
    /// A list of rows then takes about half the words. Generated code must know that kind of cell.
    #[must_use]
    pub fn share_map_keys(mut self, on: bool) -> Decoder {
        self.options.share_map_keys = on;
        self
    }

    /// The term that `bytes` encode.
    ///
    /// # Errors
    /// As for [`decode_prefix`](Self::decode_prefix), and [`Cause::TrailingBytes`] if more follows
    /// the term.
    #[inline]
    pub fn decode<'h>(&mut self, heap: &Heap<'h>, bytes: &[u8]) -> Result<Term<'h>, DecodeError> {
        let (term, used) = self.decode_prefix(heap, bytes)?;
        if used == bytes.len() { Ok(term) } else { Err(Cause::TrailingBytes.at(used)) }
    }

    /// The term at the start of `bytes`, and the number of bytes that it takes.
    ///
    /// # Errors
    /// The [`Cause`] is `Truncated` if more bytes may complete the term, and `Exhausted` if the
    /// runtime has no room for it. Each other says how the input is malformed, or which option
    /// refuses it.
    pub fn decode_prefix<'h>(
        &mut self,
        heap: &Heap<'h>,
        bytes: &[u8],
    ) -> Result<(Term<'h>, usize), DecodeError> {
        let allowed = self.options.max_bytes;
        let bytes = &bytes[..bytes.len().min(allowed)];
        self.versioned(heap, bytes).map_err(|error| match error.cause {
            Cause::Truncated { missing } if missing > allowed - bytes.len() => {
                let asked = bytes.len().saturating_add(missing);
                Cause::TooLarge { asked, allowed }.at(error.offset)
            }
            _ => error,
        })
    }

    fn versioned<'h>(
        &mut self,
        heap: &Heap<'h>,
        bytes: &[u8],
    ) -> Result<(Term<'h>, usize), DecodeError> {
        match *bytes {
            [] => Err(Cause::Truncated { missing: 2 }.at(0)),
            [VERSION, tag::COMPRESSED, ref rest @ ..] => {
                let (term, left) = inflate::read(self, heap, Input(rest))?;
                Ok((term, bytes.len() - left))
            }
            [VERSION, ref rest @ ..] => {
                let mut reader = Reader::new(self, heap);
                let (outcome, left) = reader.read(rest, 0);
                reader.finish();
                let offset = bytes.len() - left;
                outcome.map(|term| (term, offset)).map_err(|cause| cause.at(offset))
            }
            [other, ..] => Err(Cause::WrongVersion(other).at(0)),
        }
    }
}

impl Default for Decoder {
    fn default() -> Decoder {
        Decoder::new()
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Decoder").field(&self.options).finish()
    }
}

/// What reading a term's own fields needs.
struct Context<'a, 'h> {
    heap: &'a Heap<'h>,
    options: Options,
    atoms: &'a mut AtomCache,
    /// One for each open fun or record.
    definitions: Vec<Definition>,
    shared_keys: Option<SharedKeys<'h>>,
    last_node: Option<(Atom, &'h str)>,
}
