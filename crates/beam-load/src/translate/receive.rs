//! Selective receive.

use term_codegen::Value;

use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Label};
use crate::beam::opcode::Opcode::{self, *};
use crate::error::Result;

impl Translator<'_, '_> {
    pub(super) fn receive(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        match (opcode, operands) {
            (LoopRec, &[Label(empty), to]) => {
                let empty = self.block(empty);
                let message = self.b.receive_peek(empty);
                self.write(to, message)?;
            }
            (LoopRecEnd, &[Label(label)]) => {
                self.b.receive_skip();
                self.jump(label);
            }
            (RemoveMessage, []) => self.b.receive_remove(),
            (Wait, &[Label(label)]) => {
                let timeout = self.atom("infinity")?;
                self.wait(label, timeout)?;
                self.unreachable();
            }
            (WaitTimeout, &[Label(label), timeout]) => {
                let timeout = self.read(timeout)?;
                self.wait(label, timeout)?;
            }
            // A wait that has timed out has ended its receive, but `after 0` has no wait.
            (Timeout, []) if self.code.is(self.next.wrapping_sub(2), WaitTimeout) => {}
            (Timeout, []) => {
                let zero = self.b.small(0);
                self.b.sleep(zero);
            }
            (RecvMarkerReserve, &[to]) => {
                let marker = self.b.receive_mark();
                self.write(to, marker)?;
            }
            (RecvMarkerBind, &[marker, reference]) => {
                let (marker, reference) = (self.read(marker)?, self.read(reference)?);
                self.b.receive_bind(marker, reference);
            }
            (RecvMarkerUse, &[reference]) => {
                let reference = self.read(reference)?;
                self.b.receive_seek(reference);
            }
            _ => return Err(BAD_OPERANDS),
        }
        Ok(())
    }

    /// Goes to `label` when a message comes, and on once the time is up. A receive with no clauses
    /// looks at no message, and so only sleeps.
    fn wait(&mut self, label: u64, timeout: Value) -> Result<()> {
        let mut first = self.code.after(label)?..;
        if first
            .find(|&index| !self.code.is(index, Opcode::Label))
            .is_some_and(|index| self.code.is(index, LoopRec))
        {
            let timed_out = self.b.block(&[]);
            self.b.receive_wait(timeout, timed_out);
            self.jump(label);
            self.b.switch_to(timed_out);
        } else {
            self.b.sleep(timeout);
        }
        Ok(())
    }
}
