//! A small functional language, from text to native code. `docs/code-generation.md` explains it.
#![forbid(unsafe_code)]

use std::collections::{HashMap, VecDeque};

use runtime::{ProcessOptions, Runtime, Term};
use term_codegen::{Builder, Comparison, Engine, FunctionId, Operator, Outcome, Task, Value};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PROGRAM: &str = "
    (def (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
    (def (upto n list) (if (< n 1) list (upto (- n 1) (cons n list))))
    (def (map f list) (if (= list nil) nil (cons (f (head list)) (map f (tail list)))))
    (def (adder n) (fn (x) (+ x n)))
    (def (checked n) (if (< n 3) n (throw n)))

    (def (numbers) (fib 20))
    (def (closures) (map (adder 10) (upto 3 nil)))
    (def (exceptions) (map (fn (n) (try (checked n) e (cons e (try (/ e 0) why why)))) (upto 3 nil)))
    (def (spin garbage) (spin (upto 100 nil)))
    (def (forever) (spin nil))";

#[derive(Clone, Debug)]
enum Expr<'t> {
    Word(&'t str),
    List(Vec<Expr<'t>>),
}
use Expr::{List, Word};

fn read(text: &str) -> Result<Vec<Expr<'_>>> {
    let mut open = vec![Vec::new()];
    let pieces = text
        .split_inclusive(['(', ')'])
        .flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.trim_end_matches(['(', ')']).len())));
    for token in pieces.flat_map(str::split_whitespace) {
        let expr = match token {
            "(" if open.len() > 100 => return Err("nested too deeply".into()),
            "(" => {
                open.push(Vec::new());
                continue;
            }
            ")" => List(open.pop().unwrap_or_default()),
            word => Word(word),
        };
        open.last_mut().ok_or("too many )")?.push(expr);
    }
    open.pop().filter(|_| open.is_empty()).ok_or("too many (".into())
}

fn names<'t>(exprs: &[Expr<'t>]) -> Result<Vec<&'t str>> {
    exprs
        .iter()
        .map(|expr| if let Word(name) = expr { Ok(*name) } else { Err("expected a name".into()) })
        .collect()
}

type Globals<'t> = HashMap<&'t str, FunctionId>;

/// Compiles one function. It holds plain values: no roots, no frames, no safepoints.
struct Compiler<'a, 't> {
    engine: &'a Engine,
    globals: &'a Globals<'t>,
    b: Builder<'a>,
    locals: Vec<(&'t str, Value)>,
    handler: Option<term_codegen::Block>,
}

fn define<'t>(
    engine: &Engine,
    globals: &Globals<'t>,
    id: FunctionId,
    params: &[&'t str],
    body: &Expr<'t>,
) -> Result<()> {
    let mut b = engine.builder(id)?;
    let locals = params.iter().enumerate().map(|(index, &name)| (name, b.param(index))).collect();
    let mut compiler = Compiler { engine, globals, b, locals, handler: None };
    compiler.finish(body, None)?;
    Ok(engine.define(compiler.b.finish()?)?)
}

impl<'t> Compiler<'_, 't> {
    /// Ends the block with the value of `expr`: at `join`, or else by returning it.
    fn finish(&mut self, expr: &Expr<'t>, join: Option<term_codegen::Block>) -> Result<()> {
        match (expr, join) {
            (List(form), _) if let [Word("if"), List(test), yes, no] = &form[..] => {
                let [Word(relation @ ("<" | "=")), x, y] = &test[..] else {
                    return Err("expected < or =".into());
                };
                let (x, y, otherwise) = (self.value(x)?, self.value(y)?, self.b.block(&[]));
                self.b.compare(
                    if *relation == "<" { Comparison::Lt } else { Comparison::ExactEq },
                    x,
                    y,
                    otherwise,
                );
                self.finish(yes, join)?;
                self.b.switch_to(otherwise);
                self.finish(no, join)?;
            }
            (List(form), _) if let [Word("throw"), reason] = &form[..] => {
                let (class, reason) =
                    (self.b.atom(self.engine.runtime().atom("throw")?), self.value(reason)?);
                self.b.raise(class, reason, None);
            }
            (List(form), _) if let [Word("try"), body, Word(name), recovery] = &form[..] => {
                let handler = self.b.handler_block();
                let outer = self.handler.replace(handler);
                self.b.set_handler(self.handler);
                let value = self.value(body)?;
                self.give(value, join);
                self.handler = outer;
                self.b.set_handler(outer);
                self.b.switch_to(handler);
                self.locals.push((name, self.b.block_param(handler, 1)));
                self.finish(recovery, join)?;
                self.locals.pop();
            }
            (List(form), None)
                if let [Word(name), args @ ..] = &form[..]
                    && let Some(&id) = self.globals.get(name) =>
            {
                let args = self.values(args)?;
                self.b.tail_call(id, &args);
            }
            _ => {
                let value = self.value(expr)?;
                self.give(value, join);
            }
        }
        Ok(())
    }

    fn give(&mut self, value: Value, join: Option<term_codegen::Block>) {
        match join {
            Some(join) => self.b.jump(join, &[value]),
            None => self.b.ret(value),
        }
    }

    fn values(&mut self, exprs: &[Expr<'t>]) -> Result<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn value(&mut self, expr: &Expr<'t>) -> Result<Value> {
        let form = match expr {
            Word("nil") => return Ok(self.b.nil()),
            Word(word) if let Ok(number) = word.parse() => return Ok(self.b.small(number)),
            Word(name) => {
                return Ok(self
                    .locals
                    .iter()
                    .rfind(|local| local.0 == *name)
                    .ok_or(format!("{name} is unbound"))?
                    .1);
            }
            List(form) => form,
        };
        let (head, args) = match &form[..] {
            [Word("fn"), List(params), body] => return self.closure(names(params)?, body),
            [Word("if"), List(_), _, _] | [Word("throw"), _] | [Word("try"), _, Word(_), _] => {
                let join = self.b.block(&[term_codegen::Type::Term]);
                self.finish(expr, Some(join))?;
                self.b.switch_to(join);
                return Ok(self.b.block_param(join, 0));
            }
            [head, args @ ..] => (head, self.values(args)?),
            [] => return Err("() is no expression".into()),
        };
        let operators = [
            ("+", Operator::Add),
            ("-", Operator::Sub),
            ("*", Operator::Mul),
            ("/", Operator::Quotient),
        ];
        Ok(match (head, &args[..]) {
            (Word("cons"), &[x, y]) => self.b.cons(x, y),
            (Word("head"), &[list]) => self.b.head(list, None),
            (Word("tail"), &[list]) => self.b.tail(list, None),
            (Word(name), &[x, y])
                if let Some(row) = operators.iter().find(|row| row.0 == *name) =>
            {
                self.b.arithmetic(row.1, x, y, None)
            }
            (Word(name), _) if let Some(&id) = self.globals.get(name) => self.b.call(id, &args),
            _ => {
                let fun = self.value(head)?;
                self.b.call_fun(fun, &args)
            }
        })
    }

    /// A closure captures every local. Its function takes them after its own parameters.
    fn closure(&mut self, mut params: Vec<&'t str>, body: &Expr<'t>) -> Result<Value> {
        let visible = |&(index, local): &(usize, &(&str, Value))| {
            !params.contains(&local.0)
                && self.locals[index + 1..].iter().all(|later| later.0 != local.0)
        };
        let (names, captured): (Vec<_>, Vec<_>) =
            self.locals.iter().enumerate().filter(visible).map(|pair| *pair.1).unzip();
        let (arity, runtime) = (params.len().try_into()?, self.engine.runtime());
        params.extend(names);
        let (id, name) =
            (self.engine.declare("fn", params.len().try_into()?)?, runtime.atom("fn")?);
        define(self.engine, self.globals, id, &params, body)?;
        let definition =
            runtime.define_fun(name, name, arity, captured.len() as u32, id.host_word())?;
        Ok(self.b.closure(definition, &captured))
    }
}

fn compile<'t>(engine: &Engine, text: &'t str) -> Result<Globals<'t>> {
    let (forms, mut globals, mut bodies) = (read(text)?, Globals::new(), Vec::new());
    for form in &forms {
        let List(form) = form else { return Err("expected a definition".into()) };
        let [Word("def"), List(header), body] = &form[..] else {
            return Err("expected a definition".into());
        };
        let header = names(header)?;
        let (name, params) = header.split_first().ok_or("expected a name")?;
        let id = engine.declare(name, params.len().try_into()?)?;
        globals.insert(name, id);
        bodies.push((id, params.to_vec(), body));
    }
    bodies.iter().try_for_each(|(id, params, body)| define(engine, &globals, *id, params, body))?;
    Ok(globals)
}

/// Runs four processes in turn on one thread, each in 64 KB, until only the endless one is left.
fn run() -> Result<Vec<String>> {
    let runtime = Runtime::new(Default::default())?;
    let engine = Engine::new(&runtime, Default::default())?;
    let (globals, mut queue, mut lines) = (compile(&engine, PROGRAM)?, VecDeque::new(), Vec::new());
    for name in ["forever", "numbers", "closures", "exceptions"] {
        let mut process = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(64 << 10))?;
        queue.push_back((
            name,
            Task::start(&engine, &mut process, globals[name], |_| Ok(Vec::<Term<'_>>::new()))?,
            process,
        ));
    }
    while let Some((name, mut task, mut process)) = queue.pop_front() {
        match task.run(&mut process, &mut ())? {
            Outcome::Yielded if queue.is_empty() && task.work() > 200_000 => {
                lines.push(format!("{name} is still running"))
            }
            Outcome::Yielded => queue.push_back((name, task, process)),
            _ => lines.push(process.enter(|scope| {
                scope.registers().get(0).map(|result| format!("{name} = {result}"))
            })?),
        }
    }
    Ok(lines)
}

fn main() -> Result<()> {
    run()?.iter().for_each(|line| println!("{line}"));
    Ok(())
}

#[test]
fn the_endless_loop_neither_starves_the_others_nor_grows() {
    let expected = [
        "closures = [11,12,13]",
        "exceptions = [1,2,[3|badarith]]",
        "numbers = 6765",
        "forever is still running",
    ];
    assert_eq!(run().unwrap(), expected);
}
