//! A few bytes of each key of a node, by which it is searched without reading the keys.
//!
//! Invariant: all the keys below a node agree in their first `skip` [bytes](KeyBytes), and a key's
//! digest is its next half word. So the digests ascend, and they place any key that has those first
//! bytes, but among keys with its own digest. A search does not check the first bytes: a key that
//! lacks them is not in the node, wherever the search ends.

use std::{hint::select_unpredictable, ops::Range};

use term_abi::layout::indexed_node::{INDEX, KEYS};
use term_abi::{Word, layout::map_node::MAX_KEYS};

use crate::bytes::{KeyBytes, KeyWriter, MAX_BYTES};
use crate::{host::KeyOrder, live::Live};

/// Signed, as vector instructions compare it: the bytes with their first bit flipped.
#[cfg(target_pointer_width = "64")]
pub(crate) type Digest = i32;
/// Signed, as vector instructions compare it: the bytes with their first bit flipped.
#[cfg(target_pointer_width = "32")]
pub(crate) type Digest = i16;

/// The `skip` of an index that says nothing, because a host without key bytes has changed the node.
const BLANK: usize = usize::MAX;

/// The digests after the last key's are `Digest::MAX`. A node has room for `MAX_KEYS`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(crate) struct Index<const N: usize = MAX_KEYS> {
    skip: usize,
    digests: [Digest; N],
}

const _: () = assert!(size_of::<Index>() == (KEYS - INDEX) * size_of::<Word>());

#[inline(always)]
pub(crate) fn digest(bytes: &KeyBytes<'_>, skip: usize) -> Digest {
    (bytes.eight(skip) >> (64 - Digest::BITS)) as Digest ^ Digest::MIN
}

#[inline(always)]
fn digest_of(key: Live, skip: usize, order: &impl KeyOrder) -> Option<Digest> {
    Some(digest(&key.bytes(&mut KeyWriter::reaching(skip), order)?, skip))
}

/// How far two keys agree, up to `most` bytes, and the digest of each from there.
pub(crate) fn divergence(
    keys: [Live; 2],
    most: usize,
    order: &impl KeyOrder,
) -> Option<(usize, [Digest; 2])> {
    let (mut first, mut second) = (KeyWriter::reaching(most), KeyWriter::reaching(most));
    let (a, b) = (keys[0].bytes(&mut first, order)?, keys[1].bytes(&mut second, order)?);
    let common = a.common(&b, most);
    Some((common, [digest(&a, common), digest(&b, common)]))
}

impl Index {
    /// The index of a node with these keys, below which `last` is the greatest.
    pub(crate) fn of(keys: &[Live], last: Live, order: &impl KeyOrder) -> Index {
        // Most keys differ early, and long ones are then not written out.
        const NEAR: usize = 120;
        let make = || {
            let (mut skip, mut ends) = divergence([keys[0], last], NEAR, order)?;
            if skip == NEAR {
                (skip, ends) = divergence([keys[0], last], MAX_BYTES, order)?;
            }
            let mut digests = [Digest::MAX; _];
            digests[0] = ends[0];
            for (digest, &key) in digests.iter_mut().zip(keys).skip(1) {
                *digest = if key == last { ends[1] } else { digest_of(key, skip, order)? };
            }
            Some(Index { skip, digests })
        };
        make().unwrap_or(Index::BLANK)
    }

    /// The keys, of the node's `len`, that have this digest. Those before them have a lesser one.
    #[inline(always)]
    pub(crate) fn ties(&self, digest: Digest, len: usize) -> Range<usize> {
        let (below, above) = self.split_at(digest);
        below..above.min(len)
    }

    /// How many digests are below this one, and how many are not above it.
    #[cfg(not(all(target_arch = "x86_64", target_pointer_width = "64")))]
    #[inline(always)]
    fn split_at(&self, digest: Digest) -> (usize, usize) {
        let below: Digest = self.digests.iter().map(|&other| Digest::from(other < digest)).sum();
        let up_to: Digest = self.digests.iter().map(|&other| Digest::from(other <= digest)).sum();
        (below as usize, up_to as usize)
    }

    /// How many digests are below this one, and how many are not above it.
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
    #[inline(always)]
    fn split_at(&self, digest: Digest) -> (usize, usize) {
        use std::arch::x86_64::*;
        // SAFETY: every x86_64 has SSE2, and the four loads are the sixteen digests.
        let lesser = unsafe {
            let (probe, all) = (_mm_set1_epi32(digest), self.digests.as_ptr().cast::<__m128i>());
            let four = |at| _mm_cmpgt_epi32(probe, _mm_loadu_si128(all.add(at)));
            let eight = |at| _mm_packs_epi32(four(at), four(at + 1));
            _mm_movemask_epi8(_mm_packs_epi16(eight(0), eight(2))) as u32
        };
        let below = (lesser + 1).trailing_zeros() as usize;
        let mut above = below;
        while self.digests.get(above) == Some(&digest) {
            above += 1;
        }
        (below, above)
    }

    /// Whether it is blank, or the first `len` digests have so much in common that a greater `skip`
    /// would tell more keys apart.
    pub(crate) fn is_dull(&self, len: usize) -> bool {
        let shared = (self.digests[0] ^ self.digests[len - 1]).leading_zeros();
        self.skip == BLANK || shared >= Digest::BITS / 2
    }

    /// Whether the index fits these keys, with `last` as for [`of`](Self::of).
    pub(crate) fn describes(&self, keys: &[Live], last: Live, order: &impl KeyOrder) -> bool {
        if self.skip > MAX_BYTES {
            return self.skip == BLANK;
        }
        let Some((common, _)) = divergence([keys[0], last], self.skip, order) else { return true };
        let expected = |at| keys.get(at).and_then(|&key| digest_of(key, self.skip, order));
        common == self.skip
            && (0..MAX_KEYS).all(|at| self.digests[at] == expected(at).unwrap_or(Digest::MAX))
    }
}

impl<const N: usize> Index<N> {
    pub(crate) const BLANK: Self = Index { skip: BLANK, digests: [Digest::MAX; N] };

    #[inline(always)]
    pub(crate) fn empty(skip: usize) -> Self {
        Index { skip, ..Index::BLANK }
    }

    /// More than any key's bytes reach, if the index is blank.
    #[inline(always)]
    pub(crate) fn skip(&self) -> usize {
        self.skip
    }

    #[inline(always)]
    pub(crate) fn is_blank(&self) -> bool {
        self.skip == BLANK
    }

    /// The index of some of the keys.
    #[inline]
    pub(crate) fn part<const M: usize>(&self, keys: Range<usize>) -> Index<M> {
        let mut part = Index::empty(self.skip);
        part.digests[..keys.len()].copy_from_slice(&self.digests[keys]);
        part
    }

    /// Skips at most `skip` bytes from now on. `head` is the digest from there of any key below.
    #[inline]
    pub(crate) fn widen(&mut self, len: usize, skip: usize, head: Digest) {
        if self.skip <= skip || self.is_blank() {
            return;
        }
        let gap = (8 * (self.skip - skip) as u32).min(Digest::BITS);
        let kept = (-1 as Digest).cast_unsigned().unbounded_shr(gap).cast_signed();
        for digest in &mut self.digests[..len] {
            *digest = head & !kept | (*digest ^ Digest::MIN).unbounded_shr(gap) & kept;
        }
        self.skip = skip;
    }

    /// [`widen`](Self::widen) with any key below in the place of its digest.
    #[inline]
    pub(crate) fn widen_by_key(
        &mut self,
        len: usize,
        skip: usize,
        key: Live,
        order: &impl KeyOrder,
    ) {
        if self.skip > skip && !self.is_blank() {
            match digest_of(key, skip, order) {
                Some(head) => self.widen(len, skip, head),
                None => *self = Index::BLANK,
            }
        }
    }

    /// Any `at` will do for a blank index, whose digests mean nothing.
    #[inline(always)]
    pub(crate) fn get(&self, at: usize) -> Digest {
        self.digests[at % N]
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, at: usize, digest: Digest) {
        self.digests[at] = digest;
    }

    /// Notes the key at `at`, which has the node's first bytes.
    #[inline(never)]
    pub(crate) fn set(&mut self, at: usize, key: Live, order: &impl KeyOrder) {
        if !self.is_blank() {
            match digest_of(key, self.skip, order) {
                Some(digest) => self.digests[at] = digest,
                None => *self = Index::BLANK,
            }
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, at: usize, digest: Digest) {
        // Choosing each lane is quicker than moving a number of them that cannot be foreseen.
        let (old, from) = (self.digests, at as Digest);
        for lane in 1..N {
            self.digests[lane] =
                select_unpredictable(lane as Digest > from, old[lane - 1], old[lane]);
        }
        self.digests[at] = digest;
    }

    #[inline]
    pub(crate) fn remove(&mut self, at: usize) {
        let (old, from) = (self.digests, at as Digest);
        for lane in 0..N - 1 {
            self.digests[lane] =
                select_unpredictable(lane as Digest >= from, old[lane + 1], old[lane]);
        }
        self.digests[N - 1] = Digest::MAX;
    }

    /// Adds the keys of the next node. Each side has its number of keys, and the first of them.
    pub(crate) fn append(
        &mut self,
        mut next: Self,
        lens: [usize; 2],
        firsts: [Live; 2],
        order: &impl KeyOrder,
    ) {
        let known = !self.is_blank() && !next.is_blank();
        let shared = known.then(|| divergence(firsts, self.skip.min(next.skip), order)).flatten();
        let Some((skip, heads)) = shared else { return *self = Index::BLANK };
        self.widen(lens[0], skip, heads[0]);
        next.widen(lens[1], skip, heads[1]);
        self.digests[lens[0]..][..lens[1]].copy_from_slice(&next.digests[..lens[1]]);
    }
}
