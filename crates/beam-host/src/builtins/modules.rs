//! What `code` and `module_info` stand on.

use std::path::Path;

use beam_load::Beam;
use runtime::Term;

use super::table::{Cx, Result, atom_name, badarg, rows, text};
use crate::code::locked;

rows! {
    |cx|
    "erlang" {
        "module_loaded"(module) = cx.node().code.program.module(atom_name(module)?).is_some();
        "function_exported"(module, name, arity: usize) = {
            atom_name(module).and(atom_name(name))?;
            u8::try_from(arity).is_ok_and(|arity| cx.node().code.program.is_exported(module, name, arity))
        };
        "is_builtin"(module, name, arity: u8) = super::is_provided(atom_name(module)?, atom_name(name)?, arity);
        "loaded"() = cx.list(cx.node().code.program.modules().iter().map(|name| cx.scope.atom(name)))?;
    }
    "code" {
        "get_path"() = {
            let folders = locked(&cx.node().code.folders).clone();
            cx.list(folders.iter().map(|folder| cx.scope.list_from_iter(folder.to_string_lossy().chars())))?
        };
    }
    "termheap" {
        "load"(module) = match cx.node().code.ensure_loaded(atom_name(module)?) {
            Ok(is_there) => if is_there { Term::OK } else { cx.atom("nofile")? },
            Err(crate::error::Error::Runtime(error)) => return Err(error.into()),
            Err(_) => cx.atom("badfile")?,
        };
        "load"(module, file, bytes) = {
            let (name, file) = (atom_name(module)?, text(file)?);
            let beam = Beam::read(cx.bytes(bytes)?).ok().filter(|beam| beam.name() == name);
            beam.is_some_and(|beam| cx.node().code.load(beam, Path::new(&file)).is_ok())
        };
        "which"(module) = match cx.node().code.file(atom_name(module)?) {
            Some(file) => cx.string(file.display())?,
            None => cx.atom("non_existing")?,
        };
        "add_path"(folder, is_first: bool) = {
            let (folder, mut folders) = (text(folder)?, locked(&cx.node().code.folders));
            let is_there = Path::new(&folder).is_dir();
            folders.retain(|known| !(is_there && is_first && *known == *folder));
            if is_there && !folders.iter().any(|known| *known == *folder) {
                let place = if is_first { 0 } else { folders.len() };
                folders.insert(place, folder.into());
            }
            is_there
        };
        "module_part"(module, part) = module_part(cx, atom_name(module)?, atom_name(part)?)?;
    }
}

/// A list of functions, the digest, or the bytes of a chunk.
fn module_part<'h>(cx: &Cx<'_, 'h>, module: &str, part: &str) -> Result<'h> {
    let beam = cx.node().code.program.module(module).ok_or_else(badarg)?;
    let named = |(name, arity): (&str, u8)| (cx.scope.atom(name), arity);
    match part {
        "md5" => Ok(cx.scope.binary(&beam.md5())?),
        "exports" => cx.list(beam.exports().map(named)),
        "functions" => cx.list(beam.functions().map(named)),
        _ => {
            let chunk = part.as_bytes().try_into().ok().and_then(|name| beam.chunk(name));
            Ok(cx.scope.binary(chunk.unwrap_or_default())?)
        }
    }
}
