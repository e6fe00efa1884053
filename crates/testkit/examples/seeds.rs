//! Writes first inputs for the fuzz targets, a directory for each, into the directory that it is given.

use std::error::Error;
use std::path::PathBuf;

use quickcheck::{Arbitrary, Gen};
use runtime::{Runtime, Term, View};
use term_abi::literal::{Op, Writer};
use term_codec::{etf, text};
use testkit::model::{Choices, Program, Value};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The forms that printing never uses.
const SYNTAX: &str = "%% coding: utf-8\n{16#f_F, $\\x{41}, 2#1.1#e2, \"a\" \"\\^b\", ~b(c), ~S'd'}.\n\
    <<1:3/little-unit:2, 1.5/float, \"e\"/utf16, <<2>>/bits>>.\n\"\"\"\n  f\n  \"\"\".";

fn main() -> Result {
    let corpus = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: seeds DIRECTORY")?);
    let mut generator = Gen::from_size_and_seed(400, 1);
    for number in 0..100 {
        let write = |target: &str, bytes: &[u8]| -> Result {
            std::fs::create_dir_all(corpus.join(target))?;
            Ok(std::fs::write(corpus.join(target).join(format!("seed-{number}")), bytes)?)
        };
        let Program(program) = Program::arbitrary(&mut generator);
        write("operations", &program)?;
        write("mailbox", &program)?;
        write("programs", &program)?;
        write("beam", &program[..program.len().min(6)])?;
        write("admission", &program)?;

        let value = Value::draw(&mut Choices(&program), 2);
        let mut process = Runtime::new(Default::default())?.spawn()?;
        process.enter(|scope| -> Result {
            let term = scope.term(&value)?;
            write("etf", &etf::Encoder::new().compression(number % 2).encode(scope, term)?)?;
            write(
                "text",
                text::display(term).map_or(SYNTAX.into(), |line| line.to_string()).as_bytes(),
            )?;
            let mut writer = Writer::new();
            push_literal(term, &mut writer)?;
            write("literals", &writer.finish()?)
        })?;
        let mut words = Vec::new();
        process.for_each_cell(|cell| -> Result {
            words.extend(cell.words.iter().flat_map(|word| word.to_le_bytes()));
            Ok(())
        })?;
        write("walker", &words)?;
    }
    Ok(())
}

/// What cannot be a literal becomes `[]`.
fn push_literal(term: Term<'_>, writer: &mut Writer) -> Result {
    let bytes: Vec<u8>;
    let (operands, op) = match term.view() {
        View::Integer(integer) => {
            bytes = integer.magnitude_bytes().collect();
            (vec![], Op::BigInteger { negative: integer.is_negative(), magnitude: &bytes })
        }
        View::Bitstring(bits) => {
            bytes = bits.bytes().collect();
            (vec![], Op::Bitstring { bytes: &bytes, bits: bits.bit_len() as u64 })
        }
        View::Float(float) => (vec![], Op::Float(float)),
        View::Atom(name) => (vec![], Op::Atom(name)),
        View::Fun(fun) => (vec![fun.module(), fun.name()], Op::ExportFun { arity: fun.arity() }),
        View::Tuple(elements) => (elements.to_vec(), Op::Tuple(elements.len() as u32)),
        View::Cons(head, tail) => (vec![head, tail], Op::List(1)),
        View::Map(map) => {
            (map.iter().flat_map(<[_; 2]>::from).collect(), Op::Map(map.len() as u32))
        }
        View::Record(record) => (
            [&[record.module(), record.name()], record.fields(), record.values()].concat(),
            Op::Record { fields: record.fields().len() as u32, exported: true },
        ),
        _ => (vec![], Op::Nil),
    };
    operands.into_iter().try_for_each(|operand| push_literal(operand, writer))?;
    Ok(writer.push(op)?)
}
