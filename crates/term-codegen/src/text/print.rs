//! Prints a function. Values are numbered in the order that they first appear.

use std::fmt::{self, Write};

use hashbrown::HashMap;
use runtime::{Heap, Term, View, raw};
use term_abi::Word;

use super::names;
use crate::engine::Engine;
use crate::form::op::Op;
use crate::form::test::Test;
use crate::form::{Body, Edge, FunctionId, Handle, Inst, Type, Value};

struct Printer<'a, 'h> {
    out: &'a mut dyn Write,
    heap: &'a Heap<'h>,
    engine: &'a Engine,
    body: &'a Body,
    names: Vec<(Op, String)>,
    numbers: HashMap<Value, usize>,
}

pub(crate) fn function(out: &mut dyn Write, engine: &Engine, body: &Body) -> fmt::Result {
    engine.runtime().spawn().map_err(|_| fmt::Error)?.enter(|heap| {
        let mut printer =
            Printer { out, heap, engine, body, names: names::table(), numbers: HashMap::new() };
        printer.out.write_str("function ")?;
        printer.function(body.id)?;
        printer.out.write_str(if body.polls { " [safepoint]\n" } else { "\n" })?;
        for (number, block) in
            body.blocks.iter().enumerate().filter(|pair| !pair.1.insts.is_empty())
        {
            write!(printer.out, "b{number}")?;
            printer.list(["(", ")"], &block.params, |it, &param| {
                it.value(param)?;
                let mut types = names::TYPES[1..].iter().filter(|row| row.0 == body[param].ty);
                types.try_for_each(|row| write!(it.out, ": {}", row.1))
            })?;
            printer.out.write_str(":\n")?;
            block.insts.iter().try_for_each(|inst| printer.inst(inst))?;
        }
        Ok(())
    })
}

impl<'h> Printer<'_, 'h> {
    fn inst(&mut self, inst: &Inst) -> fmt::Result {
        self.out.write_str("  ")?;
        if let Some(result) = inst.result {
            self.value(result)?;
            self.out.write_str(" = ")?;
        }
        self.op(inst.op)?;
        self.list([" ", ""], &inst.args, |it, &arg| it.value(arg))?;
        if let Op::Switch(number) | Op::SwitchArity(number) = inst.op {
            for (&key, edge) in self.body.cases[number as usize].iter().zip(&inst.edges[1..]) {
                self.out.write_str(" case ")?;
                if matches!(inst.op, Op::Switch(_)) {
                    self.constant(key)
                } else {
                    write!(self.out, "{key}")
                }?;
                self.edge(" ", edge)?;
            }
        }
        let before = if inst.op == Op::Jump {
            " "
        } else if inst.catches {
            " catch "
        } else {
            " else "
        };
        inst.edges.first().map_or(Ok(()), |edge| self.edge(before, edge))?;
        if inst.location != 0 {
            write!(self.out, " at {}", inst.location)?;
        }
        self.notes(inst)?;
        self.out.write_str("\n")
    }

    /// What the passes have added.
    fn notes(&mut self, inst: &Inst) -> fmt::Result {
        self.out.write_str(if inst.polls { " [safepoint]" } else { "" })?;
        if inst.room > 0 {
            write!(self.out, " [takes {} words]", inst.room)?;
        }
        let Some(site) = self.body.sites.get(inst.site as usize).filter(|_| inst.op.has_site())
        else {
            return Ok(());
        };
        write!(self.out, " [{} term slots]", site.terms)?;
        for (title, pairs) in [(" [saves ", &site.saves), (" [reloads ", &site.reloads)] {
            self.list([title, "]"], pairs, |it, &(value, slot)| {
                it.value(value).and_then(|()| write!(it.out, " in {slot}"))
            })?;
        }
        self.list([" [clears ", "]"], &site.holes, |it, slot| write!(it.out, "{slot}"))
    }

    fn op(&mut self, op: Op) -> fmt::Result {
        let (name, number) = match op {
            Op::Field(index) => ("field", index),
            Op::Load(index) => ("load", index),
            Op::Spill(slot) => ("spill", slot),
            Op::Reload(slot) => ("reload", slot),
            Op::Test(Test::TupleOf(arity)) => ("is_tuple_of", arity),
            Op::Test(Test::FunOf(arity)) => ("is_fun_of", arity.into()),
            Op::Switch(_) => return self.out.write_str("switch"),
            Op::SwitchArity(_) => return self.out.write_str("switch_arity"),
            Op::Leaf(id) => return self.out.write_str("leaf ").and_then(|()| self.function(id)),
            Op::Call(id) => return self.out.write_str("call ").and_then(|()| self.function(id)),
            Op::TailCall(id) => {
                return self.out.write_str("tail_call ").and_then(|()| self.function(id));
            }
            Op::Closure(number) => return self.definition("closure ", number),
            Op::Record(number) => return self.definition("record ", number),
            Op::TestRecord(number) => return self.definition("is_record_of ", number),
            op => {
                return self
                    .out
                    .write_str(&self.names.iter().find(|row| row.0 == op).ok_or(fmt::Error)?.1);
            }
        };
        write!(self.out, "{name} {number}")
    }

    /// A closure's function, or a record's module, name, whether it is exported, and fields.
    fn definition(&mut self, name: &str, number: u32) -> fmt::Result {
        let definition = self.body.definitions[number as usize];
        let blanks = vec![Term::NIL; definition.values];
        self.out.write_str(name)?;
        let example = match definition.handle {
            Handle::Fun(fun) => self.heap.fun(fun, &blanks),
            Handle::Record(record) => self.heap.record(record, &blanks),
        };
        let example = example.map_err(|_| fmt::Error)?;
        let fun = match example.view() {
            View::Fun(fun) => fun,
            View::Record(record) => {
                let parts = (record.module(), record.name(), record.is_exported(), record.fields());
                return self.term(self.heap.term(parts).map_err(|_| fmt::Error)?);
            }
            _ => return Err(fmt::Error),
        };
        match self.engine.function(fun.host()) {
            Some(function) => self.function(function),
            None => write!(self.out, "@unknown/{}", usize::from(fun.arity()) + definition.values),
        }
    }

    fn function(&mut self, id: FunctionId) -> fmt::Result {
        let entry = self.engine.0.functions.verified(id);
        self.out.write_str("@")?;
        if !entry.name.is_empty() && entry.name.chars().all(super::words::is_plain) {
            self.out.write_str(&entry.name)?;
        } else {
            let quoted = entry
                .name
                .chars()
                .map(|c| if c == '"' { "\\u{22}".into() } else { c.escape_debug().to_string() });
            write!(self.out, "\"{}\"", quoted.collect::<String>())?;
        }
        write!(self.out, "/{}", entry.arity)
    }

    fn edge(&mut self, before: &str, edge: &Edge) -> fmt::Result {
        write!(self.out, "{before}b{}", edge.block.0)?;
        self.list(["(", ")"], &edge.args, |it, &arg| it.value(arg))
    }

    fn value(&mut self, value: Value) -> fmt::Result {
        let next = self.numbers.len();
        match (self.body[value].constant, self.body[value].ty) {
            (None, _) => write!(self.out, "v{}", self.numbers.entry(value).or_insert(next)),
            (Some(bits), Type::Term) => self.constant(bits as Word),
            (Some(bits), Type::Float) => write!(self.out, "{:?}", f64::from_bits(bits)),
            (Some(bits), _) => write!(self.out, "{}", bits as i64),
        }
    }

    fn constant(&mut self, word: Word) -> fmt::Result {
        // SAFETY: the builder takes only small integers, fixed atoms, and atoms and literals of the
        // engine's runtime, all of which are terms of every heap of that runtime.
        self.term(unsafe { raw::term(self.heap, word) }.map_err(|_| fmt::Error)?)
    }

    fn term(&mut self, term: Term<'h>) -> fmt::Result {
        write!(self.out, "`{}`", term.to_string().replace('`', "\\x{60}"))
    }

    fn list<T>(
        &mut self,
        ends: [&str; 2],
        items: &[T],
        mut item: impl FnMut(&mut Self, &T) -> fmt::Result,
    ) -> fmt::Result {
        for (index, each) in items.iter().enumerate() {
            self.out.write_str(if index == 0 { ends[0] } else { ", " })?;
            item(self, each)?;
        }
        self.out.write_str(if items.is_empty() { "" } else { ends[1] })
    }
}
