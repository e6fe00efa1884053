//! References, resources, atomics, ports and the identifiers of other nodes.

use std::ffi::c_void;

use runtime::{Atomics, ExternalId, ReferenceNumbers, Resource, View, raw};
use term_abi::Word;
use term_abi::layout::external;

use super::results::{hand_over, term_of};
use crate::arguments::{Foreign, Given, In, Out, Weighed, th_release};
use crate::context::answer;
use crate::status::{failure, wrong_type};
use crate::th_process;
use crate::th_status::{self, TH_BAD_ARGUMENT};

/// A pid, port or reference of another node.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct th_external {
    /// `TH_EXTERNAL_PID`, `TH_EXTERNAL_PORT` or `TH_EXTERNAL_REFERENCE`.
    pub kind: usize,
    /// The node's name, an atom.
    pub node: Word,
    /// Which incarnation of the node.
    pub creation: u32,
    /// How many numbers it has: 2 for a pid or a port, and 1 to 5 for a reference.
    pub count: u32,
    /// Its numbers, least significant first.
    pub numbers: [u32; 5],
}

exports!(
    /// A reference that equals no other.
    fn th_make_reference(process: *mut th_process, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(scope.new_reference()?.to_word()))
    }

    /// The number that a reference of this runtime compares, prints and encodes by.
    fn th_get_reference(process: *mut th_process, term: Given, out: Out<u64>) -> th_status {
        answer(process, out, |scope| match term.term(scope)?.view() {
            View::Reference(reference) => Ok(reference.number()),
            _ => Err(wrong_type("a reference")),
        })
    }

    /// A new reference that holds `data`, and charges each process that has it `bytes`. When its last copy
    /// dies, `release` is called unless it is null. After an error the data is still yours. `tag` is any
    /// number that stands for the type of the data, such as the address of a static variable.
    fn th_make_resource(
        process: *mut th_process,
        tag: usize,
        (data, bytes, release): Weighed,
        out: Out<Word>,
    ) -> th_status {
        let (data, bytes) = data.split();
        hand_over(process, data, out, |scope, foreign| {
            term_of(scope, scope.runtime().resource((tag, foreign), bytes))
        })
    }

    /// The data of a reference that `th_make_resource` made with this tag.
    fn th_get_resource(
        process: *mut th_process,
        term: Given,
        tag: usize,
        out: Out<*mut c_void>,
    ) -> th_status {
        answer(process, out, |scope| {
            match &*term.term(scope)?.to::<Resource<(usize, Foreign)>>()? {
                (made_with, foreign) if *made_with == tag => Ok(foreign.data()),
                _ => Err(wrong_type("a resource with that tag")),
            }
        })
    }

    /// A new reference that holds `count` atomic integers, all 0. Its copies in other processes share them.
    fn th_make_atomics(process: *mut th_process, count: usize, out: Out<Word>) -> th_status {
        answer(process, out, |scope| term_of(scope, scope.runtime().atomics(count)))
    }

    /// The integers of a reference that `th_make_atomics` made. They stay at this address while a copy of
    /// it lives. Use them only atomically, as `_Atomic uint64_t`; they are aligned to 8 bytes.
    fn th_get_atomics(
        process: *mut th_process,
        term: Given,
        integers: Out<*mut u64>,
        count: Out<usize>,
    ) -> th_status {
        answer(process, count, |scope| {
            let atomics: Resource<Atomics> = term.term(scope)?.to()?;
            integers.checked()?.write(atomics.as_ptr().cast_mut().cast());
            Ok(atomics.len())
        })
    }

    /// A new port, to which the host gives a meaning.
    fn th_make_port(process: *mut th_process, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(scope.term(scope.runtime().new_port()?)?.to_word()))
    }

    /// A pid, port or reference of another node.
    fn th_make_external(
        process: *mut th_process,
        external: In<th_external>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| {
            let th_external { kind, node, creation, count, numbers } = *external.get()?;
            let id = match (kind, count) {
                (external::PID, 2) => ExternalId::Pid { id: numbers[0], serial: numbers[1] },
                (external::PORT, 2) => {
                    ExternalId::Port(u64::from(numbers[1]) << 32 | u64::from(numbers[0]))
                }
                (external::REFERENCE, _)
                    if let Some(numbers) =
                        numbers.get(..count as usize).and_then(ReferenceNumbers::new) =>
                {
                    ExternalId::Reference(numbers)
                }
                _ => {
                    return Err(failure(
                        TH_BAD_ARGUMENT,
                        "no identifier is of that kind and count",
                    ));
                }
            };
            // SAFETY: the field is a term that the caller passes with this process.
            let node = unsafe { raw::term(scope, node) }?;
            Ok(scope.external(node, creation, id)?.to_word())
        })
    }

    /// Describes a pid, port or reference of another node.
    fn th_get_external(process: *mut th_process, term: Given, out: Out<th_external>) -> th_status {
        answer(process, out, |scope| {
            let unknown = || wrong_type("an identifier of another node");
            let View::External(it) = term.term(scope)?.view() else { return Err(unknown()) };
            let (kind, count, numbers) = match it.id() {
                ExternalId::Pid { id, serial } => (external::PID, 2, [id, serial, 0, 0, 0]),
                ExternalId::Port(id) => {
                    (external::PORT, 2, [id as u32, (id >> 32) as u32, 0, 0, 0])
                }
                ExternalId::Reference(numbers) => {
                    let numbers = numbers.as_slice();
                    let padded = std::array::from_fn(|index| *numbers.get(index).unwrap_or(&0));
                    (external::REFERENCE, numbers.len() as u32, padded)
                }
                _ => return Err(unknown()),
            };
            Ok(th_external {
                kind,
                node: it.node().to_word(),
                creation: it.creation(),
                count,
                numbers,
            })
        })
    }
);
