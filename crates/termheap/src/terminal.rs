//! What reaches a terminal: progress, and text that came from outside.

use std::io::{IsTerminal, stderr};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// `text` with each control character escaped, so that it cannot move the cursor or start a new line.
pub(crate) fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().fold(String::new(), |mut safe, c| {
        if c.is_control() || reorders(c) {
            safe.extend(c.escape_default())
        } else {
            safe.push(c)
        }
        safe
    })
}

pub(crate) fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// The name of a file to read, where `-` is standard input.
pub(crate) fn input_name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { printable_path(path) }
}

/// A line on standard error that says what is going on, until it is dropped. Nothing, unless that is a terminal.
pub(crate) fn progress(subject: &str) -> ProgressBar {
    if !stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix} {wide_msg}");
    let line = ProgressBar::new_spinner()
        .with_style(style.expect("the template is well formed"))
        .with_prefix(printable(subject))
        .with_finish(ProgressFinish::AndClear);
    line.enable_steady_tick(Duration::from_millis(150));
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_control_characters_are_escaped() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}"), r"a\u{1b}[2J\n\u{9b}\u{202e}");
        assert_eq!(printable(r"C:\été 'x'"), r"C:\été 'x'");
    }
}
