//! Builds a module's literals from their encoding.

use heap_blocks::Charge;
use heap_blocks::units::Bytes;
use heap_gc::HeapOptions;
use term_abi::Word;
use term_abi::literal::{Op, Reader};

use crate::error::{Error, Result, no_room};
use crate::heap::Heap;
use crate::heap::bitstrings::bits_of;
use crate::literals::Literals;
use crate::options::RuntimeOptions;
use crate::runtime::Runtime;
use crate::tables::locked;
use crate::tables::overhead::hashed;
use crate::term::Term;

impl Runtime {
    /// Builds the constants of a string that `term_abi::literal::Writer` made, at any word width.
    /// Loading the same string again gives the same literals. A bad one registers nothing.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// use term_abi::literal::{Op, Writer};
    ///
    /// let mut writer = Writer::new();
    /// for op in [Op::Atom("port"), Op::Integer(80), Op::Tuple(2)] {
    ///     writer.push(op)?;
    /// }
    /// let first = runtime.load_literals(&writer.finish()?)?.get(0).unwrap();
    /// assert_eq!(process.enter(|scope| scope.term(first).map(|term| term.to_string()))?, "{port,80}");
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `BadLiterals` if the string is malformed, `WrongType` for a map with a key twice or a name
    /// that is no atom, `DuplicateField` for a record with a field twice, or a
    /// [memory error](crate::Error#memory-errors).
    pub fn load_literals(&self, bytes: &[u8]) -> Result<Literals> {
        let (reader, mut loaded) = (Reader::new(bytes)?, locked(self.0.loaded.0.lock()));
        if let Some(&(tuple, _)) = loaded.get(bytes) {
            return Ok(Literals { tuple, runtime: self.clone() });
        }
        let (mut key, charge) = (Vec::new(), Charge::new(self.account(), bytes.len())?);
        key.try_reserve_exact(bytes.len())?;
        key.extend_from_slice(bytes);
        loaded.try_reserve(1).map_err(no_room)?;
        // Some faults show only in the terms, when atoms have been made. A rehearsal keeps them out.
        if reader
            .ops()
            .any(|op| matches!(op, Op::Map(_) | Op::ExportFun { .. } | Op::Record { .. }))
        {
            let &RuntimeOptions {
                max_memory_bytes,
                max_message_words,
                max_atoms,
                max_definitions,
                ..
            } = &self.0.options;
            let options = RuntimeOptions {
                max_memory_bytes,
                max_message_words,
                max_atoms,
                max_definitions,
                ..Default::default()
            };
            build(&Runtime::new(options)?, &reader)?;
        }
        let entry = Bytes(hashed::<(Vec<u8>, Word, Charge)>());
        let literals = self.0.overhead.paying(entry, || build(self, &reader))?;
        loaded.insert(key, (literals.tuple, charge));
        Ok(literals)
    }
}

fn build(runtime: &Runtime, reader: &Reader<'_>) -> Result<Literals> {
    Heap::temporary(runtime, HeapOptions::default(), |heap| {
        let mut stack = Vec::new();
        stack.try_reserve_exact(reader.max_depth())?;
        for op in reader.ops() {
            let first = stack.len() - op.operands() as usize;
            let term = apply(heap, op, &stack[first..])?;
            stack.truncate(first);
            stack.push(term);
        }
        heap.literals(&stack)
    })
}

fn apply<'h>(heap: &Heap<'h>, op: Op<'_>, operands: &[Term<'h>]) -> Result<Term<'h>> {
    let (runtime, atom) = (heap.runtime(), |term| heap.atom_handle(term));
    match (op, operands) {
        (Op::Integer(value), _) => heap.integer(value),
        (Op::BigInteger { negative, magnitude }, _) => heap.integer_from_bytes(negative, magnitude),
        (Op::Float(value), _) => heap.float(value),
        (Op::Atom(name), _) => heap.atom(name),
        (Op::Bitstring { bytes, bits }, _) => {
            let bits = bits_of(bytes)?.slice(0, bits as usize);
            heap.term(bits.ok_or(Error::expected("as many bits as bytes"))?)
        }
        (Op::Nil, _) => Ok(Term::NIL),
        (Op::Tuple(_), elements) => heap.tuple(elements),
        (Op::List(_), [elements @ .., tail]) => heap.list_with_tail(elements, *tail),
        (Op::Map(_), entries) => {
            let map = heap.map(entries.as_chunks().0)?;
            let distinct = 2 * map.len() == entries.len();
            distinct.then_some(map.into()).ok_or(Error::expected("a map with no key twice"))
        }
        (Op::ExportFun { arity }, &[module, name]) => {
            heap.fun(runtime.declare_export(atom(module)?, atom(name)?, arity)?, &[])
        }
        (Op::Record { exported, .. }, [module, name, rest @ ..]) => {
            let (names, values) = rest.split_at(rest.len() / 2);
            let fields = heap.gather(names.iter().copied(), 1, usize::MAX, atom)?;
            heap.record(
                runtime.define_record(atom(*module)?, atom(*name)?, exported, &fields)?,
                values,
            )
        }
        _ => Err(Error::expected("an operation that this runtime knows")),
    }
}
