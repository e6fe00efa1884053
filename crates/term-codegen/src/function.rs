//! A function that has been built and verified.

use std::fmt;

use crate::engine::Engine;
use crate::form::{Body, FunctionId};
use crate::passes::ownership::Update;
use crate::{passes, text};

/// A verified function, to be [defined](Engine::define). `Display` gives its text, which
/// [`Engine::parse`] reads.
#[derive(Clone)]
pub struct Function {
    pub(crate) engine: Engine,
    pub(crate) body: Body,
}

impl Function {
    /// The declaration that it is for.
    pub fn id(&self) -> FunctionId {
        self.body.id
    }

    /// Which of its map updates will change their source in place, and why the others will not.
    ///
    /// ```
    #[doc = include_str!("doc_setup.txt")]
    /// use term_codegen::Ownership;
    ///
    /// let mut b = engine.builder(engine.declare("put_both", 3)?)?;
    /// let [map, x, y] = [0, 1, 2].map(|index| b.param(index));
    /// b.set_location(1);
    /// let map = b.map_put(map, &[[x, y]], None); // the caller may still have this map
    /// b.set_location(2);
    /// let map = b.map_put(map, &[[y, x]], None);
    /// b.ret(map);
    /// let updates = b.finish()?.updates();
    /// let found = Vec::from_iter(updates.iter().map(|update| (update.location, update.ownership)));
    /// assert_eq!(found, [(1, Ownership::NotMadeHere), (2, Ownership::Owned)]);
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn updates(&self) -> Vec<Update> {
        passes::lower(&mut self.body.clone())
    }

    /// Its text after the passes, with safepoints, frames and reloads. This is only for reading, and
    /// may change between releases.
    pub fn lowered(&self) -> impl fmt::Display + use<> {
        let mut lowered = self.clone();
        passes::lower(&mut lowered.body);
        lowered
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::print::function(f, &self.engine, &self.body)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
