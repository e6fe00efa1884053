//! Takes code out of the manual.

use anyhow::{Result, bail};

/// The first block of code that opens with this line.
pub(crate) fn fenced(markdown: &str, opening: &str) -> Result<String> {
    let mut lines = markdown.lines();
    while let Some(fence) = lines.find(|line| line.starts_with("```")) {
        let inside = lines.by_ref().take_while(|line| *line != "```");
        let code = inside.flat_map(|line| [line, "\n"]).collect();
        if fence == opening {
            return Ok(code);
        }
    }
    bail!("no block opens with {opening}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_end_of_one_block_does_not_open_another() {
        assert_eq!(super::fenced("```text\na\n```\nb\n```\nc\n```", "```").unwrap(), "c\n");
    }
}
