//! The statements of a random program that have no others in them.

use term_codegen::{Block, Operator, Order, Segment, Value};

use super::generator::Generator;

const OPERATORS: [Operator; 8] = [
    Operator::Add,
    Operator::Sub,
    Operator::Mul,
    Operator::Xor,
    Operator::And,
    Operator::Divide,
    Operator::Quotient,
    Operator::Remainder,
];

impl Generator<'_> {
    pub(super) fn constant(&mut self) -> Value {
        match self.choices.below(8) {
            0 => self.b.nil(),
            1 => self.b.boolean(true),
            2 => self.b.small(term_abi::word::MAX_SMALL as i64),
            small => self.b.small(small as i64 - 3),
        }
    }

    pub(super) fn term(&mut self) -> Value {
        if self.choices.one_in(6) {
            self.constant()
        } else {
            self.b.get(self.choices.pick(&self.terms))
        }
    }

    /// A term, or now and then one of the maps, which is then shared.
    pub(super) fn any(&mut self) -> Value {
        if self.choices.one_in(5) { self.b.get(self.choices.pick(&self.maps)) } else { self.term() }
    }

    pub(super) fn keep(&mut self, term: Value) {
        self.b.set(self.choices.pick(&self.terms), term);
    }

    /// Writes a statement that may fail. It raises if there is a handler, and else is passed over.
    fn attempt(&mut self, write: impl FnOnce(&mut Self, Option<Block>)) {
        let (next, raises) = (self.b.block(&[]), self.handler.is_some() && !self.choices.one_in(3));
        write(self, (!raises).then_some(next));
        self.rejoin(next, next);
    }

    pub(super) fn simple(&mut self, kind: usize) {
        match kind {
            0 | 1 => {
                let parts: Vec<_> = (0..=self.choices.below(3)).map(|_| self.any()).collect();
                let (tuple, rest) = (self.b.tuple(&parts), self.term());
                let list = self.b.cons(tuple, rest);
                let term = self.choices.pick(&[tuple, list]);
                // Unless it is bounded now and then, a term doubles in each turn of a loop.
                let term = if self.choices.one_in(3) {
                    term
                } else {
                    self.b.call_leaf(self.hosts.bounded, &[term], None)
                };
                self.keep(term);
            }
            2 => self.attempt(Self::read),
            3 | 4 => self.attempt(Self::compute),
            5..=8 => self.attempt(Self::update),
            9 => self.attempt(Self::bits),
            10 => {
                let term = self.any();
                self.b.call_leaf(self.hosts.note, &[term], None);
            }
            11 => {
                let term = self.term();
                let wrapped =
                    self.b.call(self.choices.pick(&[self.hosts.pause, self.hosts.note]), &[term]);
                self.keep(wrapped);
            }
            _ => self.call(),
        }
    }

    fn read(&mut self, fail: Option<Block>) {
        let (source, key, exit) =
            (self.any(), self.constant(), fail.filter(|_| self.choices.one_in(2)));
        let kind = self.choices.below(6);
        exit.into_iter().for_each(|exit| {
            self.b.test(
                if kind < 2 { term_codegen::Test::Cons } else { term_codegen::Test::TupleOf(2) },
                source,
                exit,
            )
        });
        let part = match kind {
            0 => self.b.head(source, fail),
            1 => self.b.tail(source, fail),
            2 => self.b.element(key, source, fail),
            3 => self.b.map_get(key, source, fail),
            4 => self.b.map_size(source, fail),
            _ => self.b.tuple_size(source, fail),
        };
        self.keep(part);
    }

    fn compute(&mut self, fail: Option<Block>) {
        let [number, int, float] =
            [self.number, self.int, self.float].map(|variable| self.b.get(variable));
        let (other, kind) = (self.term(), self.choices.below(4));
        if kind == 0 {
            let three = self.b.int(3);
            let next = self.b.arithmetic(self.choices.pick(&OPERATORS[..5]), int, three, None);
            let next = self.b.arithmetic(Operator::Mul, next, int, None);
            self.b.set(self.int, next);
        } else if kind == 1 {
            let boxed = self.b.box_number(float);
            let operand = self.b.unbox_float(self.choices.pick(&[boxed, number, other]), fail);
            let next = self.b.arithmetic(
                self.choices.pick(&[Operator::Add, Operator::Mul, Operator::Divide]),
                float,
                operand,
                fail,
            );
            self.b.set(self.float, next);
        } else {
            let next = self.b.arithmetic(self.choices.pick(&OPERATORS), number, other, fail);
            let again = self.b.arithmetic(Operator::Add, next, number, fail);
            let bounded = self.b.call_leaf(self.hosts.bounded, &[next], None);
            self.b.set(self.number, again);
            self.keep(bounded);
        }
    }

    fn update(&mut self, fail: Option<Block>) {
        let from = self.choices.pick(&[self.maps[0], self.maps[0], self.maps[1]]);
        let to = if self.choices.one_in(4) { self.choices.pick(&self.maps) } else { from };
        let (map, first) = (self.b.get(from), self.choices.below(44) as i64);
        // Neighbouring keys take the path that needs no search.
        let keys = first..=first + self.choices.below(2) as i64;
        let entries: Vec<_> = keys
            .map(|key| [self.b.small(key), self.b.small(self.choices.below(5) as i64)])
            .collect();
        let updated = match self.choices.below(4) {
            0 => self.b.map_remove(entries[0][0], map, fail),
            1 => self.b.map_put(map, &entries, fail),
            _ => self.b.map_update(map, &entries, fail),
        };
        self.b.set(to, updated);
    }

    fn bits(&mut self, fail: Option<Block>) {
        let segment = self.choices.pick(&[
            Segment::Unsigned(8, Order::Big),
            Segment::Signed(16, Order::Little),
            Segment::Unsigned(5, Order::Big),
            Segment::Utf8,
        ]);
        let (start, value) = (self.term(), self.b.get(self.number));
        let parts = [(segment, None, value), (Segment::Unsigned(24, Order::Big), None, value)];
        let bits = if self.choices.one_in(2) {
            self.b.bits_append(start, &parts, fail)
        } else {
            self.b.bits(&parts, fail)
        };
        self.keep(bits);
        let cell = self.b.match_start(bits, fail);
        for _ in 0..2 {
            let taken = self.b.match_take(cell, segment, None, fail);
            let wrapped = self.b.call(self.hosts.pause, &[taken]);
            self.keep(wrapped);
        }
    }

    fn call(&mut self) {
        if self.callees.is_empty() {
            return self.simple(11);
        }
        let callee = self.choices.pick(self.callees);
        let mut args: Vec<_> = (0..callee.arity).map(|_| self.any()).collect();
        args[0] = self.b.small(self.choices.below(3) as i64);
        let result = if self.choices.one_in(2) {
            let (given, captured) = args.split_at(callee.arity - 1);
            let fun = self.b.closure(callee.closure, captured);
            self.b.call_fun(fun, given)
        } else {
            self.b.call(callee.id, &args)
        };
        let bounded = self.b.call_leaf(self.hosts.bounded, &[result], None);
        self.keep(bounded);
    }
}
