//! The least host that runs the test modules.

use std::sync::Arc;

use beam_load::{Beam, Definition, Program};
use runtime::{Runtime, Term, View};
use term_codegen::{Engine, Outcome, Stop, Task};
use term_ops::Builtin;

pub(crate) const PURE: &[u8] = include_bytes!("../modules/pure.beam");
/// The same source, not optimised and in the container of OTP 27 and earlier, compressed.
pub(crate) const PURE_PLAIN: &[u8] = include_bytes!("../modules/pure-plain.beam");

pub(crate) fn engine() -> Engine {
    Engine::new(&Runtime::new(Default::default()).unwrap(), Default::default()).unwrap()
}

pub(crate) fn host(engine: &Engine, program: Program) -> Arc<Program> {
    let program = Arc::new(program);
    let provide = |module, name, arity, leaf| {
        if leaf {
            program.provide_leaf(module, name, arity)
        } else {
            program.provide(module, name, arity)
        }
        .unwrap()
    };
    for builtin in Builtin::all() {
        let id = provide(builtin.module(), builtin.name(), builtin.arity() as u8, true);
        engine.define_host(id, move |call, args| Ok(builtin.call(call.ops(), args)?)).unwrap();
    }
    let id = provide("erlang", "error", 2, true);
    engine.define_host(id, |_, args| Err(Stop::error(args[0]))).unwrap();
    let id = provide("erlang", "raise", 3, true);
    let defined = engine.define_host(id, |call, args| match args[0].as_atom() {
        Some("error" | "exit" | "throw") => Err(Stop::raise_with(args[0], args[1], args[2])),
        _ => Ok(call.scope().atom("badarg")?),
    });
    defined.unwrap();
    let id = provide("erts_internal", "$stacktrace", 1, true);
    engine.define_host(id, |call, args| Ok(call.scope().list(args)?)).unwrap();
    let (id, weak) = (provide("erlang", "apply", 3, false), Arc::downgrade(&program));
    let defined = engine.define_host(id, move |call, args| {
        let list: Vec<_> = args[2].elements().collect();
        let id = weak.upgrade().unwrap().export(args[0], args[1], list.len() as u8).unwrap();
        Err(call.tail_call(id, &list))
    });
    defined.unwrap();
    let (id, weak) = (provide("erlang", "make_fun", 3, true), Arc::downgrade(&program));
    let defined = engine.define_host(id, move |call, args| {
        let program = weak.upgrade().unwrap();
        Ok(program.external_fun(call.scope(), args[0], args[1], args[2].to()?).unwrap())
    });
    defined.unwrap();
    let weak = Arc::downgrade(&program);
    let unknown = engine.host("unknown_fun", 2, move |call, args| {
        let View::Fun(fun) = args[0].view() else { unreachable!() };
        let id = weak.upgrade().unwrap().export(fun.module(), fun.name(), fun.arity()).unwrap();
        Err(call.tail_call(id, &args[1].elements().collect::<Vec<_>>()))
    });
    engine.on_unknown_fun(unknown.unwrap()).unwrap();
    let weak = Arc::downgrade(&program);
    let hooked = engine.on_undefined(move |call, args| {
        Err(match weak.upgrade().unwrap().define(call.function()).unwrap() {
            Definition::Defined => call.tail_call(call.function(), args),
            _ => {
                call.scope().atom(call.engine().name(call.function()).unwrap()).map(Stop::error)?
            }
        })
    });
    hooked.unwrap();
    program
}

pub(crate) fn loaded(bytes: &[u8]) -> (Engine, Arc<Program>) {
    let engine = engine();
    let program = host(&engine, Program::new(&engine).unwrap());
    program.load(Beam::read(bytes).unwrap()).unwrap();
    (engine, program)
}

/// Calls a function of `pure`, and gives `read` the result, or else the class, reason and trace.
pub(crate) fn call<T>(
    engine: &Engine,
    program: &Program,
    (name, args): (&str, &[u8]),
    read: impl FnOnce(&[Term<'_>]) -> T,
) -> T {
    let mut process = engine.runtime().spawn().unwrap();
    let id = process.enter(|s| program.export(s.atom("pure")?, s.atom(name)?, args.len() as u8));
    let mut task = Task::start(engine, &mut process, id.unwrap(), |_| {
        Ok(args.iter().map(|&arg| arg.into()).collect())
    })
    .unwrap();
    let count = loop {
        match task.run(&mut process, &mut ()).unwrap() {
            Outcome::Yielded => {}
            Outcome::Returned => break 1,
            Outcome::Raised => break 3,
            other => panic!("{other:?}"),
        }
    };
    process.enter(|scope| {
        read(&(0..count).map(|index| scope.registers().get(index).unwrap()).collect::<Vec<_>>())
    })
}

pub(crate) fn printed(terms: &[Term<'_>]) -> String {
    terms.iter().take(2).map(Term::to_string).collect::<Vec<_>>().join(":")
}
