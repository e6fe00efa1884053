//! Captured variables. All closures that capture one variable share one upvalue.

use slot_arena::Handle;

use crate::Result;
use crate::code::Capture;
use crate::machine::{Frame, Machine};
use crate::objects::{Closure, Upvalue, Value};

impl Machine<'_> {
    pub(crate) fn make_closure(&mut self, prototype: usize, frame: Frame) -> Result<Value> {
        let function = self.roots.prototypes[prototype];
        let mut upvalues = Vec::new();
        for capture in self.heap.get(function)?.captures.clone() {
            upvalues.push(match capture {
                Capture::Local(slot) => self.open_upvalue(frame.base + slot)?,
                Capture::Upvalue(index) => self.heap.get(frame.closure)?.upvalues[index],
            });
        }
        Ok(Value::Closure(self.heap.alloc(Closure { function, upvalues })?))
    }

    fn open_upvalue(&mut self, slot: usize) -> Result<Handle<Upvalue>> {
        let open = &mut self.roots.open_upvalues;
        let place = open.partition_point(|&(other, _)| other < slot);
        if open.get(place).is_none_or(|&(other, _)| other != slot) {
            open.insert(place, (slot, self.heap.alloc(Upvalue::Open(slot))?));
        }
        Ok(open[place].1)
    }

    pub(crate) fn upvalue(&mut self, upvalue: Handle<Upvalue>) -> Result<&mut Value> {
        Ok(match self.heap.get_mut(upvalue)? {
            Upvalue::Open(slot) => &mut self.roots.stack[*slot],
            Upvalue::Closed(value) => value,
        })
    }

    /// Pops the stack down to `len`, moving each captured slot into its upvalue.
    pub(crate) fn cut_stack(&mut self, len: usize) -> Result<()> {
        while let Some((slot, upvalue)) = self.roots.open_upvalues.pop_if(|open| open.0 >= len) {
            *self.heap.get_mut(upvalue)? = Upvalue::Closed(self.roots.stack[slot]);
        }
        self.roots.stack.truncate(len);
        Ok(())
    }
}
