//! Reading a file of terms, in either format.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use indicatif::ProgressBar;
use runtime::{Process, Root, Scope, Term};
use term_codec::{etf, text};

use crate::cli::Format;
use crate::failure::{Failure, Status};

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
    reader: Reader<'a>,
    count: usize,
    progress: &'a ProgressBar,
}

enum Reader<'a> {
    Etf { bytes: &'a [u8], offset: usize, decoder: Box<etf::Decoder> },
    Text(text::Reader<'a>),
}

impl<'a> Terms<'a> {
    pub(crate) fn new(bytes: &'a [u8], progress: &'a ProgressBar) -> Result<Terms<'a>, Failure> {
        let reader = match bytes {
            [etf::VERSION, ..] => Reader::Etf { bytes, offset: 0, decoder: Box::default() },
            _ => Reader::Text(text::Reader::new(bytes)?),
        };
        Ok(Terms { reader, count: 0, progress })
    }

    pub(crate) fn format(&self) -> Format {
        match self.reader {
            Reader::Etf { .. } => Format::Etf,
            Reader::Text(_) => Format::Text,
        }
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
            other => other?,
        };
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
            Reader::Etf { bytes, offset, .. } if *offset == bytes.len() => Ok(None),
            Reader::Etf { bytes, offset, decoder } => {
                let decoded = decoder.decode_prefix(scope, &bytes[*offset..]);
                let (term, used) = decoded.map_err(|error| Failure::decoding(error, *offset))?;
                *offset += used;
                Ok(Some(term))
            }
        }
    }

    fn progress(&self) -> f64 {
        match self {
            Reader::Etf { bytes, offset, .. } => *offset as f64 / bytes.len() as f64,
            Reader::Text(reader) => reader.progress(),
        }
    }
}
