//! Checksums, the old hash function, and compression in one call.

use runtime::{Resource, Term, View};
use term_ops::Context;
use zlib_rs::adler32::{adler32, adler32_combine};
use zlib_rs::crc32::{crc32, crc32_combine};
use zlib_rs::{DeflateConfig, Inflate, InflateFlush, Status};

use super::table::{Cx, Fail, Result, badarg, require, rows};

/// zlib's numbers for the three wrappings of a stream.
const ZLIB: i32 = 15;
const RAW: i32 = -15;
const GZIP: i32 = 31;

rows! {
    |cx|
    "erlang" {
        "crc32"(data) = crc32(0, cx.bytes(data)?);
        "crc32"(start: u32, data) = crc32(start, cx.bytes(data)?);
        "crc32_combine"(first: u32, second: u32, len: u32) = crc32_combine(first, second, len.into());
        "adler32"(data) = adler32(1, cx.bytes(data)?);
        "adler32"(start: u32, data) = adler32(start, cx.bytes(data)?);
        "adler32_combine"(first: u32, second: u32, len: u32) = adler32_combine(first, second, len.into());
        "md5"(data) = cx.scope.binary(&md5::compute(cx.bytes(data)?).0)?;
        "md5_init"() = cx.node().runtime.resource(md5::Context::new(), size_of::<md5::Context>())?;
        "md5_update"(context: Resource<md5::Context>, data) = {
            let mut context = md5::Context::clone(&context);
            context.consume(cx.bytes(data)?);
            cx.node().runtime.resource(context, size_of::<md5::Context>())?
        };
        "md5_final"(context: Resource<md5::Context>) = cx.scope.binary(&md5::Context::clone(&context).finalize().0)?;
        "phash"(term, range: u64) = {
            require((1..=1 << 32).contains(&range))?;
            u64::from(phash(cx, term)?) % range + 1
        };
    }
    "zlib" {
        "compress"(data) = deflate(cx, data, ZLIB)?;
        "zip"(data) = deflate(cx, data, RAW)?;
        "gzip"(data) = deflate(cx, data, GZIP)?;
        "uncompress"(data) = inflate(cx, data, ZLIB)?;
        "unzip"(data) = inflate(cx, data, RAW)?;
        "gunzip"(data) = inflate(cx, data, GZIP)?;
    }
}

fn deflate<'h>(cx: &mut Cx<'_, 'h>, data: Term<'h>, window_bits: i32) -> Result<'h> {
    let (input, mut output) = (cx.bytes(data)?, Vec::new());
    // The bound allows for zlib's wrapping, and gzip's is 12 bytes longer.
    grow(&mut output, zlib_rs::compress_bound(input.len()) + 12)?;
    let (done, code) = zlib_rs::compress_slice(
        &mut output,
        input,
        DeflateConfig { window_bits, ..Default::default() },
    );
    if code != zlib_rs::ReturnCode::Ok {
        return Err(runtime::Error::OutOfMemory.into());
    }
    Ok(cx.scope.binary(done)?)
}

fn inflate<'h>(cx: &mut Cx<'_, 'h>, data: Term<'h>, window_bits: i32) -> Result<'h> {
    let (mut input, mut piece, mut output) = (cx.bytes(data)?, Vec::new(), cx.scope.binary(&[])?);
    let begin = || Inflate::new(window_bits > 0, window_bits.unsigned_abs() as u8);
    let (mut stream, damaged) = (begin(), Fail(term_codegen::Stop::error(cx.atom("data_error")?)));
    grow(&mut piece, 1 << 15)?;
    loop {
        let (read, written) = (stream.total_in(), stream.total_out());
        let status = stream.decompress(input, &mut piece, InflateFlush::NoFlush);
        input = &input[(stream.total_in() - read) as usize..];
        // The heap is charged as the result grows, so a small input cannot pass its limit.
        output = cx.scope.append(output, &piece[..(stream.total_out() - written) as usize])?;
        match status {
            Ok(Status::Ok) => {}
            Ok(Status::StreamEnd) if window_bits == GZIP && !input.is_empty() => stream = begin(),
            Ok(Status::StreamEnd) => return Ok(output),
            _ => return Err(damaged),
        }
    }
}

fn grow(bytes: &mut Vec<u8>, len: usize) -> runtime::Result<()> {
    bytes.try_reserve_exact(len)?;
    bytes.resize(len, 0);
    Ok(())
}

/// `erlang:phash/2` before its range, which decides the order of a `dict`. A pid, port, reference or fun
/// gets its `phash2`.
fn phash<'h>(cx: &mut Cx<'_, 'h>, term: Term<'h>) -> Result<'h, u32> {
    enum Next<'h> {
        Term(Term<'h>),
        Tail(Term<'h>),
        Mix(u32, u32),
    }
    const P: [u32; 15] = [
        0, 268440163, 268439161, 268435459, 268436141, 268438633, 268437017, 268438039, 268437511,
        268439627, 268440479, 268440577, 268440581, 268440593, 268440611,
    ];
    let mix = |hash: u32, prime: usize, value: u32| hash.wrapping_mul(P[prime]).wrapping_add(value);
    let (ops, range) = (Context::new(cx.scope), cx.term(1u64 << 32)?);
    let phash2 = |term| Result::Ok(term_ops::erlang::phash2(&ops, term, range)?.to::<u32>()?);
    let (mut hash, mut work) = (0, vec![Next::Term(term)]);
    while let Some(next) = work.pop() {
        cx.work += 1;
        work.try_reserve(2).map_err(runtime::Error::from)?;
        let term = match next {
            Next::Mix(prime, value) => {
                hash = mix(hash, prime as usize, value);
                continue;
            }
            Next::Tail(tail) if tail.as_cons().is_none() => {
                work.push(Next::Mix(8, 0));
                tail
            }
            Next::Term(term) | Next::Tail(term) => term,
        };
        if let Some((head, tail)) = term.as_cons() {
            work.extend([
                Next::Tail(tail),
                head.to::<u8>().map_or(Next::Term(head), |byte| Next::Mix(2, byte.into())),
            ]);
            continue;
        }
        hash = match term.view() {
            View::Nil => mix(hash, 3, 1),
            View::Integer(integer) => {
                let len = integer.magnitude_bits().max(1).div_ceil(32) * 4;
                let bytes = integer.magnitude_bytes().chain(std::iter::repeat(0)).take(len);
                let hash = bytes.fold(hash, |hash, byte| mix(hash, 2, byte.into()));
                mix(hash, if integer.is_negative() { 4 } else { 3 }, 0)
            }
            View::Float(float) => {
                let bits = (float + 0.0).to_bits();
                mix(hash, 6, (bits >> 32) as u32 ^ bits as u32)
            }
            View::Tuple(elements) => {
                work.try_reserve(elements.len() + 1).map_err(runtime::Error::from)?;
                work.push(Next::Mix(9, elements.len() as u32));
                work.extend(elements.iter().rev().copied().map(Next::Term));
                hash
            }
            View::Map(_) => mix(hash, 13, P[14].wrapping_add(phash2(term)?)),
            _ => match term.as_bits() {
                None => mix(hash, 1, phash2(term)?),
                Some(bits) => {
                    let (whole, odd) = (bits.bit_len() / 8, bits.bit_len() as u32 % 8);
                    let mut bytes = bits.bytes().map(u32::from);
                    hash = bytes.by_ref().take(whole).fold(hash, |hash, byte| mix(hash, 1, byte));
                    if odd > 0 {
                        hash = mix(
                            mix(hash, 1, bytes.next().ok_or_else(badarg)? >> (8 - odd)),
                            12,
                            odd,
                        );
                    }
                    mix(hash, 4, whole as u32)
                }
            },
        };
    }
    Ok(hash)
}
