//! References, resources, ports and the identifiers of other nodes.

use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::Shared;
use runtime::{ExternalId, ReferenceNumbers, Scope, View, raw};
use term_abi::Word;
use term_abi::layout::external;

use super::term_of;
use crate::context::answer;
use crate::pointers::checked;
use crate::status::{Result, failure, wrong_type};
use crate::th_process;
use crate::th_status::{self, TH_BAD_ARGUMENT};

/// Frees what the caller handed over. It is called once, on the thread that lets go last.
pub type th_release = Option<unsafe extern "C" fn(data: *mut c_void)>;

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

/// The caller's data, which is released only if the call that handed it over succeeded.
#[derive(Clone)]
pub(super) struct Foreign(Shared<Handed>);

struct Handed {
    data: *mut c_void,
    release: th_release,
    accepted: AtomicBool,
}

// SAFETY: the contract lets any thread release the data, and nothing else is done with it.
unsafe impl Send for Handed {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handed {}

impl Drop for Handed {
    fn drop(&mut self) {
        if let Some(release) = self.release.filter(|_| *self.accepted.get_mut()) {
            // SAFETY: the caller handed the data over with this function, and this is the one call.
            unsafe { release(self.data) };
        }
    }
}

/// [`answer`] with a term that owns `data`. After an error the data is still the caller's.
pub(super) unsafe fn hand_over(
    process: *mut th_process,
    (data, release): (*mut c_void, th_release),
    out: *mut Word,
    build: impl FnOnce(&Scope<'_>, Foreign) -> Result<Word>,
) -> th_status {
    // A short binary keeps no owner, and `out` may lie in what `release` frees.
    let mut kept = None;
    answer(process, out, |scope| {
        let foreign =
            kept.insert(Foreign(Shared::new(Handed { data, release, accepted: false.into() })?));
        build(scope, foreign.clone()).inspect(|_| foreign.0.accepted.store(true, Relaxed))
    })
}

/// A reference that equals no other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_reference(process: *mut th_process, out: *mut Word) -> th_status {
    answer(process, out, |scope| Ok(scope.new_reference()?.to_word()))
}

/// The number that a reference of this runtime compares, prints and encodes by.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_reference(
    process: *mut th_process,
    term: Word,
    out: *mut u64,
) -> th_status {
    answer(process, out, |scope| match raw::term(scope, term)?.view() {
        View::Reference(reference) => Ok(reference.number()),
        _ => Err(wrong_type("a reference")),
    })
}

/// A new reference that holds `data`, and charges each process that has it `bytes`. When its last copy
/// dies, `release` is called unless it is null. After an error the data is still yours. `tag` is any
/// number that stands for the type of the data, such as the address of a static variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_resource(
    process: *mut th_process,
    tag: usize,
    data: *mut c_void,
    bytes: usize,
    release: th_release,
    out: *mut Word,
) -> th_status {
    hand_over(process, (data, release), out, |scope, foreign| {
        term_of(scope, scope.runtime().resource((tag, foreign), bytes))
    })
}

/// The data of a reference that `th_make_resource` made with this tag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_resource(
    process: *mut th_process,
    term: Word,
    tag: usize,
    out: *mut *mut c_void,
) -> th_status {
    answer(process, out, |scope| {
        match &*raw::term(scope, term)?.to::<runtime::Resource<(usize, Foreign)>>()? {
            (made_with, foreign) if *made_with == tag => Ok(foreign.0.data),
            _ => Err(wrong_type("a resource with that tag")),
        }
    })
}

/// A new port, to which the host gives a meaning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_port(process: *mut th_process, out: *mut Word) -> th_status {
    answer(process, out, |scope| Ok(scope.term(scope.runtime().new_port()?)?.to_word()))
}

/// A pid, port or reference of another node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_external(
    process: *mut th_process,
    external: *const th_external,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        let th_external { kind, node, creation, count, numbers } = checked(external)?.read();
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
            _ => return Err(failure(TH_BAD_ARGUMENT, "no identifier is of that kind and count")),
        };
        Ok(scope.external(raw::term(scope, node)?, creation, id)?.to_word())
    })
}

/// Describes a pid, port or reference of another node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_external(
    process: *mut th_process,
    term: Word,
    out: *mut th_external,
) -> th_status {
    answer(process, out, |scope| {
        let unknown = || wrong_type("an identifier of another node");
        let View::External(it) = raw::term(scope, term)?.view() else { return Err(unknown()) };
        let (kind, count, numbers) = match it.id() {
            ExternalId::Pid { id, serial } => (external::PID, 2, [id, serial, 0, 0, 0]),
            ExternalId::Port(id) => (external::PORT, 2, [id as u32, (id >> 32) as u32, 0, 0, 0]),
            ExternalId::Reference(numbers) => {
                let numbers = numbers.as_slice();
                let padded = std::array::from_fn(|index| *numbers.get(index).unwrap_or(&0));
                (external::REFERENCE, numbers.len() as u32, padded)
            }
            _ => return Err(unknown()),
        };
        Ok(th_external { kind, node: it.node().to_word(), creation: it.creation(), count, numbers })
    })
}
