//! Compiles and runs the Rust examples of the manual.

#[doc = include_str!("../../../docs/collection.md")]
struct Collection;

#[doc = include_str!("../../../docs/literals.md")]
struct Literals;

#[doc = include_str!("../../../docs/words-and-cells.md")]
struct WordsAndCells;

#[doc = include_str!("../../../docs/maps-and-binaries.md")]
struct MapsAndBinaries;

#[doc = include_str!("../../../README.md")]
struct Readme;

#[doc = include_str!("../../../docs/guide.md")]
struct Guide;

#[doc = include_str!("../../../docs/formats.md")]
struct Formats;
