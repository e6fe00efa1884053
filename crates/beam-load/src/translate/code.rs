//! The instructions of one function, decoded.

use std::ops::Range;

use hashbrown::HashMap;

use crate::beam::input::{Input, Operand};
use crate::beam::opcode::{Family, Opcode};
use crate::error::{Error, Result, push};

#[derive(Default)]
pub(super) struct Code<'a> {
    /// Each with its operands and its location. Of those that do nothing, only labels are kept.
    instructions: Vec<(Opcode, Range<usize>, u32)>,
    operands: Vec<Operand<'a>>,
    /// The index of the instruction after each label.
    labels: HashMap<u64, usize>,
}

impl<'a> Code<'a> {
    pub(super) fn read(mut input: Input<'a>) -> Result<Code<'a>> {
        let (mut code, mut location) = (Code::default(), 0);
        while !input.0.is_empty() {
            let start = code.operands.len();
            let opcode = input.instruction(&mut code.operands)?;
            match (opcode, &code.operands[start..]) {
                (Opcode::Line | Opcode::ExecutableLine, &[Operand::Number(line), ..])
                | (Opcode::DebugLine, &[_, Operand::Number(line), ..]) => location = line as u32,
                (Opcode::Label, &[Operand::Number(label)]) => {
                    code.labels.insert(label, code.len() + 1);
                }
                _ => {}
            }
            if opcode == Opcode::Label || opcode.family() != Family::Nothing {
                push(&mut code.instructions, (opcode, start..code.operands.len(), location))?;
            }
        }
        Ok(code)
    }

    pub(super) fn len(&self) -> usize {
        self.instructions.len()
    }

    pub(super) fn get(&self, index: usize) -> Option<(Opcode, &[Operand<'a>], u32)> {
        let (opcode, operands, location) = self.instructions.get(index)?;
        Some((*opcode, &self.operands[operands.clone()], *location))
    }

    pub(super) fn is(&self, index: usize, opcode: Opcode) -> bool {
        self.instructions.get(index).is_some_and(|instruction| instruction.0 == opcode)
    }

    pub(super) fn after(&self, label: u64) -> Result<usize> {
        self.labels.get(&label).copied().ok_or(Error::Damaged("a jump leaves its function"))
    }
}
