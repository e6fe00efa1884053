//! A `.beam` file, read and checked. Nothing here needs a runtime.

mod container;
pub(crate) mod input;
pub(crate) mod opcode;
pub(crate) mod tables;

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use self::container::Container;
use self::input::{Input, Operand};
use self::opcode::Opcode;
use self::tables::{Import, Lambda, Lines};
use crate::error::{Error, Result, entry, push};

/// A compiled module.
///
/// ```
/// # let bytes = include_bytes!("../../tests/modules/pure.beam");
/// let beam = beam_load::Beam::read(bytes)?;
/// assert_eq!(beam.name(), "pure");
/// assert!(beam.exports().any(|export| export == ("factorial", 1)));
/// assert!(beam_load::Beam::read(&bytes[..100]).is_err());
/// # Ok::<(), beam_load::Error>(())
/// ```
pub struct Beam {
    container: Container,
    /// The first is the module's name.
    pub(crate) atoms: Vec<String>,
    pub(crate) imports: Vec<Import>,
    pub(crate) lambdas: Vec<Lambda>,
    pub(crate) functions: Vec<Function>,
    pub(crate) integer_ranges: Vec<Option<[i64; 2]>>,
    /// Each function's label and index, in order.
    labels: Vec<(u64, usize)>,
    lines: Lines,
    md5: OnceLock<[u8; 16]>,
}

pub(crate) struct Function {
    /// An index of the atoms.
    pub(crate) name: usize,
    pub(crate) arity: u8,
    pub(crate) is_exported: bool,
    /// Where calls enter.
    pub(crate) label: u64,
    /// Its part of the `Code` chunk.
    code: Range<usize>,
}

impl Beam {
    /// Reads a file's bytes, which may be compressed with gzip. A module may have 256 MiB.
    ///
    /// # Errors
    /// `Damaged` or `MissingChunk` unless the bytes are a whole module within that size,
    /// `UnknownInstruction` for code of another compiler, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn read(bytes: &[u8]) -> Result<Beam> {
        let container = Container::read(bytes)?;
        let optional = |name: &[u8]| container.chunk(name).map(Input);
        let atoms = tables::atoms(container.required("AtU8")?)?;
        entry(&atoms, 0)?;
        let functions = functions(container.required("Code")?, &atoms)?;
        let mut labels = Vec::new();
        labels.try_reserve_exact(functions.len())?;
        labels.extend(functions.iter().map(|function| function.label).zip(0..));
        labels.sort_unstable();
        let exports = tables::exports(container.required("ExpT")?)?;
        let mut beam = Beam {
            imports: tables::imports(container.required("ImpT")?, &atoms)?,
            lambdas: optional(b"FunT").map(tables::lambdas).transpose()?.unwrap_or_default(),
            lines: optional(b"Line").map(tables::lines).transpose()?.unwrap_or_default(),
            integer_ranges: optional(b"Type")
                .map(tables::integer_ranges)
                .transpose()?
                .unwrap_or_default(),
            md5: OnceLock::new(),
            container,
            atoms,
            functions,
            labels,
        };
        for label in exports {
            let index = beam.function_at(label)?;
            beam.functions[index].is_exported = true;
        }
        Ok(beam)
    }

    /// The module's name.
    pub fn name(&self) -> &str {
        &self.atoms[0]
    }

    /// The module, name and arity of each function that its code calls by name, operators included.
    pub fn imports(&self) -> impl Iterator<Item = (&str, &str, u8)> {
        self.imports.iter().map(|it| (&*self.atoms[it.module], &*self.atoms[it.function], it.arity))
    }

    /// The name and arity of each function that it exports.
    pub fn exports(&self) -> impl Iterator<Item = (&str, u8)> {
        let exported = self.functions.iter().filter(|function| function.is_exported);
        exported.map(|function| (&*self.atoms[function.name], function.arity))
    }

    /// The name and arity of each of its functions.
    pub fn functions(&self) -> impl Iterator<Item = (&str, u8)> {
        self.functions.iter().map(|function| (&*self.atoms[function.name], function.arity))
    }

    /// The bytes of a chunk, such as `Attr`.
    pub fn chunk(&self, name: &[u8; 4]) -> Option<&[u8]> {
        self.container.chunk(name)
    }

    /// The hash of its code, as `module_info(md5)` gives it.
    pub fn md5(&self) -> [u8; 16] {
        const HASHED: [&[u8; 4]; 10] = [
            b"AtU8", b"Code", b"StrT", b"ImpT", b"ExpT", b"FunT", b"LitT", b"Meta", b"Recs",
            b"DbgB",
        ];
        *self.md5.get_or_init(|| {
            let mut hash = md5::Context::new();
            for name in HASHED {
                match (name, self.chunk(name).unwrap_or_default()) {
                    // A closure's last field comes from the hash, and so counts as 0.
                    (b"FunT", [a, b, c, d, rows @ ..]) => {
                        hash.consume([*a, *b, *c, *d]);
                        for row in rows.as_chunks::<24>().0 {
                            hash.consume(&row[..20]);
                            hash.consume([0; 4]);
                        }
                    }
                    (_, bytes) => hash.consume(bytes),
                }
            }
            hash.finalize().0
        })
    }

    /// The index of the function that is entered at a label.
    pub(crate) fn function_at(&self, label: u64) -> Result<usize> {
        let place = self.labels.binary_search_by_key(&label, |pair| pair.0);
        Ok(self.labels[place.map_err(|_| Error::Damaged("a label is not a function's"))?].1)
    }

    pub(crate) fn code(&self, function: &Function) -> Result<Input<'_>> {
        Ok(Input(&self.container.required("Code")?.0[function.code.clone()]))
    }

    pub(crate) fn string(&self, offset: u64, len: u64) -> Result<&[u8]> {
        let mut strings = self.container.required("StrT")?;
        strings.take(offset)?;
        strings.take(len)
    }

    pub(crate) fn location(&self, location: u32) -> Option<(String, u32)> {
        let &(file, line) = self.lines.places.get(location.checked_sub(1)? as usize)?;
        Some(match file.checked_sub(1) {
            None => (format!("{}.erl", self.name()), line),
            Some(file) => (self.lines.files[file as usize].clone(), line),
        })
    }

    /// What `decode` makes of the bytes of each literal.
    pub(crate) fn literals<T>(&self, mut decode: impl FnMut(&[u8]) -> Result<T>) -> Result<Vec<T>> {
        let Some(mut input) = self.chunk(b"LitT").map(Input) else { return Ok(Vec::new()) };
        let inflated;
        // From OTP 28 they are not compressed, which a length of 0 says.
        if let len @ 1.. = input.u32()? {
            inflated = container::inflate(input.0, len, container::ZLIB)?;
            input = Input(&inflated);
        }
        let count = input.u32()?;
        input.items(count, |input| input.u32().and_then(|len| decode(input.take(len)?)))
    }
}

/// Reads every instruction, and finds the functions. Each starts at the label before its `func_info`,
/// and is entered at the label after it.
fn functions(mut input: Input<'_>, atoms: &[String]) -> Result<Vec<Function>> {
    const MALFORMED: Error = Error::Damaged("the head of a function is malformed");
    let len = input.0.len();
    let header = input.u32()?;
    if Input(input.take(header)?).u32()? != 0 {
        return Err(Error::Damaged("its instruction set is unknown"));
    }
    let (mut functions, mut operands) = (Vec::<Function>::new(), Vec::new());
    let mut last_label = None;
    loop {
        let offset = len - input.0.len();
        operands.clear();
        match (input.instruction(&mut operands)?, &operands[..], functions.last_mut()) {
            (Opcode::Label, &[Operand::Number(label)], Some(last)) if last.label == 0 => {
                last.label = label;
            }
            (Opcode::Label, ..) => last_label = Some(offset),
            (Opcode::FuncInfo, &[_, Operand::Atom(name), Operand::Number(arity)], last) => {
                let start = last_label.take().ok_or(MALFORMED)?;
                last.into_iter().for_each(|last| last.code.end = start);
                entry(atoms, name)?;
                let (name, arity, code) = (name as usize, input::arity(arity)?, start..start);
                push(&mut functions, Function { name, arity, is_exported: false, label: 0, code })?;
            }
            (Opcode::FuncInfo, ..) => return Err(MALFORMED),
            (Opcode::IntCodeEnd, _, last) => {
                last.into_iter().for_each(|last| last.code.end = offset);
                return Ok(functions);
            }
            _ => {}
        }
    }
}

impl fmt::Debug for Beam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Beam").field(&self.name()).finish()
    }
}
