//! Updates of a map that nothing else will read.

use term_abi::Word;

use crate::cell::{Stub, with_stub};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::Live;
use crate::map::{Form, Map};
use crate::search::Trail;
use crate::tokens::{Token, Tokens};

/// Changes the tree of a stub by `$change`, which sees a token and an allocator and gives the root.
///
/// A stub with a current token is young, and is reused. Any other may be old, so it is consumed
/// and a new one takes the root. It is a macro because the two allocators differ in type.
macro_rules! change_owned {
    ($map:expr, $stub:expr, $tokens:expr, |$token:ident, $heap:ident| $change:expr) => {{
        let stub: Stub = $stub;
        if let Some($token) = stub.current_token($tokens) {
            stub.set_root($change?, $token);
            $map
        } else {
            let $token = $tokens.take();
            let new = with_stub($token, $heap, |$heap| $change)?;
            stub.consume();
            Map::from_word(new)
        }
    }};
}

/// The place after an owned update's key. See [`Map::update_owned_at`].
#[doc(hidden)] // For the workspace's own crates.
#[derive(Debug, Default)]
pub struct Finger {
    token: usize,
    /// The keys of a leaf that come after that one.
    next: *mut Live,
    end: *mut Live,
    /// From a key to its value.
    gap: usize,
}

impl Map {
    /// Like [`insert`](Self::insert), but consumes the map, so that a run of such updates changes
    /// its nodes in place.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`. The map is then as it was.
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
        // SAFETY: all are live, and the map is this heap's to consume.
        let (form, entry @ [key, value]) = unsafe { self.with([key, value]) };
        let stub = match form {
            Form::Few(few) => {
                return few.put(self.to_word(), entry, order, heap).map(Map::from_word);
            }
            Form::Tree(stub) => stub,
        };
        let mut trail = Trail::new();
        let path = trail.locate(stub.root(), key, order)?;
        if path.value() == Some(value) {
            return Ok(self);
        }
        Ok(change_owned!(self, stub, tokens, |token, heap| path.put(entry, token, order, heap)))
    }

    /// Like [`update`](Self::update), but consumes the map unless the key is absent.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`. The map is then as it was.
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
        // SAFETY: all are live, and the map is this heap's to consume.
        let (form, entry @ [key, value]) = unsafe { self.with([key, value]) };
        let stub = match form {
            Form::Few(few) => {
                return Ok(few.update(self.to_word(), entry, order, heap)?.map(Map::from_word));
            }
            Form::Tree(stub) => stub,
        };
        let mut trail = Trail::new();
        let Some(path) = trail.find(stub.root(), key, order)? else { return Ok(None) };
        if path.value() == Some(value) {
            return Ok(Some(self));
        }
        Ok(Some(change_owned!(self, stub, tokens, |token, heap| path
            .replace(value, token, heap)
            .map(|(root, _)| root))))
    }

    /// [`update_owned`](Self::update_owned), which needs no search if the key follows that of the last
    /// update with this finger.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`. The map is then as it was.
    ///
    /// # Safety
    ///
    /// As for [`insert_owned`](Self::insert_owned). The finger is new since the heap's last collection,
    /// and since its last owned insertion or removal.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    pub unsafe fn update_owned_at<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        finger: &mut Finger,
        [key, value]: [Word; 2],
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // SAFETY: all are live. Only this tree has its stub's token, so a finger with that token is at
        // a leaf that the tree owns, whose keys and size nothing has changed since.
        unsafe {
            let (form, [key, value]) = self.with([key, value]);
            let stub = match form {
                Form::Few(few) => {
                    return Ok(few
                        .update(self.to_word(), [key, value], order, heap)?
                        .map(Map::from_word));
                }
                Form::Tree(stub) => stub,
            };
            let token = stub.current_token(tokens).map(Token::number);
            if token == Some(finger.token) && finger.next != finger.end && *finger.next == key {
                finger.next.add(finger.gap).write(value);
                finger.next = finger.next.add(1);
                return Ok(Some(self));
            }
            self.search_and_update(stub, finger, [key, value], tokens, order, heap)
        }
    }

    #[inline(never)]
    fn search_and_update<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        stub: Stub,
        finger: &mut Finger,
        [key, value]: [Live; 2],
        tokens: &mut Tokens,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        let mut trail = Trail::new();
        let Some(path) = trail.find(stub.root(), key, order)? else { return Ok(None) };
        if path.value() == Some(value) {
            return Ok(Some(self));
        }
        Ok(Some(change_owned!(self, stub, tokens, |token, heap| path
            .replace(value, token, heap)
            .map(|(root, leaf)| {
                *finger = leaf.owned(token).map_or(Finger::default(), |leaf| {
                    let (keys, gap) = (leaf.first_key_ptr(), leaf.len());
                    Finger {
                        token: token.number(),
                        next: keys.wrapping_add(path.at() + 1),
                        end: keys.wrapping_add(gap),
                        gap,
                    }
                });
                root
            }))))
    }

    /// Like [`remove`](Self::remove), but consumes the map unless the key is absent.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`. The map is then as it was.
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
        // SAFETY: all are live, and the map is this heap's to consume.
        let (form, [key]) = unsafe { self.with([key]) };
        let stub = match form {
            Form::Few(few) => return Ok(few.without(key, order, heap)?.map(Map::from_word)),
            Form::Tree(stub) => stub,
        };
        let mut trail = Trail::new();
        let Some(path) = trail.find(stub.root(), key, order)? else { return Ok(None) };
        if path.is_smallest_tree() {
            let flat = path.flatten(heap)?;
            stub.consume();
            return Ok(Some(Map::from_word(flat)));
        }
        Ok(Some(change_owned!(self, stub, tokens, |token, heap| path.remove(token, order, heap))))
    }
}
