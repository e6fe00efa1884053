//! Reading a file of terms, in any format.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use indicatif::ProgressBar;
use runtime::{Process, Root, Scope, Term};
use term_codec::{etf, text};
use termheap_cli::failure::{Failure, Status};

use crate::format::{InputFormat, foreign};
use crate::json;

/// A file is read whole, so one without an end must stop somewhere.
const MAX_FILE_BYTES: u64 = 4 << 30;

/// The bytes of a file, where `-` is standard input.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, Failure> {
    let read = || -> io::Result<Vec<u8>> {
        if path == Path::new("-") {
            return read_whole(io::stdin(), 0);
        }
        let file = File::open(path)?;
        read_whole(&file, file.metadata()?.len())
    };
    read().map_err(|error| match error.kind() {
        io::ErrorKind::OutOfMemory | io::ErrorKind::FileTooLarge => {
            Failure::new(Status::Exhausted, error)
        }
        _ => Failure::new(Status::Unreadable, format_args!("cannot read it: {error}")),
    })
}

fn read_whole(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let within_limit = |bytes| match bytes {
        ..=MAX_FILE_BYTES => Ok(()),
        _ => {
            Err(io::Error::new(io::ErrorKind::FileTooLarge, "file size limit exceeded: 4G allowed"))
        }
    };
    within_limit(expected)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(expected).unwrap_or(usize::MAX))?;
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    within_limit(bytes.len() as u64).map(|()| bytes)
}

/// The terms of a file, one at a time.
pub(crate) struct Terms<'a> {
    format: InputFormat,
    /// The file, while it is only a guess that it is text.
    guessed_text: Option<&'a [u8]>,
    reader: Reader<'a>,
    count: usize,
    progress: &'a ProgressBar,
}

enum Reader<'a> {
    Etf(Box<Encoded<'a>>),
    Text(text::Reader<'a>),
    Json(json::Reader<'a>),
}

/// Encoded terms, each after a length of `length_bytes`, which may be none.
struct Encoded<'a> {
    bytes: &'a [u8],
    offset: usize,
    length_bytes: usize,
    decoder: etf::Decoder,
}

/// A syntax error in a file that is no text would hide the cause.
fn explain(guessed_text: Option<&[u8]>, failure: Failure) -> Failure {
    let cause = guessed_text.filter(|_| failure.status() == Status::BadInput);
    let cause = cause.and_then(|bytes| foreign(bytes, failure.message()));
    cause.map_or(failure, |cause| Failure::new(Status::BadInput, cause))
}

impl<'a> Terms<'a> {
    pub(crate) fn new(
        bytes: &'a [u8],
        from: Option<InputFormat>,
        progress: &'a ProgressBar,
    ) -> Result<Terms<'a>, Failure> {
        let format = from.unwrap_or_else(|| InputFormat::of(bytes));
        let guessed_text = (from.is_none() && format == InputFormat::Text).then_some(bytes);
        let encoded = |length_bytes| {
            Reader::Etf(Box::new(Encoded {
                bytes,
                offset: 0,
                length_bytes,
                decoder: etf::Decoder::new(),
            }))
        };
        let reader = match format {
            InputFormat::Etf => encoded(0),
            InputFormat::Packet2 => encoded(2),
            InputFormat::Packet4 => encoded(4),
            InputFormat::Json => Reader::Json(json::Reader::new(bytes)?),
            InputFormat::Text => Reader::Text(
                text::Reader::new(bytes).map_err(|error| explain(guessed_text, error.into()))?,
            ),
        };
        Ok(Terms { format, guessed_text, reader, count: 0, progress })
    }

    pub(crate) fn format(&self) -> InputFormat {
        self.format
    }

    /// Builds the next term in `process`.
    pub(crate) fn next(&mut self, process: &mut Process) -> Result<Option<Root>, Failure> {
        if self.count.is_multiple_of(1024) {
            self.progress.set_message(format!("reading, {:.0}%", 100.0 * self.reader.progress()));
        }
        self.count += 1;
        // The term waits in a register, so that a lack of memory for its root does not lose it.
        let mut read = |process: &mut Process| {
            process.enter(|scope| {
                let term = self.reader.read(scope)?;
                scope.registers().store([term.unwrap_or(Term::NIL)]);
                Ok::<_, Failure>(term.is_some())
            })
        };
        let found = match read(process) {
            Err(failure) if failure.status() == Status::Exhausted => {
                process.collect()?;
                read(process)?
            }
            other => other.map_err(|failure| explain(self.guessed_text, failure))?,
        };
        self.guessed_text = None;
        let root =
            found.then(|| process.enter_with_retry(|scope| scope.root(scope.registers().get(0))));
        process.enter(|scope| scope.registers().store([]));
        process.safepoint();
        Ok(root.transpose()?)
    }

    /// Builds all remaining terms in `process`.
    pub(crate) fn rest(&mut self, process: &mut Process) -> Result<Vec<Root>, Failure> {
        let mut roots = Vec::new();
        while let Some(root) = self.next(process)? {
            roots.try_reserve(1).map_err(runtime::Error::from)?;
            roots.push(root);
        }
        Ok(roots)
    }
}

impl Reader<'_> {
    /// After an error the reader is where it was.
    fn read<'h>(&mut self, scope: &Scope<'h>) -> Result<Option<Term<'h>>, Failure> {
        match self {
            Reader::Text(reader) => Ok(reader.read(scope)?),
            Reader::Etf(encoded) => encoded.read(scope),
            Reader::Json(reader) => reader.read(scope),
        }
    }

    fn progress(&self) -> f64 {
        match self {
            Reader::Etf(encoded) => encoded.offset as f64 / encoded.bytes.len().max(1) as f64,
            Reader::Text(reader) => reader.progress(),
            Reader::Json(reader) => reader.progress(),
        }
    }
}

impl Encoded<'_> {
    fn read<'h>(&mut self, scope: &Scope<'h>) -> Result<Option<Term<'h>>, Failure> {
        let rest = &self.bytes[self.offset..];
        let trimmed = rest.trim_ascii_start();
        if trimmed.is_empty() {
            return Ok(None);
        }
        let (start, decoded) = if self.length_bytes == 0 {
            (self.bytes.len() - trimmed.len(), self.decoder.decode_prefix(scope, trimmed))
        } else {
            let packet = self.packet(rest)?;
            let term = self.decoder.decode(scope, packet);
            (self.offset + self.length_bytes, term.map(|term| (term, packet.len())))
        };
        let (term, used) = decoded.map_err(|error| Failure::decoding(error, start))?;
        self.offset = start + used;
        Ok(Some(term))
    }

    fn packet<'a>(&self, rest: &'a [u8]) -> Result<&'a [u8], Failure> {
        let fault = |cause: &dyn Display| {
            Failure::new(Status::BadInput, format_args!("offset {}: {cause}", self.offset))
        };
        let split = rest.split_at_checked(self.length_bytes);
        let (length, rest) = split.ok_or_else(|| fault(&"the input ends inside a length"))?;
        let length = length.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
        rest.get(..length).ok_or_else(|| {
            fault(&format_args!(
                "a packet of {length} bytes has only {} after its length",
                rest.len()
            ))
        })
    }
}
