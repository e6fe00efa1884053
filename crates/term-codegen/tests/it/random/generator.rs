//! The shape of a random program: its functions, and their branches, loops and handlers.
//!
//! Each function calls only earlier ones, or itself with a smaller count, and each loop counts down.

use runtime::FunDefinition;
use term_codegen::{
    Block, Builder, Comparison, Engine, Function, FunctionId, Operator, Result, Test, Type, Value,
    Variable,
};

use super::choices::Choices;

const FUNCTIONS: usize = 3;
const TESTS: [Test; 8] = [
    Test::Small,
    Test::Number,
    Test::Cons,
    Test::Tuple,
    Test::TupleOf(2),
    Test::Map,
    Test::Atom,
    Test::Binary,
];
const COMPARISONS: [Comparison; 6] = [
    Comparison::Lt,
    Comparison::Ge,
    Comparison::Gt,
    Comparison::Eq,
    Comparison::ExactEq,
    Comparison::ExactNe,
];

#[derive(Clone, Copy)]
pub(super) struct Hosts {
    /// Adds its argument to the program's output.
    pub(super) note: FunctionId,
    /// Yields once, and then gives its argument in a tuple.
    pub(super) pause: FunctionId,
    pub(super) large_map: FunctionId,
    /// Its argument, unless that has grown large.
    pub(super) bounded: FunctionId,
}

/// A function whose first argument counts its recursions, and a closure of it that captures its last.
#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub(super) id: FunctionId,
    pub(super) arity: usize,
    pub(super) closure: FunDefinition,
}

pub(super) struct Generator<'a> {
    pub(super) b: Builder<'a>,
    pub(super) choices: Choices<'a>,
    pub(super) hosts: Hosts,
    pub(super) callees: &'a [Callee],
    pub(super) terms: [Variable; 4],
    pub(super) maps: [Variable; 2],
    pub(super) number: Variable,
    pub(super) int: Variable,
    pub(super) float: Variable,
    pub(super) handler: Option<Block>,
    /// The function itself, until it has used its one recursion.
    own: Option<Callee>,
}

pub(super) fn generate(engine: &Engine, hosts: Hosts, bytes: &[u8]) -> Result<Vec<Function>> {
    let (mut functions, mut callees, name) =
        (Vec::new(), Vec::new(), engine.runtime().atom("random")?);
    let mut parts = bytes.chunks(bytes.len().div_ceil(FUNCTIONS).max(1));
    for index in 0..FUNCTIONS {
        let (mut choices, is_main) =
            (Choices(parts.next().unwrap_or_default().iter()), index + 1 == FUNCTIONS);
        let arity = if is_main { 0 } else { 2 + choices.below(5) };
        let id = engine.declare(&format!("f{index}"), arity as u8)?;
        let closure = engine.runtime().define_fun(
            name,
            name,
            arity.saturating_sub(1) as u8,
            1,
            id.host_word(),
        )?;
        let (mut b, own) = (engine.builder(id)?, Callee { id, arity, closure });
        let [t0, t1, t2, t3, m0, m1, number] = [(); 7].map(|()| b.variable(Type::Term));
        let (terms, maps, int, float) =
            ([t0, t1, t2, t3], [m0, m1], b.variable(Type::Int), b.variable(Type::Float));
        let mut generator = Generator {
            b,
            choices,
            hosts,
            callees: &callees,
            terms,
            maps,
            number,
            int,
            float,
            handler: None,
            own: (!is_main).then_some(own),
        };
        generator.function(arity);
        functions.push(generator.b.finish()?);
        callees.push(own);
    }
    Ok(functions)
}

impl Generator<'_> {
    fn function(&mut self, arity: usize) {
        for (index, variable) in self.terms.into_iter().enumerate() {
            let value =
                if index + 1 < arity { self.b.param(arity - 1 - index) } else { self.constant() };
            self.b.set(variable, value);
        }
        let (seed, int, float) = (self.b.small(3), self.b.int(7), self.b.float(1.5));
        let (large, small) =
            (self.b.call_leaf(self.hosts.large_map, &[seed], None), self.b.map(&[[seed, seed]]));
        let first = [
            (self.maps[0], large),
            (self.maps[1], small),
            (self.number, seed),
            (self.int, int),
            (self.float, float),
        ];
        first.into_iter().for_each(|(variable, value)| self.b.set(variable, value));
        while !self.choices.is_spent() {
            self.statement(0);
        }
        let mut all: Vec<_> = self
            .terms
            .into_iter()
            .chain(self.maps)
            .chain([self.number])
            .map(|variable| self.b.get(variable))
            .collect();
        for variable in [self.int, self.float] {
            let number = self.b.get(variable);
            all.push(self.b.box_number(number));
        }
        let result = self.b.tuple(&all);
        if arity > 0 {
            self.b.call_leaf(self.hosts.note, &[result], None);
        }
        self.b.ret(if arity > 0 { all[0] } else { result });
    }

    fn statements(&mut self, depth: usize) {
        (0..=self.choices.below(3)).for_each(|_| self.statement(depth + 1));
    }

    fn statement(&mut self, depth: usize) {
        match self.choices.below(if depth < 3 { 20 } else { 15 }) {
            15 | 16 => self.branch(depth),
            17 => self.repeat(depth),
            18 => self.catch(depth),
            19 => self.recurse(),
            kind => self.simple(kind),
        }
    }

    /// Ends the current block at `join`, and goes on in `next`.
    pub(super) fn rejoin(&mut self, join: Block, next: Block) {
        if !self.b.is_ended() {
            self.b.jump(join, &[]);
        }
        self.b.switch_to(next);
    }

    fn branch(&mut self, depth: usize) {
        let ([yes, no, join], a) = ([(); 3].map(|()| self.b.block(&[])), self.term());
        match self.choices.below(4) {
            0 => self.b.test(self.choices.pick(&TESTS), a, no),
            1 => {
                let variable =
                    self.choices.pick(&[self.terms[0], self.number, self.int, self.float]);
                let (x, y) = (
                    self.b.get(variable),
                    if variable == self.int {
                        self.b.int(9)
                    } else if variable == self.float {
                        self.b.float(2.0)
                    } else {
                        a
                    },
                );
                self.b.compare(self.choices.pick(&COMPARISONS), x, y, no);
            }
            2 => {
                let cases = [(self.b.nil(), no), (self.b.small(1), join), (self.b.small(3), no)];
                self.b.switch(a, &cases, yes);
            }
            _ => self.b.switch_arity(a, &[(1, no), (2, yes), (0, join)], no),
        }
        self.rejoin(yes, yes);
        self.statements(depth);
        if self.handler.is_some() && self.choices.one_in(2) {
            let (class, reason) = (self.constant(), self.term());
            self.b.raise(class, reason, None);
        }
        self.rejoin(join, no);
        self.statements(depth);
        self.rejoin(join, join);
    }

    /// A loop, which may have a second way in.
    fn repeat(&mut self, depth: usize) {
        let ([head, middle, done], counter) =
            ([(); 3].map(|()| self.b.block(&[])), self.b.variable(Type::Int));
        let ([zero, one, count], term) = (
            [0, 1, 2 + self.choices.below(2) as i64].map(|number| self.b.int(number)),
            self.term(),
        );
        self.b.set(counter, count);
        if self.choices.one_in(3) {
            self.b.test(Test::Tuple, term, middle);
        }
        self.rejoin(head, head);
        self.statements(depth);
        self.rejoin(middle, middle);
        let count = self.b.get(counter);
        let left = self.b.arithmetic(Operator::Sub, count, one, None);
        self.b.set(counter, left);
        self.b.compare(Comparison::Gt, left, zero, done);
        self.statement(depth + 1);
        self.rejoin(head, done);
    }

    fn catch(&mut self, depth: usize) {
        let (handler, join, outer) = (self.b.handler_block(), self.b.block(&[]), self.handler);
        self.handler = Some(handler);
        self.b.set_handler(self.handler);
        self.statements(depth);
        self.statements(depth);
        self.rejoin(join, handler);
        self.handler = outer;
        self.b.set_handler(outer);
        let caught = [0, 1].map(|index| self.b.block_param(handler, index));
        let pair = self.b.tuple(&caught);
        self.keep(pair);
        self.rejoin(join, join);
    }

    fn recurse(&mut self) {
        let Some(own) = self.own.take() else { return self.simple(0) };
        let (count, one, join) = (self.b.param(0), self.b.small(1), self.b.block(&[]));
        self.b.compare(Comparison::Ge, count, one, join);
        let mut args: Vec<Value> = (0..own.arity).map(|_| self.any()).collect();
        args[0] = self.b.arithmetic(Operator::Sub, count, one, None);
        if self.choices.one_in(2) {
            self.b.tail_call(own.id, &args);
        } else {
            let result = self.b.call(own.id, &args);
            self.keep(result);
        }
        self.rejoin(join, join);
    }
}
