//! A term cannot enter another heap, and a brand cannot change.

use runtime::{Process, Term};

fn stored(first: &mut Process, second: &mut Process) {
    first.enter(|here| {
        let term = here.term([1]).unwrap();
        second.enter(|there| there.tuple(&[term]).is_ok())
    });
}

fn leaked(first: Process, second: Process) {
    let (first, second) = (Box::leak(Box::new(first)), Box::leak(Box::new(second)));
    first.enter(|here| second.enter(|there| here.registers().set(0, there.term([1]).unwrap())));
}

fn longer<'short, 'long: 'short>(term: Term<'short>) -> Term<'long> {
    term
}

fn shorter<'short, 'long: 'short>(term: Term<'long>) -> Term<'short> {
    term
}

fn main() {}
