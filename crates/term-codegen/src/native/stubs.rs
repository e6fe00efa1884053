//! The code that all functions share.

use std::mem::offset_of;
use std::sync::atomic::Ordering::Acquire;

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_module::Module;
use runtime::raw;
use term_abi::layout::fun_closure;
use term_abi::word::BYTES;
use term_abi::{Kind, Word};

use super::asm::{Asm, State, boxed};
use super::convention::{
    CALLEE, COUNT, DIRECT_ARGS, Event, FUEL, MACHINE, NESTING_BYTES, NESTING_LIMIT, RESULT, RESUME,
    STACK_LIMIT, WORD, X, function_signature, signature,
};

use crate::engine::entry::{Entry, Point};
use crate::engine::table::Table;
use crate::form::FunctionId;
use crate::form::builtin::Builtin;
use crate::run::machine::Machine;
use crate::run::service::{FAILED, Request};

/// From Rust: takes the registers, a function's code, its fuel and its direct arguments. It goes on to
/// resume the frames below for as long as they have native code.
pub(super) fn enter(asm: &mut Asm<'_>) {
    let (first, again, other, done) = (asm.block(6), asm.block(7), asm.cold(1), asm.block(1));
    let [registers, code, fuel, a, b, c] = asm.enter(first);
    let pinned = asm.b.ins().get_pinned_reg(WORD);
    asm.b.ins().set_pinned_reg(registers);
    let state = asm.get_state();
    asm.jump(again, &[code, fuel, state.heap, state.stack, a, b, c]);

    let [code, fuel, heap, stack, a, b, c] = asm.enter(again);
    let signature = asm.signature(function_signature(DIRECT_ARGS));
    let call = asm.b.ins().call_indirect(
        signature,
        code,
        &Asm::pass(State { fuel, heap, stack }, &[a, b, c]),
    );
    let (result, state) = asm.results(call);
    asm.leave_unless(result, done, &[result]);
    let descriptor = asm.load(state.stack, 0);
    let terms = asm.and(descriptor, u16::MAX.into());
    let last_term = asm.index(state.stack, terms);
    let point = asm.load(last_term, BYTES as isize);
    let [code, bytes, number] =
        [offset_of!(Point, native), offset_of!(Point, frame_bytes), offset_of!(Point, number)]
            .map(|offset| asm.load(point, offset as isize));
    asm.leave_unless(code, other, &[result]);
    let stack = asm.b.ins().iadd(state.stack, bytes);
    let (nesting, limit) = (asm.add(stack, -(NESTING_BYTES as isize)), asm.get(STACK_LIMIT));
    let limit = asm.b.ins().smax(nesting, limit);
    asm.set(NESTING_LIMIT, limit);
    let resume = asm.word(RESUME as Word);
    [(X, result), (COUNT, number), (FUEL, state.fuel)]
        .into_iter()
        .for_each(|(offset, value)| asm.set(offset, value));
    asm.jump(again, &[code, resume, state.heap, stack, result, result, result]);

    let [result] = asm.enter(other);
    asm.set_state(state);
    asm.jump(done, &[result]);
    let [result] = asm.enter(done);
    asm.b.ins().set_pinned_reg(pinned);
    asm.b.ins().return_(&[result]);
}

/// Stands for each function that has no native code. Its number is the registers' callee.
pub(super) fn other(asm: &mut Asm<'_>) {
    let (state, args) = asm.begin();
    asm.set_all(X, &args);
    asm.set_state(state);
    let function = asm.word((call_host as *const ()).expose_provenance());
    let (result, state, onward) = (asm.call_rust(function, &[]), asm.get_state(), asm.block(0));
    asm.require(result, IntCC::NotEqual, ONWARD, onward);
    asm.ret(result, state);

    asm.b.switch_to_block(onward);
    let args: [_; DIRECT_ARGS] = std::array::from_fn(|index| asm.get(X + index * BYTES));
    let (code, signature) = (asm.get(RESULT), asm.signature(function_signature(DIRECT_ARGS)));
    asm.b.ins().return_call_indirect(signature, code, &Asm::pass(state, &args));
}

/// From [`call_host`]: call the code that is the registers' result. No full call gives this word otherwise.
const ONWARD: Word = FAILED;

/// Runs the callee if it is a host function and its safepoint need not pause, and else leaves it to the driver.
extern "C" fn call_host(machine: &mut Machine<'_>) -> Word {
    let entry = machine.engine.0.functions.get(machine.r.callee).filter(|_| machine.r.fuel > 0);
    match entry.and_then(|entry| Some((entry, entry.host()?))) {
        Some((entry, host)) => {
            machine.r.fuel -= 1;
            match host.call(machine, Request::full(entry.id, entry.arity)) {
                0 => go_onward(machine),
                result => result,
            }
        }
        None => {
            machine.r.event = Event::Call as Word;
            0
        }
    }
}

/// Makes a host function's tail call with no unwinding, if that is why it has stopped.
fn go_onward(machine: &mut Machine<'_>) -> Word {
    let Some(entry) = machine.take_tail_call() else { return 0 };
    (machine.r.callee, machine.r.result) = (entry.id.0 as usize, entry.native.load(Acquire));
    ONWARD
}

/// Stands for a function that could not be compiled, for those of its batch that call it directly.
pub(super) fn forward(asm: &mut Asm<'_>, function: FunctionId) {
    let (state, args) = asm.begin();
    asm.set_word(CALLEE, function.0 as Word);
    asm.hand_over(Event::Call, state, &args);
}

/// Calls a fun. With fewer than the direct arguments the fun is the next one; with all of them, it is the
/// registers' callee and their count says how many there are.
pub(super) fn call_fun(asm: &mut Asm<'_>, given: usize, functions: &Table<Entry>) {
    let (state, mut args) = asm.begin();
    let (slow, copy, call) = (asm.cold(0), asm.block(1), asm.block(0));
    let (fun, count) = args
        .get(given)
        .copied()
        .map(|fun| (fun, asm.word(given)))
        .unwrap_or_else(|| (asm.get(CALLEE), asm.get(COUNT)));
    asm.require(state.fuel, IntCC::SignedGreaterThan, 0, slow);
    let header = asm.header_of(Kind::FunClosure, fun, slow);
    let definition = asm.load(fun, boxed(fun_closure::DEFINITION));
    let (number, (table, len), first) =
        (asm.load(definition, 0), functions.words(), Builtin::ALL.len() + 1);
    let callable = asm.add(number, -(first as isize));
    asm.require(callable, IntCC::UnsignedLessThan, len - first, slow);
    let table = asm.word(table);
    let place = asm.index(table, number);
    let entry = asm.load(place, 0);
    asm.leave_unless(entry, slow, &[]);
    let (words, arity) = (asm.count(header), asm.load(entry, offset_of!(Entry, arity) as isize));
    let captured = asm.add(words, -1);
    let total = asm.b.ins().iadd(captured, count);
    asm.require_that(total, IntCC::Equal, arity, slow);

    let kept = args;
    for (index, arg) in args[given..].iter_mut().enumerate() {
        // An argument that the function does not take gets the header, which is there to be read.
        let (exists, value) = (
            asm.is(captured, IntCC::UnsignedGreaterThan, index),
            asm.add(fun, boxed(fun_closure::CAPTURED + index) - boxed(0)),
        );
        let source = asm.b.ins().select(exists, value, fun);
        *arg = asm.load(source, boxed(0));
    }
    let direct = asm.word(DIRECT_ARGS - given);
    let more = asm.b.ins().icmp(IntCC::UnsignedLessThan, direct, captured);
    asm.branch(more, (copy, &[direct]), (call, &[]));

    let [index] = asm.enter(copy);
    let (source, registers, place) =
        (asm.index(fun, index), asm.b.ins().get_pinned_reg(WORD), asm.b.ins().iadd(index, count));
    let (value, target) =
        (asm.load(source, boxed(fun_closure::CAPTURED)), asm.index(registers, place));
    asm.store(target, X as isize, value);
    let next = asm.add(index, 1);
    let more = asm.b.ins().icmp(IntCC::UnsignedLessThan, next, captured);
    asm.branch(more, (copy, &[next]), (call, &[]));

    asm.b.switch_to_block(call);
    asm.set(CALLEE, number);
    let (code, signature) = (
        asm.load(entry, offset_of!(Entry, native) as isize),
        asm.signature(function_signature(DIRECT_ARGS)),
    );
    asm.b.ins().return_call_indirect(signature, code, &Asm::pass(state, &args));

    asm.b.switch_to_block(slow);
    asm.set(CALLEE, fun);
    asm.set(COUNT, count);
    asm.hand_over(Event::CallFun, state, &kept[..given]);
}

/// A slow path's call, which disturbs no machine register. All that it takes and gives is in memory, so
/// it asks nothing of the register allocator either.
pub(super) fn slowly(asm: &mut Asm<'_>, function: extern "C" fn(&mut Machine<'_>)) {
    let first = asm.block(0);
    asm.b.switch_to_block(first);
    let function = asm.word((function as *const ()).expose_provenance());
    let signature = asm.signature(signature(asm.module.isa().default_call_conv(), 1, 0));
    let machine = asm.get(MACHINE);
    asm.b.ins().call_indirect(signature, function, &[machine]);
    asm.b.ins().return_(&[]);
}

pub(super) extern "C" fn service(machine: &mut Machine<'_>) {
    let host = machine.engine.0.functions.leaf(FunctionId(machine.r.callee as u32));
    machine.r.result = host.call(machine, Request(machine.r.count as u64));
}

/// The bit of a comparison's mask for how two terms stand, or 0 after a failure. With `EXACT`, any that
/// differ are "less".
pub(super) extern "C" fn relate<const EXACT: bool>(machine: &mut Machine<'_>, a: Word, b: Word) -> Word {
    // SAFETY: both are operands of verified code, and are only read, before anything can collect.
    let [a, b] = [a, b].map(|word| unsafe { raw::term_in_place(word) });
    machine.or_fail(match EXACT {
        true => a.try_eq(b).map(|is_equal| 1 << usize::from(is_equal)),
        false => a.arithmetic_cmp(b).map(|order| 1 << (order as isize + 1)),
    })
}

pub(super) extern "C" fn relate_slowly<const EXACT: bool>(machine: &mut Machine<'_>) {
    machine.r.result = relate::<EXACT>(machine, machine.r.args[0], machine.r.args[1]);
}

pub(super) extern "C" fn allocate(machine: &mut Machine<'_>) {
    machine.r.result = machine.allocate(machine.r.args[0]);
}

pub(super) extern "C" fn box_int(machine: &mut Machine<'_>) {
    machine.r.result = machine.box_int(machine.r.args[0] as i64);
}
