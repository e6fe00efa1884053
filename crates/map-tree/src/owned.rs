//! Updates of a map that nothing else will read.

use term_abi::Word;

use crate::path::{Trail, if_found};
use crate::stub::{Stub, with_stub};
use crate::{KeyOrder, Map, NodeAllocator, Tokens, map::Form};

/// Changes the tree of a stub by `$change`, which sees a token and an allocator and gives the root.
///
/// A stub with a current token is young, and is reused. Any other may be old, so it is consumed
/// and a new one takes the root. It is a macro because the two allocators differ in type.
macro_rules! change_owned {
    ($map:expr, $stub:expr, $tokens:expr, |$token:ident, $heap:ident| $change:expr) => {{
        let stub: Stub = $stub;
        if $tokens.is_current(stub.token()) {
            let $token = stub.token();
            stub.set_root($change?);
            Ok($map)
        } else {
            let $token = $tokens.take();
            with_stub($token, $heap, |$heap| $change).inspect(|_| stub.consume())
        }
    }};
}

impl Map {
    /// Like [`insert`](Self::insert), but consumes the map, so that a run of such updates changes
    /// its nodes in place. After an error the map is as it was.
    ///
    /// # Safety
    ///
    /// As for [`insert`](Self::insert). The map lies in the heap that `heap` and `tokens` belong
    /// to, so it is no literal. After success nothing reads it, nor an iterator over it, except
    /// through the result; it is no part of the key or value. [`Tokens`] has the host's duties.
    #[inline]
    pub unsafe fn insert_owned<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        key: Word,
        value: Word,
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Map, O::Error> {
        // SAFETY: the caller's obligation; the token is the stub's own, or fresh.
        unsafe {
            let Form::Tree(stub) = self.form() else { return self.insert(key, value, order, heap) };
            let mut trail = Trail::new();
            let path = trail.locate(stub.root(), key, order)?;
            change_owned!(self, stub, tokens, |token, heap| path.put(key, value, token, heap))
        }
    }

    /// Like [`update`](Self::update), but consumes the map unless the key is absent.
    ///
    /// # Safety
    ///
    /// As for [`insert_owned`](Self::insert_owned).
    #[inline]
    pub unsafe fn update_owned<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        key: Word,
        value: Word,
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // SAFETY: the caller's obligation; the token is the stub's own, or fresh.
        unsafe {
            let Form::Tree(stub) = self.form() else { return self.update(key, value, order, heap) };
            if_found(stub.root(), key, order, |path| {
                change_owned!(self, stub, tokens, |token, heap| path
                    .replace(value, token, heap)
                    .map(|(root, _)| root))
            })
        }
    }

    /// Like [`remove`](Self::remove), but consumes the map unless the key is absent.
    ///
    /// # Safety
    ///
    /// As for [`insert_owned`](Self::insert_owned).
    pub unsafe fn remove_owned<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        key: Word,
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // SAFETY: the caller's obligation; the token is the stub's own, or fresh.
        unsafe {
            let Form::Tree(stub) = self.form() else { return self.remove(key, order, heap) };
            if_found(stub.root(), key, order, |path| {
                if path.is_smallest_tree() {
                    return path.flatten(heap).inspect(|_| stub.consume());
                }
                change_owned!(self, stub, tokens, |token, heap| path.remove(token, heap))
            })
        }
    }
}
