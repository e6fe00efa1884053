//! Compiles and runs the Rust examples of the manual.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {
        $(#[doc = include_str!(concat!("../../../", $path))] struct $name;)*
    };
}

pages! {
    Readme "README.md"
    CodeGeneration "docs/code-generation.md"
    Collection "docs/collection.md"
    FindingLeaks "docs/finding-leaks.md"
    Formats "docs/formats.md"
    GeneratedCode "docs/generated-code.md"
    Guide "docs/guide.md"
    Literals "docs/literals.md"
    MapsAndBinaries "docs/maps-and-binaries.md"
    MessagesAndLimits "docs/messages-and-limits.md"
    MutableObjects "docs/mutable-objects.md"
    Operations "docs/operations.md"
    RustValues "docs/rust-values.md"
    Service "docs/service.md"
    Signals "docs/signals.md"
    Pauses "docs/pauses.md"
    Tables "docs/tables.md"
    WordsAndCells "docs/words-and-cells.md"
}
