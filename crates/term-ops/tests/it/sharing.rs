//! What is shared and not copied: arrays between threads, and binaries in a vectored write.

use std::io::{self, Write};

use runtime::Term;
use term_ops::{Context, IoVec, atomics, binary, counters, erlang};

use crate::{parse, spawn};

#[test]
fn threads_lose_no_addition() {
    let mut process = spawn();
    let runtime = process.runtime().clone();
    process.enter(|scope| {
        let cx = Context::new(scope);
        let array = atomics::new(&cx, 1u8.into(), Term::NIL).unwrap();
        let striped = counters::new(&cx, 2u8.into(), parse(scope, "[write_concurrency]")).unwrap();
        let both = scope.message(scope.tuple(&[array, striped]).unwrap()).unwrap();
        let count = || {
            runtime.spawn().unwrap().enter(|scope| {
                let (cx, one) = (Context::new(scope), Term::from(1u8));
                let [array, striped] = scope.term(&both).unwrap().as_array().unwrap();
                for _ in 0..1000 {
                    atomics::add_get(&cx, array, one, one).unwrap();
                    counters::sub(&cx, striped, one, one).unwrap();
                }
            })
        };
        std::thread::scope(|threads| (0..4).for_each(|_| drop(threads.spawn(count))));
        assert_eq!(atomics::get(&cx, array, 1u8.into()), Ok(4000u16.into()));
        assert_eq!(counters::get(&cx, striped, 1u8.into()), Ok((-4000i16).into()));
        counters::put(&cx, striped, 1u8.into(), 1u8.into()).unwrap();
        assert_eq!(counters::get(&cx, striped, 1u8.into()), Ok(1u8.into()));
        assert_eq!(counters::get(&cx, striped, 2u8.into()), Ok(0u8.into()));
    });
}

/// Takes 7 bytes at a time, and is interrupted before each.
struct Slow(Vec<u8>, bool);

impl Write for Slow {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 {
            Err(io::ErrorKind::Interrupted.into())
        } else {
            self.0.write(&bytes[..bytes.len().min(7)])
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_vectored_write_reads_long_binaries_in_place() {
    spawn().enter(|scope| {
        let (cx, long) = (Context::new(scope), scope.binary(&[9; 65]).unwrap());
        let iolist =
            scope.list_from_iter((0..100u8).map(|n| scope.list(&[n.into(), long]))).unwrap();
        let iovec = IoVec::new(&cx, iolist).unwrap();
        let in_place = long.as_bits().unwrap().as_bytes().unwrap();
        assert_eq!(iovec.slices().filter(|&slice| std::ptr::eq(slice, in_place)).count(), 100);
        let mut out = Slow(Vec::new(), false);
        iovec.write_to(&mut out).unwrap();
        assert_eq!(erlang::iolist_to_binary(&cx, iolist), Ok(scope.binary(&out.0).unwrap()));
        assert_eq!(iovec.write_to(&mut [0; 10][..]).unwrap_err().kind(), io::ErrorKind::WriteZero);
    });
}

#[test]
fn a_part_keeps_its_buffer_and_a_copy_does_not() {
    spawn().enter(|scope| {
        let (cx, whole) = (Context::new(scope), scope.binary(&[1; 1000]).unwrap());
        let part = binary::part(&cx, whole, 0u8.into(), 100u8.into()).unwrap();
        assert_eq!(binary::referenced_byte_size(&cx, part), Ok(1000u16.into()));
        let copy = binary::copy(&cx, part, 1u8.into()).unwrap();
        assert_eq!(binary::referenced_byte_size(&cx, copy), Ok(100u8.into()));
    });
}
