//! Text that came from outside, on its way to a terminal.

use std::path::Path;

/// `text` with each control character escaped, so that it cannot move the cursor or start a new line.
pub fn printable(text: &str) -> String {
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

/// [`printable`] for a path.
pub fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// The name of a file to read, where `-` is standard input.
pub fn input_name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { printable_path(path) }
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
