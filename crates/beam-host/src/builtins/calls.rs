//! The functions that call others, and the engine's hooks.

use runtime::{Fun, Term};
use smallvec::SmallVec;
use term_codegen::{Call, Stop};
use term_ops::Error::{BadArg, SystemLimit};

use super::me;
use super::table::{Cx, Fail};
use crate::code::Found;
use crate::node::Node;

type Result<'h, T = Term<'h>> = std::result::Result<T, Stop<'h>>;

pub(super) fn install(node: &Node) -> crate::error::Result<()> {
    let (engine, program) = (&node.engine, &node.code.program);
    engine.define_host(program.provide("erlang", "apply", 2)?, |call, arguments| {
        Err(call.tail_call_fun(arguments[0], spread(arguments[1], &mut Arguments::new())?))
    })?;
    engine.define_host(program.provide("erlang", "apply", 3)?, |call, arguments| {
        apply(call, arguments[0], arguments[1], arguments[2])
    })?;
    engine.define_host(program.provide("termheap", "await_message", 0)?, |call, _| {
        call.scope().mailbox().peek()?.map(|_| Term::OK).ok_or_else(Stop::suspend)
    })?;
    engine.on_unknown_fun(engine.host("unknown_fun", 2, unknown_fun)?)?;
    engine.on_undefined(|call, arguments| {
        let function = call.function();
        let cx = Cx { scope: call.scope(), me: me(call)?, work: 0 };
        match cx.node().code.define(function).map_err(|error| cx.fatal(error).0)? {
            Found::Defined => Err(call.tail_call(function, arguments)),
            Found::Undefined => Err(Stop::error(cx.scope.atom("undef")?)),
            Found::LeftOut => Err(Stop::error(cx.scope.atom("notsup")?)),
        }
    })?;
    Ok(engine.on_receive(|call| {
        let scope = call.scope();
        me(call)?
            .identity
            .scope(scope)
            .and_then(|actor| actor.check())
            .map_err(|error| Fail::from(error).0)
    })?)
}

type Arguments<'h> = SmallVec<[Term<'h>; 8]>;

/// Fills `arguments`, which is empty. They are not returned, since moving them costs more than the call.
#[inline(always)]
fn spread<'a, 'h>(
    mut list: Term<'h>,
    arguments: &'a mut Arguments<'h>,
) -> Result<'h, &'a [Term<'h>]> {
    while let Some((head, tail)) = list.as_cons() {
        if arguments.len() == usize::from(u8::MAX) {
            return Err(SystemLimit.into());
        }
        arguments.push(head);
        list = tail;
    }
    if list.is_nil() { Ok(arguments) } else { Err(BadArg.into()) }
}

fn apply<'h>(
    call: &mut Call<'_, 'h>,
    module: Term<'h>,
    name: Term<'h>,
    list: Term<'h>,
) -> Result<'h> {
    let room = &mut Arguments::new();
    let arguments = spread(list, room)?;
    module.as_atom().and(name.as_atom()).ok_or(BadArg)?;
    let cx = Cx { scope: call.scope(), me: me(call)?, work: 0 };
    let function = cx.node().code.program.export(module, name, arguments.len() as u8);
    let function = function.map_err(|error| cx.unnamed(error).0)?;
    Err(call.tail_call(function, arguments))
}

/// Calls a fun that was decoded before its module was loaded.
fn unknown_fun<'h>(call: &mut Call<'_, 'h>, arguments: &[Term<'h>]) -> Result<'h> {
    let (fun, list) = (arguments[0].to::<Fun<'_>>()?, arguments[1]);
    if fun.origin().is_none() {
        return apply(call, fun.module(), fun.name(), list);
    }
    let cx = Cx { scope: call.scope(), me: me(call)?, work: 0 };
    let code = &cx.node().code;
    if !code
        .ensure_loaded(fun.module().as_atom().unwrap_or_default())
        .map_err(|error| cx.fatal(error).0)?
    {
        return Err(Stop::error(cx.scope.atom("undef")?));
    }
    let Some(function) = code.program.resolve_fun(fun.into()) else {
        return Err(Stop::error(cx.scope.term((cx.scope.atom("badfun"), fun))?));
    };
    let mut arguments = Arguments::new();
    spread(list, &mut arguments)?;
    arguments.extend_from_slice(fun.captured());
    Err(call.tail_call(function, &arguments))
}
