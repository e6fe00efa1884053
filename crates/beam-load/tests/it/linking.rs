//! Names, lazy definition, and what a host can ask.

use beam_load::{Beam, Definition, Program};
use runtime::Term;
use term_codegen::Trace;

use crate::support::{PURE, call, engine, loaded, printed};

#[test]
fn a_function_is_defined_once_its_module_is_loaded_and_exports_it() {
    let engine = engine();
    let program = Program::new(&engine).unwrap();
    engine.runtime().spawn().unwrap().enter(|scope| {
        let (module, name) = (scope.atom("pure").unwrap(), scope.atom("id").unwrap());
        let [present, absent] = [1, 2].map(|arity| program.export(module, name, arity).unwrap());
        assert_eq!(program.define(present), Ok(Definition::NeedsModule));
        assert!(!program.is_exported(module, name, 1));
        assert_eq!(
            [(); 2].map(|()| program.load(Beam::read(PURE).unwrap()).unwrap()),
            [true, false]
        );
        assert_eq!(program.modules(), ["pure"]);
        assert!(program.is_exported(module, name, 1) && !program.is_exported(module, name, 2));
        assert!(!engine.is_defined(present));
        (0..2).for_each(|_| assert_eq!(program.define(present), Ok(Definition::Defined)));
        assert_eq!(program.define(absent), Ok(Definition::Undefined));
        assert!(program.export(module, Term::NIL, 0).is_err());
    });
}

#[test]
fn a_provided_function_wins_over_the_modules_own() {
    let (engine, program) = loaded(PURE);
    let id = program.provide_leaf("pure", "factorial", 1).unwrap();
    engine.define_host(id, |_, _| Ok(Term::UNDEFINED)).unwrap();
    let result = call(&engine, &program, ("check_numbers", &[]), printed);
    assert_eq!(result, "error:{badmatch,undefined}");
}

#[test]
fn a_trace_has_names_and_lines() {
    let (engine, program) = loaded(PURE);
    let id = program.provide_leaf("pure", "id", 1).unwrap();
    engine.define_host(id, |_, _| Ok(3u8.into())).unwrap();
    let (id, location) = call(&engine, &program, ("check_numbers", &[]), |terms| {
        Trace::read(terms[2]).unwrap().frames().last().unwrap()
    });
    let name = program.describe(id).unwrap();
    assert_eq!((&*name.module, &*name.function, name.arity), ("pure", "check_numbers", 0));
    let (file, line) = program.location(id, location).unwrap();
    let text = include_str!("../modules/pure.erl").lines().nth(line as usize - 1).unwrap();
    assert!(file == "pure.erl" && text.contains("factorial(id(25))"), "{file}: {text}");
}

#[test]
fn the_hash_is_the_one_that_the_compiler_recorded() {
    let beam = Beam::read(PURE).unwrap();
    engine().runtime().spawn().unwrap().enter(|scope| {
        let attributes = term_codec::etf::decode(scope, beam.chunk(b"Attr").unwrap()).unwrap();
        let version = format!("{{vsn,[{}]}}", u128::from_be_bytes(beam.md5()));
        assert!(attributes.to_string().contains(&version), "{attributes}");
    });
}
