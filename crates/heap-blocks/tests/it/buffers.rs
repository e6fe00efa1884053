//! A buffer shows the bytes that were written to it, and no others.

use std::io::{self, ErrorKind, Read};

use heap_blocks::ByteBuffer;

/// A buffer on memory that last held `0xff`, where there is a cache.
fn reused(bytes: usize) -> ByteBuffer {
    ByteBuffer::with_capacity(bytes).unwrap().resize(bytes, 0xff).unwrap();
    ByteBuffer::with_capacity(bytes).unwrap()
}

struct ReadWith<F>(F);

impl<F: FnMut(&mut [u8]) -> io::Result<usize>> Read for ReadWith<F> {
    fn read(&mut self, spare: &mut [u8]) -> io::Result<usize> {
        self.0(spare)
    }
}

#[test]
fn it_behaves_like_a_vector() {
    fn property(steps: Vec<Result<Vec<u8>, (u16, u8)>>) {
        let (mut buffer, mut model) = (reused(256), Vec::new());
        for step in steps {
            match step {
                Ok(bytes) => {
                    buffer.extend_from_slice(&bytes).unwrap();
                    model.extend(bytes);
                }
                Err((length, value)) => {
                    buffer.resize(usize::from(length % 3000), value).unwrap();
                    model.resize(usize::from(length % 3000), value);
                }
            }
            assert_eq!(*buffer, model);
            assert!(buffer.capacity().is_power_of_two());
        }
    }
    testkit::check(200, 40, property as fn(_));
}

#[test]
fn filling_reads_in_place_up_to_the_capacity() {
    let source: Vec<u8> = (0..=250).cycle().take(150_000).collect();
    let mut buffer = ByteBuffer::with_capacity(140_000).unwrap();
    let start = buffer.as_raw();
    let mut rest = &source[..];
    assert_eq!(buffer.fill_from((&mut rest).take(10)).unwrap(), 10);
    assert_eq!(buffer.fill_from(&mut rest).unwrap(), 139_990);
    assert_eq!((buffer.as_raw(), rest.len()), (start, 10_000));
    assert!(*buffer == source[..140_000]);
}

#[test]
fn a_reader_that_lies_gets_and_leaves_only_zeros() {
    let mut buffer = reused(256);
    let liar = ReadWith(|spare: &mut [u8]| {
        assert_eq!(spare, [0; 256]);
        Ok(usize::MAX)
    });
    assert_eq!(buffer.fill_from(liar).unwrap(), 256);
    assert_eq!(*buffer, [0; 256]);
}

#[test]
fn filling_retries_an_interruption_and_keeps_what_came_before_an_error() {
    let mut script =
        [Ok(2), Err(ErrorKind::Interrupted), Ok(1), Err(ErrorKind::BrokenPipe)].into_iter();
    let reader = ReadWith(|spare: &mut [u8]| {
        spare.fill(7);
        Ok(script.next().unwrap()?)
    });
    let mut buffer = reused(256);
    assert_eq!(buffer.fill_from(reader).unwrap_err().kind(), ErrorKind::BrokenPipe);
    assert_eq!(*buffer, [7; 3]);
}

#[test]
#[cfg(all(target_os = "linux", not(termheap_no_cache)))]
fn at_most_eight_buffers_are_lent_and_each_comes_back() {
    let mut loans: Vec<_> = std::iter::from_fn(ByteBuffer::lent).take(20).collect();
    assert_eq!(loans.len(), 8);
    let first_byte = loans.pop().unwrap().as_raw();
    loans.extend(ByteBuffer::lent());
    assert_eq!(loans[7].as_raw(), first_byte);

    assert!(!loans[0].shrink_in_place(1 << 20) && loans[0].is_lent());
    assert!(loans[0].shrink_in_place(5 << 20) && !loans[0].is_lent());
    loans.extend(std::iter::from_fn(ByteBuffer::lent).take(20));
    assert_eq!(loans.len(), 9);
}
