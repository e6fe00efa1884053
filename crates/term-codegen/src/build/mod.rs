//! The builder: blocks, variables, constants and the ends of blocks.

mod calls;
mod collections;
mod numbers;
mod receive;
mod terms;
mod variables;
mod verify;

use std::fmt;

use runtime::{Atom, Literal, Term, raw};
use term_abi::{Word, word};

use crate::engine::Engine;
use crate::error::{Error, Flaw, Result};
use crate::form::builtin::Builtin;
use crate::form::op::Op;
use crate::form::{Block, BlockData, Body, CAUGHT, Edge, FunctionId, Inst, Type, Value};
use crate::function::Function;

/// A name that can be assigned more than once. The builder turns it into block parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(u32);

/// Builds one function, as plain code on terms with no thought of frames or collection.
///
/// Instructions go to the end of the current block. A test goes on in that block if it holds, and
/// else leaves for the block that it is given. An operation that can fail takes a `fail`: with a block
/// it goes there, as in a guard, and with `None` it raises what OTP would. Mistakes are reported by
/// [`finish`](Self::finish).
///
/// ```
/// use term_codegen::{Engine, Operator, Test};
///
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// let engine = Engine::new(&runtime, Default::default())?;
/// let sum = engine.declare("sum", 1)?;
/// let mut b = engine.builder(sum)?;
/// let (list, empty) = (b.param(0), b.block(&[]));
/// b.test(Test::Cons, list, empty);
/// let (head, tail) = (b.head(list, None), b.tail(list, None));
/// let rest = b.call(sum, &[tail]); // `head` survives this, whatever moves
/// let total = b.arithmetic(Operator::Add, head, rest, None);
/// b.ret(total);
/// b.switch_to(empty);
/// let zero = b.small(0);
/// b.ret(zero);
/// engine.define(b.finish()?)?;
/// # Ok::<(), term_codegen::Error>(())
/// ```
///
/// The methods' examples share [a few names](Engine#the-examples-of-this-crate), such as `run`.
pub struct Builder<'e> {
    engine: &'e Engine,
    pub(crate) body: Body,
    current: Block,
    handler: Option<Block>,
    location: u32,
    variables: Vec<Type>,
    /// The first mistake.
    error: Option<Error>,
}

impl Engine {
    /// A builder for a declared function, at the start of its entry block.
    ///
    /// # Errors
    /// `UnknownFunction` if the engine has no such function.
    pub fn builder(&self, function: FunctionId) -> Result<Builder<'_>> {
        let body = Body::new(function, self.entry(function)?.arity);
        Ok(Builder {
            engine: self,
            body,
            current: Block(0),
            handler: None,
            location: 0,
            variables: Vec::new(),
            error: None,
        })
    }
}

impl Builder<'_> {
    /// Verifies the function. Blocks that cannot be reached are dropped, and need not be ended.
    ///
    /// # Errors
    /// The first error that a method of the builder met, or `Malformed` with the place that does
    /// not verify.
    pub fn finish(mut self) -> Result<Function> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let name = self.engine.name(self.body.id).unwrap_or_default();
        let order = verify::structure(&mut self.body).map_err(|flaw| flaw.within(name))?;
        variables::resolve(&mut self.body, &order, &self.variables)
            .and_then(|()| verify::meaning(&self.body, &order, self.engine))
            .map_err(|flaw| flaw.within(name))?;
        Ok(Function { engine: self.engine.clone(), body: self.body })
    }

    /// A parameter of the function, from 0.
    pub fn param(&mut self, index: usize) -> Value {
        self.block_param(Block(0), index)
    }

    /// A new block with parameters of these types. Only [`jump`](Self::jump) passes any.
    pub fn block(&mut self, params: &[Type]) -> Block {
        let params = params.iter().map(|&ty| self.body.value(ty)).collect();
        self.body.block(BlockData { params, insts: Vec::new() })
    }

    /// A parameter of a block, from 0.
    pub fn block_param(&mut self, block: Block, index: usize) -> Value {
        let param = self.body.blocks.get(block.index()).and_then(|data| data.params.get(index));
        param
            .copied()
            .unwrap_or_else(|| self.refuse(format_args!("b{} has no parameter {index}", block.0)))
    }

    /// Makes a block the current one.
    pub fn switch_to(&mut self, block: Block) {
        if block.index() < self.body.blocks.len() {
            self.current = block;
        } else {
            self.refuse("no such block");
        }
    }

    /// Whether the current block has its last instruction.
    pub fn is_ended(&self) -> bool {
        self.body[self.current].insts.last().is_some_and(|inst| inst.op.ends_block())
    }

    /// A new block for [`set_handler`](Self::set_handler). Its parameters are an exception's class,
    /// reason and [trace](crate::Trace).
    pub fn handler_block(&mut self) -> Block {
        self.block(&[Type::Term; CAUGHT])
    }

    /// Sets where the exceptions of the instructions that are added from now on go, in any block.
    /// With `None` they go to the caller. A tail call leaves the function, and so its handler.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// // try hd(List) catch _:Reason -> Reason end
    /// let first = engine.declare("first", 1)?;
    /// let mut b = engine.builder(first)?;
    /// let (list, handler) = (b.param(0), b.handler_block());
    /// b.set_handler(Some(handler));
    /// let head = b.head(list, None);
    /// b.set_handler(None);
    /// b.ret(head);
    /// b.switch_to(handler);
    /// let reason = b.block_param(handler, 1);
    /// b.ret(reason);
    /// engine.define(b.finish()?)?;
    /// assert_eq!([run(first, "[[a]]")?, run(first, "[[]]")?], ["a", "badarg"]);
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn set_handler(&mut self, handler: Option<Block>) {
        self.handler = handler;
    }

    /// Sets the number that [traces](crate::Trace) give for the instructions that are added from now on.
    pub fn set_location(&mut self, location: u32) {
        self.location = location;
    }

    /// A new variable, which must be set on every path to a read.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use term_codegen::{Comparison, Operator, Type};
    ///
    /// // while n < 100 { n = n + n }
    /// let double = engine.declare("double", 1)?;
    /// let mut b = engine.builder(double)?;
    /// let (n, start, again, done) = (b.variable(Type::Term), b.param(0), b.block(&[]), b.block(&[]));
    /// b.set(n, start);
    /// b.jump(again, &[]);
    /// b.switch_to(again);
    /// let (now, limit) = (b.get(n), b.small(100));
    /// b.compare(Comparison::Lt, now, limit, done);
    /// let next = b.arithmetic(Operator::Add, now, now, None);
    /// b.set(n, next);
    /// b.jump(again, &[]);
    /// b.switch_to(done);
    /// let last = b.get(n);
    /// b.ret(last);
    /// engine.define(b.finish()?)?;
    /// assert_eq!(run(double, "[3]")?, "192");
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variables.push(ty);
        Variable(self.variables.len() as u32 - 1)
    }

    /// Assigns a variable.
    pub fn set(&mut self, variable: Variable, value: Value) {
        if self.variables.get(variable.0 as usize) != Some(&self.type_of(value)) {
            self.refuse("the value is not of the variable's type");
        }
        self.push(Inst::new(Op::Set(variable.0), &[value], None));
    }

    /// Reads a variable.
    pub fn get(&mut self, variable: Variable) -> Value {
        match self.variables.get(variable.0 as usize) {
            Some(&ty) => self.pure(Op::Get(variable.0), &[], ty),
            None => self.refuse("no such variable"),
        }
    }

    /// An integer as a term. One that is not small on this target is a mistake: make it a
    /// [`literal`](Self::literal).
    pub fn small(&mut self, value: i64) -> Value {
        match Term::small(value) {
            Some(term) => self.word(term.to_word()),
            None => self.refuse(format_args!("{value} is not a small integer")),
        }
    }

    /// `[]`.
    pub fn nil(&mut self) -> Value {
        self.word(word::NIL)
    }

    /// `true` or `false`.
    pub fn boolean(&mut self, value: bool) -> Value {
        self.word(Term::from(value).to_word())
    }

    /// An atom of the engine's runtime.
    pub fn atom(&mut self, atom: Atom) -> Value {
        let word = self.checked(raw::atom_word(self.engine.runtime(), atom));
        self.word(word.unwrap_or(word::NIL))
    }

    /// Any term, as a literal of the engine's runtime.
    pub fn literal(&mut self, literal: Literal) -> Value {
        let word = self.checked(raw::literal_word(self.engine.runtime(), literal));
        self.word(word.unwrap_or(word::NIL))
    }

    /// Ends the block by going to another.
    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.push(Inst::jump(Edge { block, args: args.into() }));
    }

    /// Ends the block by going to that of the case which is exactly `term`, or else to `default`. The
    /// cases are distinct constants that need no cell: atoms, small integers, `[]` and `{}`.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// let is_blank = engine.declare("is_blank", 1)?;
    /// let mut b = engine.builder(is_blank)?;
    /// let (term, yes, no) = (b.param(0), b.block(&[]), b.block(&[]));
    /// let cases = [b.small(0), b.nil(), b.atom(runtime.atom("none")?)].map(|case| (case, yes));
    /// b.switch(term, &cases, no);
    /// for (block, answer) in [(yes, true), (no, false)] {
    ///     b.switch_to(block);
    ///     let answer = b.boolean(answer);
    ///     b.ret(answer);
    /// }
    /// engine.define(b.finish()?)?;
    /// assert_eq!([run(is_blank, "[none]")?, run(is_blank, "[0.0]")?], ["true", "false"]);
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn switch(&mut self, term: Value, cases: &[(Value, Block)], default: Block) {
        let word =
            |value: Value| self.body.values.get(value.index()).and_then(|_| self.body.word(value));
        let keys = cases.iter().map(|case| word(case.0).filter(|&key| word::is_immediate(key)));
        match keys.collect::<Option<_>>() {
            Some(keys) => {
                self.branch(Op::Switch, term, keys, default, cases.iter().map(|case| case.1))
            }
            None => _ = self.refuse("a case is not a constant that needs no cell"),
        }
    }

    /// Ends the block by going to that of the size of the tuple `term`. Any other term goes to `default`.
    pub fn switch_arity(&mut self, term: Value, cases: &[(u32, Block)], default: Block) {
        let keys = cases.iter().map(|case| case.0 as Word).collect();
        self.branch(Op::SwitchArity, term, keys, default, cases.iter().map(|case| case.1));
    }

    fn branch(
        &mut self,
        op: fn(u32) -> Op,
        term: Value,
        keys: Vec<Word>,
        default: Block,
        blocks: impl Iterator<Item = Block>,
    ) {
        let edges = [default].into_iter().chain(blocks).map(Edge::from).collect();
        self.push(Inst { edges, ..Inst::new(op(self.body.cases.len() as u32), &[term], None) });
        self.body.cases.push(keys);
    }

    fn word(&mut self, word: Word) -> Value {
        self.body.constant(Type::Term, word as u64)
    }

    fn type_of(&self, value: Value) -> Type {
        self.body.values.get(value.index()).map_or(Type::Term, |info| info.ty)
    }

    fn push(&mut self, inst: Inst) {
        self.body[self.current].insts.push(Inst { location: self.location, ..inst });
    }

    fn pure(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let result = self.body.value(ty);
        self.push(Inst::new(op, args, Some(result)));
        result
    }

    /// Adds an instruction that goes to `fail`, or else raises.
    fn push_fallible(&mut self, inst: Inst, fail: Option<Block>) {
        let edges = fail.or(self.handler).map(Edge::from).into_iter().collect();
        self.push(Inst { edges, catches: fail.is_none() && self.handler.is_some(), ..inst });
    }

    fn fallible(&mut self, op: Op, args: &[Value], ty: Type, fail: Option<Block>) -> Value {
        let result = self.body.value(ty);
        self.push_fallible(Inst::new(op, args, Some(result)), fail);
        result
    }

    fn builtin(&mut self, builtin: Builtin, args: &[Value], fail: Option<Block>) -> Value {
        self.fallible(Op::Builtin(builtin), args, Type::Term, fail)
    }

    fn checked<T>(&mut self, result: runtime::Result<T>) -> Option<T> {
        result.map_err(|error| _ = self.error.get_or_insert(error.into())).ok()
    }

    /// Notes a mistake, and gives a value to go on with.
    fn refuse(&mut self, cause: impl fmt::Display) -> Value {
        let flaw = Flaw::at(self.current.index(), self.body[self.current].insts.len(), cause);
        self.error.get_or_insert(flaw.within(self.engine.name(self.body.id).unwrap_or_default()));
        self.nil()
    }
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Builder({:?})", self.body.id)
    }
}
