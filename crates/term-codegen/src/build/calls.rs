//! Calls, returns and raising.

use super::Builder;
use crate::form::builtin::Builtin;
use crate::form::op::Op;
use crate::form::{Block, FunctionId, Inst, Type, Value};

impl Builder<'_> {
    /// Calls any function, which need not be defined yet. The task may collect and yield meanwhile.
    pub fn call(&mut self, function: FunctionId, args: &[Value]) -> Value {
        self.fallible(Op::Call(function), args, Type::Term, None)
    }

    /// Calls a host function that is defined already, and that only returns, raises or aborts. This
    /// needs no frame and is no safepoint, so it is the cheapest call.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// let length = engine.host("length", 1, |call, args| Ok(term_ops::erlang::length(call.ops(), args[0])?))?;
    /// let count = engine.declare("count", 1)?;
    /// let mut b = engine.builder(count)?;
    /// let (term, failed, one) = (b.param(0), b.block(&[]), b.small(1));
    /// let result = b.call_leaf(length, &[term], Some(failed)); // as in a guard
    /// b.ret(result);
    /// b.switch_to(failed);
    /// b.ret(one);
    /// engine.define(b.finish()?)?;
    /// assert_eq!([run(count, "[[a, b, c]]")?, run(count, "[a]")?], ["3", "1"]);
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn call_leaf(
        &mut self,
        function: FunctionId,
        args: &[Value],
        fail: Option<Block>,
    ) -> Value {
        self.fallible(Op::Leaf(function), args, Type::Term, fail)
    }

    /// Calls a fun, or raises `{badfun, Fun}` or `{badarity, {Fun, Args}}`.
    pub fn call_fun(&mut self, fun: Value, args: &[Value]) -> Value {
        self.fallible(Op::CallFun, &[args, &[fun]].concat(), Type::Term, None)
    }

    /// Calls a fun with the elements of a list.
    pub fn apply(&mut self, fun: Value, list: Value) -> Value {
        self.call(Builtin::Apply.id(), &[fun, list])
    }

    /// Ends the block with [`call`](Self::call), in the place of this function.
    pub fn tail_call(&mut self, function: FunctionId, args: &[Value]) {
        self.push(Inst::new(Op::TailCall(function), args, None));
    }

    /// Ends the block with [`call_fun`](Self::call_fun), in the place of this function.
    pub fn tail_call_fun(&mut self, fun: Value, args: &[Value]) {
        self.push(Inst::new(Op::TailCallFun, &[args, &[fun]].concat(), None));
    }

    /// Ends the block with [`apply`](Self::apply), in the place of this function.
    pub fn tail_apply(&mut self, fun: Value, list: Value) {
        self.tail_call(Builtin::Apply.id(), &[fun, list]);
    }

    /// Ends the block by returning a term.
    pub fn ret(&mut self, term: Value) {
        self.push(Inst::new(Op::Return, &[term], None));
    }

    /// Ends the block by raising. The class and reason are any terms. A handler gets `trace` as it
    /// is, or if there is none, a new [`Trace`](crate::Trace).
    pub fn raise(&mut self, class: Value, reason: Value, trace: Option<Value>) {
        let args: Vec<_> = [class, reason].into_iter().chain(trace).collect();
        self.push_fallible(Inst::new(Op::Raise, &args, None), None);
    }
}
