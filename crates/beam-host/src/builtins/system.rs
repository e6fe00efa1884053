//! The standard streams, whole files, the environment, and the end of the program.

use std::io::{self, BufRead, ErrorKind, IsTerminal, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs};

use runtime::Term;
use termheap_cli::terminal::printable;

use super::table::{Cx, Result, atom_name, badarg, require, rows, text};
use crate::code::locked;
use crate::error::Error;
use crate::node::delivered;

rows! {
    |cx|
    "erlang" {
        "display"(term) = write(cx, false, format!("{term}\n").as_bytes()).map(|_| true)?;
    }
    "os" {
        "getpid"() = cx.string(std::process::id())?;
        "getenv"(name) = {
            let value = locked(&cx.node().environment).get(&variable(name)?).cloned();
            value.map_or(Ok(Term::FALSE), |value| cx.string(value))?
        };
        "putenv"(name, value) = {
            let (name, value) = (variable(name)?, text(value)?);
            require(!value.contains('\0'))?;
            locked(&cx.node().environment).insert(name, value);
            true
        };
        "unsetenv"(name) = { locked(&cx.node().environment).remove(&variable(name)?); true };
        "env"() = {
            let string = |text: &str| cx.scope.list_from_iter(text.chars());
            cx.list(locked(&cx.node().environment).iter().map(|(name, value)| (string(name), string(value))))?
        };
    }
    "prim_tty" {
        "isatty"(stream) = match atom_name(stream)? {
            "stdin" => io::stdin().is_terminal(),
            "stdout" => io::stdout().is_terminal(),
            "stderr" => io::stderr().is_terminal(),
            _ => return Err(badarg()),
        };
    }
    "termheap" {
        "halt"(code: u32) = Err::<Term<'_>, _>(cx.end(Ok((code % 256) as i32)))?;
        "write"(to_errors: bool, data) = { let bytes = cx.bytes(data)?; write(cx, to_errors, bytes)? };
        "complain"(line) = write(cx, true, (printable(&text(line)?) + "\n").as_bytes())?;
        "read_line"() = read_line(cx);
        "read_file"(path: &str) = match fs::read(path) {
            Ok(bytes) => (Term::OK, cx.term(cx.node().runtime.binary_from_vec(bytes)?)?),
            Err(error) => (Term::ERROR, posix(cx, &error)?),
        };
        "write_file"(path: &str, data, append: bool, exclusive: bool) = {
            let (bytes, mut options) = (cx.bytes(data)?, fs::OpenOptions::new());
            options.write(true).create(true).create_new(exclusive).append(append).truncate(!append);
            outcome(cx, options.open(path).and_then(|mut file| file.write_all(bytes)))?
        };
        "delete_file"(path: &str) = outcome(cx, fs::remove_file(path))?;
        "folder"() = match env::current_dir() {
            Ok(folder) => (Term::OK, cx.string(folder.display())?),
            Err(error) => (Term::ERROR, posix(cx, &error)?),
        };
        "figure"(name) = match atom_name(name)? {
            "memory" => cx.term(cx.node().runtime.memory_bytes())?,
            "atom_count" => cx.term(cx.node().runtime.atom_count())?,
            "process_count" => cx.term(cx.node().signals.actor_count())?,
            "schedulers" => cx.term(tokio::runtime::Handle::current().metrics().num_workers())?,
            "logical_processors" => cx.term(std::thread::available_parallelism().map_or(1, usize::from))?,
            "wordsize" => cx.term(size_of::<usize>())?,
            "os" => cx.term((cx.atom(env::consts::FAMILY)?, cx.atom(env::consts::OS)?))?,
            "architecture" => cx.string(format_args!("{}-{}", env::consts::ARCH, env::consts::OS))?,
            "otp" => cx.node().options.otp.as_ref().map_or(Ok(Term::FALSE), |otp| cx.string(otp.display()))?,
            _ => return Err(badarg()),
        };
    }
}

fn variable<'h>(name: Term<'h>) -> Result<'h, String> {
    text(name).and_then(|name| require(!name.contains(['=', '\0'])).map(|()| name))
}

/// Nothing waits in a buffer, so whatever ends the program loses no output.
fn write<'h>(cx: &Cx<'_, 'h>, to_errors: bool, bytes: &[u8]) -> Result<'h> {
    if cx.node().has_ended.load(Relaxed) {
        return Ok(Term::OK);
    }
    if to_errors {
        return outcome(cx, io::stderr().write_all(bytes));
    }
    let mut out = io::stdout().lock();
    let written = out.write_all(bytes).and_then(|()| out.flush());
    written.map(|()| Term::OK).map_err(|error| cx.end(Err(Error::Unwritable(error))))
}

/// The caller gets `{input, Line}`, where the line is empty at the end of the input.
fn read_line<'h>(cx: &Cx<'_, 'h>) -> Term<'h> {
    let (node, reader) = (cx.me.node.clone(), cx.scope.address());
    tokio::task::spawn_blocking(move || {
        let mut line = Vec::new();
        if let Err(error) = io::stdin().lock().read_until(b'\n', &mut line) {
            return node.end(Err(Error::Unreadable("standard input".into(), error)));
        }
        let message =
            node.runtime.message(|heap| heap.term((heap.atom("input"), heap.binary(&line))));
        if let Err(error) = delivered(message.and_then(|message| Ok(reader.send_buffer(message)?)))
        {
            node.end(Err(Error::Exhausted(reader.pid(), error)));
        }
    });
    Term::OK
}

fn outcome<'h>(cx: &Cx<'_, 'h>, outcome: io::Result<()>) -> Result<'h> {
    outcome.map_or_else(|error| cx.term((Term::ERROR, posix(cx, &error)?)), |()| Ok(Term::OK))
}

fn posix<'h>(cx: &Cx<'_, 'h>, error: &io::Error) -> Result<'h> {
    cx.atom(match error.kind() {
        ErrorKind::NotFound => "enoent",
        ErrorKind::PermissionDenied => "eacces",
        ErrorKind::AlreadyExists => "eexist",
        ErrorKind::IsADirectory => "eisdir",
        ErrorKind::NotADirectory => "enotdir",
        ErrorKind::StorageFull => "enospc",
        ErrorKind::ReadOnlyFilesystem => "erofs",
        ErrorKind::InvalidFilename => "enametoolong",
        ErrorKind::InvalidInput => "badarg",
        ErrorKind::OutOfMemory => "enomem",
        ErrorKind::BrokenPipe => "epipe",
        _ => "eio",
    })
}
