//! Raising exceptions, and their stack traces in OTP's form.

use runtime::{Fun, Term};
use term_codegen::{FunctionId, Stop, Trace};
use term_ops::Builtin;

use super::table::{Cx, Fail, Result, rows};

rows! {
    |cx|
    "erlang" {
        "error"(reason) = raise(Term::ERROR, reason)?;
        "error"(reason, _arguments) = raise(Term::ERROR, reason)?;
        "error"(reason, _arguments, _options) = raise(Term::ERROR, reason)?;
        "exit"(reason) = raise(cx.atom("exit")?, reason)?;
        "throw"(value) = raise(cx.atom("throw")?, value)?;
        "nif_error"(reason) = raise(Term::ERROR, of_stub(cx, reason)?)?;
        "nif_error"(reason, _arguments) = raise(Term::ERROR, of_stub(cx, reason)?)?;
        "raise"(class, reason, trace) = raise_with(cx, class, reason, trace)?;
    }
    "erts_internal" {
        "$stacktrace"(trace) = Trace::read(trace).map_or(Ok(trace), |trace| stacktrace(cx, trace))?;
    }
}

fn raise<'h>(class: Term<'h>, reason: Term<'h>) -> Result<'h> {
    Err(Fail(Stop::raise(class, reason)))
}

/// The stubs that OTP has for what is native in BEAM give the reason `undefined`.
fn of_stub<'h>(cx: &Cx<'_, 'h>, reason: Term<'h>) -> Result<'h> {
    if reason == Term::UNDEFINED { cx.atom("notsup") } else { Ok(reason) }
}

fn raise_with<'h>(
    cx: &Cx<'_, 'h>,
    class: Term<'h>,
    reason: Term<'h>,
    trace: Term<'h>,
) -> Result<'h> {
    let mut frames = Vec::new();
    for frame in trace.elements() {
        frames.push(match *frame.as_tuple().unwrap_or_default() {
            [fun, arguments] if fun.to::<Fun<'_>>().is_ok() => {
                cx.term((fun, arguments, Term::NIL))?
            }
            [fun, _, place] if fun.to::<Fun<'_>>().is_ok() && place.list_len().is_some() => frame,
            [module, name, arguments] if module.as_atom().and(name.as_atom()).is_some() => {
                cx.term((module, name, arguments, Term::NIL))?
            }
            [module, name, _, place]
                if module.as_atom().and(name.as_atom()).and(place.list_len()).is_some() =>
            {
                frame
            }
            _ => return cx.atom("badarg"),
        });
    }
    if trace.list_len().is_none() || !matches!(class.as_atom(), Some("error" | "exit" | "throw")) {
        return cx.atom("badarg");
    }
    Err(Fail(Stop::raise_with(class, reason, cx.list(frames.into_iter().take(8))?)))
}

fn stacktrace<'h>(cx: &Cx<'_, 'h>, trace: Trace<'h>) -> Result<'h> {
    let (mut arguments, mut extra, mut frames) = (trace.arguments(), Term::NIL, Vec::new());
    for (function, location) in trace.frames() {
        let given = arguments.take();
        let Some(mut frame) = frame(cx, function, location)? else { continue };
        if let [Some("erlang"), Some("error" | "exit" | "throw" | "nif_error")] =
            [frame[0], frame[1]].map(Term::as_atom)
        {
            let given: Vec<Term<'h>> = given.map_or(Ok(Vec::new()), Term::to)?;
            // `exit/2` and `exit/3` send a signal, so they are the ones that failed.
            if frame[1].as_atom() != Some("exit") || given.len() < 2 {
                arguments = given.get(1).copied().filter(|list| list.list_len().is_some());
                let is_info = |option: &Term<'h>| {
                    option.as_array().is_some_and(|[name, info]| {
                        name.as_atom() == Some("error_info") && info.as_map().is_some()
                    })
                };
                extra =
                    cx.list(given.get(2).and_then(|options| options.elements().find(is_info)))?;
                continue;
            }
        }
        frame[2] = given.unwrap_or(frame[2]);
        if let Some(explainer) = frame[0].as_atom().and_then(explainer)
            && given.is_some()
            && frame[3].is_nil()
            && extra.is_nil()
        {
            let info = cx.scope.map_from_iter([(cx.atom("module")?, cx.atom(explainer)?)])?;
            extra = cx.list([(cx.atom("error_info")?, info)])?;
        }
        if !extra.is_nil() {
            let extra = std::mem::replace(&mut extra, Term::NIL);
            frame[3] = cx.list(frame[3].elements().chain(extra.elements()))?;
        }
        frames.push(cx.scope.tuple(&frame)?);
    }
    cx.list(frames)
}

/// The module of OTP that says which argument a built-in function of this one refused, and why.
fn explainer(module: &str) -> Option<&'static str> {
    match module {
        "erlang" | "atomics" | "counters" | "persistent_term" => Some("erl_erts_errors"),
        "binary" | "lists" | "maps" | "math" | "unicode" => Some("erl_stdlib_errors"),
        _ => None,
    }
}

/// The module, name, arity and place of a call. There is none for what only the host knows of.
pub(super) fn frame<'h>(
    cx: &Cx<'_, 'h>,
    function: FunctionId,
    location: u32,
) -> Result<'h, Option<[Term<'h>; 4]>> {
    let (engine, program) = (&cx.node().engine, &cx.node().code.program);
    let described = program.describe(function);
    let (module, name, arity, place) = match &described {
        None => {
            let (name, arity) =
                (engine.name(function).unwrap_or_default(), engine.arity(function).unwrap_or(0));
            let is_known = Builtin::find("erlang", name, arity.into()).is_some();
            if is_known { ("erlang", name, arity, None) } else { return Ok(None) }
        }
        Some(own) if &*own.module == "termheap" || own.module.starts_with("termheap_") => {
            let named = own
                .function
                .split_once(':')
                .filter(|(module, _)| !module.starts_with('-') && *module != "termheap");
            let Some((module, name)) = named else { return Ok(None) };
            (module, name, own.arity, None)
        }
        Some(name) => {
            (&*name.module, &*name.function, name.arity, program.location(function, location))
        }
    };
    let place = match place {
        Some((file, line)) => cx.term([
            cx.term((cx.atom("file")?, cx.string(file)?))?,
            cx.term((cx.atom("line")?, line))?,
        ])?,
        None => Term::NIL,
    };
    Ok(Some([cx.atom(module)?, cx.atom(name)?, arity.into(), place]))
}
