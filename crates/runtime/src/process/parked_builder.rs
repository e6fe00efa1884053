//! A map builder that is kept across safepoints, in a root of its own.

use map_tree::Editor;
use term_abi::Word;

use crate::error::{Rejected, Result};
use crate::heap::Heap;
use crate::map::builder::MapBuilder;
use crate::process::roots::Root;
use crate::process::scope::Scope;

/// A [`MapBuilder`] outside its scope, which survives collections. See [`MapBuilder::park`].
///
/// ```
/// # let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let parked = process.enter(|scope| -> runtime::Result<_> {
///     let mut builder = scope.map(&[])?.builder(scope);
///     builder.insert(1, 2.5)?;
///     Ok(builder.park(scope)?)
/// })?;
/// process.collect()?;
/// let text = process.enter(|scope| -> runtime::Result<_> {
///     Ok(parked.resume(scope)?.finish()?.to_string())
/// })?;
/// assert_eq!(text, "#{1 => 2.5}");
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct ParkedMapBuilder {
    root: Root,
    token: usize,
    /// The token is void once this count has changed, even if its number comes up again.
    collections: u64,
}

impl<'h> MapBuilder<'h> {
    /// Takes the builder out of the scope, to go on after a safepoint.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors). The builder comes back.
    pub fn park(self, scope: &Scope<'h>) -> Result<ParkedMapBuilder, Rejected<MapBuilder<'h>>> {
        let (heap, (word, token)) = (self.heap, self.state.into_parts());
        // SAFETY: the parts are the builder's, and the root stays private.
        unsafe {
            match scope.root_word(word, true) {
                Ok(root) => {
                    Ok(ParkedMapBuilder { root, token, collections: heap.gc().collections() })
                }
                Err(error) => Err(Rejected::new((error, MapBuilder::of(heap, word, token)))),
            }
        }
    }

    /// # Safety
    /// The parts are those of a builder of this heap, and no other is made from them meanwhile.
    unsafe fn of(heap: &'h Heap<'h>, word: Word, token: usize) -> MapBuilder<'h> {
        // SAFETY: the parts are used once, and the tokens are those of their heap.
        MapBuilder { heap, state: unsafe { Editor::from_parts(word, token, heap.tokens()) } }
    }
}

impl ParkedMapBuilder {
    /// Goes on in a scope of the process that parked it.
    ///
    /// # Errors
    /// `WrongOwner` in a scope of another process. The parked builder comes back.
    pub fn resume<'h>(self, scope: &Scope<'h>) -> Result<MapBuilder<'h>, Rejected<Self>> {
        let word = match scope.word_of(&self.root) {
            Ok(word) => word,
            Err(error) => return Err(Rejected::new((error, self))),
        };
        // SAFETY: the root has kept the builder's word, and this was its only holder.
        unsafe {
            let token = if scope.gc().collections() == self.collections { self.token } else { 0 };
            Ok(MapBuilder::of(scope.for_scope(), word, token))
        }
    }
}
