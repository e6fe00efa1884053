//! Calls, returns and closures.

use term_codegen::{Block, FunctionId, Value};

use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Label, Number};
use crate::beam::input::arity;
use crate::beam::opcode::Opcode::{self, *};
use crate::error::{Result, entry};
use crate::link::registry::Source;

impl<'a> Translator<'a, '_> {
    pub(super) fn calls(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        // A call of a fun has no instruction for the last place: a return follows it.
        let is_last = matches!(opcode, CallLast | CallOnly | CallExtLast | CallExtOnly | ApplyLast)
            || matches!(opcode, CallFun | CallFun2) && self.code.is(self.next, Return);
        match (opcode, operands) {
            (Return, []) => {
                let result = self.x(0);
                self.b.ret(result);
            }
            (CallLast | CallOnly, &[_, Label(label), ..]) if label == self.entry => {
                self.jump(label)
            }
            (Call | CallLast | CallOnly, &[Number(count), Label(label), ..]) => {
                let args = self.arguments(count)?;
                self.invoke(self.cx.module.function(self.cx.registry, label)?, &args, is_last);
            }
            (CallExt | CallExtLast | CallExtOnly, &[Number(count), Number(import), ..]) => {
                let (args, (module, function)) = (self.arguments(count)?, self.import(import)?);
                self.call_external(module, function, &args, is_last)?;
            }
            (Send, []) => {
                let args = self.arguments(2)?;
                self.call_external("erlang", "send", &args, false)?;
            }
            (Apply | ApplyLast, &[Number(count), ..]) => {
                let (args, count) = (self.arguments(count)?, u16::from(arity(count)?));
                let args = [self.x(count), self.x(count + 1), self.list(&args)];
                self.call_external("erlang", "apply", &args, is_last)?;
            }
            (CallFun, &[Number(count)]) => {
                let (args, fun) = (self.arguments(count)?, self.x(arity(count)?.into()));
                self.call_fun(fun, &args, is_last);
            }
            (CallFun2, &[tag, Number(count), fun]) => {
                let (args, fun) = (self.arguments(count)?, self.read(fun)?);
                if let Number(place) = tag
                    && let closure = self.cx.module.closure(self.cx.registry, place)?
                    && let Some(captured) =
                        self.cx.trust.captured(&mut self.b, fun, closure.captured)
                {
                    self.invoke((closure.id, Source::Module), &[args, captured].concat(), is_last);
                } else {
                    self.call_fun(fun, &args, is_last);
                }
            }
            (MakeFun3, &[Number(place), to, ref captured @ ..]) => {
                let captured = self.read_all(captured)?;
                self.make_fun(place, &captured, to)?;
            }
            (MakeFun2, &[Number(place)]) => {
                let count = entry(&self.cx.module.beam.lambdas, place)?.captured;
                let captured = self.arguments(count.into())?;
                self.make_fun(place, &captured, Operand::X(0, 0))?;
            }
            (Bif0, &[Number(import), to]) => self.guard_function(0, import, &[], to)?,
            (Bif1 | Bif2 | Bif3, &[Label(fail), Number(import), ref args @ .., to])
            | (GcBif1 | GcBif2 | GcBif3, &[Label(fail), _, Number(import), ref args @ .., to]) => {
                self.guard_function(fail, import, args, to)?;
            }
            _ => return Err(BAD_OPERANDS),
        }
        Ok(())
    }

    fn make_fun(&mut self, place: u64, captured: &[Value], to: Operand<'_>) -> Result<()> {
        let closure = self.cx.module.closure(self.cx.registry, place)?;
        let fun = match captured {
            _ if captured.len() != closure.captured.into() => return Err(BAD_OPERANDS),
            [] => self.literal(self.cx.scope.fun(closure.definition, &[])?)?,
            _ => self.b.closure(closure.definition, captured),
        };
        self.write(to, fun)
    }

    fn guard_function(
        &mut self,
        fail: u64,
        import: u64,
        args: &[Operand<'_>],
        to: Operand<'_>,
    ) -> Result<()> {
        let ((module, function), fail) = (self.import(import)?, self.fail(fail));
        let args = self.read_all(args)?;
        let result = match self.operation(module, function, &args, fail)? {
            Some(result) => result,
            None => self.call_named(module, function, &args, fail)?,
        };
        self.write(to, result)
    }

    fn call_external(
        &mut self,
        module: &str,
        function: &str,
        args: &[Value],
        is_last: bool,
    ) -> Result<()> {
        match (module, function, args) {
            ("erlang", "error" | "exit" | "throw", &[reason]) => {
                let class = self.atom(function)?;
                self.b.raise(class, reason, None);
            }
            // The caller stays in the trace, even from the last place.
            ("erlang", "error", [_, _] | [_, _, _]) | ("erlang", "nif_error", [_] | [_, _]) => {
                self.call_named(module, function, args, None)?;
                self.unreachable();
            }
            ("erlang", "process_info", _) if is_last => {
                let info = self.call_named(module, function, args, None)?;
                self.b.ret(info);
            }
            ("erlang", "apply", &[fun, list]) if is_last => self.b.tail_apply(fun, list),
            _ if let Some(result) = self.operation(module, function, args, None)? => {
                self.deliver(result, is_last);
            }
            _ => self.invoke(self.target(module, function, args)?, args, is_last),
        }
        Ok(())
    }

    /// A call that is not in the last place. With `fail`, any exception goes there.
    pub(super) fn call_named(
        &mut self,
        module: &str,
        function: &str,
        args: &[Value],
        fail: Option<Block>,
    ) -> Result<Value> {
        Ok(match (self.target(module, function, args)?, fail) {
            ((id, Source::Leaf), _) => self.b.call_leaf(id, args, fail),
            ((id, _), None) => self.b.call(id, args),
            ((id, _), Some(fail)) => {
                let (handler, rest) = (self.b.handler_block(), self.b.block(&[]));
                self.b.set_handler(Some(handler));
                let result = self.b.call(id, args);
                self.enter_nest(self.nest);
                self.b.jump(rest, &[]);
                self.b.switch_to(handler);
                self.b.jump(fail, &[]);
                self.b.switch_to(rest);
                result
            }
        })
    }

    fn target(&self, module: &str, function: &str, args: &[Value]) -> Result<(FunctionId, Source)> {
        let export = self.cx.registry.named(module, function, arity(args.len() as u64)?)?;
        Ok((export.id, export.source))
    }

    fn invoke(&mut self, (id, source): (FunctionId, Source), args: &[Value], is_last: bool) {
        let result = match source {
            Source::Leaf
                if self.cx.registry.engine.arity(id).map(usize::from) == Some(args.len()) =>
            {
                self.b.call_leaf(id, args, None)
            }
            _ if is_last => return self.b.tail_call(id, args),
            _ => self.b.call(id, args),
        };
        self.deliver(result, is_last);
    }

    fn call_fun(&mut self, fun: Value, args: &[Value], is_last: bool) {
        if is_last {
            self.b.tail_call_fun(fun, args);
        } else {
            let result = self.b.call_fun(fun, args);
            self.set_x(0, result);
        }
    }

    fn deliver(&mut self, result: Value, is_last: bool) {
        if is_last { self.b.ret(result) } else { self.set_x(0, result) }
    }

    fn import(&self, index: u64) -> Result<(&'a str, &'a str)> {
        let beam = &self.cx.module.beam;
        let import = entry(&beam.imports, index)?;
        Ok((&beam.atoms[import.module], &beam.atoms[import.function]))
    }
}
