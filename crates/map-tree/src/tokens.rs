//! Edit tokens.

/// The greatest token: one fits an edit word above the leaf bit.
const LAST: usize = usize::MAX >> 1;

/// The edit tokens of one heap.
///
/// A token is the right to change in place the nodes that carry it. One [`Editor`](crate::Editor)
/// or one stub holds it, and those nodes are reachable through no other. Whatever shares a stub's
/// nodes first takes the stub's token away, for good.
///
/// There is no write barrier, so the host must call [`expire_all`](Self::expire_all) at every
/// collection: a node with a current token is then younger than the last one. Cells that leave the
/// heap must lose their tokens. Token 0 gives no right.
///
/// `Integers` and `arena` are those of [the crate's example](crate).
///
/// ```
#[doc = include_str!("doc_setup.txt")]
/// let mut tokens = map_tree::Tokens::new();
/// let zeros: Vec<_> = (0..100).map(|n| [small(n), small(0)]).collect();
/// // SAFETY: the entries are sorted immediates, and a map is not read once an update has consumed it.
/// unsafe {
///     let map = map_tree::Map::from_sorted(&zeros, &mut arena)?;
///     let map = map.insert_owned(small(7), small(1), &mut tokens, &Integers, &mut arena)?;
///     let allocations = arena.0.len();
///     let map = map.insert_owned(small(7), small(2), &mut tokens, &Integers, &mut arena)?;
///     assert_eq!(arena.0.len(), allocations); // in place
///     tokens.expire_all();
///     map.insert_owned(small(7), small(3), &mut tokens, &Integers, &mut arena)?;
///     assert!(arena.0.len() > allocations); // a copy of the path
/// }
/// # Ok::<(), Infallible>(())
/// ```
#[derive(Debug)]
pub struct Tokens {
    /// Tokens from here up to `next` are current. Never 0.
    first: usize,
    next: usize,
}

/// The right to change in place the nodes that carry this number. Only [`Tokens`] gives one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token(usize);

impl Token {
    /// No right: every change copies.
    pub(crate) const NONE: Token = Token(0);

    #[inline(always)]
    pub(crate) fn number(self) -> usize {
        self.0
    }
}

impl Tokens {
    /// Tokens for a heap in which no cell carries one.
    pub const fn new() -> Tokens {
        Tokens { first: 1, next: 1 }
    }

    /// Like [`new`](Self::new), but exhausted after `count` tokens until it is restarted.
    pub const fn with_remaining(count: usize) -> Tokens {
        let next = if count < LAST { LAST + 1 - count } else { 1 };
        Tokens { first: next, next }
    }

    /// Ends the rights of all tokens issued so far.
    #[inline]
    pub fn expire_all(&mut self) {
        self.first = self.next;
    }

    /// Whether tokens have run out. Updates then copy, until a [`restart`](Self::restart).
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.next > LAST
    }

    /// Numbers tokens afresh. The host must first clear the token of every cell in the heap.
    pub fn restart(&mut self) {
        *self = Tokens::new();
    }

    /// A token that no cell carries, if there is one left.
    #[inline]
    pub(crate) fn take(&mut self) -> Token {
        if self.is_exhausted() {
            return Token::NONE;
        }
        self.next += 1;
        Token(self.next - 1)
    }

    /// The token that a stub or a parked builder holds by its number, unless it has expired.
    #[inline]
    pub(crate) fn current(&self, number: usize) -> Option<Token> {
        (self.first..self.next).contains(&number).then_some(Token(number))
    }
}

impl Default for Tokens {
    fn default() -> Tokens {
        Tokens::new()
    }
}
