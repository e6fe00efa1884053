//! A copy of the workspace whose packages have the names that they are published under.
//!
//! Libraries and dependencies keep their names, so no source file changes.

use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};
use xshell::{Shell, cmd};

use crate::workspace::{self, items};

const PREFIX: &str = "termheap";
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

pub(super) struct Package {
    /// Its name in the workspace, which is its directory's too.
    pub(super) name: String,
    pub(super) published: String,
    /// The name of its archive, and of the directory in that.
    pub(super) stem: String,
    pub(super) is_library: bool,
}

pub(super) fn packages(sh: &Shell) -> Result<Vec<Package>> {
    let metadata = workspace::metadata(sh)?;
    let packaged = items(&metadata["packages"]).filter(|package| package["publish"].is_null());
    packaged
        .map(|package| {
            let text = |key: &str| package[key].as_str().context("Cargo's answer lacks a name");
            let published = published(text("name")?);
            Ok(Package {
                name: text("name")?.into(),
                stem: format!("{published}-{}", text("version")?),
                published,
                is_library: workspace::is_published_library(package),
            })
        })
        .collect()
}

fn published(name: &str) -> String {
    if name.starts_with(PREFIX) { name.into() } else { format!("{PREFIX}-{name}") }
}

/// Fills `stage` with the files that git has or would add.
pub(super) fn write(
    sh: &Shell,
    packages: &[Package],
    repository: Option<&str>,
    stage: &Path,
) -> Result<()> {
    sh.remove_path(stage)?;
    let copy = |from: &str, to: &Path| -> Result<()> {
        sh.create_dir(to.parent().context("a file is in a directory")?)?;
        Ok(sh.copy_file(from, to)?)
    };
    for file in ["Cargo.lock", "README.md", "rust-toolchain.toml"] {
        copy(file, &stage.join(file))?;
    }
    let mut root: Table = sh.read_file("Cargo.toml")?.parse()?;
    let shared = rename_in_root(&mut root, repository)?;
    sh.write_file(stage.join("Cargo.toml"), root.to_string())?;
    for Package { name, .. } in packages {
        let directory = Path::new("crates").join(name);
        let files =
            cmd!(sh, "git ls-files -z --cached --others --exclude-standard {directory}").read()?;
        for file in files.split_terminator('\0').filter(|file| sh.path_exists(file)) {
            copy(file, &stage.join(file))?;
        }
        for licence in LICENCES {
            copy(licence, &stage.join(&directory).join(licence))?;
        }
        let mut manifest: Table = sh.read_file(directory.join("Cargo.toml"))?.parse()?;
        rename(&mut manifest, name, &shared, sh.path_exists(directory.join("src/lib.rs")))?;
        sh.write_file(stage.join(&directory).join("Cargo.toml"), manifest.to_string())?;
    }
    Ok(())
}

fn table<'a>(parent: &'a mut Table, key: &str) -> Result<&'a mut Table> {
    let entry = parent.entry(key).or_insert_with(|| Table::new().into());
    entry.as_table_mut().with_context(|| format!("`{key}` is not a table"))
}

/// Returns the fields that every package has.
fn rename_in_root(root: &mut Table, repository: Option<&str>) -> Result<Vec<String>> {
    // They name packages that only the tests have.
    root.remove("profile");
    let workspace = table(root, "workspace")?;
    workspace.insert("members".into(), vec!["crates/*"].into());
    for (name, dependency) in table(workspace, "dependencies")? {
        if let Some(ours) = dependency.as_table_mut().filter(|it| it.contains_key("path")) {
            ours.insert("package".into(), published(name).into());
        }
    }
    let shared = table(workspace, "package")?;
    shared.extend(repository.map(|address| ("repository".into(), address.into())));
    Ok(shared.keys().cloned().collect())
}

fn rename(manifest: &mut Table, name: &str, shared: &[String], has_library: bool) -> Result<()> {
    let package = table(manifest, "package")?;
    package.insert("name".into(), published(name).into());
    for field in shared {
        package.entry(field).or_insert(toml::toml!(workspace = true).into());
    }
    if has_library {
        table(manifest, "lib")?.insert("name".into(), name.replace('-', "_").into());
    }
    drop_unpublished(manifest)?;
    for (_, target) in table(manifest, "target")? {
        drop_unpublished(target.as_table_mut().context("a target is a table")?)?;
    }
    Ok(())
}

/// Leaves out the development dependencies that have no version, as Cargo would.
fn drop_unpublished(section: &mut Table) -> Result<()> {
    let is_published = |name: &str, it: &mut Value| name != "testkit" && it.get("path").is_none();
    table(section, "dev-dependencies")?.retain(is_published);
    Ok(())
}
