//! What the tests of the External Term Format share.

use runtime::{Heap, Process, Runtime, RuntimeOptions, Term};
use term_codec::etf::{self, Cause, Decoder};

pub(crate) fn process_with(options: RuntimeOptions) -> Process {
    Runtime::new(options).unwrap().spawn().unwrap()
}

pub(crate) fn process() -> Process {
    process_with(RuntimeOptions::default())
}

/// The version byte and then `parts`.
pub(crate) fn encoded(parts: &[&[u8]]) -> Vec<u8> {
    [&[etf::VERSION], &parts.concat()[..]].concat()
}

/// A compressed term that inflates to `plain`, whatever that is.
pub(crate) fn compressed(plain: &[u8]) -> Vec<u8> {
    let mut room = vec![0; zlib_rs::compress_bound(plain.len())];
    let (stream, _) = zlib_rs::compress_slice(&mut room, plain, zlib_rs::DeflateConfig::new(1));
    encoded(&[&[80], &(plain.len() as u32).to_be_bytes(), stream])
}

/// How the term prints, or the offset and cause of the error.
pub(crate) fn read_with(decoder: &mut Decoder, bytes: &[u8]) -> Result<String, (usize, Cause)> {
    let outcome = process().enter(|scope| decoder.decode(scope, bytes).map(|t| t.to_string()));
    outcome.map_err(|error| (error.offset(), error.cause()))
}

pub(crate) fn read(parts: &[&[u8]]) -> Result<String, (usize, Cause)> {
    read_with(&mut Decoder::new(), &encoded(parts))
}

/// `{T, T}`, with `levels` of that around `leaf`.
pub(crate) fn doubled<'h>(heap: &Heap<'h>, leaf: Term<'h>, levels: usize) -> Term<'h> {
    (0..levels).fold(leaf, |term, _| heap.tuple(&[term, term]).unwrap())
}

/// What OTP wrote for a term, and how it printed the term.
pub(crate) struct Vector {
    pub(crate) bytes: Vec<u8>,
    /// Whether OTP used the options that match ours, so that we write the same bytes.
    pub(crate) canonical: bool,
    /// `None` where OTP prints a number that means something in one VM only.
    pub(crate) printed: Option<&'static str>,
}

/// `cargo xtask oracle --write-vectors` makes the file.
pub(crate) fn vectors() -> Vec<Vector> {
    let vector = |line: &'static str| {
        let mut fields = line.splitn(3, ' ');
        let (form, hex) = (fields.next().unwrap(), fields.next().unwrap());
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let bytes = (0..hex.len()).step_by(2).map(byte).collect();
        Vector { bytes, canonical: form == "canonical", printed: fields.next() }
    };
    include_str!("etf_vectors.txt").lines().skip(1).map(vector).collect()
}
