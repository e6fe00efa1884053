//! The derives, and the conversions of `runtime` that need a feature.

mod buffers;
mod forms;

use runtime::{Result, Runtime, Scope, Term};

fn in_scope(test: impl for<'h> FnOnce(&Scope<'h>) -> Result<()>) {
    let mut process = Runtime::new(Default::default()).unwrap().spawn().unwrap();
    process.enter(|scope| test(scope)).unwrap();
    process.verify().unwrap();
}

fn parse<'h>(scope: &Scope<'h>, text: &str) -> Term<'h> {
    let text = format!("{text}.");
    term_codec::text::Reader::new(text.as_bytes()).unwrap().read(scope).unwrap().unwrap()
}
