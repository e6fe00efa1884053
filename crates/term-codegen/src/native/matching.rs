//! Matching bitstrings inline.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use term_abi::layout::match_cell::{LIMIT, POSITION, SOURCE, WORDS};
use term_abi::layout::{heap_binary, refc_binary, sub_binary};
use term_abi::word::{self, BYTES};
use term_abi::{Class, Kind, Word};
use term_ops::bits::{Order, Segment};

use super::asm::boxed;
use super::function::Writer;
use super::services::Otherwise;
use crate::form::builtin::Builtin;
use crate::form::{Inst, segment};

const HEADER: Word = word::header(Kind::MatchCell, WORDS - 1);
const KIND_MASK: Word = (1 << word::COUNT_SHIFT) - 1;
/// The most bits of an integer that is matched inline. It is then small.
const MAX_BITS: usize = 56;

impl Writer<'_, '_> {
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
            (
                Builtin::MatchSkip,
                Some(Segment::Unsigned(bits, _) | Segment::Signed(bits, _) | Segment::Bits(bits)),
            ) if bits <= 1 << 32 => {
                let cell = self.value(cell);
                let (_, end) = self.span(cell, bits, otherwise);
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
                let (position, end) = self.span(cell, bits, otherwise);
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

    /// The positions before and after the next `bits`, if there are so many.
    fn span(
        &mut self,
        cell: ir::Value,
        bits: usize,
        otherwise: Otherwise,
    ) -> (ir::Value, ir::Value) {
        let [position, limit] = self.open(cell, otherwise.slow);
        let end = self.asm.add(position, bits as isize);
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
        let (asm, source) = (&mut *self.asm, boxed(SOURCE));
        let (source, found) = (asm.load(cell, source), asm.block(2));
        let header = asm.load(source, boxed(0));
        let (is_view, inline) = (
            asm.lacks_tag(header, KIND_MASK, word::header(Kind::HeapBinary, 0)),
            asm.add(source, boxed(heap_binary::BYTES)),
        );
        asm.leave_unless(is_view, found, &[inline, position]);
        let (is_sub, original) = (
            asm.is(header, IntCC::Equal, word::header(Kind::SubBinary, sub_binary::WORDS - 1)),
            asm.load(source, boxed(sub_binary::ORIGINAL)),
        );
        let holder = asm.b.ins().select(is_sub, original, source);
        let (first, offset) = (
            asm.load(holder, boxed(refc_binary::FIRST_BYTE)),
            asm.load(source, boxed(refc_binary::OFFSET)),
        );
        let at = asm.b.ins().iadd(offset, position);
        asm.jump(found, &[first, at]);
        asm.b.seal_block(found);

        let [first, at] = asm.enter(found);
        let (index, skipped) = (asm.b.ins().ushr_imm_u(at, 3), asm.and(at, 7));
        let address = asm.b.ins().iadd(first, index);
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
