//! A module in a runtime: its atoms and literals, and the functions and closures named so far.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use runtime::{Atom, FunDefinition, FunOrigin, Literal, Scope, Term};
use term_codec::etf::Decoder;
use term_codegen::FunctionId;

use super::records::Declaration;
use super::registry::{Registry, Source, locked};
use crate::beam::Beam;
use crate::beam::input::{Input, Operand};
use crate::error::{Error, Result, entry, push};

pub(crate) struct Module {
    pub(crate) beam: Arc<Beam>,
    /// The first is its name.
    pub(crate) atoms: Vec<Atom>,
    pub(crate) literals: Vec<Literal>,
    /// The index of each exported function.
    pub(crate) exports: HashMap<(Atom, u8), usize>,
    locals: Mutex<HashMap<usize, FunctionId>>,
    closures: Mutex<HashMap<u64, Closure>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Closure {
    pub(crate) id: FunctionId,
    pub(crate) definition: FunDefinition,
    pub(crate) captured: u8,
}

impl Module {
    /// Makes all its atoms and literals, since a program can ask whether an atom exists.
    pub(crate) fn new(beam: Beam, scope: &Scope<'_>) -> Result<Module> {
        let (mut atoms, mut decoder) = (Vec::new(), Decoder::new());
        beam.atoms.iter().try_for_each(|name| push(&mut atoms, scope.runtime().atom(name)?))?;
        let literals = beam.literals(|bytes| match decoder.decode(scope, bytes) {
            Ok(term) => Ok(scope.literal(term)?),
            Err(error) => Err(error.exhaustion().map_or(Error::Literal(error), Error::Runtime)),
        })?;
        let exported = beam.functions.iter().zip(0..).filter(|pair| pair.0.is_exported);
        let exports = exported.map(|(it, index)| ((atoms[it.name], it.arity), index)).collect();
        let (locals, closures) = Default::default();
        Ok(Module { beam: Arc::new(beam), atoms, literals, exports, locals, closures })
    }

    /// What a call of one of its labels reaches.
    pub(crate) fn function(&self, registry: &Registry, label: u64) -> Result<(FunctionId, Source)> {
        let index = self.beam.function_at(label)?;
        let function = &self.beam.functions[index];
        let (module, name, arity) = (self.atoms[0], self.atoms[function.name], function.arity);
        if function.is_exported || registry.provided(module, name, arity).is_some() {
            return registry.export(module, name, arity).map(|export| (export.id, export.source));
        }
        let mut locals = locked(self.locals.lock());
        let known = locals.get(&index).copied();
        let id = known.map_or_else(|| registry.local((module, name, arity), index), Ok)?;
        locals.insert(index, id);
        Ok((id, Source::Module))
    }

    /// The closure with this place in its table.
    pub(crate) fn closure(&self, registry: &Registry, place: u64) -> Result<Closure> {
        let mut closures = locked(self.closures.lock());
        if let Some(&closure) = closures.get(&place) {
            return Ok(closure);
        }
        let lambda = entry(&self.beam.lambdas, place)?;
        let function = &self.beam.functions[self.beam.function_at(lambda.label)?];
        let arity = function.arity.checked_sub(lambda.captured);
        let arity =
            arity.ok_or(Error::Damaged("a closure captures more than its function takes"))?;
        let (id, _) = self.function(registry, lambda.label)?;
        let origin = FunOrigin {
            index: lambda.index,
            old_index: lambda.index,
            old_uniq: lambda.old_uniq,
            uniq: self.beam.md5(),
            captured: lambda.captured.into(),
        };
        let (module, name) = (self.atoms[0], self.atoms[function.name]);
        let runtime = registry.engine.runtime();
        let definition =
            runtime.define_fun_with_origin(module, name, arity, id.host_word(), origin)?;
        Ok(*closures.entry(place).or_insert(Closure { id, definition, captured: lambda.captured }))
    }

    /// The term of an operand that is a constant.
    pub(crate) fn constant<'h>(&self, scope: &Scope<'h>, operand: Operand<'_>) -> Result<Term<'h>> {
        Ok(match operand {
            Operand::Nil => Term::NIL,
            Operand::Atom(index) => scope.term(*entry(&self.atoms, index)?)?,
            Operand::Literal(index) => scope.term(*entry(&self.literals, index)?)?,
            Operand::Integer(value) => scope.integer(value)?,
            Operand::Number(value) => scope.term(value)?,
            Operand::BigInteger(bytes) => {
                let is_negative = bytes[0] >= 0x80;
                let mut magnitude: Vec<u8> = bytes.iter().rev().copied().collect();
                let mut carry = true;
                for byte in magnitude.iter_mut().filter(|_| is_negative) {
                    (*byte, carry) = (!*byte).overflowing_add(carry.into());
                }
                scope.integer_from_bytes(is_negative, &magnitude)?
            }
            _ => return Err(Error::Damaged("an operand is not a term")),
        })
    }

    /// Its native records. Each is stored as an instruction: a name, whether it is exported, and the
    /// name and default of each field.
    pub(crate) fn records(&self, scope: &Scope<'_>) -> Result<Vec<(Atom, Declaration)>> {
        let Some(mut input) = self.beam.chunk(b"Recs").map(Input) else { return Ok(Vec::new()) };
        let (_version, count, _fields) = (input.u32()?, input.u32()?, input.u32()?);
        let atom = |operand| Ok::<_, Error>(scope.atom_handle(self.constant(scope, operand)?)?);
        input.items(count, |input| {
            let (mut operands, mut fields) = (Vec::new(), Vec::new());
            input.instruction(&mut operands)?;
            let [name, is_exported, ref pairs @ ..] = operands[..] else {
                return Err(Error::Damaged("the definition of a record is malformed"));
            };
            for &[field, default] in pairs.as_chunks().0 {
                let default = match default {
                    Operand::Number(_) => None,
                    _ => Some(scope.literal(self.constant(scope, default)?)?),
                };
                push(&mut fields, (atom(field)?, default))?;
            }
            let (name, is_exported) =
                (atom(name)?, self.constant(scope, is_exported)? == Term::TRUE);
            let names: Vec<Atom> = fields.iter().map(|field| field.0).collect();
            let definition =
                scope.runtime().define_record(self.atoms[0], name, is_exported, &names)?;
            Ok((name, Declaration { definition, is_exported, fields }))
        })
    }
}
