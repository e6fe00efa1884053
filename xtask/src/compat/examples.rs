//! Finds the examples in the release's doc comments and manual.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::release::COMMIT;

/// A library with no code, whose doctests are the release's examples, each named after its file.
pub(super) fn library(sh: &Shell, release: &Path) -> Result<String> {
    let files =
        ["README.md", "docs/*.md", "crates/*/src/*.rs", ":!crates/testkit", ":!crates/bench"];
    let with_examples = cmd!(sh, "git grep --name-only ``` {COMMIT} -- {files...}").read()?;
    let mut library = String::new();
    for path in with_examples.lines().filter_map(|line| Some(line.split_once(':')?.1)) {
        let text = sh.read_file(release.join(path))?;
        let markdown = if path.ends_with(".rs") { doc_comments(&text) } else { text };
        let name = path.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        for line in markdown.lines() {
            writeln!(library, "/// {line}")?;
        }
        writeln!(library, "pub mod {name} {{}}")?;
    }
    Ok(library)
}

fn doc_comments(source: &str) -> String {
    let lines = source.lines().map(str::trim_start);
    let docs = lines.filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
    docs.flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
}
