//! The manual's pages are all in its index, their links lead somewhere, and their Rust is run.

use std::fs;
use std::path::{Path, PathBuf};

fn in_root(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(in_root(path)).unwrap()
}

/// The pages under `docs`, by their paths from the root.
fn pages() -> impl Iterator<Item = String> {
    let files = fs::read_dir(in_root("docs")).unwrap();
    let paths = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    paths.filter(|path| path.ends_with(".md"))
}

/// The lines outside blocks of code.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(str::lines)
}

fn links(page: &str) -> impl Iterator<Item = &str> {
    prose(page).flat_map(|line| line.split("](").skip(1)).filter_map(|rest| rest.split(')').next())
}

/// What follows `#` in a link to each heading.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    prose(page).filter(|line| line.starts_with('#')).map(|heading| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect()
    })
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages().chain(["README.md".into()]) {
        for link in links(&read(&page)).filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let here = in_root(&page);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            let has_heading = || anchors(&read(&target)).any(|found| found == anchor);
            if !(target.exists() && (anchor.is_empty() || has_heading())) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_is_in_the_index() {
    let readme = read("README.md");
    for page in pages() {
        assert!(links(&readme).any(|link| link == page), "the README does not link to {page}");
    }
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    let list = read("crates/testkit/src/manual.rs");
    for page in pages().filter(|page| read(page).contains("```rust")) {
        assert!(list.contains(&format!("{page:?}")), "testkit's manual.rs lacks {page}");
    }
}
