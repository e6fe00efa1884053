//! Reads the text form. What it reads goes through the builder's verifier like anything else.

use std::error::Error;

use hashbrown::HashMap;
use runtime::{Heap, Term};
use term_abi::word;

use super::names;
use super::words::Words;
use crate::build::Builder;
use crate::engine::Engine;
use crate::error::{Flaw, Result};
use crate::form::op::Op;
use crate::form::test::Test;
use crate::form::{Block, Edge, FunctionId, Handle, Inst, Type, Value, Values};
use crate::function::Function;

type Read<T> = std::result::Result<T, Box<dyn Error>>;

impl Engine {
    /// Reads functions from their text, and verifies them. They are yet to be defined.
    ///
    /// A name means the function that was last declared with it and its arity, or else declares one. A
    /// closure gets a new definition. Unchecked instructions are refused, and so are constants that
    /// have no Erlang text, such as pids.
    ///
    /// # Errors
    /// `Malformed`, with the line or the instruction, for text that is refused or does not verify,
    /// also if a limit runs out within a line. A [memory error](runtime::Error#memory-errors) if no
    /// process can be made to read constants in.
    pub fn parse(&self, text: &str) -> Result<Vec<Function>> {
        read(self, text, false)
    }

    /// [`parse`](Self::parse), with unchecked instructions.
    ///
    /// # Errors
    /// As for `parse`.
    ///
    /// # Safety
    /// For each of those, what the [`Builder`]'s method for it requires.
    pub unsafe fn parse_unchecked(&self, text: &str) -> Result<Vec<Function>> {
        read(self, text, true)
    }
}

struct Parser<'a, 'h> {
    engine: &'a Engine,
    heap: &'a Heap<'h>,
    is_trusted: bool,
    ops: Vec<(Op, String)>,
    functions: HashMap<(String, u8), FunctionId>,
    /// By number: the value, and whether its definition has been read.
    values: HashMap<u32, (Value, bool)>,
    /// How many more blocks the text may make, which bounds its memory.
    spare_blocks: usize,
    block: Block,
}

fn read(engine: &Engine, text: &str, is_trusted: bool) -> Result<Vec<Function>> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    engine.runtime().spawn()?.enter(|heap| {
        let functions = engine
            .0
            .functions
            .iter()
            .map(|entry| ((entry.name.to_string(), entry.arity as u8), entry.id))
            .collect();
        let (ops, values, spare_blocks, block) =
            (names::table(), HashMap::new(), text.len() + (1 << 16), Block(0));
        let mut parser =
            Parser { engine, heap, is_trusted, ops, functions, values, spare_blocks, block };
        let mut builders: Vec<Builder<'_>> = Vec::new();
        for (index, line) in text.lines().enumerate().filter(|pair| Words(pair.1).peek().is_some())
        {
            parser.line(&mut builders, &mut Words(line)).map_err(|cause| {
                let name = builders.last().and_then(|builder| engine.name(builder.body.id));
                Flaw { place: format!("line {}", index + 1), cause: cause.to_string() }
                    .within(name.unwrap_or_default())
            })?;
        }
        builders.into_iter().map(Builder::finish).collect()
    })
}

fn numbered(word: Option<&str>, letter: char) -> Option<u32> {
    word?.strip_prefix(letter)?.parse().ok()
}

impl<'a, 'h> Parser<'a, 'h> {
    fn line(&mut self, builders: &mut Vec<Builder<'a>>, words: &mut Words<'_>) -> Read<()> {
        if words.eat("function") {
            builders.push(self.engine.builder(self.function(words)?)?);
            (self.values, self.block) = (HashMap::new(), Block(0));
        } else {
            let b = builders.last_mut().ok_or("expected \"function\"")?;
            if numbered(words.peek(), 'b').is_some() {
                self.header(b, words)
            } else {
                self.inst(b, words)
            }?;
        }
        words.next().map_or(Ok(()), |word| Err(format!("unexpected {word:?}").into()))
    }

    fn header(&mut self, b: &mut Builder<'_>, words: &mut Words<'_>) -> Read<()> {
        self.block = self.block(b, words)?;
        let mut params = Vec::new();
        if words.eat("(") {
            while !words.eat(")") {
                let number = numbered(words.next(), 'v').ok_or("expected a value")?;
                let name = if words.eat(":") { words.next() } else { Some("term") };
                let ty =
                    names::TYPES.iter().find(|row| Some(row.1) == name).ok_or("expected a type")?.0;
                params.push(self.define(b, number, ty)?);
            }
        }
        let are_terms = params.iter().all(|&param| b.body[param].ty == Type::Term);
        if self.block == Block(0) && !(are_terms && params.len() == b.body.arity()) {
            return Err("the entry takes a term for each argument".into());
        }
        if !b.body[self.block].insts.is_empty() {
            return Err("the block is defined twice".into());
        }
        b.body[self.block].params = params;
        Ok(words.expect(":")?)
    }

    fn inst(&mut self, b: &mut Builder<'_>, words: &mut Words<'_>) -> Read<()> {
        let number = numbered(words.peek(), 'v');
        if number.is_some() {
            words.next();
            words.expect("=")?;
        }
        let (name, cases) = (words.next().unwrap_or_default(), b.body.cases.len() as u32);
        let mut closure = None;
        let mut op = match name {
            "field" => Op::Field(words.number()?),
            "load" => Op::Load(words.number()?),
            "is_tuple_of" => Op::Test(Test::TupleOf(words.number()?)),
            "is_fun_of" => Op::Test(Test::FunOf(words.number()?)),
            "switch" => Op::Switch(cases),
            "switch_arity" => Op::SwitchArity(cases),
            "leaf" => Op::Leaf(self.function(words)?),
            "call" => Op::Call(self.function(words)?),
            "tail_call" => Op::TailCall(self.function(words)?),
            "record" => Op::Record(self.record(b, words)?),
            "is_record_of" => Op::TestRecord(self.record(b, words)?),
            "closure" => Op::Call(*closure.insert(self.function(words)?)),
            _ => {
                self.ops
                    .iter()
                    .find(|row| row.1 == name)
                    .ok_or_else(|| format!("no instruction is called {name:?}"))?
                    .0
            }
        };
        if op.is_unchecked() && !self.is_trusted {
            return Err(format!("{name:?} is unchecked").into());
        }
        let args = self.operands(b, words)?;
        if let Some(function) = closure {
            op = Op::Closure(self.closure(b, function, args.len())?);
        }
        let (mut keys, mut edges) = (Vec::new(), Vec::new());
        while matches!(op, Op::Switch(_) | Op::SwitchArity(_)) && words.eat("case") {
            let key = if matches!(op, Op::Switch(_)) {
                self.term(words)?.to_word()
            } else {
                words.number()?
            };
            keys.push(
                Some(key)
                    .filter(|&key| op != Op::Switch(cases) || word::is_immediate(key))
                    .ok_or("a case needs a cell")?,
            );
            edges.push(self.edge(b, words)?);
        }
        b.body.cases.extend(matches!(op, Op::Switch(_) | Op::SwitchArity(_)).then_some(keys));
        let catches = words.eat("catch");
        if op == Op::Jump || catches || words.eat("else") {
            edges.insert(0, self.edge(b, words)?);
        }
        let location = if words.eat("at") { words.number()? } else { 0 };
        let result = match (number, names::result_type(op)) {
            (Some(number), ty) => {
                Some(self.define(b, number, ty.ok_or("the instruction has no result")?)?)
            }
            (None, ty) => ty.map(|ty| b.body.value(ty)),
        };
        b.body[self.block].insts.push(Inst {
            edges,
            catches,
            location,
            ..Inst::new(op, &args, result)
        });
        Ok(())
    }

    fn operands(&mut self, b: &mut Builder<'_>, words: &mut Words<'_>) -> Read<Values> {
        let mut values = Values::new();
        while let Some(word) = words.peek() {
            values.push(match (numbered(Some(word), 'v'), word.chars().next()) {
                (Some(number), _) => words.expect(word).map(|()| self.value(b, number).0)?,
                (_, Some('`')) => b.literal(self.heap.literal(self.term(words)?)?),
                (_, Some('0'..='9' | '-')) if word.contains(['.', 'e']) => b.float(words.number()?),
                (_, Some('0'..='9' | '-')) => b.int(words.number()?),
                _ => break,
            });
        }
        Ok(values)
    }

    fn edge(&mut self, b: &mut Builder<'_>, words: &mut Words<'_>) -> Read<Edge> {
        let mut edge = Edge::from(self.block(b, words)?);
        if words.eat("(") {
            edge.args = self.operands(b, words)?;
            words.expect(")")?;
        }
        Ok(edge)
    }

    fn value(&mut self, b: &mut Builder<'_>, number: u32) -> &mut (Value, bool) {
        self.values.entry(number).or_insert_with(|| (b.body.value(Type::Term), false))
    }

    fn define(&mut self, b: &mut Builder<'_>, number: u32, ty: Type) -> Read<Value> {
        let (value, is_defined) = self.value(b, number);
        b.body[*value].ty = ty;
        if std::mem::replace(is_defined, true) {
            Err(format!("v{number} is defined twice").into())
        } else {
            Ok(*value)
        }
    }

    fn term(&self, words: &mut Words<'_>) -> Read<Term<'h>> {
        let text = words.next().and_then(|word| word.strip_prefix('`')?.strip_suffix('`'));
        Ok(term_codec::text::parse(self.heap, text.ok_or("expected a term in backquotes")?)?)
    }

    fn record(&self, b: &mut Builder<'_>, words: &mut Words<'_>) -> Read<u32> {
        let (module, name, is_exported, fields): (_, _, bool, Vec<_>) = self.term(words)?.to()?;
        let atom = |term| self.heap.atom_handle(term);
        let fields = fields.into_iter().map(atom).collect::<runtime::Result<Vec<_>>>()?;
        let definition = self.engine.runtime().define_record(
            atom(module)?,
            atom(name)?,
            is_exported,
            &fields,
        )?;
        Ok(b.definition(Handle::Record(definition)))
    }

    fn closure(&self, b: &mut Builder<'_>, function: FunctionId, captured: usize) -> Read<u32> {
        let (runtime, entry) = (self.engine.runtime(), self.engine.entry(function)?);
        let arity = entry
            .arity
            .checked_sub(captured)
            .ok_or("the closure captures more than its function takes")?;
        let (module, name) = (runtime.atom("text")?, runtime.atom(&entry.name)?);
        let definition =
            runtime.define_fun(module, name, arity as u8, captured as u32, function.host_word())?;
        Ok(b.definition(Handle::Fun(definition)))
    }

    fn function(&mut self, words: &mut Words<'_>) -> Read<FunctionId> {
        let key = words.function()?;
        let function = self
            .functions
            .get(&key)
            .copied()
            .map_or_else(|| self.engine.declare(&key.0, key.1), Ok)?;
        self.functions.insert(key, function);
        Ok(function)
    }

    fn block(&mut self, b: &mut Builder<'_>, words: &mut Words<'_>) -> Read<Block> {
        let number = numbered(words.next(), 'b').ok_or("expected a block")?;
        // A block keeps its number, so that the verifier's messages agree with the text.
        let added = (number as usize).saturating_add(1).saturating_sub(b.body.blocks.len());
        self.spare_blocks =
            self.spare_blocks.checked_sub(added).ok_or("the block's number is too high")?;
        (0..added).for_each(|_| _ = b.block(&[]));
        Ok(Block(number))
    }
}
