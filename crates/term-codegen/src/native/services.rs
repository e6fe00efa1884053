//! Calls of host functions, and the slow paths of what is done inline.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_module::FuncId;
use term_abi::Word;

use super::convention::{ARGS, CALLEE, COUNT, FUEL, HEAP_TOP, RESULT};
use super::function::Writer;
use super::stubs::relate;
use crate::engine::entry::address;
use crate::form::builtin::Builtin;
use crate::form::op::{Comparison, Operator};
use crate::form::{FunctionId, Inst};
use crate::run::service::{FAILED, Request};

/// Where the quick form of a built-in function goes when it does not apply.
#[derive(Clone, Copy)]
pub(super) struct Otherwise {
    pub(super) slow: ir::Block,
    /// For when the function is sure to fail. In a guard, that needs no call.
    pub(super) failed: ir::Block,
}

impl Writer<'_, '_> {
    pub(super) fn leaf(&mut self, inst: &Inst, function: FunctionId) -> ir::Value {
        let exit = inst.edges.first().map(|edge| self.edge(edge));
        self.leaf_with(inst, function, exit)
    }

    fn leaf_with(
        &mut self,
        inst: &Inst,
        function: FunctionId,
        exit: Option<ir::Block>,
    ) -> ir::Value {
        let (args, state, host) =
            (self.all(&inst.args), self.state(), self.functions.leaf(function));
        self.asm.set_all(ARGS, &args);
        self.asm.set_state(state);
        let request = Request::leaf(self.body.id, inst, args.len(), exit.is_some());
        let [run, host, request] =
            [(host.run as *const ()).expose_provenance(), address(host), request.0 as Word]
                .map(|word| self.asm.word(word));
        let (result, state) = (self.asm.call_rust(run, &[host, request]), self.asm.get_state());
        self.set_state(state);
        self.check(result, exit);
        result
    }

    pub(super) fn builtin(&mut self, inst: &Inst, builtin: Builtin) -> ir::Value {
        let (exit, slow) = (inst.edges.first().map(|edge| self.edge(edge)), self.asm.cold(0));
        let otherwise = Otherwise { slow, failed: exit.filter(|_| !inst.catches).unwrap_or(slow) };
        let operator = Operator::ALL.iter().copied().find(|operator| operator.builtin() == builtin);
        let quick = match operator {
            Some(operator) => self.on_smalls(inst, operator, slow),
            None => self
                .select(inst, builtin, otherwise)
                .or_else(|| self.update(inst, builtin, otherwise))
                .or_else(|| self.slice(inst, builtin, otherwise))
                .or_else(|| self.matching(inst, builtin, otherwise)),
        };
        let slowly = |it: &mut Self| {
            if it.has_been_slow(builtin) {
                return it.leaf_with(inst, builtin.id(), exit);
            }
            let args = it.all(&inst.args);
            it.slow_call(inst, builtin, &args, exit)
        };
        let Some(quick) = quick else {
            return match operator.and_then(|operator| self.on_floats(inst, operator, slow)) {
                Some(float) => self.or_slowly(float, slow, slowly),
                None => self.leaf_with(inst, builtin.id(), exit),
            };
        };
        if matches!(builtin, Builtin::Head | Builtin::Tail) && otherwise.failed != slow {
            return quick;
        }
        self.or_slowly(quick, slow, |it| {
            let slower = it.asm.cold(0);
            match operator.and_then(|operator| it.on_floats(inst, operator, slower)) {
                Some(float) => it.or_slowly(float, slower, slowly),
                None => slowly(it),
            }
        })
    }

    /// Whether the general form is expected to run, and so is called plainly. Keeping every register
    /// would cost it more than it saves the quick form.
    pub(super) fn has_been_slow(&self, builtin: Builtin) -> bool {
        self.functions.verified(self.body.id).has_been_slow(builtin)
    }

    /// Goes to `exit` unless any two terms stand in this relation.
    pub(super) fn relate(&mut self, inst: &Inst, comparison: Comparison, exit: ir::Block) {
        let (args, is_exact): ([_; 2], _) = (self.args(inst), comparison.is_exact());
        let heap = self.asm.b.use_var(self.heap);
        self.asm.set(HEAP_TOP, heap);
        let bit = if self.has_been_slow(comparison.builtin()) {
            let relate = if is_exact { relate::<true> } else { relate::<false> };
            let function = self.asm.word((relate as *const ()).expose_provenance());
            self.asm.call_rust(function, &args)
        } else {
            let stub = self.asm.import(self.names.relate[usize::from(is_exact)]);
            self.asm.set_all(ARGS, &args);
            self.asm.b.ins().call(stub, &[]);
            self.asm.get(RESULT)
        };
        self.check(bit, None);
        let holds = self.asm.and(bit, comparison.mask().into());
        self.asm.leave_unless(holds, exit, &[]);
    }

    /// Writes the cold block `slow`, and gives whichever result there is.
    pub(super) fn or_slowly(
        &mut self,
        quick: ir::Value,
        slow: ir::Block,
        write: impl FnOnce(&mut Self) -> ir::Value,
    ) -> ir::Value {
        let (next, ty) = (self.asm.block(0), self.asm.b.func.dfg.value_type(quick));
        let result = self.asm.b.append_block_param(next, ty);
        self.asm.jump(next, &[quick]);
        self.asm.b.seal_block(slow);
        self.asm.b.switch_to_block(slow);
        let slowly = write(self);
        self.asm.jump(next, &[slowly]);
        self.asm.b.seal_block(next);
        self.asm.b.switch_to_block(next);
        result
    }

    /// Calls a built-in function with all machine registers kept, so that it costs the quick path nothing.
    pub(super) fn slow_call(
        &mut self,
        inst: &Inst,
        builtin: Builtin,
        args: &[ir::Value],
        exit: Option<ir::Block>,
    ) -> ir::Value {
        let result = self.ask(inst, builtin, args, exit.is_some());
        self.take_state();
        self.check(result, exit);
        result
    }

    /// [`slow_call`](Self::slow_call) for a relation, which allocates nothing. Goes to `exit` unless it holds.
    pub(super) fn slow_test(
        &mut self,
        inst: &Inst,
        builtin: Builtin,
        args: &[ir::Value],
        exit: ir::Block,
    ) {
        let result = self.ask(inst, builtin, args, false);
        self.check(result, None);
        self.asm.require(result, IntCC::Equal, term_abi::word::TRUE, exit);
    }

    fn ask(
        &mut self,
        inst: &Inst,
        builtin: Builtin,
        args: &[ir::Value],
        has_edge: bool,
    ) -> ir::Value {
        self.asm.set_word(CALLEE, builtin.id().0 as Word);
        self.asm.set_word(COUNT, Request::leaf(self.body.id, inst, args.len(), has_edge).0 as Word);
        self.slowly(self.names.service, args)
    }

    /// Calls a stub that takes one word, and gives one that is 0 after a failure.
    pub(super) fn helper(&mut self, stub: FuncId, arg: ir::Value) -> ir::Value {
        let result = self.slowly(stub, &[arg]);
        self.take_state();
        self.check(result, None);
        result
    }

    fn slowly(&mut self, stub: FuncId, args: &[ir::Value]) -> ir::Value {
        let (state, stub) = (self.state(), self.asm.import(stub));
        self.asm.set_all(ARGS, args);
        self.asm.set(FUEL, state.fuel);
        self.asm.set(HEAP_TOP, state.heap);
        self.asm.b.ins().call(stub, &[]);
        self.asm.get(RESULT)
    }

    fn take_state(&mut self) {
        for (variable, offset) in [(self.fuel, FUEL), (self.heap, HEAP_TOP)] {
            let value = self.asm.get(offset);
            self.asm.b.def_var(variable, value);
        }
    }

    fn check(&mut self, result: ir::Value, exit: Option<ir::Block>) {
        let (halted, stack) = (
            *self.exits.halted.get_or_insert_with(|| self.asm.cold(1)),
            self.asm.b.use_var(self.stack),
        );
        self.asm.leave_unless(result, halted, &[stack]);
        exit.into_iter().for_each(|exit| self.asm.require(result, IntCC::NotEqual, FAILED, exit));
    }
}
