//! The atoms of a runtime, and their names.
//!
//! A spelling has one number in the whole program, so a name is read from the number alone, with no
//! lock. Each [`Atoms`] owns a share in its numbers, and a name is freed with its last owner.
//!
//! ```
//! let atoms = atom_table::Atoms::new();
//! let atom = atoms.intern("north", 1000)?;
//! assert_eq!(atoms.find("north"), Some(atom));
//! assert_eq!(atoms.name(atom), Some("north"));
//! # Ok::<(), heap_blocks::AllocError>(())
//! ```

#[doc(hidden)] // For the workspace's own crates.
pub mod names;
mod support;
mod table;

pub use table::Atoms;
