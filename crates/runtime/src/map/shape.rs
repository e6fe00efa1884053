//! Small maps that share one tuple of keys, which is prepared once.

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::layout::shaped_map::{KEYS, VALUES};
use term_abi::{Kind, Word};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::literals::Literal;
use crate::term::Term;
use crate::term::map::Map;

/// Up to 32 keys that are sorted once, for the many maps that have just those keys.
///
/// Such a map takes two words and one for each value, since the keys are a literal that no collection
/// or message copies. It is a map like any other, and keeps its shape until it gains or loses a key.
/// A *field* is the position of a key among those that the shape was made from.
///
/// ```
/// use runtime::{Error, Runtime, RuntimeOptions};
///
/// let runtime = Runtime::new(RuntimeOptions::default())?;
/// runtime.spawn()?.enter(|scope| {
///     let point = scope.map_shape(&[scope.atom("y")?, scope.atom("x")?])?;
///     let map = scope.shaped_map(&point, &[scope.term(1)?, scope.term(2)?])?;
///     let moved = map.update_fields(scope, &point, &[(0, scope.term(5)?)])?;
///     assert_eq!(moved.to_string(), "#{x => 2,y => 5}");
///     assert_eq!(moved.field(scope, &point, 1)?, Some(scope.term(2)?));
///     Ok::<(), Error>(())
/// })?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MapShape {
    keys: Literal,
    order: Order,
    /// For each field, its position in key order.
    positions: [u8; MAX_ENTRIES],
}

/// For each position in key order, which of some keys stands there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Order {
    len: u8,
    fields: [u8; MAX_ENTRIES],
}

impl Order {
    /// The order of at most 32 keys, or `None` if two are equal.
    pub(super) fn of<'h>(len: usize, key: impl Fn(usize) -> Term<'h>) -> Result<Option<Order>> {
        let mut fields = [0; MAX_ENTRIES];
        for field in 0..len {
            let (mut low, mut high) = (0, field);
            while low < high {
                let middle = (low + high) / 2;
                match key(field).try_cmp(key(fields[middle].into()))? {
                    std::cmp::Ordering::Less => high = middle,
                    std::cmp::Ordering::Equal => return Ok(None),
                    std::cmp::Ordering::Greater => low = middle + 1,
                }
            }
            fields.copy_within(low..field, low + 1);
            fields[low] = field as u8;
        }
        Ok(Some(Order { len: len as u8, fields }))
    }

    /// The fields in key order.
    #[inline(always)]
    pub(super) fn fields(&self) -> impl ExactSizeIterator<Item = usize> {
        self.fields[..self.len.into()].iter().map(|&field| field.into())
    }

    /// The tuple of the keys.
    pub(super) fn tuple<'h>(
        &self,
        heap: &Heap<'h>,
        key: impl Fn(usize) -> Term<'h>,
    ) -> Result<Term<'h>> {
        let mut keys = [Term::NIL; MAX_ENTRIES];
        keys.iter_mut().zip(self.fields()).for_each(|(to, field)| *to = key(field));
        heap.tuple(&keys[..self.len.into()])
    }

    /// The map of these keys, with a value from each item.
    ///
    /// # Safety
    /// `keys` is the [`tuple`](Self::tuple) of this order, or a copy of it.
    #[inline(always)]
    pub(super) unsafe fn map<'h, const N: usize>(
        &self,
        heap: &Heap<'h>,
        keys: Term<'h>,
        items: &[[Term<'h>; N]],
    ) -> Result<Map<'h>> {
        if items.len() != self.len.into() {
            return Err(Error::WrongLength { expected: self.len.into() });
        } else if items.is_empty() {
            return heap.map(&[]);
        }
        // SAFETY: the keys ascend and are as many as the items, of which each field names one.
        unsafe {
            let values = self.fields().map(|field| items.get_unchecked(field)[N - 1].to_word());
            heap.boxed(Kind::ShapedMap, [keys.to_word()], values).map(Map)
        }
    }
}

impl MapShape {
    /// The number of keys.
    #[inline]
    pub fn len(&self) -> usize {
        self.order.len.into()
    }

    /// Whether there is no key.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    fn position(&self, field: usize) -> Result<usize> {
        let position = self.positions.get(field).filter(|_| field < self.len());
        position.map(|&at| at.into()).ok_or(Error::OutOfRange { index: field, len: self.len() })
    }
}

impl<'h> Heap<'h> {
    /// Prepares a shape, whose keys stay until the runtime ends, like a [`literal`](Self::literal).
    ///
    /// # Errors
    /// `LimitExceeded` for more than 32 keys, `WrongType` for two equal ones, or a
    /// [memory error](crate::Error#memory-errors).
    pub fn map_shape(&self, keys: &[Term<'h>]) -> Result<MapShape> {
        heap_blocks::Limit::Arity.check(keys.len(), MAX_ENTRIES)?;
        let order = Order::of(keys.len(), |field| keys[field])?;
        let order = order.ok_or(Error::expected("a shape with no key twice"))?;
        let mut positions = [0; MAX_ENTRIES];
        order.fields().zip(0..).for_each(|(field, at)| positions[field] = at);
        Ok(MapShape {
            keys: self.literal(order.tuple(self, |field| keys[field])?)?,
            order,
            positions,
        })
    }

    /// The map with a value for each field of the shape.
    ///
    /// # Errors
    /// `WrongOwner` for a shape of another runtime, `WrongLength` unless there is one value for
    /// each field, or a [memory error](crate::Error#memory-errors).
    #[inline(always)]
    pub fn shaped_map(&self, shape: &MapShape, values: &[Term<'h>]) -> Result<Map<'h>> {
        // SAFETY: the shape's keys are the literal copy of its order's tuple.
        unsafe { shape.order.map(self, self.term(shape.keys)?, values.as_chunks::<1>().0) }
    }
}

impl<'h> Map<'h> {
    /// The whole cell, if the map has this very tuple of keys.
    #[inline(always)]
    fn shaped_by(self, keys: Term<'h>) -> Option<&'h [Word]> {
        self.0.words(Kind::ShapedMap).filter(|cell| cell.get(KEYS) == Some(&keys.to_word()))
    }

    /// [`get`](Self::get) for the key of a field. It takes no search if the map has this shape.
    ///
    /// # Errors
    /// `WrongOwner` for a shape of another runtime, `OutOfRange` if it has no such field, or the
    /// error of `get`.
    #[inline(always)]
    pub fn field(
        self,
        heap: &Heap<'h>,
        shape: &MapShape,
        field: usize,
    ) -> Result<Option<Term<'h>>> {
        let (keys, at) = (heap.term(shape.keys)?, shape.position(field)?);
        match self.shaped_by(keys) {
            // SAFETY: the values of a map are terms of its heap.
            Some(cell) => Ok(Some(unsafe { Term::from_word(cell[VALUES + at]) })),
            None => self.field_by_key(keys, at),
        }
    }

    #[inline(never)]
    fn field_by_key(self, keys: Term<'h>, at: usize) -> Result<Option<Term<'h>>> {
        self.get(keys.as_tuple().unwrap_or_default()[at])
    }

    /// [`update_many`](Self::update_many) for the keys of some fields. It takes no search if the map has
    /// this shape.
    ///
    /// # Errors
    /// `WrongOwner` for a shape of another runtime, `OutOfRange` if it has no such field,
    /// `NoSuchKey` if the map lacks a field's key, or a [memory error](crate::Error#memory-errors).
    #[inline(always)]
    pub fn update_fields(
        self,
        heap: &Heap<'h>,
        shape: &MapShape,
        updates: &[(usize, Term<'h>)],
    ) -> Result<Map<'h>> {
        let keys = heap.term(shape.keys)?;
        let Some(old) = self.shaped_by(keys) else {
            return self.update_by_keys(heap, shape, updates);
        };
        let mut is_same = true;
        for &(field, value) in updates {
            is_same &= old[VALUES + shape.position(field)?] == value.to_word();
        }
        if is_same {
            return Ok(self);
        }
        // SAFETY: the copy is whole before it is changed, and each position was just read in the original.
        unsafe {
            let cell = heap.gc_mut().allocate(old.len())?.as_ptr();
            cell.copy_from_nonoverlapping(old.as_ptr(), old.len());
            for &(field, value) in updates {
                cell.add(VALUES + usize::from(shape.positions[field])).write(value.to_word());
            }
            Ok(Map(Term::from_word(term_abi::word::boxed(cell))))
        }
    }

    #[inline(never)]
    fn update_by_keys(
        self,
        heap: &Heap<'h>,
        shape: &MapShape,
        updates: &[(usize, Term<'h>)],
    ) -> Result<Map<'h>> {
        let mut values = [None; MAX_ENTRIES];
        for &(field, value) in updates {
            values[shape.position(field)?] = Some(value);
        }
        let (keys, mut entries, mut len) =
            (heap.term(shape.keys)?, [[Term::NIL; 2]; MAX_ENTRIES], 0);
        for (&key, value) in keys.as_tuple().unwrap_or_default().iter().zip(values) {
            entries[len] = [key, value.unwrap_or(Term::NIL)];
            len += usize::from(value.is_some());
        }
        self.update_many(heap, &entries[..len])
    }
}
