//! Statements. Each leaves the stack as it was, but for the local that it may declare.

use super::{Compiler, Unit};
use crate::Result;
use crate::code::Op;
use crate::objects::Value;

impl Compiler<'_, '_> {
    pub(super) fn statement(&mut self) -> Result<()> {
        if self.accept("let") {
            self.declaration(|this| {
                this.expect("=")?;
                this.expression()?;
                this.expect(";")
            })
        } else if self.accept("fn") {
            self.declaration(Self::function)
        } else if self.accept("if") {
            self.conditional()
        } else if self.accept("while") {
            self.while_loop()
        } else if self.accept("for") {
            self.for_loop()
        } else if self.accept("return") {
            self.expression()?;
            self.emit(Op::Return);
            self.expect(";")
        } else {
            self.assignment_or_expression()
        }
    }

    /// Declares a global at the top level and a local elsewhere. A local is `nil` while its value
    /// is computed, so that a function can call itself.
    fn declaration(&mut self, value: fn(&mut Self) -> Result<()>) -> Result<()> {
        let name = self.name()?;
        let store = if self.nesting == 0 {
            Op::DefineGlobal(self.global(name))
        } else {
            self.constant(Value::Nil);
            self.unit.locals.push(name);
            Op::Set(self.resolve(name))
        };
        value(self)?;
        self.emit(store);
        Ok(())
    }

    /// Parameters and a body, which leave a closure on the stack.
    pub(super) fn function(&mut self) -> Result<()> {
        let inner = Unit { locals: vec![""], ..Unit::default() };
        self.enclosing.push(std::mem::replace(&mut self.unit, inner));
        self.expect("(")?;
        self.unit.function.arity =
            self.items(")", |this| this.name().map(|name| this.unit.locals.push(name)))?;
        self.block()?;
        let prototype = self.finish_function()?;
        self.emit(Op::Closure(prototype));
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        let locals = self.unit.locals.len();
        self.expect("{")?;
        while !self.accept("}") {
            self.nested(Self::statement)?;
        }
        self.pop_locals(self.unit.locals.len() - locals);
        Ok(())
    }

    fn pop_locals(&mut self, count: usize) {
        if count > 0 {
            self.unit.locals.truncate(self.unit.locals.len() - count);
            self.emit(Op::Pop(count));
        }
    }

    fn conditional(&mut self) -> Result<()> {
        self.expression()?;
        let skip = self.emit(Op::JumpUnless(0));
        self.block()?;
        let leave = self.emit(Op::Jump(0));
        self.patch(skip, Op::JumpUnless);
        if self.accept("else") {
            if self.accept("if") { self.nested(Self::conditional) } else { self.block() }?;
        }
        self.patch(leave, Op::Jump);
        Ok(())
    }

    fn while_loop(&mut self) -> Result<()> {
        let head = self.here();
        self.expression()?;
        let leave = self.emit(Op::JumpUnless(0));
        self.block()?;
        self.emit(Op::Jump(head));
        self.patch(leave, Op::JumpUnless);
        Ok(())
    }

    /// The iterator is a local with no name, and each round has a new variable for the item.
    fn for_loop(&mut self) -> Result<()> {
        let name = self.name()?;
        self.expect("in")?;
        self.expression()?;
        self.emit(Op::Iterate);
        let head = self.emit(Op::Next(0));
        self.unit.locals.extend(["", name]);
        self.block()?;
        self.pop_locals(1);
        self.emit(Op::Jump(head));
        self.patch(head, Op::Next);
        self.pop_locals(1);
        Ok(())
    }

    /// An assignment is compiled as a read, whose last instruction then becomes the write.
    fn assignment_or_expression(&mut self) -> Result<()> {
        self.expression()?;
        let mut last = Op::Pop(1);
        if self.accept("=") {
            last = match self.unit.function.code.pop() {
                Some((Op::Get(variable), _)) => Op::Set(variable),
                Some((Op::GetIndex, _)) => Op::SetIndex,
                _ => return Err("cannot assign to this".into()),
            };
            self.expression()?;
        }
        self.emit(last);
        self.expect(";")
    }
}
