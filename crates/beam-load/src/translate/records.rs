//! Native records.

use term_codegen::{Block, Value};

use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Atom, Label, Nil};
use crate::beam::opcode::Opcode::{self, *};
use crate::error::Result;

impl Translator<'_, '_> {
    pub(super) fn records(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        let [Label(fail), ref operands @ ..] = *operands else { return Err(BAD_OPERANDS) };
        let (leaves, fail) = (self.cx.records, self.fail(fail));
        match (opcode, operands) {
            (IsNativeRecord, [_, _, _]) => {
                let args = self.read_all(operands)?;
                self.b.call_leaf(leaves.named, &args, fail);
            }
            (IsRecordAccessible, &[source, from]) => {
                let module = if self.name(from) == Some("external") { Nil } else { Atom(0) };
                let args = self.read_all(&[source, module])?;
                self.b.call_leaf(leaves.visible, &args, fail);
            }
            (GetRecordElements, &[source, ref pairs @ ..]) => {
                let record = self.read(source)?;
                self.write_each(pairs, |it, field| {
                    it.b.call_leaf(leaves.get, &[record, field], fail)
                })?;
            }
            (GetRecordField, &[source, id, field, to]) => {
                let (record, field) = (self.read(source)?, self.read(field)?);
                if self.name(id) != Some("_") {
                    let [module, name] = self.record_name(id)?;
                    self.b.call_leaf(leaves.named, &[record, module, name], fail);
                }
                if self.name(id).is_none() {
                    let nil = self.b.nil();
                    self.b.call_leaf(leaves.visible, &[record, nil], fail);
                }
                let value = self.b.call_leaf(leaves.get, &[record, field], fail);
                self.write(to, value)?;
            }
            (PutRecord, &[id, source, to, _live, ref changes @ ..]) => {
                let changes = self.read_all(changes)?;
                let changes = self.b.tuple(&changes);
                let record = if source == Nil {
                    self.create_record(id, changes, fail)?
                } else {
                    let old = self.read(source)?;
                    self.b.call_leaf(leaves.update, &[old, changes], fail)
                };
                self.write(to, record)?;
            }
            _ => return Err(BAD_OPERANDS),
        }
        Ok(())
    }

    /// The module and name, from a local name or a literal pair.
    fn record_name(&mut self, id: Operand<'_>) -> Result<[Value; 2]> {
        match self.constant(id)?.as_tuple() {
            Some(&[module, name]) => Ok([self.literal(module)?, self.literal(name)?]),
            _ => Ok([self.read(Atom(0))?, self.read(id)?]),
        }
    }

    fn create_record(
        &mut self,
        id: Operand<'_>,
        changes: Value,
        fail: Option<Block>,
    ) -> Result<Value> {
        let home = self.constant(id)?.as_tuple().and_then(|pair| pair.first()?.as_atom());
        let ([module, name], create) = (self.record_name(id)?, self.cx.records.create);
        let args = [module, name, self.b.boolean(home.is_none()), changes];
        let Some(home) = home else { return Ok(self.b.call_leaf(create, &args, fail)) };
        // If that fails, its module may not be loaded yet. Any call loads it.
        self.either(
            |it, no| Ok(it.b.call_leaf(create, &args, Some(no))),
            |it| {
                let key = it.atom("module")?;
                it.either(
                    |it, no| it.call_named(home, "module_info", &[key], Some(no)),
                    |_| Ok(key),
                )?;
                Ok(it.b.call_leaf(create, &args, fail))
            },
        )
    }
}
