//! Making, testing and reading tuples, lists, closures and records.

use runtime::{FunDefinition, RecordDefinition, raw};
use term_abi::layout::{fun_closure, native_record, tuple};
use term_abi::word;

use super::Builder;
use crate::form::builtin::Builtin;
use crate::form::op::Op;
use crate::form::test::Test;
use crate::form::{Block, Definition, Handle, Inst, Type, Value};

const _: () = assert!(fun_closure::CAPTURED == native_record::FIELDS);

impl Builder<'_> {
    /// A tuple.
    pub fn tuple(&mut self, elements: &[Value]) -> Value {
        if elements.is_empty() {
            self.word(word::EMPTY_TUPLE)
        } else {
            self.pure(Op::Tuple, elements, Type::Term)
        }
    }

    /// `[head | tail]`.
    pub fn cons(&mut self, head: Value, tail: Value) -> Value {
        self.pure(Op::Cons, &[head, tail], Type::Term)
    }

    /// A closure. It can be called if the definition's host number is a [function's](crate::FunctionId::host_word).
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// // The body gets the argument, and then the captured value.
    /// let body = engine.host("pair", 2, |call, args| Ok(call.scope().tuple(args)?))?;
    /// let (module, name) = (runtime.atom("example")?, runtime.atom("pair")?);
    /// let definition = runtime.define_fun(module, name, 1, 1, body.host_word())?;
    ///
    /// // main(X) -> (fun(Y) -> {Y, X} end)(7).
    /// let main = engine.declare("main", 1)?;
    /// let mut b = engine.builder(main)?;
    /// let (x, seven) = (b.param(0), b.small(7));
    /// let fun = b.closure(definition, &[x]);
    /// b.tail_call_fun(fun, &[seven]);
    /// engine.define(b.finish()?)?;
    /// assert_eq!(run(main, "[captured]")?, "{7,captured}");
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn closure(&mut self, definition: FunDefinition, captured: &[Value]) -> Value {
        let number = self.definition(Handle::Fun(definition));
        self.pure(Op::Closure(number), captured, Type::Term)
    }

    /// A native record, with a value for each field.
    pub fn record(&mut self, definition: RecordDefinition, values: &[Value]) -> Value {
        let number = self.definition(Handle::Record(definition));
        self.pure(Op::Record(number), values, Type::Term)
    }

    /// Goes to `otherwise` unless the term passes the test.
    pub fn test(&mut self, test: Test, term: Value, otherwise: Block) {
        self.push_fallible(Inst::new(Op::Test(test), &[term], None), Some(otherwise));
    }

    /// Goes to `otherwise` unless the term is a native record of this very definition.
    pub fn test_record(&mut self, definition: RecordDefinition, term: Value, otherwise: Block) {
        let number = self.definition(Handle::Record(definition));
        self.push_fallible(Inst::new(Op::TestRecord(number), &[term], None), Some(otherwise));
    }

    /// `hd/1`.
    pub fn head(&mut self, list: Value, fail: Option<Block>) -> Value {
        self.builtin(Builtin::Head, &[list], fail)
    }

    /// `tl/1`.
    pub fn tail(&mut self, list: Value, fail: Option<Block>) -> Value {
        self.builtin(Builtin::Tail, &[list], fail)
    }

    /// `element/2`. The position is a term, and counts from 1.
    pub fn element(&mut self, position: Value, tuple: Value, fail: Option<Block>) -> Value {
        self.builtin(Builtin::Element, &[position, tuple], fail)
    }

    /// `setelement/3`.
    pub fn set_element(
        &mut self,
        position: Value,
        tuple: Value,
        value: Value,
        fail: Option<Block>,
    ) -> Value {
        self.builtin(Builtin::SetElement, &[position, tuple, value], fail)
    }

    /// `tuple_size/1`.
    pub fn tuple_size(&mut self, tuple: Value, fail: Option<Block>) -> Value {
        self.builtin(Builtin::TupleSize, &[tuple], fail)
    }

    /// The head of a cons, with no test.
    ///
    /// # Safety
    /// Whenever this runs, `cons` is one.
    pub unsafe fn head_unchecked(&mut self, cons: Value) -> Value {
        self.pure(Op::Head, &[cons], Type::Term)
    }

    /// The tail of a cons, with no test.
    ///
    /// # Safety
    /// Whenever this runs, `cons` is one.
    pub unsafe fn tail_unchecked(&mut self, cons: Value) -> Value {
        self.pure(Op::Tail, &[cons], Type::Term)
    }

    /// An element of a tuple, counting from 0, with no test.
    ///
    /// # Safety
    /// Whenever this runs, `tuple` is one of more than `index` elements.
    pub unsafe fn element_unchecked(&mut self, tuple: Value, index: u32) -> Value {
        self.pure(Op::Field(index.saturating_add(tuple::ELEMENTS as u32)), &[tuple], Type::Term)
    }

    /// A field of a native record or a captured value of a closure, counting from 0, with no test.
    ///
    /// # Safety
    /// Whenever this runs, `term` is a record or closure with more than `index` of them.
    pub unsafe fn field_unchecked(&mut self, term: Value, index: u32) -> Value {
        self.pure(
            Op::Field(index.saturating_add(native_record::FIELDS as u32)),
            &[term],
            Type::Term,
        )
    }

    /// The same term, known to be a small integer, so that operations on it leave out their test.
    ///
    /// # Safety
    /// Whenever this runs, it is one on this target.
    pub unsafe fn assume_small(&mut self, term: Value) -> Value {
        self.pure(Op::AssumeSmall, &[term], Type::Term)
    }

    /// The [address](Type::Address) of a term's header.
    ///
    /// # Safety
    /// Whenever this runs, the term has a cell with a header.
    pub unsafe fn address(&mut self, term: Value) -> Value {
        self.pure(Op::Address, &[term], Type::Address)
    }

    /// The word with this index from an address, as an [integer](Type::Int) with no sign.
    ///
    /// # Safety
    /// Whenever this runs, the cell has that word.
    pub unsafe fn load(&mut self, address: Value, index: u32) -> Value {
        self.pure(Op::Load(index), &[address], Type::Int)
    }

    pub(crate) fn definition(&mut self, handle: Handle) -> u32 {
        let runtime = self.engine.runtime();
        let (word, values) = match handle {
            Handle::Fun(fun) => (raw::fun_word(fun), raw::fun_values(runtime, fun)),
            Handle::Record(record) => {
                (raw::record_word(record), raw::record_values(runtime, record))
            }
        };
        let values = self.checked(values).unwrap_or(0);
        self.body.definitions.push(Definition { handle, word, values });
        self.body.definitions.len() as u32 - 1
    }
}
