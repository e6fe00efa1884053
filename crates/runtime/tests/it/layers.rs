//! The crate's modules form layers: the groups of `mod` lines in `lib.rs`, from the bottom.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The source of each module by its path, such as `term::order`. The crate's root is `lib`.
type Sources = BTreeMap<String, String>;

fn read(directory: &Path, prefix: &str, sources: &mut Sources) {
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let module = format!("{prefix}{}", path.file_stem().unwrap().to_str().unwrap());
        if path.is_dir() {
            read(&path, &format!("{module}::"), sources);
        } else {
            let module = module.strip_suffix("::mod").unwrap_or(&module);
            sources.insert(module.into(), fs::read_to_string(path).unwrap());
        }
    }
}

/// The other modules that a module's code names by a path, outside its unit tests. What it takes
/// through the crate's re-exports counts as an import of `lib`.
fn imports<'s>(module: &str, sources: &'s Sources) -> BTreeSet<&'s str> {
    let code = sources[module].split("#[cfg(test)]\nmod").next().unwrap();
    let parent = module.rsplit_once("::").map_or("lib", |(parent, _)| parent);
    let mut found = BTreeSet::new();
    for line in code.lines().map(|line| line.split("//").next().unwrap()) {
        for path in line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':') {
            let path = match path.split_once("::") {
                Some(("crate", rest)) => rest.to_owned(),
                Some(("super", _)) if line.starts_with(' ') => continue,
                Some(("super", rest)) => format!("{parent}::{rest}"),
                Some((child, _)) if sources.contains_key(&format!("{module}::{child}")) => {
                    format!("{module}::{path}")
                }
                _ => continue,
            };
            let holds = |name: &&String| format!("{path}::").starts_with(&format!("{name}::"));
            found.insert(sources.keys().rfind(holds).map_or("lib", String::as_str));
        }
    }
    found.remove(module);
    found
}

fn faults(sources: &Sources) -> Vec<String> {
    let groups: Vec<&str> = sources["lib"].split("\n\n").collect();
    let layer = |module: &str| {
        let line = format!("mod {};", module.split("::").next().unwrap());
        groups.iter().position(|group| group.contains(&line)).unwrap_or(usize::MAX)
    };
    let modules = sources.keys().map(String::as_str).filter(|&module| module != "lib");
    let mut graph: BTreeMap<_, _> =
        modules.map(|module| (module, imports(module, sources))).collect();
    let mut faults = Vec::new();
    for (module, imports) in &graph {
        let above = imports.iter().filter(|import| layer(import) > layer(module));
        faults.extend(above.map(|import| format!("{module} imports {import}, which is above it")));
    }
    // A module that imports nothing, or that nothing imports, is on no circle.
    while let Some(&end) = graph.keys().find(|&module| {
        !graph[module].iter().any(|import| graph.contains_key(import))
            || !graph.values().any(|imports| imports.contains(module))
    }) {
        graph.remove(end);
    }
    if !graph.is_empty() {
        faults.push(format!("a circle among {:?}", graph.keys()));
    }
    faults
}

#[test]
fn no_module_imports_one_above_it_or_lies_on_a_circle() {
    let mut sources = Sources::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut sources);
    assert_eq!(faults(&sources), [""; 0]);
}

#[test]
fn planted_faults_are_found() {
    let with = |low: &str, part: &str| {
        let sources =
            [("lib", "mod low;\n\nmod high;"), ("high", ""), ("low", low), ("low::part", part)];
        faults(&sources.map(|(module, source)| (module.into(), source.into())).into())
    };
    assert_eq!(with("// crate::high::A", "use super::A;"), [""; 0]);
    assert_eq!(with("use crate::high::A;", ""), ["low imports high, which is above it"]);
    assert_eq!(with("use crate::{A, B};", ""), ["low imports lib, which is above it"]);
    assert_eq!(with("use part::A;", "use super::B;"), [r#"a circle among ["low", "low::part"]"#]);
}
