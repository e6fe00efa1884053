//! Writes first inputs for the fuzz targets, a directory for each, into the directory that it is given.
//! Beside each directory it writes a dictionary, of the words in those inputs that are text.

#[path = "../../../crates/term-codegen/tests/it/random/mod.rs"]
#[allow(unused_imports, dead_code, reason = "the tests use more of it")]
mod random;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use quickcheck::{Arbitrary, Gen};
use runtime::{Runtime, Term, View};
use term_abi::literal::{Op, Writer};
use term_codec::{etf, text};
use term_codegen::EngineOptions;
use term_inspect::Snapshot;
use testkit::model::{Choices, Program, Value};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The forms that printing never uses.
const SYNTAX: &str = "%% coding: utf-8\n{16#f_F, $\\x{41}, 2#1.1#e2, \"a\" \"\\^b\", ~b(c), ~S'd'}.\n\
    <<1:3/little-unit:2, 1.5/float, \"e\"/utf16, <<2>>/bits>>.\n\"\"\"\n  f\n  \"\"\".";

const JSON: &str = "\u{feff}[{\"a\": -1.5e3, \"\\ud83d\\ude00\\n\": [true, false, null]},\r\n\
    {\"a\": 123456789012345678901234567890, \"a\": \"é\"}] 7";

/// The instructions that neither the modules nor the random programs have in their checked form.
const FORM: &str = "function @\"a\\n\\u{22}\"/1 ; a comment\nb0(v0):\n v1 = unbox_int v0 else b1\n \
    v2 = int_shift_left v1, 3\n v3 = box_int v2\n v4 = record `{m,r,true,[a]}` v3\n \
    is_record_of `{m,r,true,[a]}` v4 else b1\n v5 = call @sleep/1 `0`\n v6 = receive_mark\n \
    receive_bind v6, v0\n receive_seek v0\n tail_call @apply/2 v4, `[]`\nb1:\n raise `exit`, v0";

/// The folders of the checkout that have compiled modules.
const MODULES: [&str; 4] =
    ["beam-load/tests/modules", "beam-host/ebin", "beam-host/samples", "beam-host/tests/modules"];

#[derive(Default)]
struct Seeds(BTreeMap<&'static str, Vec<Vec<u8>>>);

impl Seeds {
    fn add(&mut self, target: &'static str, bytes: impl Into<Vec<u8>>) {
        self.0.entry(target).or_default().push(bytes.into());
    }

    fn write(&self, corpus: &Path) -> Result {
        for (target, seeds) in &self.0 {
            let (directory, mut words) = (corpus.join(target), BTreeSet::new());
            fs::create_dir_all(&directory)?;
            for (number, seed) in seeds.iter().enumerate() {
                fs::write(directory.join(format!("seed-{number}")), seed)?;
                let text = str::from_utf8(seed).unwrap_or_default();
                let all = text.split(|it: char| !it.is_ascii_lowercase() && it != '_');
                words.extend(all.filter(|word| (2..32).contains(&word.len())));
            }
            // libFuzzer refuses an empty one.
            words.insert("4294967295");
            let lines: String = words.iter().map(|word| format!("\"{word}\"\n")).collect();
            fs::write(directory.with_extension("dict"), lines)?;
        }
        Ok(())
    }
}

fn main() -> Result {
    let corpus = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: seeds DIRECTORY")?);
    let (mut generator, mut seeds) = (Gen::from_size_and_seed(400, 1), Seeds::default());
    for number in 0..100 {
        let Program(program) = Program::arbitrary(&mut generator);
        for target in ["operations", "mailbox", "programs", "admission"] {
            seeds.add(target, &*program);
        }
        seeds.add("snapshot", [&[0], &*program].concat());
        add_value(&mut seeds, &Value::draw(&mut Choices(&program), 2), number % 2)?;
        add_program(&mut seeds, &program[..program.len().min(100)])?;
    }
    for folder in MODULES {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").join(folder);
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "beam") {
                add_module(&mut seeds, &fs::read(path)?)?;
            }
        }
    }
    for text in ["-1.5e-300", "+1,0\0", &"1234567890".repeat(150), "aé€😀"] {
        (6..12).for_each(|choice| seeds.add("conversions", [&[choice], text.as_bytes()].concat()));
    }
    seeds.add("files", format!("\0{JSON}"));
    seeds.add("form", FORM);
    seeds.write(&corpus)
}

fn add_value(seeds: &mut Seeds, value: &Value, compression: u8) -> Result {
    let mut process = Runtime::new(Default::default())?.spawn()?;
    process.enter(|scope| -> Result {
        let term = scope.term(value)?;
        let bytes = etf::Encoder::new().compression(compression).encode(scope, term)?;
        let line = text::display(term).map_or(SYNTAX.into(), |line| line.to_string());
        let len = (bytes.len() as u32).to_be_bytes();
        for (format, before) in [(1, &len[2..]), (2, &len), (3, &[])] {
            seeds.add("files", [&[format], before, &bytes, before, &bytes].concat());
        }
        seeds.add("files", format!("\x04{line}."));
        seeds.add("etf", bytes);
        seeds.add("text", line);
        let mut writer = Writer::new();
        push_literal(term, &mut writer)?;
        seeds.add("literals", writer.finish()?);
        Ok(scope.registers().set(0, term)?)
    })?;
    let mut words = Vec::new();
    process.for_each_cell(|cell| -> Result {
        words.extend(cell.words.iter().flat_map(|word| word.to_le_bytes()));
        Ok(())
    })?;
    seeds.add("walker", words);
    let (snapshot, mut file) = (Snapshot::new(process.runtime(), Default::default()), Vec::new());
    snapshot.add(&mut process.inspect());
    snapshot.write(&mut file)?;
    seeds.add("snapshot", file);
    Ok(())
}

fn add_program(seeds: &mut Seeds, bytes: &[u8]) -> Result {
    let program = random::Program::new(bytes, EngineOptions::default().max_functions(2000))?;
    let text: String = program.functions.iter().map(ToString::to_string).collect();
    // The target has one host function.
    let hosts = ["@pause/", "@large_map/", "@bounded/"];
    seeds.add("form", hosts.iter().fold(text, |text, host| text.replace(host, "@note/")));
    Ok(())
}

fn add_module(seeds: &mut Seeds, bytes: &[u8]) -> Result {
    seeds.add("beam", bytes);
    let beam = beam_load::Beam::read(bytes)?;
    let (program, name) =
        (beam_load::Program::new(&fuzz::code::engine(true))?, beam.name().to_owned());
    program.load(beam)?;
    program.translate(&name)?.iter().for_each(|function| seeds.add("form", function.to_string()));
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
