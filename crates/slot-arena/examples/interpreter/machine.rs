//! The roots and the instruction loop.
//!
//! The one safepoint is before each instruction, where all that is live can be reached from
//! [`Roots`]. Within an instruction nothing is collected, so it can keep handles in Rust locals.

use std::io::Write;

use slot_arena::{Handle, Heap, impl_trace};

use crate::Result;
use crate::builtins::Builtin;
use crate::code::{Op, Program, Variable};
use crate::objects::{Closure, Function, Map, Upvalue, Value};

const STACK_SLOTS: usize = 65_536;

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub(crate) closure: Handle<Closure>,
    function: Handle<Function>,
    /// The stack slot of local 0.
    pub(crate) base: usize,
    next_op: usize,
}
impl_trace!(struct Frame { closure, function, .. });

pub(crate) struct Roots {
    pub(crate) stack: Vec<Value>,
    globals: Vec<Option<Value>>,
    frames: Vec<Frame>,
    pub(crate) prototypes: Vec<Handle<Function>>,
    /// Each open upvalue after its stack slot, lowest first.
    pub(crate) open_upvalues: Vec<(usize, Handle<Upvalue>)>,
}
impl_trace!(struct Roots { stack, globals, frames, prototypes, open_upvalues });

pub(crate) struct Machine<'a> {
    pub(crate) heap: &'a mut Heap,
    pub(crate) roots: Roots,
    pub(crate) output: &'a mut dyn Write,
    global_names: Vec<String>,
}

impl<'a> Machine<'a> {
    /// A machine about to run the top level of `program`.
    pub(crate) fn new(
        Program { prototypes, global_names }: Program,
        heap: &'a mut Heap,
        output: &'a mut dyn Write,
    ) -> Result<Machine<'a>> {
        let function = *prototypes.last().ok_or("the program has no code")?;
        let closure = heap.alloc(Closure { function, upvalues: Vec::new() })?;
        let mut stack = Vec::with_capacity(STACK_SLOTS);
        stack.push(Value::Closure(closure));
        let globals = global_names.iter().map(|name| Builtin::named(name).map(Value::Builtin));
        let roots = Roots {
            stack,
            globals: globals.collect(),
            frames: vec![Frame { closure, function, base: 0, next_op: 0 }],
            prototypes,
            open_upvalues: Vec::new(),
        };
        Ok(Machine { heap, roots, output, global_names })
    }

    pub(crate) fn run(&mut self) -> Result<()> {
        loop {
            self.heap.safepoint(&self.roots);
            let Some(frame) = self.roots.frames.last_mut() else { return Ok(()) };
            let (op, line) = self.heap.get(frame.function)?.code[frame.next_op];
            frame.next_op += 1;
            let frame = *frame;
            self.step(op, frame).map_err(|error| format!("line {line}: {error}"))?;
        }
    }

    fn step(&mut self, op: Op, frame: Frame) -> Result<()> {
        let result = match op {
            Op::Constant(index) => self.heap.get(frame.function)?.constants[index],
            Op::Get(variable) => *self.variable(variable, frame)?,
            Op::Set(variable) => return self.assign(variable, frame),
            Op::DefineGlobal(index) => {
                self.roots.globals[index] = Some(self.pop()?);
                return Ok(());
            }
            Op::Pop(count) => return self.cut_stack(self.roots.stack.len() - count),
            Op::Binary(operator) => {
                let (right, left) = (self.pop()?, self.pop()?);
                self.operate(operator, left, right)?
            }
            Op::List(count) => {
                let items = self.pop_many(count);
                Value::List(self.heap.alloc(items)?)
            }
            Op::Map(count) => self.make_map(count)?,
            Op::GetIndex => {
                let (index, collection) = (self.pop()?, self.pop()?);
                self.get_index(collection, index)?
            }
            Op::SetIndex => {
                let (value, index, collection) = (self.pop()?, self.pop()?, self.pop()?);
                return self.set_index(collection, index, value);
            }
            Op::Closure(prototype) => self.make_closure(prototype, frame)?,
            Op::Call(arguments) => return self.call(arguments),
            Op::Return => {
                let result = self.pop()?;
                self.cut_stack(frame.base)?;
                self.roots.frames.pop();
                result
            }
            Op::Jump(target) => return self.jump(target),
            Op::JumpUnless(target) => {
                return if self.pop()?.is_true() { Ok(()) } else { self.jump(target) };
            }
            Op::Iterate => {
                let collection = self.pop()?;
                self.iterate(collection)?
            }
            Op::Next(end) => match self.next_item(self.roots.stack[self.roots.stack.len() - 1])? {
                Some(item) => item,
                None => return self.jump(end),
            },
        };
        self.push(result)
    }

    fn push(&mut self, value: Value) -> Result<()> {
        if self.roots.stack.len() == STACK_SLOTS {
            return Err("stack overflow".into());
        }
        self.roots.stack.push(value);
        Ok(())
    }

    fn pop(&mut self) -> Result<Value> {
        Ok(self.roots.stack.pop().ok_or("stack underflow")?)
    }

    fn pop_many(&mut self, count: usize) -> Vec<Value> {
        self.roots.stack.split_off(self.roots.stack.len() - count)
    }

    fn jump(&mut self, target: usize) -> Result<()> {
        self.roots.frames.last_mut().ok_or("no function is running")?.next_op = target;
        Ok(())
    }

    fn variable(&mut self, variable: Variable, frame: Frame) -> Result<&mut Value> {
        match variable {
            Variable::Local(slot) => Ok(&mut self.roots.stack[frame.base + slot]),
            Variable::Upvalue(index) => self.upvalue(self.heap.get(frame.closure)?.upvalues[index]),
            Variable::Global(index) => self.roots.globals[index]
                .as_mut()
                .ok_or_else(|| format!("`{}` is not defined", self.global_names[index]).into()),
        }
    }

    fn assign(&mut self, variable: Variable, frame: Frame) -> Result<()> {
        *self.variable(variable, frame)? = self.pop()?;
        Ok(())
    }

    fn make_map(&mut self, count: usize) -> Result<Value> {
        let map = Value::Map(self.heap.alloc(Map::new())?);
        for entry in self.pop_many(2 * count).chunks(2) {
            self.set_index(map, entry[0], entry[1])?;
        }
        Ok(map)
    }

    fn call(&mut self, arguments: usize) -> Result<()> {
        let base = self.roots.stack.len() - arguments - 1;
        match self.roots.stack[base] {
            Value::Closure(closure) => {
                let function = self.heap.get(closure)?.function;
                let arity = self.heap.get(function)?.arity;
                if arity != arguments {
                    return Err(format!("expected {arity} arguments, not {arguments}").into());
                }
                self.roots.frames.push(Frame { closure, function, base, next_op: 0 });
            }
            Value::Builtin(builtin) => {
                let arguments = self.pop_many(arguments);
                self.roots.stack[base] = self.call_builtin(builtin, &arguments)?;
            }
            _ => return Err("only a function can be called".into()),
        }
        Ok(())
    }
}
