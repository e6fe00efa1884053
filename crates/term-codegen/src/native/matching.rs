//! Matching bitstrings inline.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use term_abi::layout::match_cell::{LIMIT, POSITION, SOURCE, WORDS};
use term_abi::layout::{heap_binary, refc_binary, sub_binary};
use term_abi::word::{self, BYTES};
use term_abi::{Class, Kind, Word};
use term_ops::bits::{Order, Segment};

use super::asm::{Asm, boxed};
use super::function::Writer;
use super::services::Otherwise;
use crate::form::builtin::Builtin;
use crate::form::{Inst, Value, segment};

const HEADER: Word = word::header(Kind::MatchCell, WORDS - 1);
pub(super) const SUB_HEADER: Word = word::header(Kind::SubBinary, sub_binary::WORDS - 1);
const KIND_MASK: Word = (1 << word::COUNT_SHIFT) - 1;
/// The most bits of an integer that is matched inline. It is then small.
const MAX_BITS: usize = 56;

/// The most bits of a slice that is a copy.
const COPIED_BITS: usize = 8 * heap_binary::MAX_BYTES;

/// How many bits a segment has.
#[derive(Clone, Copy)]
enum Extent {
    Fixed(usize),
    /// A term, times a unit of at most 256.
    Scaled(Value, usize),
    /// All that are left, which must be a multiple of this power of two.
    Rest(usize),
}

impl Writer<'_, '_> {
    /// That of a segment which matches whatever its bits are, and is skipped or taken as a bitstring.
    fn extent(&self, inst: &Inst, builtin: Builtin) -> Option<Extent> {
        let (code, size) = match (builtin, &inst.args[..]) {
            (Builtin::MatchRest, _) => return Some(Extent::Rest(1)),
            (Builtin::MatchSkip | Builtin::MatchTake, &[_, code, size]) => (code, size),
            _ => return None,
        };
        let constant = segment::constant(self.body, code, size);
        let code = usize::try_from(self.body.small(code)?).ok()?;
        let bits = match constant.unwrap_or(segment::join(code, segment::unit(code))) {
            Segment::All(unit) => return constant.and(unit.is_power_of_two().then_some(Extent::Rest(unit))),
            Segment::Unsigned(bits, _) | Segment::Signed(bits, _) if builtin == Builtin::MatchSkip => bits,
            Segment::Bits(bits) => bits,
            _ => return None,
        };
        match constant {
            Some(_) => (bits <= 1 << 32).then_some(Extent::Fixed(bits)),
            None => (bits <= 256).then_some(Extent::Scaled(size, bits)),
        }
    }

    /// The quick form of a match that gives a bitstring: all of its source, a copy of a few whole bytes, or a
    /// view of a buffer.
    pub(super) fn slice(&mut self, inst: &Inst, builtin: Builtin, otherwise: Otherwise) -> Option<ir::Value> {
        let extent = self.extent(inst, builtin)?;
        if builtin == Builtin::MatchSkip {
            return None;
        }
        let ([cell], done) = (self.args(inst), self.asm.block(1));
        let (position, end) = self.span(cell, extent, otherwise);
        let [source, limit] = [SOURCE, LIMIT].map(|index| self.asm.load(cell, boxed(index)));
        let (len, all) = (self.asm.b.ins().isub(end, position), self.asm.add(limit, -1));
        let is_whole = self.asm.b.ins().icmp(IntCC::Equal, len, all);
        self.asm.leave_if(is_whole, done, &[source]);
        let (header, short) = (self.asm.load(source, boxed(0)), self.asm.block(0));
        self.asm.require(len, IntCC::UnsignedGreaterThan, COPIED_BITS, short);
        let (original, start) = view(self.asm, source, header, position);
        let slice = self.sub_binary(original, start, len);
        self.asm.jump(done, &[slice]);

        self.asm.b.seal_block(short);
        self.asm.b.switch_to_block(short);
        let (address, skipped) = place(self.asm, source, position);
        let odd = self.asm.b.ins().bor(skipped, len);
        self.asm.require_tag(odd, 7, 0, otherwise.slow);
        let rounded = self.asm.add(len, (heap_binary::BYTES + 1) as isize * 64 - 1);
        let words = self.asm.b.ins().ushr_imm_u(rounded, 6);
        let (copy, write) = (self.allocate_counted(words), self.asm.word((write_copy as *const ()).expose_provenance()));
        let copy = self.asm.call_rust(write, &[copy, address, len]);
        self.asm.jump(done, &[copy]);
        self.asm.b.seal_block(done);
        let [result] = self.asm.enter(done);
        if builtin == Builtin::MatchTake {
            self.asm.store(cell, boxed(POSITION), end);
        }
        Some(result)
    }

    /// A new view of `len` bits from `offset` in the buffer of `original`.
    pub(super) fn sub_binary(&mut self, original: ir::Value, offset: ir::Value, len: ir::Value) -> ir::Value {
        let (cell, header) = (self.allocate(sub_binary::WORDS), self.asm.word(SUB_HEADER));
        let slots = [(0, header), (sub_binary::OFFSET, offset), (sub_binary::BITS, len), (sub_binary::ORIGINAL, original)];
        slots.into_iter().for_each(|(index, word)| self.asm.store(cell, (index * BYTES) as isize, word));
        self.asm.add(cell, word::TAG_BOXED as isize)
    }

    /// The quick form of a match, if it is one and has one.
    pub(super) fn matching(
        &mut self,
        inst: &Inst,
        builtin: Builtin,
        otherwise: Otherwise,
    ) -> Option<ir::Value> {
        let (slow, &cell) = (otherwise.slow, inst.args.first()?);
        let segment =
            inst.args.get(2).and_then(|&size| segment::constant(self.body, inst.args[1], size));
        Some(match (builtin, segment) {
            (Builtin::MatchStart, _) => self.start_match(inst, slow),
            (Builtin::MatchLeft | Builtin::MatchPosition | Builtin::MatchSeek, _) => {
                let cell = self.value(cell);
                let [position, limit] = self.open(cell, slow);
                self.asm.leave_unless(limit, slow, &[]);
                match builtin {
                    Builtin::MatchPosition => self.asm.tag(position),
                    Builtin::MatchLeft => {
                        let beyond = self.asm.b.ins().isub(limit, position);
                        let left = self.asm.add(beyond, -1);
                        self.asm.tag(left)
                    }
                    _ => {
                        self.require_smalls(&inst.args[1..], slow);
                        let wanted = self.value(inst.args[1]);
                        let wanted = self.asm.untag(wanted);
                        self.asm.require_that(wanted, IntCC::UnsignedLessThan, limit, slow);
                        self.asm.store(cell, boxed(POSITION), wanted);
                        cell
                    }
                }
            }
            (Builtin::MatchSkip, _) => {
                let (extent, cell) = (self.extent(inst, builtin)?, self.value(cell));
                let (_, end) = self.span(cell, extent, otherwise);
                self.asm.store(cell, boxed(POSITION), end);
                cell
            }
            (Builtin::MatchTake, Some(segment)) => {
                let (bits, order) = match segment {
                    Segment::Unsigned(bits, order) | Segment::Signed(bits, order) => (bits, order),
                    Segment::Utf8 => (8, Order::Big),
                    _ => return None,
                };
                let cell = (matches!(bits, 1..8)
                    || bits.is_multiple_of(8) && (8..=MAX_BITS).contains(&bits))
                .then(|| self.value(cell))?;
                let (position, end) = self.span(cell, Extent::Fixed(bits), otherwise);
                let mut value = self.field(cell, position, bits, order, slow);
                if segment == Segment::Utf8 {
                    self.asm.require(value, IntCC::UnsignedLessThan, 0x80, slow);
                } else if matches!(segment, Segment::Signed(..)) {
                    let top = self.asm.b.ins().ishl_imm_u(value, 64 - bits as i64);
                    value = self.asm.b.ins().sshr_imm_u(top, 64 - bits as i64);
                }
                self.asm.store(cell, boxed(POSITION), end);
                self.asm.tag(value)
            }
            _ => return None,
        })
    }

    fn start_match(&mut self, inst: &Inst, slow: ir::Block) -> ir::Value {
        let ([term], other) = (self.args(inst), self.asm.block(0));
        self.asm.require_header(term, HEADER, other);
        let limit = self.asm.load(term, boxed(LIMIT));
        self.asm.leave_unless(limit, slow, &[]);
        self.or_slowly(term, other, |it| {
            let header = it.require_class(term, &[Class::Bitstring], slow);
            let (len, cell) = (it.bit_len(term, header), it.allocate(WORDS));
            let mut words = [it.asm.word(0); WORDS];
            (words[0], words[LIMIT], words[SOURCE]) =
                (it.asm.word(HEADER), it.asm.add(len, 1), term);
            words
                .into_iter()
                .enumerate()
                .for_each(|(index, word)| it.asm.store(cell, (index * BYTES) as isize, word));
            it.asm.add(cell, word::TAG_BOXED as isize)
        })
    }

    /// A match cell's position and limit. A copy, which must not change, has a limit of 0.
    fn open(&mut self, cell: ir::Value, slow: ir::Block) -> [ir::Value; 2] {
        self.asm.require_header(cell, HEADER, slow);
        [POSITION, LIMIT].map(|index| self.asm.load(cell, boxed(index)))
    }

    /// The positions before and after the next segment, if it fits.
    fn span(
        &mut self,
        cell: ir::Value,
        extent: Extent,
        otherwise: Otherwise,
    ) -> (ir::Value, ir::Value) {
        let [position, limit] = self.open(cell, otherwise.slow);
        let end = match extent {
            Extent::Fixed(bits) => self.asm.add(position, bits as isize),
            Extent::Scaled(size, unit) => {
                self.require_smalls(&[size], otherwise.slow);
                let size = self.value(size);
                let size = self.asm.untag(size);
                // No bitstring that is in memory is so long that the product overflows.
                self.asm.require_that(size, IntCC::UnsignedLessThan, limit, otherwise.slow);
                let bits = self.asm.b.ins().imul_imm_u(size, unit as i64);
                self.asm.b.ins().iadd(position, bits)
            }
            Extent::Rest(unit) => {
                let end = self.asm.add(limit, -1);
                let bits = self.asm.b.ins().isub(end, position);
                self.asm.require_tag(bits, unit - 1, 0, otherwise.failed);
                end
            }
        };
        self.asm.require_that(end, IntCC::UnsignedLessThan, limit, otherwise.failed);
        (position, end)
    }

    /// Reads whole bytes, or bits within one byte. It touches no byte that holds none of them.
    fn field(
        &mut self,
        cell: ir::Value,
        position: ir::Value,
        bits: usize,
        order: Order,
        slow: ir::Block,
    ) -> ir::Value {
        let source = self.asm.load(cell, boxed(SOURCE));
        let ((address, skipped), asm) = (place(self.asm, source, position), &mut *self.asm);
        asm.require(skipped, IntCC::UnsignedLessThanOrEqual, 8usize.saturating_sub(bits), slow);
        let (mut value, mut read, len) = (asm.word(0), 0, bits.div_ceil(8));
        while read < len {
            let size = 1 << (len - read).ilog2();
            let ty = ir::Type::int_with_byte_size(size as u16).unwrap_or(ir::types::I8);
            let mut part =
                asm.b.ins().load(ty, MemFlagsData::new().with_notrap(), address, read as i32);
            if size > 1 && order == Order::Big {
                part = asm.b.ins().bswap(part);
            }
            let (part, below) = (
                asm.b.ins().uextend(ir::types::I64, part),
                if order == Order::Big { len - read - size } else { read },
            );
            let placed = asm.b.ins().ishl_imm_u(part, 8 * below as i64);
            (value, read) = (asm.b.ins().bor(value, placed), read + size);
        }
        if bits >= 8 {
            return value;
        }
        let raised = asm.b.ins().ishl(value, skipped);
        let lowered = asm.b.ins().ushr_imm_u(raised, 8 - bits as i64);
        asm.and(lowered, (1 << bits) - 1)
    }
}

/// The cell that holds the buffer of a bitstring of over 64 bytes, and where `position` lies in that buffer.
fn view(asm: &mut Asm<'_>, source: ir::Value, header: ir::Value, position: ir::Value) -> (ir::Value, ir::Value) {
    let (is_sub, original) = (asm.is(header, IntCC::Equal, SUB_HEADER), asm.load(source, boxed(sub_binary::ORIGINAL)));
    let offset = asm.load(source, boxed(refc_binary::OFFSET));
    (asm.b.ins().select(is_sub, original, source), asm.b.ins().iadd(offset, position))
}

/// The address of the byte that holds the bit at `position` of a bitstring, and the bits before it there.
fn place(asm: &mut Asm<'_>, source: ir::Value, position: ir::Value) -> (ir::Value, ir::Value) {
    let (header, found) = (asm.load(source, boxed(0)), asm.block(2));
    let (is_view, inline) = (
        asm.lacks_tag(header, KIND_MASK, word::header(Kind::HeapBinary, 0)),
        asm.add(source, boxed(heap_binary::BYTES)),
    );
    asm.leave_unless(is_view, found, &[inline, position]);
    let (original, at) = view(asm, source, header, position);
    let first = asm.load(original, boxed(refc_binary::FIRST_BYTE));
    asm.jump(found, &[first, at]);
    asm.b.seal_block(found);

    let [first, at] = asm.enter(found);
    let index = asm.b.ins().ushr_imm_u(at, 3);
    (asm.b.ins().iadd(first, index), asm.and(at, 7))
}

/// Writes a binary of up to 64 bytes in the heap, and gives its term.
///
/// # Safety
/// `cell` is new, and has the words for that many `bits`. They are whole bytes, which can be read at `from`.
unsafe extern "C" fn write_copy(_: *const (), cell: *mut Word, from: *const u8, bits: usize) -> Word {
    let count = heap_binary::BYTES - 1 + bits.div_ceil(Word::BITS as usize);
    // SAFETY: all writes fall in the cell. Zeroing its last word first pads the bytes.
    unsafe {
        cell.add(count).write(0);
        cell.write(word::header(Kind::HeapBinary, count));
        cell.add(heap_binary::BITS).write(bits);
        cell.add(heap_binary::BYTES).cast::<u8>().copy_from_nonoverlapping(from, bits / 8);
    }
    word::boxed(cell)
}
