//! Maps and bitstrings.

use term_ops::bits::Segment;

use super::Builder;
use crate::form::builtin::Builtin;
use crate::form::{Block, Value, segment};

/// The most entries and segments that one instruction takes. More become several instructions.
const ENTRIES: usize = 126;
const SEGMENTS: usize = 84;

impl Builder<'_> {
    /// A map of `[key, value]` entries. The last of equal keys wins.
    pub fn map(&mut self, entries: &[[Value; 2]]) -> Value {
        let (first, rest) = entries.split_at(entries.len().min(ENTRIES));
        let map = self.builtin(Builtin::MapNew, first.as_flattened(), None);
        if rest.is_empty() { map } else { self.map_put(map, rest, None) }
    }

    /// `map_size/1`.
    pub fn map_size(&mut self, map: Value, fail: Option<Block>) -> Value {
        self.builtin(Builtin::MapSize, &[map], fail)
    }

    /// `map_get/2`. A small map is searched inline for a constant key that needs no cell.
    pub fn map_get(&mut self, key: Value, map: Value, fail: Option<Block>) -> Value {
        self.builtin(Builtin::MapGet, &[key, map], fail)
    }

    /// `Map#{Key => Value, ...}`. Like the other updates, it changes a large map in place where
    /// [nothing can tell](crate::Function::updates).
    pub fn map_put(&mut self, map: Value, entries: &[[Value; 2]], fail: Option<Block>) -> Value {
        self.update(Builtin::MapPut, map, entries, fail)
    }

    /// `Map#{Key := Value, ...}`.
    pub fn map_update(&mut self, map: Value, entries: &[[Value; 2]], fail: Option<Block>) -> Value {
        self.update(Builtin::MapUpdate, map, entries, fail)
    }

    /// `maps:remove/2`.
    pub fn map_remove(&mut self, key: Value, map: Value, fail: Option<Block>) -> Value {
        self.builtin(Builtin::MapRemove, &[map, key], fail)
    }

    fn update(
        &mut self,
        builtin: Builtin,
        map: Value,
        entries: &[[Value; 2]],
        fail: Option<Block>,
    ) -> Value {
        let chunks = entries.chunks(ENTRIES).chain(entries.is_empty().then_some(entries));
        chunks.fold(map, |map, chunk| {
            self.builtin(builtin, &[&[map], chunk.as_flattened()].concat(), fail)
        })
    }

    /// A bitstring. Each part is a segment, perhaps a size, and a value. With a size, which is a term,
    /// the segment's own number of bits is the unit.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use term_codegen::{Order, Segment};
    ///
    /// // <<Size:16, Data:Size/binary>>
    /// let packet = engine.declare("packet", 2)?;
    /// let mut b = engine.builder(packet)?;
    /// let (size, data) = (b.param(0), b.param(1));
    /// let header = (Segment::Unsigned(16, Order::Big), None, size);
    /// let bits = b.bits(&[header, (Segment::Bits(8), Some(size), data)], None);
    /// b.ret(bits);
    /// engine.define(b.finish()?)?;
    /// assert_eq!(run(packet, "[2, <<7,8,9>>]")?, "<<0,2,7,8>>");
    /// assert_eq!(run(packet, "[4, <<7,8,9>>]")?, "error:badarg");
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn bits(
        &mut self,
        parts: &[(Segment, Option<Value>, Value)],
        fail: Option<Block>,
    ) -> Value {
        let (first, rest) = parts.split_at(parts.len().min(SEGMENTS));
        let args = self.parts(None, first);
        let bits = self.builtin(Builtin::BitsBuild, &args, fail);
        if rest.is_empty() { bits } else { self.bits_append(bits, rest, fail) }
    }

    /// [`bits`](Self::bits) after all of `start`, which a loop can do in amortised constant time.
    pub fn bits_append(
        &mut self,
        start: Value,
        parts: &[(Segment, Option<Value>, Value)],
        fail: Option<Block>,
    ) -> Value {
        parts.chunks(SEGMENTS).chain(parts.is_empty().then_some(parts)).fold(
            start,
            |start, chunk| {
                let args = self.parts(Some(start), chunk);
                self.builtin(Builtin::BitsAppend, &args, fail)
            },
        )
    }

    fn parts(
        &mut self,
        start: Option<Value>,
        parts: &[(Segment, Option<Value>, Value)],
    ) -> Vec<Value> {
        let parts = parts.iter().flat_map(|&(segment, size, value)| {
            let [code, size] = self.segment(segment, size);
            [code, size, value]
        });
        start.into_iter().chain(parts).collect()
    }

    fn segment(&mut self, segment: Segment, size: Option<Value>) -> [Value; 2] {
        match (segment::split(segment), size) {
            (Some((kind, unit @ 0..=256)), Some(size)) => {
                [self.small(segment::code(kind, unit) as i64), size]
            }
            (Some((kind, bits)), None) => [segment::code(kind, 1), bits]
                .map(|number| self.small(number.try_into().unwrap_or(i64::MAX))),
            _ => [self.refuse("no such segment or unit"); 2],
        }
    }

    /// A match cell at the start of a bitstring, or the term itself if it is a match cell. The other
    /// `match_` instructions take one, and fail with `badarg` on any other term.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use term_codegen::{Order, Segment};
    ///
    /// // payload(<<Size:16, Data:Size/binary, _/bits>>) -> Data; payload(_) -> false.
    /// let payload = engine.declare("payload", 1)?;
    /// let mut b = engine.builder(payload)?;
    /// let (packet, other) = (b.param(0), b.block(&[]));
    /// let cell = b.match_start(packet, Some(other));
    /// let size = b.match_take(cell, Segment::Unsigned(16, Order::Big), None, Some(other));
    /// let data = b.match_take(cell, Segment::Bits(8), Some(size), Some(other));
    /// b.ret(data);
    /// b.switch_to(other);
    /// let no = b.boolean(false);
    /// b.ret(no);
    /// engine.define(b.finish()?)?;
    /// assert_eq!(run(payload, "[<<0,2,1,2,3>>]")?, "<<1,2>>");
    /// assert_eq!(run(payload, "[<<0,2,1>>]")?, "false");
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn match_start(&mut self, term: Value, fail: Option<Block>) -> Value {
        self.builtin(Builtin::MatchStart, &[term], fail)
    }

    /// The next segment's value, if it matches; the position then advances. The size is as for
    /// [`bits`](Self::bits). Integers of a constant size are matched inline.
    /// [`match_start`](Self::match_start) has an example.
    pub fn match_take(
        &mut self,
        cell: Value,
        segment: Segment,
        size: Option<Value>,
        fail: Option<Block>,
    ) -> Value {
        let [code, size] = self.segment(segment, size);
        self.builtin(Builtin::MatchTake, &[cell, code, size], fail)
    }

    /// [`match_take`](Self::match_take) with no value.
    pub fn match_skip(
        &mut self,
        cell: Value,
        segment: Segment,
        size: Option<Value>,
        fail: Option<Block>,
    ) {
        let [code, size] = self.segment(segment, size);
        self.builtin(Builtin::MatchSkip, &[cell, code, size], fail);
    }

    /// How many bits are left, as a term.
    pub fn match_left(&mut self, cell: Value) -> Value {
        self.builtin(Builtin::MatchLeft, &[cell], None)
    }

    /// The position, as a term for [`match_seek`](Self::match_seek).
    pub fn match_position(&mut self, cell: Value) -> Value {
        self.builtin(Builtin::MatchPosition, &[cell], None)
    }

    /// Sets the position.
    pub fn match_seek(&mut self, cell: Value, position: Value) {
        self.builtin(Builtin::MatchSeek, &[cell, position], None);
    }

    /// The bits that are left, as a bitstring. The position stays.
    pub fn match_rest(&mut self, cell: Value) -> Value {
        self.builtin(Builtin::MatchRest, &[cell], None)
    }
}
