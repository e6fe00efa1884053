//! Runs a program a step at a time, with a safepoint after each.
//!
//! All of its state is three terms in the process's registers: what to do, the environment, and the list of
//! what is left to do afterwards. An environment is a list of `{Name, Variable}`, and a closure is a term
//! that holds one. So a recursive function is a cycle through both heaps: closure → variable → closure.

use mixed_heap::runtime::{
    Error, FunDefinition, ProcessOptions, Result, Runtime, Scope, Term, View,
};
use mixed_heap::{Field, MixedHeap, Objects};

use crate::{builtins, reader};

const MALFORMED: Error = Error::WrongType { expected: "a form with all its parts" };

/// What a step leaves: an expression with its environment, or a value; and what is left to do.
enum Next<'h> {
    Evaluate(Term<'h>, Term<'h>, Term<'h>),
    Return(Term<'h>, Term<'h>),
}

struct Machine<'a, 'h> {
    scope: &'a Scope<'h>,
    objects: &'a mut Objects<'h>,
    closure: FunDefinition,
    print: &'a mut dyn FnMut(String),
}

pub(crate) fn run(
    source: &str,
    options: ProcessOptions,
    print: &mut dyn FnMut(String),
) -> Result<(), Box<dyn std::error::Error>> {
    let runtime = Runtime::new(Default::default())?;
    let closure = runtime.define_fun(runtime.atom("tables")?, runtime.atom("fn")?, 0, 3, 0)?;
    let mut heap = MixedHeap::new(runtime.spawn_with(options)?)?;
    heap.enter(|scope, _| {
        reader::read(scope, source)
            .map(|program| scope.registers().store([program, Term::NIL, Term::NIL]))
    })?;
    // No handle is kept outside the heap, so there are no roots to pass.
    while heap.enter_with_retry(&mut (), |scope, objects, ()| {
        Machine { scope, objects, closure, print }.step()
    })? {
        heap.safepoint(&());
    }
    Ok(())
}

/// The first `N` elements of a list, and the rest.
fn split<const N: usize>(mut list: Term<'_>) -> Result<([Term<'_>; N], Term<'_>)> {
    let mut first = [Term::NIL; N];
    for element in &mut first {
        (*element, list) = list.as_cons().ok_or(MALFORMED)?;
    }
    Ok((first, list))
}

impl<'h> Machine<'_, 'h> {
    /// Says whether there is more to do. It changes the registers last, so a refused step can be taken again.
    fn step(&mut self) -> Result<bool> {
        let no_environment = Term::from(false);
        let [subject, environment, rest] = self.scope.registers().load()?;
        let next = match rest.as_cons() {
            _ if environment != no_environment => self.evaluate(subject, environment, rest)?,
            Some((frame, rest)) => self.resume(subject, frame, rest)?,
            None => return Ok(false),
        };
        self.scope.registers().store(match next {
            Next::Evaluate(expression, environment, rest) => [expression, environment, rest],
            Next::Return(value, rest) => [value, no_environment, rest],
        });
        Ok(true)
    }

    /// `rest`, with a frame that waits for a value.
    fn push(&self, kind: &str, parts: [Term<'h>; 3], rest: Term<'h>) -> Result<Term<'h>> {
        let [first, second, environment] = parts;
        self.scope
            .cons(self.scope.term((self.scope.atom(kind)?, first, second, environment))?, rest)
    }

    /// A variable is an object that is just one field.
    fn bind(&mut self, name: Term<'h>, value: Term<'h>, environment: Term<'h>) -> Result<Term<'h>> {
        let field = self.objects.field(value)?;
        self.scope.cons(self.scope.term((name, self.objects.alloc(field)?))?, environment)
    }

    fn variable(&self, name: Term<'h>, environment: Term<'h>) -> Result<Field> {
        let mut bindings = environment.elements().filter_map(Term::as_array);
        let unbound = Error::WrongType { expected: "a name that is bound" };
        let [_, variable] = bindings.find(|&[bound, _]| bound == name).ok_or(unbound)?;
        self.objects.get(self.objects.handle(variable)?).copied()
    }

    fn sequence(&self, body: Term<'h>, environment: Term<'h>, rest: Term<'h>) -> Result<Next<'h>> {
        let ([first], more) = split(body)?;
        let rest = if more.is_nil() {
            rest
        } else {
            self.push("do", [more, Term::NIL, environment], rest)?
        };
        Ok(Next::Evaluate(first, environment, rest))
    }

    fn evaluate(
        &mut self,
        expression: Term<'h>,
        mut environment: Term<'h>,
        rest: Term<'h>,
    ) -> Result<Next<'h>> {
        let (head, tail) = match expression.view() {
            View::Cons(head, tail) => (head, tail),
            View::Atom(name) if !builtins::NAMES.contains(&name) => {
                return Ok(Next::Return(
                    self.objects.load(self.variable(expression, environment)?)?,
                    rest,
                ));
            }
            _ => return Ok(Next::Return(expression, rest)),
        };
        let (first, kind, [a, b]) = match head.as_atom() {
            Some("do") => return self.sequence(tail, environment, rest),
            Some("fn") => {
                let ([parameters], body) = split(tail)?;
                return Ok(Next::Return(
                    self.scope.fun(self.closure, &[parameters, body, environment])?,
                    rest,
                ));
            }
            Some("if") => {
                split(tail).map(|([test, then, otherwise], _)| (test, "if", [then, otherwise]))?
            }
            Some(form @ ("let" | "set")) => {
                let ([name, value], body) = split(tail)?;
                if form == "let" {
                    environment = self.bind(name, self.scope.atom("nil")?, environment)?;
                }
                (value, "set", [name, body])
            }
            _ => (head, "call", [Term::NIL, tail]),
        };
        Ok(Next::Evaluate(first, environment, self.push(kind, [a, b, environment], rest)?))
    }

    fn resume(&mut self, value: Term<'h>, frame: Term<'h>, rest: Term<'h>) -> Result<Next<'h>> {
        let [kind, a, b, environment] = frame.as_array().ok_or(MALFORMED)?;
        match kind.as_atom() {
            Some("do") => self.sequence(a, environment, rest),
            Some("if") => {
                let fails = matches!(value.as_atom(), Some("false" | "nil"));
                Ok(Next::Evaluate(if fails { b } else { a }, environment, rest))
            }
            Some("set") => {
                self.objects.store(self.variable(a, environment)?, value)?;
                if b.is_nil() {
                    Ok(Next::Return(value, rest))
                } else {
                    self.sequence(b, environment, rest)
                }
            }
            _ => {
                let done = self.scope.cons(value, a)?;
                let Some((next, more)) = b.as_cons() else { return self.call(done, rest) };
                Ok(Next::Evaluate(
                    next,
                    environment,
                    self.push("call", [done, more, environment], rest)?,
                ))
            }
        }
    }

    /// `reversed` has the arguments from the last, and then the function.
    fn call(&mut self, reversed: Term<'h>, rest: Term<'h>) -> Result<Next<'h>> {
        let mut values = Vec::from_iter(reversed.elements());
        values.reverse();
        let (function, arguments) = values.split_first().ok_or(MALFORMED)?;
        let View::Fun(closure) = function.view() else {
            let call = (function.as_atom().unwrap_or_default(), arguments);
            return Ok(Next::Return(
                builtins::call(self.scope, self.objects, call, self.print)?,
                rest,
            ));
        };
        let &[parameters, body, mut environment] = closure.captured() else {
            return Err(MALFORMED);
        };
        let expected = parameters.elements().count();
        if expected != arguments.len() {
            return Err(Error::WrongLength { expected });
        }
        for (name, &value) in parameters.elements().zip(arguments) {
            environment = self.bind(name, value, environment)?;
        }
        self.sequence(body, environment, rest)
    }
}
