//! What `#[term(...)]` says.

use syn::{Attribute, LitStr, Path, Result, Token};

/// The most characters of an atom.
const MAX_ATOM: usize = 255;

#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) tuple: bool,
    /// With its tag, if one is given.
    pub(crate) record: Option<Option<String>>,
    pub(crate) module: Option<String>,
    pub(crate) runtime: Option<Path>,
    pub(crate) rename: Option<String>,
    pub(crate) default: bool,
    pub(crate) binary: bool,
    pub(crate) none: Option<String>,
    pub(crate) with: Option<Path>,
}

impl Attributes {
    /// Each group of `allowed` holds words that exclude each other.
    pub(crate) fn parse(attributes: &[Attribute], allowed: &[&[&str]]) -> Result<Attributes> {
        let (mut found, mut used) = (Attributes::default(), vec![None; allowed.len()]);
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("term")) {
            attribute.parse_nested_meta(|meta| {
                let word = meta.path.require_ident()?.to_string();
                let Some(group) = allowed.iter().position(|group| group.contains(&&*word)) else {
                    let allowed = allowed.concat().join("`, `");
                    return Err(meta.error(format!("`{word}` is not one of `{allowed}`")));
                };
                if let Some(earlier) = used[group].replace(word.clone()) {
                    return Err(meta.error(format!("`{word}` cannot go with `{earlier}`")));
                }
                let atom = || match meta.value()?.parse::<LitStr>()?.value() {
                    name if name.chars().count() <= MAX_ATOM => Ok(name),
                    _ => Err(meta.error("an atom has up to 255 characters")),
                };
                match &*word {
                    "tuple" => found.tuple = true,
                    "record" => {
                        found.record = Some(meta.input.peek(Token![=]).then(atom).transpose()?);
                    }
                    "module" => found.module = Some(atom()?),
                    "crate" => found.runtime = Some(meta.value()?.parse()?),
                    "rename" => found.rename = Some(atom()?),
                    "default" => found.default = true,
                    "binary" => found.binary = true,
                    "none" => found.none = Some(atom()?),
                    _ => found.with = Some(meta.value()?.parse()?),
                }
                Ok(())
            })?;
        }
        Ok(found)
    }
}
