//! Starts the tool in a directory of its own.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use tempfile::TempDir;

pub(crate) const SAMPLE: &str = include_str!("../../samples/sample.terms");

pub(crate) struct Tool(TempDir);

/// How a run ended.
pub(crate) struct Ended {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
}

impl Tool {
    pub(crate) fn new() -> Tool {
        Tool(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Adds a file to the directory.
    pub(crate) fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Tool {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub(crate) fn text_of(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in the directory, sorted.
    pub(crate) fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are split at spaces. A build for another machine starts through `TERMHEAP_RUNNER`.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let runner = env::var("TERMHEAP_RUNNER").unwrap_or_default();
        let mut words = runner.split_whitespace().chain([env!("CARGO_BIN_EXE_termheap")]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(arguments.split(' ').filter(|word| !word.is_empty()));
        command
            .current_dir(self.0.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Ended {
        self.feed(arguments, b"")
    }

    /// Runs with `input` on standard input.
    pub(crate) fn feed(&self, arguments: &str, input: &[u8]) -> Ended {
        finish(&mut self.command(arguments), input)
    }
}

pub(crate) fn finish(command: &mut Command, input: &[u8]) -> Ended {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|threads| {
        // The tool need not read its input.
        threads.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    Ended {
        code: output.status.code(),
        stdout: output.stdout,
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Ended {
    /// The output of a run that succeeded and had nothing else to say.
    #[track_caller]
    pub(crate) fn bytes(self) -> Vec<u8> {
        assert_eq!((self.code, &*self.stderr), (Some(0), ""));
        self.stdout
    }

    #[track_caller]
    pub(crate) fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// The message of a run that failed with `code`.
    #[track_caller]
    pub(crate) fn failure(self, code: i32) -> String {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self.stderr
    }
}
