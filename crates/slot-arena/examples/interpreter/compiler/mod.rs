//! A one-pass compiler. It allocates functions and constants, and needs no roots for them, because
//! it has no safepoint.

mod expressions;
mod statements;

use std::collections::HashMap;

use slot_arena::{Handle, Heap};

use crate::Result;
use crate::code::{Capture, Op, Program, Variable};
use crate::lexer::{self, Token};
use crate::objects::{Function, Value};

/// The compiler recurses, so it refuses source that is nested deeper.
const MAX_NESTING: usize = 100;

/// A function being compiled. Its local 0 is the running closure.
#[derive(Default)]
struct Unit<'s> {
    function: Function,
    locals: Vec<&'s str>,
}

struct Compiler<'s, 'h> {
    heap: &'h mut Heap,
    tokens: Vec<(Token<'s>, u32)>,
    position: usize,
    nesting: usize,
    unit: Unit<'s>,
    /// The functions around `unit`, outermost first.
    enclosing: Vec<Unit<'s>>,
    prototypes: Vec<Handle<Function>>,
    globals: HashMap<&'s str, usize>,
}

pub(crate) fn compile(source: &str, heap: &mut Heap) -> Result<Program> {
    let mut compiler = Compiler {
        heap,
        tokens: lexer::tokens(source)?,
        position: 0,
        nesting: 0,
        unit: Unit { locals: vec![""], ..Unit::default() },
        enclosing: Vec::new(),
        prototypes: Vec::new(),
        globals: HashMap::new(),
    };
    while compiler.peek() != Token::End {
        compiler.statement().map_err(|error| format!("line {}: {error}", compiler.line()))?;
    }
    compiler.finish_function()?;
    let mut global_names = vec![String::new(); compiler.globals.len()];
    compiler.globals.iter().for_each(|(name, &index)| global_names[index] = name.to_string());
    Ok(Program { prototypes: compiler.prototypes, global_names })
}

impl<'s> Compiler<'s, '_> {
    fn peek(&self) -> Token<'s> {
        self.tokens.get(self.position).map_or(Token::End, |token| token.0)
    }

    fn advance(&mut self) -> Token<'s> {
        let token = self.peek();
        self.position += 1;
        token
    }

    /// The line of the last token that was read.
    fn line(&self) -> u32 {
        self.tokens[self.position.clamp(1, self.tokens.len()) - 1].1
    }

    fn accept(&mut self, symbol: &str) -> bool {
        let found = self.peek() == Token::Symbol(symbol);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.accept(symbol) { Ok(()) } else { Err(format!("expected `{symbol}`").into()) }
    }

    fn name(&mut self) -> Result<&'s str> {
        if let Token::Name(name) = self.advance() {
            Ok(name)
        } else {
            Err("expected a name".into())
        }
    }

    /// Compiles items, with commas between, up to `close`, and counts them.
    fn items(&mut self, close: &str, item: fn(&mut Self) -> Result<()>) -> Result<usize> {
        let mut count = 0;
        while !self.accept(close) {
            if count > 0 {
                self.expect(",")?;
            }
            item(self)?;
            count += 1;
        }
        Ok(count)
    }

    fn nested(&mut self, compile: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.nesting == MAX_NESTING {
            return Err("nested too deeply".into());
        }
        self.nesting += 1;
        compile(self)?;
        self.nesting -= 1;
        Ok(())
    }

    /// The address of the next instruction.
    fn here(&self) -> usize {
        self.unit.function.code.len()
    }

    fn emit(&mut self, op: Op) -> usize {
        let line = self.line();
        self.unit.function.code.push((op, line));
        self.here() - 1
    }

    /// Makes the instruction at `address` a `jump` to here.
    fn patch(&mut self, address: usize, jump: fn(usize) -> Op) {
        self.unit.function.code[address].0 = jump(self.here());
    }

    fn constant(&mut self, value: Value) {
        self.emit(Op::Constant(self.unit.function.constants.len()));
        self.unit.function.constants.push(value);
    }

    /// Ends the innermost function, and returns the number of its prototype.
    fn finish_function(&mut self) -> Result<usize> {
        self.constant(Value::Nil);
        self.emit(Op::Return);
        let unit = std::mem::replace(&mut self.unit, self.enclosing.pop().unwrap_or_default());
        self.prototypes.push(self.heap.alloc(unit.function)?);
        Ok(self.prototypes.len() - 1)
    }

    fn global(&mut self, name: &'s str) -> usize {
        let next = self.globals.len();
        *self.globals.entry(name).or_insert(next)
    }

    /// Finds a variable. A local of an outer function is captured by each function in between.
    fn resolve(&mut self, name: &'s str) -> Variable {
        let slot = |unit: &Unit| unit.locals.iter().rposition(|&local| local == name);
        if let Some(slot) = slot(&self.unit) {
            return Variable::Local(slot);
        }
        let mut outer = self.enclosing.iter().enumerate().rev();
        let Some((level, slot)) = outer.find_map(|(level, unit)| Some((level, slot(unit)?))) else {
            return Variable::Global(self.global(name));
        };
        let (mut capture, mut index) = (Capture::Local(slot), 0);
        for unit in self.enclosing[level + 1..].iter_mut().chain([&mut self.unit]) {
            let captures = &mut unit.function.captures;
            index = captures.iter().position(|&known| known == capture).unwrap_or_else(|| {
                captures.push(capture);
                captures.len() - 1
            });
            capture = Capture::Upvalue(index);
        }
        Variable::Upvalue(index)
    }
}
