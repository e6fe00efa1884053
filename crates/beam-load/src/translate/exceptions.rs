//! Raising and catching.
//!
//! What BEAM calls a raw stack trace also holds the class, so here it is `[Class | Trace]`.

use term_codegen::{Block, Comparison, Value};

use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Label, Number};
use crate::beam::opcode::Opcode::{self, *};
use crate::error::Result;

/// A `try` or `catch`, within those around it.
#[derive(Clone, Copy)]
pub(super) struct Nest {
    outer: usize,
    label: u64,
    handler: Option<Block>,
}

impl Nest {
    pub(super) const OUTERMOST: Nest = Nest { outer: 0, label: 0, handler: None };
}

impl Translator<'_, '_> {
    pub(super) fn exceptions(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        match (opcode, operands) {
            (Try | Catch, &[tag, Label(label)]) => {
                let nil = self.b.nil();
                self.write(tag, nil)?;
                self.open(opcode, label)?;
            }
            (TryEnd | TryCase | CatchEnd, _) => self.enter_nest(self.nests[self.nest].outer),
            (FuncInfo, &[_, _, Number(arity)]) => {
                let args = self.arguments(arity)?;
                let args = [self.atom("function_clause")?, self.list(&args)];
                self.call_named("erlang", "error", &args, None)?;
                self.unreachable();
            }
            (IfEnd, []) => self.error("if_clause", None)?,
            (Badmatch, &[term]) => self.error("badmatch", Some(term))?,
            (CaseEnd, &[term]) => self.error("case_clause", Some(term))?,
            (TryCaseEnd, &[term]) => self.error("try_clause", Some(term))?,
            (Badrecord, &[term]) => self.error("badrecord", Some(term))?,
            (Raise, &[raw, reason]) => {
                let (raw, reason) = (self.read(raw)?, self.read(reason)?);
                let (class, trace) = (self.b.head(raw, None), self.b.tail(raw, None));
                self.b.raise(class, reason, Some(trace));
            }
            (BuildStacktrace, []) => {
                let raw = self.x(0);
                let trace = self.b.tail(raw, None);
                let list = self.stacktrace(trace)?;
                self.set_x(0, list);
            }
            // Like `erlang:raise/3`, it returns `badarg` for a class that is none.
            (RawRaise, []) => {
                let [class, reason, raw] = [0, 1, 2].map(|number| self.x(number));
                let (valid, invalid) = (self.b.block(&[]), self.b.block(&[]));
                let classes = [self.atom("error")?, self.atom("exit")?, self.atom("throw")?];
                self.b.switch(class, &classes.map(|class| (class, valid)), invalid);
                self.b.switch_to(valid);
                let trace = self.b.tail(raw, None);
                self.b.raise(class, reason, Some(trace));
                self.b.switch_to(invalid);
                let badarg = self.atom("badarg")?;
                self.set_x(0, badarg);
            }
            _ => return Err(BAD_OPERANDS),
        }
        Ok(())
    }

    pub(super) fn enter_nest(&mut self, nest: usize) {
        self.nest = nest;
        self.b.set_handler(self.nests[nest].handler);
    }

    /// Ends the block by raising the error `tag`, or `{tag, Detail}`.
    fn error(&mut self, tag: &str, detail: Option<Operand<'_>>) -> Result<()> {
        let (class, mut reason) = (self.atom("error")?, self.atom(tag)?);
        if let Some(detail) = detail {
            let pair = [reason, self.read(detail)?];
            reason = self.b.tuple(&pair);
        }
        self.b.raise(class, reason, None);
        Ok(())
    }

    /// `fail`, or else a block that raises `badarg`.
    pub(super) fn bad_argument(&mut self, fail: Option<Block>) -> Result<Block> {
        fail.map_or_else(|| self.aside(|it| it.error("badarg", None)), Ok)
    }

    /// Enters a `try` or `catch`. The code at its label is within it, and leaves it first.
    fn open(&mut self, opcode: Opcode, label: u64) -> Result<()> {
        let outer = self.nest;
        if let Some(nest) = self.nests.iter().rposition(|it| (it.outer, it.label) == (outer, label))
        {
            self.enter_nest(nest);
            return Ok(());
        }
        let (handler, body) = (self.b.handler_block(), self.b.block(&[]));
        self.b.jump(body, &[]);
        self.b.switch_to(handler);
        let [class, reason, trace] = [0, 1, 2].map(|index| self.b.block_param(handler, index));
        if opcode == Try {
            let raw = self.b.cons(class, trace);
            (0..).zip([class, reason, raw]).for_each(|(number, value)| self.set_x(number, value));
        } else {
            let value = self.caught(class, reason, trace)?;
            self.set_x(0, value);
        }
        self.nests.push(Nest { outer, label, handler: Some(handler) });
        self.enter_nest(self.nests.len() - 1);
        self.jump(label);
        self.b.switch_to(body);
        Ok(())
    }

    /// The value of a `catch` expression.
    fn caught(&mut self, class: Value, reason: Value, trace: Value) -> Result<Value> {
        let (throw, exit, tag) = (self.atom("throw")?, self.atom("exit")?, self.atom("EXIT")?);
        let reason_if = |wanted| {
            move |it: &mut Self, no| {
                it.b.compare(Comparison::ExactEq, class, wanted, no);
                Ok(reason)
            }
        };
        self.either(reason_if(throw), |it| {
            let why = it.either(reason_if(exit), |it| {
                let list = it.stacktrace(trace)?;
                Ok(it.b.tuple(&[reason, list]))
            })?;
            Ok(it.b.tuple(&[tag, why]))
        })
    }

    fn stacktrace(&mut self, trace: Value) -> Result<Value> {
        self.call_named("erts_internal", "$stacktrace", &[trace], None)
    }
}
