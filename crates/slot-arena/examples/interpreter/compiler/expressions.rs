//! Expressions. Each leaves one value on the stack.

use super::Compiler;
use crate::Result;
use crate::code::{Op, Operator};
use crate::lexer::Token;
use crate::objects::Value;

/// From the loosest to the tightest.
const PRECEDENCE: [&[(&str, Operator)]; 3] = {
    use Operator::*;
    [
        &[("==", Equal), ("!=", NotEqual), ("<", Less), (">", Greater)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("%", Remainder)],
    ]
};

impl Compiler<'_, '_> {
    pub(super) fn expression(&mut self) -> Result<()> {
        self.nested(|this| this.operation(0))
    }

    fn operation(&mut self, level: usize) -> Result<()> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.calls_and_indexes() };
        self.operation(level + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|(symbol, _)| self.accept(symbol)) {
            self.operation(level + 1)?;
            self.emit(Op::Binary(operator));
        }
        Ok(())
    }

    fn calls_and_indexes(&mut self) -> Result<()> {
        self.operand()?;
        loop {
            if self.accept("(") {
                let arguments = self.items(")", Self::expression)?;
                self.emit(Op::Call(arguments));
            } else if self.accept("[") {
                self.expression()?;
                self.expect("]")?;
                self.emit(Op::GetIndex);
            } else {
                return Ok(());
            }
        }
    }

    fn operand(&mut self) -> Result<()> {
        match self.advance() {
            Token::Int(number) => self.constant(Value::Int(number)),
            Token::Symbol("nil") => self.constant(Value::Nil),
            Token::Symbol(word @ ("true" | "false")) => self.constant(Value::Bool(word == "true")),
            Token::Text(text) => {
                let string = self.heap.alloc(text.to_owned())?;
                self.constant(Value::String(string));
            }
            Token::Name(name) => {
                let variable = self.resolve(name);
                self.emit(Op::Get(variable));
            }
            Token::Symbol("fn") => self.function()?,
            Token::Symbol("-") => {
                self.constant(Value::Int(0));
                self.nested(Self::calls_and_indexes)?;
                self.emit(Op::Binary(Operator::Subtract));
            }
            Token::Symbol("(") => {
                self.expression()?;
                self.expect(")")?;
            }
            Token::Symbol("[") => {
                let items = self.items("]", Self::expression)?;
                self.emit(Op::List(items));
            }
            Token::Symbol("{") => {
                let entries = self.items("}", Self::entry)?;
                self.emit(Op::Map(entries));
            }
            _ => return Err("expected an expression".into()),
        }
        Ok(())
    }

    fn entry(&mut self) -> Result<()> {
        self.expression()?;
        self.expect(":")?;
        self.expression()
    }
}
