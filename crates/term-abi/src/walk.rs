//! Lists the cells of an area. Any words give cells or an error; no pointer is followed.

use core::iter::FusedIterator;
use core::ops::Range;

use crate::layout::cons;
use crate::{Kind, Width, word};

mod sealed {
    pub trait Sealed: Copy {
        fn widen(self) -> u64;
    }
}

/// A word of either width: `u32`, `u64` or `usize`.
pub trait AreaWord: sealed::Sealed {
    /// The width of such words.
    const WIDTH: Width;
}

macro_rules! area_word {
    ($($word:ty: $width:expr),*) => {$(
        impl sealed::Sealed for $word {
            #[inline]
            fn widen(self) -> u64 {
                self as u64
            }
        }
        impl AreaWord for $word {
            const WIDTH: Width = $width;
        }
    )*};
}
area_word!(u32: Width::W32, u64: Width::W64, usize: Width::HOST);

/// The form of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    /// A head and a tail.
    Cons,
    /// A header and the words that it counts. A zero word is one word of [`Kind::Filler`].
    Boxed(Kind),
}

impl Shape {
    /// `cons`, or the name of the kind.
    pub const fn name(self) -> &'static str {
        match self {
            Shape::Cons => "cons",
            Shape::Boxed(kind) => kind.name(),
        }
    }
}

/// One cell of an area.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell {
    /// The index of its first word in the area.
    pub index: usize,
    /// Its size, with the header.
    pub words: usize,
    /// Its form.
    pub shape: Shape,
}

impl Cell {
    /// The indices, in the area, of the slots that the collector follows.
    pub const fn traced(&self) -> Range<usize> {
        let skipped = match self.shape {
            Shape::Cons => 0,
            Shape::Boxed(kind) => 1 + kind.untraced(self.words.saturating_sub(1)),
        };
        self.index + skipped..self.index + self.words
    }
}

/// Words that are not a sequence of cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("word {index}: {cause}")]
#[non_exhaustive]
pub struct WalkError {
    /// The index of the cell's first word.
    pub index: usize,
    /// What is wrong there.
    pub cause: &'static str,
}

/// The iterator that [`walk`] returns. It ends after an error.
#[derive(Clone, Debug)]
pub struct Walk<'a, W> {
    area: &'a [W],
    next: usize,
}

/// The cells of `area`, in order.
///
/// ```
/// use term_abi::{Kind, walk, word};
///
/// let area = [word::header(Kind::Tuple, 1), word::NIL, word::small(1), word::NIL];
/// let cells = walk(&area).map(|cell| cell.map(|cell| (cell.index, cell.shape.name())));
/// assert_eq!(Vec::from_iter(cells), [Ok((0, "tuple")), Ok((2, "cons"))]);
/// assert!(walk(&area[..1]).next().unwrap().is_err());
/// ```
pub fn walk<W: AreaWord>(area: &[W]) -> Walk<'_, W> {
    Walk { area, next: 0 }
}

fn measure(first: u64, width: Width) -> Result<(Shape, usize), &'static str> {
    if first == 0 {
        return Ok((Shape::Boxed(Kind::Filler), 1));
    }
    if !word::is_header(first as usize) {
        return Ok((Shape::Cons, cons::WORDS));
    }
    let kind = word::kind(first as usize).ok_or("a header of no known kind")?;
    let count = usize::try_from(first >> word::COUNT_SHIFT).unwrap_or(usize::MAX);
    if !width.allows(kind, count) {
        return Err("a size that the cell's kind cannot have");
    }
    Ok((Shape::Boxed(kind), count.saturating_add(1)))
}

impl<W: AreaWord> Iterator for Walk<'_, W> {
    type Item = Result<Cell, WalkError>;

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.next;
        let first = self.area.get(index)?.widen();
        let left = self.area.len() - index;
        let cell = match measure(first, W::WIDTH) {
            Ok((shape, words)) if words <= left => Ok(Cell { index, words, shape }),
            Ok(_) => Err(WalkError { index, cause: "a cell that passes the end of its area" }),
            Err(cause) => Err(WalkError { index, cause }),
        };
        self.next += cell.map_or(left, |cell| cell.words);
        Some(cell)
    }
}

impl<W: AreaWord> FusedIterator for Walk<'_, W> {}
