//! From a value to a term.

use runtime::convert::Step;
use runtime::{Heap, SharedKeys, Term};
use serde::{Serialize, ser};

use crate::error::{Error, Result, nested};

/// Builds the term for `value`.
///
/// # Errors
/// If the heap refuses it, a float is not finite, it nests too deeply, or the value's own code fails.
pub fn to_term<'h, T: Serialize + ?Sized>(heap: &Heap<'h>, value: &T) -> Result<Term<'h>> {
    value.serialize(&mut Serializer::new(heap))
}

/// Builds terms in a heap. The structs of one type that it builds share their keys.
///
/// ```
/// use serde::Serialize;
///
/// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
///     let term = (1, Some(2.5)).serialize(&mut term_serde::Serializer::new(scope))?;
///     assert_eq!(term.to_string(), "{1,2.5}");
///     Ok::<(), term_serde::Error>(())
/// })?;
/// # Ok::<(), term_serde::Error>(())
/// ```
#[derive(Debug)]
pub struct Serializer<'a, 'h> {
    heap: &'a Heap<'h>,
    shared: SharedKeys<'h>,
    /// The parts of all the compounds that are open, the innermost last.
    parts: Vec<Term<'h>>,
}

impl<'a, 'h> Serializer<'a, 'h> {
    /// One that builds in `heap`.
    pub fn new(heap: &'a Heap<'h>) -> Self {
        Serializer { heap, shared: SharedKeys::new(), parts: Vec::new() }
    }

    fn inner(&mut self, value: &(impl Serialize + ?Sized)) -> Result<Term<'h>> {
        let open = self.parts.len();
        // A compound that fails has not ended.
        nested(|| value.serialize(&mut *self)).inspect_err(|_| self.parts.truncate(open))
    }

    fn open<'s>(&'s mut self, variant: Option<&'static str>) -> Result<Compound<'s, 'a, 'h>> {
        Ok(Compound { start: self.parts.len(), serializer: self, variant })
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty,)*) => {$(
        fn $method(self, value: $type) -> Result<Term<'h>> {
            Ok(self.heap.term(value)?)
        }
    )*};
}

impl<'s, 'a, 'h> ser::Serializer for &'s mut Serializer<'a, 'h> {
    type Ok = Term<'h>;
    type Error = Error;
    type SerializeSeq = Compound<'s, 'a, 'h>;
    type SerializeTuple = Compound<'s, 'a, 'h>;
    type SerializeTupleStruct = Compound<'s, 'a, 'h>;
    type SerializeTupleVariant = Compound<'s, 'a, 'h>;
    type SerializeMap = Compound<'s, 'a, 'h>;
    type SerializeStruct = Compound<'s, 'a, 'h>;
    type SerializeStructVariant = Compound<'s, 'a, 'h>;

    scalars! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_f32 f32, serialize_f64 f64,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Term<'h>> {
        Ok(self.heap.binary(bytes)?)
    }

    fn serialize_none(self) -> Result<Term<'h>> {
        Ok(self.heap.term(None::<bool>)?)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Term<'h>> {
        self.inner(value)
    }

    fn serialize_unit(self) -> Result<Term<'h>> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Term<'h>> {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Term<'h>> {
        Ok(self.heap.atom(variant)?)
    }

    fn serialize_newtype_struct<T>(self, _: &'static str, value: &T) -> Result<Term<'h>>
    where
        T: Serialize + ?Sized,
    {
        self.inner(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Term<'h>> {
        let tag = match (name, variant) {
            ("Result", "Ok") => "ok",
            ("Result", "Err") => "error",
            _ => variant,
        };
        let value = self.inner(value).map_err(|error| error.within(Step::Field(tag)))?;
        Ok(self.heap.term((self.heap.atom(tag), value))?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self::SerializeSeq> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeTuple> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self::SerializeTuple> {
        self.open(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTuple> {
        let (tag, mut tuple) = (self.heap.atom(variant)?, self.open(Some(variant))?);
        tuple.push(tag).map(|()| tuple)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap> {
        self.open(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self::SerializeStruct> {
        self.open(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStruct> {
        self.open(Some(variant))
    }
}

/// A list, tuple or map that a [`Serializer`] is building.
#[derive(Debug)]
pub struct Compound<'s, 'a, 'h> {
    serializer: &'s mut Serializer<'a, 'h>,
    /// Where its parts start among the serializer's.
    start: usize,
    variant: Option<&'static str>,
}

impl<'h> Compound<'_, '_, 'h> {
    fn parts(&self) -> &[Term<'h>] {
        &self.serializer.parts[self.start..]
    }

    fn push(&mut self, part: Term<'h>) -> Result<()> {
        let Serializer { heap, parts, .. } = self.serializer;
        if parts.len() == parts.capacity() {
            // Each part will take a word, so an endless sequence stops at the heap's limit.
            heap.check_room(parts.len())?;
            parts.try_reserve(16).map_err(runtime::Error::from)?;
        }
        parts.push(part);
        Ok(())
    }

    fn add(&mut self, step: Step<'h>, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let part = self.serializer.inner(value).map_err(|error| {
            let steps = [step].into_iter().chain(self.variant.map(Step::Field));
            steps.fold(error, Error::within)
        })?;
        self.push(part)
    }

    fn list(&mut self) -> runtime::Result<Term<'h>> {
        self.serializer.heap.list(self.parts())
    }

    fn tuple(&mut self) -> runtime::Result<Term<'h>> {
        self.serializer.heap.tuple(self.parts())
    }

    fn map(&mut self) -> runtime::Result<Term<'h>> {
        self.serializer.heap.map(self.parts().as_chunks().0).map(Term::from)
    }

    fn fields(&mut self) -> runtime::Result<Term<'h>> {
        let Serializer { heap, shared, parts } = self.serializer;
        let map = shared.map(heap, parts[self.start..].as_chunks().0)?;
        self.variant.map_or(Ok(map.into()), |variant| heap.term((heap.atom(variant), map)))
    }
}

macro_rules! compound {
    ($($trait:ident)* => $finish:ident $methods:tt) => {
        $(compound!(@one $trait $finish $methods);)*
    };
    (@one $trait:ident $finish:ident { $($methods:tt)* }) => {
        impl<'h> ser::$trait for Compound<'_, '_, 'h> {
            type Ok = Term<'h>;
            type Error = Error;

            $($methods)*

            fn end(mut self) -> Result<Term<'h>> {
                let whole = self.$finish();
                self.serializer.parts.truncate(self.start);
                Ok(whole?)
            }
        }
    };
}

compound!(SerializeSeq => list {
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.add(Step::Index(self.parts().len()), value)
    }
});

compound!(SerializeTuple => tuple {
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.add(Step::Element(self.parts().len()), value)
    }
});

compound!(SerializeTupleStruct SerializeTupleVariant => tuple {
    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.add(Step::Element(self.parts().len() - usize::from(self.variant.is_some())), value)
    }
});

compound!(SerializeMap => map {
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.add(Step::Key, key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = self.parts().last().ok_or_else(|| Error::expected("a key before a value"))?;
        self.add(Step::Value(*key), value)
    }
});

compound!(SerializeStruct SerializeStructVariant => fields {
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
        self.push(self.serializer.heap.atom(name)?)?;
        self.add(Step::Field(name), value)
    }
});
