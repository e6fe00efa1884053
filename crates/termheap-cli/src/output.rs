//! Where results go: standard output, or a file that appears whole or not at all.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::failure::Failure;
use crate::terminal::printable_path;

/// Dropped without [`finish`](Output::finish), it flushes standard output but leaves a file as it was.
pub struct Output {
    name: String,
    is_terminal: bool,
    writer: BufWriter<Box<dyn Write>>,
    /// The temporary file being written, and the path that it will replace.
    rename: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Output {
        Output::new("standard output".into(), io::stdout(), None)
    }

    /// Opens `path`, where `-` is standard output.
    ///
    /// # Errors
    /// If the file, or a temporary one beside it, cannot be created.
    pub fn create(path: &Path) -> Result<Output, Failure> {
        if path == Path::new("-") {
            return Ok(Output::stdout());
        }
        let name = printable_path(path);
        match open(path) {
            Ok((file, rename)) => Ok(Output::new(name, file, rename)),
            Err(error) => Err(Failure::writing(&name, error)),
        }
    }

    fn new(
        name: String,
        writer: impl Write + IsTerminal + 'static,
        rename: Option<(TempPath, PathBuf)>,
    ) -> Output {
        Output {
            name,
            is_terminal: writer.is_terminal(),
            writer: BufWriter::with_capacity(1 << 16, Box::new(writer)),
            rename,
        }
    }

    /// Whether a person is likely to read it as it comes.
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Runs `write` on this output.
    ///
    /// # Errors
    /// The error of `write`, with the name of this output.
    pub fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        write(&mut self.writer).map_err(|error| Failure::writing(&self.name, error))
    }

    /// Writes text that holds terms. Use it and not `io::Write::write_fmt`, which can panic.
    ///
    /// # Errors
    /// If the output cannot be written, or there is no memory to format a term with.
    pub fn print(&mut self, text: fmt::Arguments<'_>) -> Result<(), Failure> {
        struct Adapter<'a>(&'a mut BufWriter<Box<dyn Write>>, io::Result<()>);

        impl fmt::Write for Adapter<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.write_all(text.as_bytes()).map_err(|error| {
                    self.1 = Err(error);
                    fmt::Error
                })
            }
        }

        let mut adapter = Adapter(&mut self.writer, Ok(()));
        let formatted = fmt::write(&mut adapter, text);
        adapter.1.map_err(|error| Failure::writing(&self.name, error))?;
        Ok(formatted.or(Err(runtime::Error::OutOfMemory))?)
    }

    /// Flushes it, and puts a file in its place.
    ///
    /// # Errors
    /// If flushing or renaming fails. A regular file is then as it was.
    pub fn finish(mut self) -> Result<(), Failure> {
        self.write(|out| out.flush())?;
        let Output { name, writer, rename, .. } = self;
        drop(writer);
        let Some((temporary, path)) = rename else { return Ok(()) };
        temporary.persist(path).map_err(|refused| Failure::writing(&name, refused.error))
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Output").field(&self.name).finish()
    }
}

fn open(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
    let (path, permissions) = match fs::metadata(path) {
        // A device or a pipe must not be replaced, and a directory gets its error here.
        Ok(existing) if !existing.is_file() => return Ok((File::create(path)?, None)),
        // A symbolic link stays one.
        Ok(existing) => (fs::canonicalize(path)?, Some(existing.permissions())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    let directory = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    // `create_new` gives the mode that the umask asks for, where a temporary file would be private.
    let temporary = tempfile::Builder::new()
        .prefix(".termheap")
        .make_in(directory, |name| File::create_new(name))?;
    let (file, temporary) = temporary.into_parts();
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    Ok((file, Some((temporary, path))))
}
