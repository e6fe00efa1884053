//! Integer segments of any size, a limb at a time.

use limbs::Limb;
use runtime::{BitReader, Bits, Integer};

use crate::arguments::bytes;
use crate::context::Context;
use crate::encoding::Order;
use crate::error::Result;

const LIMB_BITS: usize = Limb::BITS as usize;

/// The `len` bits from `offset`, at most 64 and all within `bits`, as a big-endian number.
#[inline(always)]
pub(super) fn field(bits: Bits<'_>, offset: usize, len: usize) -> u64 {
    #[inline(never)]
    fn bytewise(bits: Bits<'_>, offset: usize, len: usize) -> u64 {
        let read = |field| BitReader::new(field).read_unsigned(len as u32);
        bits.slice(offset, len).and_then(read).unwrap_or(0)
    }
    let skipped = offset % 8;
    let eight = |bytes: &[u8]| Some(u64::from_be_bytes(*bytes.first_chunk()?));
    match bits.as_bytes().and_then(|bytes| bytes.get(offset / 8..)) {
        Some(&[byte, ..]) if skipped == 0 && len == 8 => byte.into(),
        Some(bytes) if let (..=64, Some(word)) = (skipped + len, eight(bytes)) => {
            (word << skipped).unbounded_shr(64 - len as u32)
        }
        _ => bytewise(bits, offset, len),
    }
}

/// Where limb `index` of a segment of `len` bits starts, and its width.
#[inline]
fn place(index: usize, len: usize, order: Order) -> (usize, usize) {
    let below = index * LIMB_BITS;
    let width = LIMB_BITS.min(len - below);
    (if order == Order::Little { below } else { len - below - width }, width)
}

/// The integer that all of `bits`, which are not none, stand for.
pub(crate) fn read<'h>(
    cx: &Context<'_, 'h>,
    bits: Bits<'h>,
    signed: bool,
    order: Order,
) -> Result<'h> {
    let (len, bytes) = (bits.bit_len(), &*bytes(bits)?);
    let limb = |index| {
        let (offset, width) = place(index, len, order);
        order.decode(Bits::new(bytes).map_or(0, |bits| field(bits, offset, width)), width) as Limb
    };
    let count = len.div_ceil(LIMB_BITS);
    let top_width = (len - 1) % LIMB_BITS + 1;
    let negative = signed && limb(count - 1) >> (top_width - 1) == 1;
    cx.charge(count);
    Ok(cx.heap.integer_with(negative, count, |limbs| {
        let mut carry = true;
        for (index, out) in limbs.iter_mut().enumerate() {
            *out = limb(index);
            if negative {
                (*out, carry) = (!*out).overflowing_add(carry.into());
            }
        }
        limbs[count - 1] &= Limb::MAX >> (LIMB_BITS - top_width);
        Ok(())
    })?)
}

/// Gives `out` the low `len` bits of an integer's two's complement, as fields and their widths.
#[inline]
pub(super) fn write<'h>(
    mut out: impl FnMut(u64, usize) -> Result<'h, ()>,
    integer: Integer<'h>,
    len: usize,
    order: Order,
) -> Result<'h, ()> {
    let (magnitude, count) = (&*integer.magnitude(), len.div_ceil(LIMB_BITS));
    // Negating carries up to the lowest limb that is not 0.
    let carried = integer.is_negative().then(|| magnitude.iter().take_while(|&&n| n == 0).count());
    for step in 0..count {
        let index = if order == Order::Little { step } else { count - 1 - step };
        let limb = magnitude.get(index).copied().unwrap_or(0);
        let limb = carried.map_or(limb, |last| (!limb).wrapping_add((index <= last).into()));
        let (_, width) = place(index, len, order);
        out(order.encode(limb as u64, width), width)?;
    }
    Ok(())
}
