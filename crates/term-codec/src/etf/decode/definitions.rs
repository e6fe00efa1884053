//! The parts of funs and native records that come before their values.

use runtime::{FunDefinition, FunOrigin, RecordDefinition};

use super::{Context, Input, atoms, identifiers};
use crate::etf::{Cause, tag};

/// What an open fun or record is built with, once its values have been read.
#[derive(Clone, Copy)]
pub(super) enum Definition {
    Fun(FunDefinition),
    Record(RecordDefinition),
}

impl Context<'_, '_> {
    pub(super) fn export(&mut self, input: &mut Input<'_>) -> Result<FunDefinition, Cause> {
        self.admit_fun()?;
        let (module, name) = (self.atom_field(input)?, self.atom_field(input)?);
        let arity = u8::try_from(input.integer()?);
        let arity = arity.map_err(|_| Cause::Expected("an arity of 0 to 255"))?;
        let runtime = self.heap.runtime();
        let known = runtime.existing_export(module, name, arity);
        self.or_define(known, || runtime.declare_export(module, name, arity))
    }

    /// Reads a closure's or record's definition, after its tag, and says how many values follow.
    #[inline(never)]
    pub(super) fn open_definition(
        &mut self,
        tag: u8,
        input: &mut Input<'_>,
    ) -> Result<usize, Cause> {
        let (definition, values) =
            if tag == tag::RECORD { self.record(input) } else { self.closure(input) }?;
        self.definitions.try_reserve(1).map_err(Cause::no_memory)?;
        self.definitions.push(definition);
        Ok(values)
    }

    fn admit_fun(&self) -> Result<(), Cause> {
        if self.options.refuse_funs { Err(Cause::Fun) } else { Ok(()) }
    }

    fn closure(&mut self, input: &mut Input<'_>) -> Result<(Definition, usize), Cause> {
        self.admit_fun()?;
        let (_size, arity, uniq) = (input.u32()?, input.u8()?, input.array()?);
        let (index, captured, module) =
            (input.u32()?, input.count::<4>()?, self.atom_field(input)?);
        let (old_index, old_uniq) = (input.integer()?, input.integer()?);
        skip_creator(input)?;
        input.require(captured)?;
        let (runtime, origin) = (
            self.heap.runtime(),
            FunOrigin { index, old_uniq, old_index, uniq, captured: captured as u32 },
        );
        let definition = self.or_define(runtime.existing_fun(module, arity, origin), || {
            runtime.declare_fun(module, arity, origin)
        })?;
        Ok((Definition::Fun(definition), captured))
    }

    fn record(&mut self, input: &mut Input<'_>) -> Result<(Definition, usize), Cause> {
        let count = input.count::<4>()?;
        // A name takes two bytes or more, and a value one.
        input.require(count.saturating_mul(3))?;
        let exported = match input.u8()? {
            0 => false,
            1 => true,
            _ => return Err(Cause::Expected("a record's flags to be 0 or 1")),
        };
        let (module, name) = (self.atom_field(input)?, self.atom_field(input)?);
        self.heap.check_room(count).map_err(Cause::of)?;
        let mut fields = Vec::new();
        for _ in 0..count {
            fields.try_reserve(1).map_err(Cause::no_memory)?;
            fields.push(self.atom_field(input)?);
        }
        let runtime = self.heap.runtime();
        let known = runtime.existing_record(module, name, exported, &fields).map_err(Cause::of)?;
        let define = || runtime.define_record(module, name, exported, &fields);
        Ok((Definition::Record(self.or_define(known, define)?), count))
    }

    fn or_define<D>(
        &self,
        known: Option<D>,
        define: impl FnOnce() -> runtime::Result<D>,
    ) -> Result<D, Cause> {
        match known {
            Some(definition) => Ok(definition),
            None if self.options.existing_only => Err(Cause::NewDefinition),
            None => define().map_err(Cause::of),
        }
    }
}

/// A closure names the process that made it, which OTP no longer keeps either.
fn skip_creator(input: &mut Input<'_>) -> Result<(), Cause> {
    let tag @ (tag::PID | tag::NEW_PID) = input.u8()? else {
        return Err(Cause::Expected("the pid of a fun's creator"));
    };
    atoms::spelling(input.u8()?, input)?;
    let _id_and_serial = input.array::<8>()?;
    identifiers::creation(tag, input).map(drop)
}
