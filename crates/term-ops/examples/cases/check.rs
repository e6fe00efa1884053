//! Runs a case, `{Calls, Outcomes}`, in each way that must give the same outcomes.

use runtime::{Bits, Heap, Process, Result, Root, Scope, Term, View};
use term_ops::{Context, Step};

use super::calls;

/// The names of the functions that gave a result, or what disagreed.
type Verdict = std::result::Result<Vec<String>, String>;

/// At once, and then with every long bitstring unaligned and a collection after each short step.
pub(crate) fn case(process: &mut Process, case: &Root) -> Result<Verdict> {
    Ok(run(process, case, None)?.and(run(process, case, Some(16))?))
}

fn run(process: &mut Process, case: &Root, quantum: Option<usize>) -> Result<Verdict> {
    let mut run = Run { case, quantum, first: None, paused: None, done: 0, succeeded: Vec::new() };
    loop {
        if let Some(verdict) = process.enter(|scope| run.step(scope))? {
            return Ok(verdict);
        }
        if run.paused.is_some() {
            process.collect()?;
        }
        process.safepoint();
    }
}

struct Run<'a> {
    case: &'a Root,
    quantum: Option<usize>,
    /// The result of the first call.
    first: Option<Root>,
    paused: Option<Root>,
    /// The calls that have ended.
    done: usize,
    succeeded: Vec<String>,
}

impl Run<'_> {
    fn step<'h>(&mut self, scope: &Scope<'h>) -> Result<Option<Verdict>> {
        let (calls, outcomes): (Vec<Term<'h>>, Vec<(Term<'h>, Term<'h>)>) =
            scope.get(self.case)?.to()?;
        let Some(&call) = calls.get(self.done) else {
            return Ok(Some(Ok(std::mem::take(&mut self.succeeded))));
        };
        let (cx, quantum) = (Context::new(scope), self.quantum);
        let unalign = quantum.is_some() && self.paused.is_none();
        let (name, arguments) = prepare(scope, call, self.first.as_ref(), unalign)?;
        let step = match self.paused.take().zip(quantum) {
            Some((state, quantum)) => term_ops::resume(&cx, scope.get(&state)?, quantum),
            None => calls::start(&cx, name, &arguments, quantum),
        };
        let (tag, value) = match step {
            Ok(Step::Paused(state)) => {
                self.paused = Some(scope.root(state)?);
                return Ok(None);
            }
            Ok(Step::Done(result)) => {
                self.succeeded.push(format!("{}:{}/{}", name[0], name[1], arguments.len()));
                (Term::OK, result)
            }
            Err(error) => (Term::ERROR, error.reason(scope)?),
        };
        self.first.get_or_insert(scope.root(value)?);
        let (expected_tag, expected) = outcomes[self.done];
        self.done += 1;
        if tag == expected_tag && agrees(scope, expected, value)? {
            return Ok(None);
        }
        let [call, otp, ours] = [call, expected, value].map(|term| term.abbreviated(400));
        Ok(Some(Err(format!("{call} with quantum {quantum:?}: OTP {otp}, ours {ours}"))))
    }
}

/// The module, function and arguments of a call.
pub(crate) fn prepare<'h>(
    scope: &Scope<'h>,
    call: Term<'h>,
    first: Option<&Root>,
    unalign: bool,
) -> Result<([&'h str; 2], Vec<Term<'h>>)> {
    let (module, name, arguments): (Term<'h>, Term<'h>, Vec<Term<'h>>) = call.to()?;
    let arguments = arguments.into_iter().map(|argument| match first {
        Some(first) if argument.as_atom() == Some("$first") => scope.get(first),
        _ if unalign => unaligned(scope, argument),
        _ => Ok(argument),
    });
    Ok(([module, name].map(|atom| atom.as_atom().unwrap_or("")), arguments.collect::<Result<_>>()?))
}

fn unaligned<'h>(heap: &Heap<'h>, term: Term<'h>) -> Result<Term<'h>> {
    match term.view() {
        View::Bitstring(bits) if bits.byte_len() > 64 => {
            let padding = Bits::from(&[0xff]).slice(0, 3).expect("a byte has 3 bits");
            heap.slice_bits(heap.bitstring(&[padding, bits, padding])?, 3, bits.bit_len())
        }
        View::Tuple(elements) => {
            heap.tuple_from_iter(elements.iter().map(|&it| unaligned(heap, it)))
        }
        View::Cons(..) => {
            let mut elements = term.elements();
            let heads =
                elements.by_ref().map(|it| unaligned(heap, it)).collect::<Result<Vec<_>>>()?;
            heap.list_with_tail(&heads, unaligned(heap, elements.rest())?)
        }
        _ => Ok(term),
    }
}

/// The integers of a deep list, and the bytes of its binaries as `{Byte}`.
fn leaves<'h>(heap: &Heap<'h>, term: Term<'h>) -> Result<Term<'h>> {
    let (mut pending, mut flat) = (vec![term], Vec::new());
    while let Some(term) = pending.pop() {
        match term.view() {
            View::Nil => {}
            View::Cons(head, tail) => pending.extend([tail, head]),
            View::Bitstring(bits) => flat.extend(bits.bytes().map(|byte| heap.term((byte,)))),
            _ => flat.push(Ok(term)),
        }
    }
    heap.term(flat)
}

/// An expected tuple whose tag starts with `$` leaves open what OTP does not define.
pub(crate) fn agrees<'h>(heap: &Heap<'h>, expected: Term<'h>, found: Term<'h>) -> Result<bool> {
    let Some((tag, parts)) = expected.as_tuple().and_then(<[_]>::split_first) else {
        return Ok(expected == found);
    };
    Ok(match (tag.as_atom(), parts, found.view()) {
        (Some("$any"), ..) => true,
        (Some("$near"), [near], View::Float(found)) => {
            near.to::<f64>()?.to_bits().abs_diff(found.to_bits()) <= 2
        }
        (Some("$with"), [part], View::Map(map)) => map == map.merge(heap, part.to()?)?,
        (Some("$leaves"), [flat], _) => *flat == leaves(heap, found)?,
        (Some("$error"), [converted, flat], View::Tuple(&[tag, ours, rest])) => {
            tag == Term::ERROR && *converted == ours && *flat == leaves(heap, rest)?
        }
        _ => expected == found,
    })
}
