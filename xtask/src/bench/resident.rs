//! Talking to a program that stays running.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A program that answers each line with a line, and ends with its input.
pub(super) struct Resident {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Resident {
    pub(super) fn start(mut command: Command) -> Result<Resident> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot start {command:?}"))?;
        let answers = BufReader::new(child.stdout.take().context("no pipe from the program")?);
        Ok(Resident { child, answers })
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(super) fn ask(&mut self, command: &str) -> Result<()> {
        let input = self.child.stdin.as_mut().context("no pipe to the program")?;
        input.write_all(format!("{command}\n").as_bytes()).context("the program has ended")
    }

    pub(super) fn answer(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.answers.read_line(&mut line)? > 0, "the program has ended");
        Ok(line.trim_end().to_owned())
    }

    pub(super) fn number(&mut self) -> Result<u64> {
        let answer = self.answer()?;
        answer.parse().with_context(|| format!("the program said `{answer}`"))
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.child.wait();
    }
}
