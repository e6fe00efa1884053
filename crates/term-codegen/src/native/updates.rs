//! Lookups in maps, updates of maps and tuples, and appending to bitstrings, where they need no host function.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use runtime::raw;
use term_abi::layout::{map, refc_binary, sub_binary, tuple};
use term_abi::word::{self, BYTES, TAG_BOXED};
use term_abi::{Kind, Word};
use term_ops::bits::{Order, Segment};

use super::asm::boxed;
use super::function::Writer;
use super::matching::SUB_HEADER;
use super::services::Otherwise;
use crate::form::builtin::Builtin;
use crate::form::{Inst, segment};
use crate::run::machine::Machine;
use crate::run::service::FAILED;

/// The most keys or segments of one instruction that is done inline.
const MAX_PARTS: usize = 8;
/// A longer tuple is copied faster by the general form, which also counts the work.
const MAX_ELEMENTS: usize = 32;

/// A key's value, [`FAILED`] if the map has none, or 0 if that is not the whole answer.
extern "C" fn look_up(machine: &mut Machine<'_>, key: Word, map: Word, heap_top: usize) -> Word {
    // Only the admission of the two words reads the heap's top.
    machine.r.heap_top = heap_top;
    machine.put_heap();
    let found = machine.process.enter(|scope| {
        // SAFETY: both are operands of verified code, which has passed no safepoint since it loaded them.
        let (key, map) = unsafe { (raw::term(scope, key).ok()?, raw::term(scope, map).ok()?) };
        Some(map.as_map()?.get(key).ok()?.map_or(FAILED, runtime::Term::to_word))
    });
    found.unwrap_or(0)
}

impl Writer<'_, '_> {
    /// The quick form of a lookup, an update or an append, if it is one and has one.
    pub(super) fn update(
        &mut self,
        inst: &Inst,
        builtin: Builtin,
        otherwise: Otherwise,
    ) -> Option<ir::Value> {
        match builtin {
            Builtin::MapGet => Some(self.get(inst, otherwise)),
            Builtin::MapPut | Builtin::MapUpdate | Builtin::OwnedPut | Builtin::OwnedUpdate => {
                self.replace(inst, otherwise.slow)
            }
            Builtin::SetElement => Some(self.set_element(inst, otherwise.slow)),
            Builtin::BitsAppend => self.append(inst, otherwise.slow),
            _ => None,
        }
    }

    fn get(&mut self, inst: &Inst, otherwise: Otherwise) -> ir::Value {
        let [key, source] = self.args(inst);
        if let Some(key) = self.body.word(inst.args[0]).filter(|&key| word::is_immediate(key)) {
            let header = self.asm.header_of(Kind::Map, source, otherwise.slow);
            let entry = self.find_key(source, header, key, otherwise.failed);
            return self.asm.load(entry, boxed(1));
        }
        let (function, heap) = (
            self.asm.word((look_up as *const ()).expose_provenance()),
            self.asm.b.use_var(self.heap),
        );
        let found = self.asm.call_rust(function, &[key, source, heap]);
        self.asm.leave_unless(found, otherwise.slow, &[]);
        self.asm.require(found, IntCC::NotEqual, FAILED, otherwise.failed);
        found
    }

    /// Searches a flat map. The key is at the header's place from the result, and its value follows.
    fn find_key(
        &mut self,
        source: ir::Value,
        header: ir::Value,
        key: Word,
        absent: ir::Block,
    ) -> ir::Value {
        let (count, step) = (self.asm.count(header), self.asm.block(1));
        let (end, before) = (
            self.asm.index(source, count),
            self.asm.add(source, (map::ENTRIES as isize - 2) * BYTES as isize),
        );
        self.asm.jump(step, &[before]);
        let [previous] = self.asm.enter(step);
        let entry = self.asm.add(previous, 2 * BYTES as isize);
        self.asm.require_that(entry, IntCC::UnsignedLessThan, end, absent);
        let found = self.asm.load(entry, boxed(0));
        let differs = self.asm.is(found, IntCC::NotEqual, key);
        self.asm.leave_if(differs, step, &[entry]);
        self.asm.b.seal_block(step);
        entry
    }

    /// A copy of a flat map, with other values for constant keys that it has.
    fn replace(&mut self, inst: &Inst, slow: ir::Block) -> Option<ir::Value> {
        let pairs = Some(inst.args[1..].as_chunks::<2>().0)
            .filter(|pairs| (1..=MAX_PARTS).contains(&pairs.len()))?;
        let keys =
            pairs.iter().map(|pair| self.body.word(pair[0]).filter(|&key| word::is_immediate(key)));
        let (keys, [source]) = (keys.collect::<Option<Vec<_>>>()?, self.args(inst));
        let header = self.asm.header_of(Kind::Map, source, slow);
        let entries: Vec<_> =
            keys.into_iter().map(|key| self.find_key(source, header, key, slow)).collect();
        // The map has a key, so it has an entry to copy.
        let copy = self.copy_cell(source, header, 2);
        let distance = self.asm.b.ins().isub(copy, source);
        for (entry, pair) in entries.into_iter().zip(pairs) {
            let (place, value) = (self.asm.b.ins().iadd(entry, distance), self.value(pair[1]));
            self.asm.store(place, boxed(1), value);
        }
        Some(copy)
    }

    /// A copy of a tuple that is not long, with another element.
    fn set_element(&mut self, inst: &Inst, slow: ir::Block) -> ir::Value {
        let [_, source, value] = self.args(inst);
        let (header, index) = self.element_index(inst, slow);
        self.asm.require(header, IntCC::UnsignedLessThanOrEqual, word::header(Kind::Tuple, MAX_ELEMENTS), slow);
        let copy = self.copy_cell(source, header, 1);
        let place = self.asm.index(copy, index);
        self.asm.store(place, boxed(tuple::ELEMENTS), value);
        copy
    }

    /// Copies a cell that has one group of `group` words or more after its header, from the last.
    fn copy_cell(&mut self, source: ir::Value, header: ir::Value, group: isize) -> ir::Value {
        let count = self.asm.count(header);
        let words = self.asm.add(count, 1);
        let cell = self.allocate_counted(words);
        let (copy, step) = (self.asm.add(cell, TAG_BOXED as isize), self.asm.block(1));
        self.asm.store(cell, 0, header);
        self.asm.jump(step, &[count]);
        let [left] = self.asm.enter(step);
        let (from, to) = (self.asm.index(source, left), self.asm.index(copy, left));
        for offset in (0..group).map(|back| boxed(0) - back * BYTES as isize) {
            let word = self.asm.load(from, offset);
            self.asm.store(to, offset, word);
        }
        let left = self.asm.add(left, -group);
        self.asm.leave_if(left, step, &[left]);
        self.asm.b.seal_block(step);
        copy
    }

    /// Adds small integers of whole bytes to a view that ends, on a byte, where its buffer has room.
    fn append(&mut self, inst: &Inst, slow: ir::Block) -> Option<ir::Value> {
        let parts = Some(inst.args[1..].as_chunks::<3>().0)
            .filter(|parts| (1..=MAX_PARTS).contains(&parts.len()))?;
        let form = |&[code, size, _]: &[_; 3]| match segment::constant(self.body, code, size)? {
            Segment::Unsigned(bits @ (8 | 16 | 32 | 64), order)
            | Segment::Signed(bits @ (8 | 16 | 32 | 64), order) => Some((bits, Some(order))),
            Segment::Utf8 => Some((8, None)),
            _ => None,
        };
        let forms = parts.iter().map(form).collect::<Option<Vec<_>>>()?;
        let ([start], terms) =
            (self.args(inst), parts.iter().map(|part| part[2]).collect::<Vec<_>>());
        self.require_smalls(&terms, slow);
        let values: Vec<_> =
            self.all(&terms).into_iter().map(|term| self.asm.untag(term)).collect();
        for (&value, _) in values.iter().zip(&forms).filter(|pair| pair.1.1.is_none()) {
            self.asm.require(value, IntCC::UnsignedLessThan, 0x80, slow);
        }
        self.asm.require_header(start, SUB_HEADER, slow);
        let [offset, len, original] = [sub_binary::OFFSET, sub_binary::BITS, sub_binary::ORIGINAL]
            .map(|index| self.asm.load(start, boxed(index)));
        let [first, written, limit] =
            [refc_binary::FIRST_BYTE, refc_binary::APPEND_END, refc_binary::APPEND_LIMIT]
                .map(|index| self.asm.load(original, boxed(index)));
        let (end, added) =
            (self.asm.b.ins().iadd(offset, len), forms.iter().map(|form| form.0 as isize).sum());
        // A cell with no right to append has written 0 bits, where no view of a buffer ends.
        self.asm.require_that(end, IntCC::Equal, written, slow);
        self.asm.require_tag(end, 7, 0, slow);
        let new_end = self.asm.add(end, added);
        self.asm.require_that(new_end, IntCC::UnsignedLessThanOrEqual, limit, slow);

        let len = self.asm.add(len, added);
        let (result, index) = (self.sub_binary(original, offset, len), self.asm.b.ins().ushr_imm_u(end, 3));
        let (address, mut at) = (self.asm.b.ins().iadd(first, index), 0);
        for (mut value, (bits, order)) in values.into_iter().zip(forms) {
            if let Some(ty) = ir::Type::int(bits as u16).filter(|_| bits < 64) {
                value = self.asm.b.ins().ireduce(ty, value);
            }
            if bits > 8 && order == Some(Order::Big) {
                value = self.asm.b.ins().bswap(value);
            }
            self.asm.b.ins().store(MemFlagsData::new().with_notrap(), value, address, at);
            at += bits as i32 / 8;
        }
        self.asm.store(original, boxed(refc_binary::APPEND_END), new_end);
        Some(result)
    }
}
