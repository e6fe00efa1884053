//! Appending in place changes no bitstring that exists.

use runtime::{Binary, Bits, Error, ProcessOptions, Result, RuntimeOptions, Scope, Term};
use testkit::fail_each_allocation;

use super::{bytes, held};
use crate::support::{in_every_mode, with_runtime};

/// 100 bytes of `a`, with room to grow.
fn appended<'h>(scope: &Scope<'h>) -> Result<Term<'h>> {
    scope.append(scope.binary(&[b'a'; 50])?, &[b'a'; 50])
}

fn low_bits(byte: &[u8; 1], len: usize) -> Bits<'_> {
    Bits::from(byte).slice(8 - len, len).unwrap()
}

#[test]
fn two_appends_to_one_binary_give_two_results() {
    in_every_mode(|runtime| {
        runtime.spawn()?.enter(|scope| {
            let base = appended(scope)?;
            let (c, d) = (scope.append(base, b"c")?, scope.append(base, b"d")?);
            assert_eq!((&bytes(c)[99..], &bytes(d)[99..]), (&b"ac"[..], &b"ad"[..]));
            assert_eq!(bytes(base), [b'a'; 100]);
            assert_eq!(bytes(c).as_ptr(), bytes(base).as_ptr(), "the first is in place");
            Ok(())
        })
    });
}

#[test]
fn no_copy_of_a_binary_may_append_in_place() {
    in_every_mode(|runtime| {
        runtime.spawn()?.enter(|scope| {
            let base = appended(scope)?;
            scope.send_to(scope.pid(), base)?;
            scope.persistent_terms().put(0, base)?;
            let copies = [
                scope.term(&scope.message(base)?)?,
                scope.term(scope.literal(base)?)?,
                scope.term(base.to::<Binary>()?)?,
                scope.persistent_terms().get(0)?.unwrap(),
                scope.mailbox().receive()?.unwrap(),
                base,
            ];
            let results: Vec<_> =
                (0..).zip(copies).map(|(n, copy)| scope.append(copy, &[n])).collect();
            for (n, result) in (0..).zip(results) {
                assert_eq!(bytes(result?)[99..], [b'a', n]);
            }
            Ok(())
        })
    });
}

#[test]
fn old_bytes_of_a_reused_buffer_do_not_show() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| scope.binary(&[0xff; 256]).map(drop))?;
        runtime.spawn()?.enter(|scope| {
            let one = scope.append_bits(appended(scope)?, low_bits(&[1], 1))?;
            assert_eq!(bytes(scope.append_bits(one, low_bits(&[1], 7))?)[100..], [129]);
            assert_eq!(one.as_bits().unwrap().bytes().last(), Some(128));
            Ok(())
        })
    });
}

#[test]
fn a_partial_byte_that_another_thread_can_read_is_not_written() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let base = appended(scope)?;
            let partial = scope.append_bits(base, low_bits(&[1], 1))?;
            let shared: Binary = partial.to()?;
            let reader = std::thread::spawn(move || (shared.as_bits().bytes().last(), shared));
            let whole = scope.append_bits(partial, low_bits(&[127], 7))?;
            assert_ne!(bytes(whole).as_ptr(), bytes(base).as_ptr());
            assert_eq!((reader.join().unwrap().0, bytes(whole)[100]), (Some(128), 255));
            Ok(())
        })
    });
}

#[test]
fn a_run_of_appends_moves_its_bytes_once_for_each_doubling() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        let root = process.enter(|scope| scope.root(appended(scope)))?;
        let mut starts = Vec::new();
        for n in 0..1000u64 {
            starts.push(process.enter(|scope| {
                let longer = scope.append(scope.get(&root)?, &n.to_be_bytes())?;
                scope.set(&root, longer).map(|()| bytes(longer).as_ptr().addr())
            })?);
            process.safepoint();
        }
        starts.dedup();
        assert_eq!(starts.len(), 6, "256 to 8,192 bytes");
        let all = process.enter(|scope| scope.get(&root).map(|all| bytes(all)[100..].to_vec()))?;
        assert!(all.into_iter().eq((0..1000u64).flat_map(u64::to_be_bytes)));
        Ok(())
    });
}

#[test]
fn spare_room_is_left_out_when_the_budget_refuses_it() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(100_000))?;
        process.enter(|scope| scope.append(scope.binary(b"")?, &[1; 70_000]).map(drop))?;
        assert_eq!(held(&process), 70_000);
        Ok(())
    });
}

#[test]
fn a_failed_append_changes_nothing_and_keeps_the_right_to_append() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        // The first fits the buffer, and the second needs a new one.
        for more in [&[b'b'; 8][..], &[b'b'; 400]] {
            let refusals = fail_each_allocation(
                || {
                    let mut process = runtime.spawn().unwrap();
                    let root = process.enter(|scope| scope.root(appended(scope))).unwrap();
                    // This leaves the block full, and unlike hibernating keeps the spare room.
                    process.collect().unwrap();
                    let heap = process.stats().heap;
                    let free = heap.block_words - heap.used_words;
                    process
                        .enter(|scope| scope.tuple(&vec![runtime::Term::NIL; free - 1]).map(drop))
                        .unwrap();
                    runtime::trim_caches();
                    ((process.stats().heap, runtime.memory_bytes()), process, root)
                },
                |(_, process, root)| {
                    process.enter(|scope| Ok(bytes(scope.append(scope.get(root)?, more)?).len()))
                },
                |(before, mut process, root), outcome, refused| {
                    if !refused {
                        return assert_eq!(outcome, Ok(100 + more.len()));
                    }
                    assert_eq!(outcome, Err(Error::OutOfMemory));
                    assert_eq!((process.stats().heap, runtime.memory_bytes()), before);
                    process.verify().unwrap();
                    process.enter(|scope| {
                        let base = scope.get(&root).unwrap();
                        let next = bytes(scope.append(base, b"c").unwrap());
                        assert_eq!(
                            (next.as_ptr(), &next[99..]),
                            (bytes(base).as_ptr(), &b"ac"[..])
                        );
                    });
                },
            );
            assert!(refusals > 0);
        }
        Ok(())
    });
}
