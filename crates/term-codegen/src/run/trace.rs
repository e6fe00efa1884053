//! Stack traces as terms.

use runtime::{Heap, Term};

use crate::form::FunctionId;

/// Where an exception was raised: a view of the term that a handler gets as its trace.
///
/// That term is a tuple of a few integers, so raising costs little, and a host builds its own form of
/// a trace only if the program asks for it.
#[derive(Clone, Copy, Debug)]
pub struct Trace<'h> {
    arguments: Term<'h>,
    frames: &'h [[Term<'h>; 2]],
}

impl<'h> Trace<'h> {
    /// Reads a trace. A term that was given to a raise as its trace may be anything else.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use term_codegen::{Outcome, Task, Trace};
    ///
    /// let first = engine.declare("first", 1)?;
    /// let mut b = engine.builder(first)?;
    /// let list = b.param(0);
    /// b.set_location(12);
    /// let head = b.head(list, None);
    /// b.ret(head);
    /// engine.define(b.finish()?)?;
    ///
    /// let mut process = runtime.spawn()?;
    /// let mut task = Task::start(&engine, &mut process, first, |_| Ok(vec![7u8.into()]))?;
    /// assert_eq!(task.run(&mut process, &mut ())?, Outcome::Raised);
    /// process.enter(|scope| {
    ///     let trace = Trace::read(scope.registers().get(2).unwrap()).unwrap();
    ///     let frames = trace.frames().map(|(function, at)| (engine.name(function).unwrap(), at));
    ///     assert_eq!(Vec::from_iter(frames), [("hd", 0), ("first", 12)]);
    ///     assert_eq!(trace.arguments().unwrap().to_string(), "[7]");
    /// });
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn read(term: Term<'h>) -> Option<Trace<'h>> {
        let (&arguments, rest) = term.as_tuple()?.split_first()?;
        let (frames, []) = rest.as_chunks() else { return None };
        rest.iter().all(|number| number.to::<u32>().is_ok()).then_some(Trace { arguments, frames })
    }

    /// The functions, newest first, each with the [location](crate::Builder::set_location) that it had
    /// reached. A tail call leaves nothing.
    pub fn frames(self) -> impl ExactSizeIterator<Item = (FunctionId, u32)> + use<'h> {
        let number = |term: Term<'_>| term.to::<u32>().unwrap_or(0);
        self.frames
            .iter()
            .map(move |&[function, location]| (FunctionId(number(function)), number(location)))
    }

    /// If the first function is a host function or an undefined one, the list of its arguments.
    pub fn arguments(self) -> Option<Term<'h>> {
        Some(self.arguments).filter(|&list| list.to_word() != Term::FALSE.to_word())
    }

    pub(super) fn build(
        heap: &Heap<'h>,
        arguments: Term<'h>,
        frames: &[(FunctionId, u32)],
    ) -> runtime::Result<Term<'h>> {
        heap.tuple_from_iter((0..1 + 2 * frames.len()).map(|index| match index.checked_sub(1) {
            None => Ok(arguments),
            Some(index) if index % 2 == 0 => heap.term(frames[index / 2].0.0),
            Some(index) => heap.term(frames[index / 2].1),
        }))
    }
}
