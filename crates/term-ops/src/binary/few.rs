//! A few short patterns, which are tried one by one where their first byte stands.

use std::ops::Range;

use crate::error::Result;

/// The most bytes of all the patterns, which bounds the time for each byte that is searched.
pub(super) const MAX_BYTES: usize = u8::MAX as usize;

/// A *link* is where a pattern's length lies in `packed`, or 0 for none.
pub(super) struct Few {
    /// For each pattern: two bytes that link to the one before with the same first byte, its length,
    /// and its bytes.
    packed: Vec<u8>,
    /// The link to the last pattern that starts with each byte.
    last: [u16; 256],
    pub(super) longest: usize,
}

impl Few {
    /// With room for patterns of `total` bytes, at most [`MAX_BYTES`].
    pub(super) fn new<'h>(total: usize) -> Result<'h, Few> {
        let mut packed = Vec::new();
        packed.try_reserve_exact(4 * total)?;
        Ok(Few { packed, last: [0; _], longest: 0 })
    }

    pub(super) fn bytes(&self) -> usize {
        self.packed.capacity()
    }

    /// The pattern is not empty.
    pub(super) fn add(&mut self, pattern: &[u8]) {
        let last = &mut self.last[usize::from(pattern[0])];
        self.packed.extend_from_slice(&last.to_le_bytes());
        *last = self.packed.len() as u16;
        self.packed.push(pattern.len() as u8);
        self.packed.extend_from_slice(pattern);
        self.longest = self.longest.max(pattern.len());
    }

    /// The first match from a position, and the longest of those that start there.
    pub(super) fn find(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        (from..text.len()).find_map(|start| {
            let (mut link, mut longest) = (usize::from(self.last[usize::from(text[start])]), 0);
            while link != 0 {
                let pattern = &self.packed[link + 1..][..self.packed[link].into()];
                let here = text[start..].get(..pattern.len());
                if here.is_some_and(|here| here.iter().zip(pattern).all(|(a, b)| a == b)) {
                    longest = longest.max(pattern.len());
                }
                link = u16::from_le_bytes([self.packed[link - 2], self.packed[link - 1]]).into();
            }
            (longest > 0).then_some(start..start + longest)
        })
    }
}
