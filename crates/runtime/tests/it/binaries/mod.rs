//! Bitstrings: slices, appends, the host's bytes, and what they are charged.

mod append;
mod model;
mod pressure;

use std::sync::Arc;

use runtime::{Binary, Bits, ByteBuffer, Error, Limit, Process, ProcessOptions, Result};
use runtime::{Runtime, RuntimeOptions, Term};

use crate::support::{in_every_mode, with_runtime};

const MB: usize = 1 << 20;

fn bytes(term: Term<'_>) -> &[u8] {
    term.as_bits().and_then(Bits::as_bytes).unwrap()
}

fn held(process: &Process) -> usize {
    process.stats().heap.off_heap_bytes
}

#[test]
fn a_binary_over_the_budget_is_refused_however_it_arrives() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(80 << 10))?;
        let large = vec![7; 4 * MB];
        let shared = runtime.binary_from_vec(large.clone())?;
        let message = runtime.message(|heap| heap.term(&shared))?;
        process.enter(|scope| -> Result<()> {
            let small = scope.binary(b"small")?;
            for made in [
                scope.binary(&large),
                scope.append(small, &large),
                scope.term(&shared),
                scope.term(&message),
            ] {
                assert!(matches!(made, Err(Error::LimitExceeded { limit: Limit::Heap, .. })));
            }
            Ok(())
        })?;
        assert_eq!(held(&process), 0);
        process.verify()
    });
}

#[test]
fn a_hundred_slices_of_one_binary_are_charged_as_one() {
    in_every_mode(|runtime| {
        let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
        sender.enter(|scope| {
            let whole = scope.binary(&vec![1; MB])?;
            (0..100)
                .try_for_each(|n| scope.send_to(receiver.pid(), scope.slice(whole, n * 100, 100)))
        })?;
        let _kept = receiver.enter(|scope| {
            scope.root(
                scope.list_from_iter(std::iter::from_fn(|| scope.mailbox().receive().transpose())),
            )
        })?;
        receiver.safepoint();
        let holdings = receiver.holdings()?;
        assert_eq!((held(&receiver), holdings.len(), holdings[0].cells), (MB, 1, 100));
        assert!(runtime.memory_bytes() < 2 * MB);
        Ok(())
    });
}

#[test]
fn a_slice_keeps_its_buffer_only_if_it_is_over_64_bytes() {
    in_every_mode(|runtime| {
        for (len, kept) in [(64, 0), (65, MB)] {
            let mut process = runtime.spawn()?;
            let root = process
                .enter(|scope| scope.root(scope.slice(scope.binary(&vec![9; MB])?, 1000, len)))?;
            process.collect()?;
            assert_eq!(held(&process), kept);
            assert_eq!(
                process.enter(|scope| scope.get(&root).map(|slice| bytes(slice).to_vec()))?,
                vec![9; len]
            );
        }
        Ok(())
    });
}

#[test]
fn a_slice_outside_the_bitstring_is_an_error() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let huge = [usize::MAX, usize::MAX - 7, usize::MAX / 8 + 1, usize::MAX / 2 + 1];
            for binary in [scope.binary(b"")?, scope.binary(&[0; 10])?, scope.binary(&[0; 100])?] {
                let edges = huge.into_iter().chain([801]);
                for (offset, len) in edges.flat_map(|n| [(n, 0), (0, n), (8, n), (n, 8), (n, n)]) {
                    for slice in
                        [scope.slice(binary, offset, len), scope.slice_bits(binary, offset, len)]
                    {
                        assert!(matches!(slice, Err(Error::OutOfRange { .. })), "{offset}, {len}");
                    }
                }
                assert!(bytes(scope.slice(binary, bytes(binary).len(), 0)?).is_empty());
            }
            for wrong in [scope.slice(Term::NIL, 0, 0), scope.append(scope.float(1.0)?, b"")] {
                assert_eq!(wrong, Err(Error::WrongType { expected: "a bitstring" }));
            }
            Ok(())
        })
    });
}

#[test]
fn the_hosts_bytes_go_in_and_come_out_with_no_copy() {
    static STATIC: [u8; 200] = [3; 200];
    in_every_mode(|runtime| {
        let (vec, owner) = (vec![3; 200], Arc::<[u8]>::from([3; 200]));
        let mut file = ByteBuffer::with_capacity(200)?;
        file.fill_from(&STATIC[..]).unwrap();
        for (start, binary) in [
            (vec.as_ptr(), runtime.binary_from_vec(vec)?),
            (file.as_ptr(), runtime.binary_from_buffer(file)?),
            (STATIC.as_ptr(), runtime.binary_from_owner(&STATIC)?),
            (owner.as_ptr(), runtime.binary_from_owner(owner.clone())?),
        ] {
            let mut process = runtime.spawn()?;
            let root =
                process.enter(|scope| scope.root(scope.slice(scope.term(binary)?, 100, 100)))?;
            process.safepoint();
            let out: Binary = process.enter(|scope| {
                assert_eq!(bytes(scope.append(scope.get(&root)?, b"!")?).len(), 101);
                scope.get(&root)?.to()
            })?;
            drop(process);
            let out = out.as_bytes().unwrap();
            assert_eq!((out.as_ptr(), out), (start.wrapping_add(100), &STATIC[100..]));
        }
        assert_eq!(Arc::strong_count(&owner), 1);
        Ok(())
    });
}

#[test]
fn refused_bytes_are_given_back_and_a_foreign_binary_is_refused() {
    with_runtime(RuntimeOptions::default().max_memory_bytes(MB), |runtime| {
        let rejected = runtime.binary_from_vec(vec![5; 2 * MB]).unwrap_err();
        assert!(matches!(rejected.error, Error::LimitExceeded { limit: Limit::Memory, .. }));
        let foreign = Runtime::new(RuntimeOptions::default())?.binary_from_vec(rejected.value)?;
        assert_eq!(foreign.as_bytes(), Some(&vec![5; 2 * MB][..]));
        assert_eq!(
            runtime.spawn()?.enter(|scope| scope.term(&foreign).map(drop)),
            Err(Error::WrongOwner)
        );
        Ok(())
    });
}
