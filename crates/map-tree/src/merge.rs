//! Changes to many keys at once.

use term_abi::Word;

use crate::{Editor, KeyOrder, Map, NodeAllocator, Tokens, map::Form};

impl Map {
    /// The map with other values for some keys, or `None` if one is absent. The last of equal keys
    /// wins. Each cell is copied once.
    ///
    /// # Safety
    ///
    /// As for [`insert`](Self::insert). `tokens` belongs to `heap`.
    #[inline]
    pub unsafe fn update_many<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        updates: &[[Word; 2]],
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // SAFETY: the caller's obligation; the editor ends here.
        unsafe {
            if let Form::Flat(flat) = self.form() {
                return flat.replace_many(updates, order, heap);
            }
            let mut editor = Editor::begin(self, tokens);
            for &[key, value] in updates {
                if editor.update(key, value, order, heap)?.is_none() {
                    return Ok(None);
                }
            }
            editor.finish(heap).map(Some)
        }
    }

    /// The entries of both maps. For a key that both have, the value of `other` wins.
    ///
    /// # Safety
    ///
    /// As for [`update_many`](Self::update_many).
    pub unsafe fn merge<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        other: Map,
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Map, O::Error> {
        // SAFETY: the caller's obligation; the editor ends here.
        unsafe {
            let small_wins = other.len() <= self.len();
            let (small, large) = if small_wins { (other, self) } else { (self, other) };
            let mut editor = Editor::begin(large, tokens);
            for (key, value) in small.entries(0..usize::MAX) {
                if small_wins || editor.get(key, order)?.is_none() {
                    editor.insert(key, value, order, heap)?;
                }
            }
            editor.finish(heap)
        }
    }
}
