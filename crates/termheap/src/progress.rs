//! Progress on a terminal.

use std::io::{IsTerminal, stderr};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use termheap_cli::terminal::printable;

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
