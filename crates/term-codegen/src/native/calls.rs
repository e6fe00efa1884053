//! Calls, returns and resume points.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, TrapCode};
use cranelift_module::FuncId;
use term_abi::Word;
use term_abi::word::{self, BYTES};

use super::asm::{Asm, State};
use super::convention::{CALLEE, COUNT, DIRECT_ARGS, EVENT, Event, X, function_signature};
use super::function::Writer;
use crate::engine::entry::{Entry, address};
use crate::form::builtin::Builtin;
use crate::form::op::Op;
use crate::form::{Inst, Site, Type};

enum Target {
    Near(FuncId),
    Loaded(ir::Value),
}

impl Writer<'_, '_> {
    pub(super) fn control(&mut self, inst: &Inst) {
        match inst.op {
            Op::Jump => {
                let args = self.all(&inst.edges[0].args);
                self.asm.jump(self.blocks[inst.edges[0].block.index()], &args);
            }
            Op::Return => {
                let ([result], mut state) = (self.args(inst), self.state());
                if inst.polls {
                    let exit = *self.exits.returning.get_or_insert_with(|| self.asm.cold(4));
                    state.fuel = self.asm.add(state.fuel, -1);
                    let is_due = self.asm.is(state.fuel, IntCC::SignedLessThan, 0);
                    self.asm.leave_if(is_due, exit, &[result, state.fuel, state.heap, state.stack]);
                }
                self.asm.ret(result, state);
            }
            Op::Safepoint => self.safepoint(inst),
            Op::Propagate => {
                self.pause(inst);
                self.handler(inst);
            }
            Op::Raise => {
                self.leaf(inst, Builtin::Raise.id());
                self.asm.b.ins().trap(TrapCode::unwrap_user(1));
            }
            _ => self.tail_call(inst),
        }
    }

    fn safepoint(&mut self, inst: &Inst) {
        let (pause, resume, next, fuel) =
            (self.asm.cold(0), self.asm.cold(0), self.asm.block(0), self.asm.b.use_var(self.fuel));
        let fuel = self.asm.add(fuel, -1);
        self.asm.b.def_var(self.fuel, fuel);
        let is_due = self.asm.is(fuel, IntCC::SignedLessThan, 0);
        self.asm.branch(is_due, (pause, &[]), (next, &[]));
        self.asm.b.switch_to_block(pause);
        self.asm.set_word(X, word::NIL);
        self.asm.set_word(EVENT, Event::Return as Word);
        self.pause(inst);
        self.resume_at(inst, resume, false);
        self.asm.jump(next, &[]);
        self.asm.b.switch_to_block(next);
    }

    fn site(&self, inst: &Inst) -> &Site {
        &self.body.sites[inst.site as usize]
    }

    /// Fills the slots of a frame, and gives the state with that frame pushed.
    fn push(&mut self, inst: &Inst) -> State {
        self.site(inst).saves.clone().into_iter().for_each(|(value, slot)| self.spill(value, slot));
        let state = self.state();
        State {
            stack: self
                .asm
                .add(state.stack, -(self.points[inst.site as usize].frame_bytes as isize)),
            ..state
        }
    }

    /// Pushes a frame, and leaves for the driver.
    fn pause(&mut self, inst: &Inst) {
        let state = self.push(inst);
        self.asm.set_state(state);
        self.complete(inst, state.stack);
    }

    /// Completes the frame at `top`, and returns 0.
    fn complete(&mut self, inst: &Inst, top: ir::Value) {
        let (body, point) = (self.body, &self.points[inst.site as usize]);
        for &slot in &body.sites[inst.site as usize].holes {
            let nil = self.asm.word(word::NIL);
            self.asm.store(
                top,
                (point.frame_bytes - body.depth(Type::Term, slot) * BYTES) as isize,
                nil,
            );
        }
        let (exit, point) = (
            *self.exits.unwinding.get_or_insert_with(|| self.asm.cold(2)),
            self.asm.word(address(point)),
        );
        self.asm.jump(exit, &[point, top]);
    }

    /// Starts the block that the driver resumes at, with a result or with an exception.
    fn resume_at(&mut self, inst: &Inst, block: ir::Block, catches: bool) {
        self.resumes[self.points[inst.site as usize].number + usize::from(catches)] = Some(block);
        self.asm.b.switch_to_block(block);
        self.restore(inst);
    }

    fn restore(&mut self, inst: &Inst) {
        self.site(inst)
            .reloads
            .clone()
            .into_iter()
            .for_each(|(value, slot)| self.reload(value, slot));
    }

    fn handler(&mut self, inst: &Inst) {
        for edge in &inst.edges {
            let block = self.asm.cold(0);
            self.resume_at(inst, block, true);
            self.asm.jump(self.blocks[edge.block.index()], &[]);
        }
    }

    pub(super) fn call(&mut self, inst: &Inst) -> ir::Value {
        let (mut args, state) = (self.all(&inst.args), self.push(inst));
        let target = self.prepare(inst, &mut args);
        let call = self.transfer(target, state, &args, false);
        self.asm.registers = None;
        let (result, state) = self.asm.results(call);
        let (unwind, resume, next) = (self.asm.cold(0), self.asm.cold(0), self.asm.block(1));
        self.asm.leave_unless(result, unwind, &[]);
        let stack = self.asm.add(state.stack, self.points[inst.site as usize].frame_bytes as isize);
        self.set_state(State { stack, ..state });
        self.restore(inst);
        self.asm.jump(next, &[result]);

        self.asm.b.switch_to_block(unwind);
        self.complete(inst, state.stack);
        self.handler(inst);
        self.resume_at(inst, resume, false);
        let result = self.asm.get(X);
        self.asm.jump(next, &[result]);
        self.asm.enter::<1>(next)[0]
    }

    fn tail_call(&mut self, inst: &Inst) {
        let (mut args, state) = (self.all(&inst.args), self.state());
        let Op::TailCall(function) = inst.op else {
            // The stub for funs is a safepoint.
            let target = self.prepare(inst, &mut args);
            self.transfer(target, state, &args, true);
            return;
        };
        let (is_loop, pause) = (function == self.body.id, self.asm.cold(0));
        let left = self.asm.add(state.fuel, -isize::from(is_loop));
        if is_loop || inst.polls {
            self.asm.require(left, IntCC::SignedGreaterThanOrEqual, Word::from(!is_loop), pause);
        }
        if is_loop {
            self.asm.b.def_var(self.fuel, left);
            self.asm.jump(self.blocks[0], &args);
        } else {
            let target = self.prepare(inst, &mut args);
            self.transfer(target, state, &args, true);
        }
        if is_loop || inst.polls {
            self.asm.b.switch_to_block(pause);
            self.asm.set_word(CALLEE, function.0 as Word);
            let fuel = self.asm.add(left, isize::from(is_loop));
            self.asm.hand_over(Event::Call, State { fuel, ..state }, &args);
        }
    }

    /// Puts in the registers what does not go directly, and finds the code to call.
    fn prepare(&mut self, inst: &Inst, args: &mut Vec<ir::Value>) -> Target {
        let target = match inst.op {
            Op::Call(function) | Op::TailCall(function) => {
                self.names.compiled.get(&function).copied().map(Target::Near).unwrap_or_else(|| {
                    let entry = self.functions.verified(function);
                    self.asm.set_word(CALLEE, function.0 as Word);
                    if entry.host().is_some() {
                        return Target::Near(self.names.other);
                    }
                    let entry = self.asm.word(address(entry));
                    Target::Loaded(self.asm.load(entry, offset_of!(Entry, native) as isize))
                })
            }
            _ => {
                let count = args.len() - 1;
                if let Some(fun) = args.pop_if(|_| count >= DIRECT_ARGS) {
                    self.asm.set(CALLEE, fun);
                    self.asm.set_word(COUNT, count);
                }
                Target::Near(self.names.call_fun[count.min(DIRECT_ARGS)])
            }
        };
        self.asm.set_all(X + DIRECT_ARGS * BYTES, args.get(DIRECT_ARGS..).unwrap_or_default());
        target
    }

    fn transfer(
        &mut self,
        target: Target,
        state: State,
        args: &[ir::Value],
        is_tail: bool,
    ) -> ir::Inst {
        let (signature, args) =
            (self.asm.signature(function_signature(args.len())), Asm::pass(state, args));
        match target {
            Target::Near(function) => {
                let function = self.asm.import(function);
                self.asm.b.func.dfg.ext_funcs[function].signature = signature;
                if is_tail {
                    self.asm.b.ins().return_call(function, &args)
                } else {
                    self.asm.b.ins().call(function, &args)
                }
            }
            Target::Loaded(code) if is_tail => {
                self.asm.b.ins().return_call_indirect(signature, code, &args)
            }
            Target::Loaded(code) => self.asm.b.ins().call_indirect(signature, code, &args),
        }
    }
}
