//! The module that is compiled. Each function is the Erlang above it, lowered as a compiler would: a
//! safepoint at its entry, a loop for a call to itself in tail position, and a frame around other calls.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::Variable;
use term_abi::literal::Op;

use crate::emit::Emitter;
use crate::terms::{NIL, small};

#[derive(Clone, Copy)]
pub(crate) enum Constant {
    Badarg,
    SystemLimit,
    Square,
    Leaf,
}

impl Constant {
    pub(crate) const OPS: [Op<'static>; 4] =
        [Op::Atom("badarg"), Op::Atom("system_limit"), Op::Atom("square"), Op::Nil];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Tree,
    Check,
    Trees,
    BinaryTrees,
    OddSquares,
    OddSquaresTo,
}

use Function::*;

impl Function {
    pub(crate) const ALL: [Function; 6] =
        [Tree, Check, Trees, BinaryTrees, OddSquares, OddSquaresTo];

    pub(crate) fn arity(self) -> usize {
        match self {
            Check | BinaryTrees | OddSquares | OddSquaresTo => 1,
            Tree => 2,
            Trees => 3,
        }
    }

    pub(crate) fn emit(self, it: &mut Emitter, arguments: &[Value]) {
        let x: Vec<_> = arguments.iter().map(|&argument| it.variable(argument)).collect();
        it.safepoint(&x);
        let result = match self {
            Tree => tree(it, x[0], x[1]),
            Check => check(it, x[0]),
            Trees => trees(it, x[0], x[1], x[2]),
            BinaryTrees => binary_trees(it, x[0]),
            OddSquares => odd_squares(it, x[0]),
            OddSquaresTo => odd_squares_to(it, x[0]),
        };
        it.ret(result);
    }
}

fn holds(it: &mut Emitter, variable: Variable, word: u64) -> Value {
    let term = it.get(variable);
    it.is(term, word)
}

fn decrement(it: &mut Emitter, variable: Variable) {
    let term = it.get(variable);
    let less = it.add_constant(term, -1);
    it.set(variable, less);
}

fn new(it: &mut Emitter, word: u64) -> Variable {
    let term = it.word(word);
    it.variable(term)
}

/// ```erlang
/// tree(0, Nil) -> {Nil, Nil};
/// tree(Depth, Nil) -> {tree(Depth - 1, Nil), tree(Depth - 1, Nil)}.
/// ```
fn tree(it: &mut Emitter, depth: Variable, nil: Variable) -> Value {
    let is_leaf = holds(it, depth, small(0));
    it.when(is_leaf, |it| {
        let leaf = it.tuple(&[nil, nil], &[]);
        it.ret(leaf);
    });
    decrement(it, depth);
    it.push(&[depth, nil], [], &[]);
    let arguments = [depth, nil].map(|term| it.get(term));
    let left = it.call(Tree, &arguments);
    let frame = it.frame();
    let arguments = [0, 1].map(|slot| it.slot(frame, slot));
    it.spill(frame, 0, left);
    let right = it.call(Tree, &arguments);
    let frame = it.frame();
    let children = [it.slot(frame, 0), right].map(|child| it.variable(child));
    it.pop(frame, 2);
    it.tuple(&children, &[])
}

/// ```erlang
/// check({[], _}) -> 1;
/// check({Left, Right}) -> 1 + check(Left) + check(Right).
/// ```
fn check(it: &mut Emitter, tree: Variable) -> Value {
    let tree = it.get(tree);
    let [left, right] = it.match_tuple(tree).map(|child| it.variable(child));
    let is_leaf = holds(it, left, NIL);
    it.when(is_leaf, |it| {
        let one = it.word(small(1));
        it.ret(one);
    });
    it.push(&[right], [], &[left]);
    let left = it.get(left);
    let count = it.call(Check, &[left]);
    let (count, frame) = (it.add_constant(count, 1), it.frame());
    let right = it.slot(frame, 0);
    it.spill(frame, 0, count);
    let (more, frame) = (it.call(Check, &[right]), it.frame());
    let count = it.slot(frame, 0);
    it.pop(frame, 1);
    it.add(count, more)
}

/// `tree(Depth)`, whose leaf is a literal.
fn new_tree(it: &mut Emitter, depth: Value) -> Value {
    let depth = it.variable(depth);
    let leaf = it.constant(Constant::Leaf, &[depth]);
    let depth = it.get(depth);
    it.call(Tree, &[depth, leaf])
}

/// Adds to the integer in a slot, and returns the frame.
fn accumulate(it: &mut Emitter, slot: usize, more: Value) -> Value {
    let frame = it.frame();
    let sum = it.slot(frame, slot);
    let sum = it.add(sum, more);
    it.spill(frame, slot, sum);
    frame
}

/// ```erlang
/// trees(0, _, Acc) -> Acc;
/// trees(N, Depth, Acc) -> trees(N - 1, Depth, Acc + check(tree(Depth))).
/// ```
fn trees(it: &mut Emitter, n: Variable, depth: Variable, sum: Variable) -> Value {
    it.push(&[n, depth, sum], [], &[]);
    let (head, frame) = (it.loop_head(&[]), it.frame());
    let n = it.slot(frame, 0);
    let more = it.builder.ins().icmp_imm_s(IntCC::NotEqual, n, small(0) as i64);
    it.when(more, |it| {
        let (n, depth) = (it.add_constant(n, -1), it.slot(frame, 1));
        it.spill(frame, 0, n);
        let tree = new_tree(it, depth);
        let count = it.call(Check, &[tree]);
        accumulate(it, 2, count);
        it.jump(head);
    });
    let sum = it.slot(frame, 2);
    it.pop(frame, 3);
    sum
}

/// ```erlang
/// binary_trees(Max) ->
///     Stretch = check(tree(Max + 1)),
///     LongLived = tree(Max),
///     Short = lists:sum([trees(1 bsl (Max - D + 4), D, 0) || D <- lists:seq(4, Max, 2)]),
///     Stretch + Short + check(LongLived).
/// ```
///
/// The sum of the comprehension is one loop, with `D` untagged in a raw slot.
fn binary_trees(it: &mut Emitter, max: Variable) -> Value {
    const MAX: usize = 0;
    const SUM: usize = 1;
    const LONG_LIVED: usize = 2;
    const D: usize = 3;
    let (sum, none) = (new(it, small(0)), new(it, NIL));
    it.push(&[max, sum, none], [4], &[]);
    let max = it.get(max);
    let deeper = it.add_constant(max, 1);
    let stretch = new_tree(it, deeper);
    let count = it.call(Check, &[stretch]);
    let frame = accumulate(it, SUM, count);
    let max = it.slot(frame, MAX);
    let (long_lived, frame) = (new_tree(it, max), it.frame());
    it.spill(frame, LONG_LIVED, long_lived);

    let (head, frame) = (it.loop_head(&[]), it.frame());
    let (max, depth) = (it.slot(frame, MAX), it.slot(frame, D));
    let max = it.integer(max);
    let more = it.builder.ins().icmp(IntCC::SignedLessThanOrEqual, depth, max);
    it.when(more, |it| {
        let next = it.offset(depth, 2);
        it.spill(frame, D, next);
        let shallower = it.builder.ins().isub(max, depth);
        let exponent = it.offset(shallower, 4);
        let arguments = [it.power_of_two(exponent), it.tag(depth), it.word(small(0))];
        let count = it.call(Trees, &arguments);
        accumulate(it, SUM, count);
        it.jump(head);
    });
    let long_lived = it.slot(frame, LONG_LIVED);
    let count = it.call(Check, &[long_lived]);
    let frame = accumulate(it, SUM, count);
    let sum = it.slot(frame, SUM);
    it.pop(frame, D + 1);
    sum
}

/// Runs `body` on each element of a list, and returns the list that it has built in reverse.
fn fold(
    it: &mut Emitter,
    list: Variable,
    body: impl FnOnce(&mut Emitter, Variable, Variable),
) -> Variable {
    let built = new(it, NIL);
    let (head, rest) = (it.loop_head(&[list, built]), it.get(list));
    let more = it.builder.ins().icmp_imm_s(IntCC::NotEqual, rest, NIL as i64);
    it.when(more, |it| {
        let element = it.take_head(list);
        body(it, element, built);
        it.jump(head);
    });
    built
}

/// ```erlang
/// odd_squares(List) -> [{square, X, X * X} || X <- List, X band 1 =:= 1].
/// ```
///
/// It builds the result backwards and reverses it, so that a long list takes no stack.
fn odd_squares(it: &mut Emitter, list: Variable) -> Value {
    let backwards = fold(it, list, |it, x, built| {
        let (term, next) = (it.get(x), it.builder.create_block());
        let value = it.integer(term);
        let odd = it.builder.ins().band_imm_u(value, 1);
        it.when(odd, |it| {
            let square = it.multiply(term, term);
            let square = it.variable(square);
            let name = it.constant(Constant::Square, &[x, square, list, built]);
            let elements = [it.variable(name), x, square];
            let tuple = it.tuple(&elements, &[list, built]);
            let tuple = it.variable(tuple);
            it.prepend(tuple, built, &[list]);
            it.jump(next);
        });
        it.jump(next);
        it.builder.switch_to_block(next);
    });
    let forwards =
        fold(it, backwards, |it, element, built| it.prepend(element, built, &[backwards]));
    it.get(forwards)
}

/// ```erlang
/// odd_squares_to(N) -> odd_squares(lists:seq(1, N)).
/// ```
fn odd_squares_to(it: &mut Emitter, n: Variable) -> Value {
    let list = new(it, NIL);
    let (head, term) = (it.loop_head(&[n, list]), it.get(n));
    let value = it.integer(term);
    let more = it.builder.ins().icmp_imm_s(IntCC::SignedGreaterThan, value, 0);
    it.when(more, |it| {
        it.prepend(n, list, &[]);
        decrement(it, n);
        it.jump(head);
    });
    let list = it.get(list);
    it.call(OddSquares, &[list])
}
