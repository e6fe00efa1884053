//! Where in a term a conversion failed.

use std::fmt::{self, Display, Write};

use crate::term::Term;

/// The most characters of a term that a message shows.
const SHOWN: usize = 60;

/// One step from a term to a part of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'h> {
    /// `.name`: a field of a struct, or a variant of an enum.
    Field(&'static str),
    /// `.0`: a field that has only a number.
    Element(usize),
    /// `[0]`: an element of a list.
    Index(usize),
    /// `[key]`: the value under this key of a map.
    Value(Term<'h>),
    /// `.(key)`: a key of a map.
    Key,
}

/// A path into a term, and what is at its end. It is built from the inside out, as an error returns.
///
/// It holds no term, so it can leave a scope. If the host has no memory for its text, that is left out.
///
/// ```
/// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
///     let error = scope.term([(1, 2), (3, 400)])?.decode::<Vec<(u8, u8)>>().unwrap_err();
///     assert_eq!((error.place().path(), error.place().found()), ("[1].1", Some("400")));
///     Ok::<(), runtime::Error>(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    path: String,
    found: Option<String>,
}

impl Place {
    /// Puts `step` before the path.
    #[cold]
    #[doc(hidden)] // For the workspace's own crates.
    pub fn within(&mut self, step: Step<'_>) {
        let inner = &self.path;
        self.path = match step {
            Step::Field(name) => text(format_args!(".{name}{inner}")),
            Step::Element(index) => text(format_args!(".{index}{inner}")),
            Step::Index(index) => text(format_args!("[{index}]{inner}")),
            Step::Value(key) => text(format_args!("[{}]{inner}", shown(key))),
            Step::Key => text(format_args!(".(key){inner}")),
        };
    }

    /// Makes `term` what was found, unless something inside it has been noted already.
    #[cold]
    #[doc(hidden)] // For the workspace's own crates.
    pub fn note(&mut self, term: Term<'_>) {
        self.found.get_or_insert_with(|| text(shown(term)));
    }

    /// The steps from the whole term, such as `.users[2].age`. It is empty for the whole term.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The first 60 characters of the term that was found.
    pub fn found(&self) -> Option<&str> {
        self.found.as_deref()
    }

    /// `cause`, between the path and what was found.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn describe(&self, cause: impl Display) -> impl Display {
        fmt::from_fn(move |f| {
            if !self.path.is_empty() {
                write!(f, "at {}: ", self.path)?;
            }
            write!(f, "{cause}")?;
            self.found().map_or(Ok(()), |found| write!(f, ", found {found}"))
        })
    }
}

/// The start of a term. A binary of text shows as that, with escapes.
fn shown(term: Term<'_>) -> impl Display {
    fmt::from_fn(move |f| {
        let text = term.as_bits().and_then(|bits| str::from_utf8(bits.as_bytes()?).ok());
        let Some(text) = text.filter(|text| !text.contains('\0')) else {
            return term.abbreviated(SHOWN).fmt(f);
        };
        match text.char_indices().nth(SHOWN) {
            Some((end, _)) => write!(f, "<<{:?}...>>", &text[..end]),
            None => write!(f, "<<{text:?}>>"),
        }
    })
}

/// As much of the text as there is memory for.
fn text(value: impl Display) -> String {
    struct Fallible(String);

    impl Write for Fallible {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.try_reserve(text.len()).or(Err(fmt::Error))?;
            self.0.write_str(text)
        }
    }

    let mut out = Fallible(String::new());
    let _ = write!(out, "{value}");
    out.0
}
