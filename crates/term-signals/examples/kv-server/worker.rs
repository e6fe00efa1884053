//! The one writer of the table. Its dictionary has the callers that await each key.

use std::convert::Infallible;

use runtime::Term;
use term_signals::{Actor, ActorScope, Error, Ref, Result};
use term_table::Table;

/// Serves calls until it is out of memory, and ends with that as its reason.
pub(crate) async fn run(mut own: Actor, table: Table) {
    let Err(error) = serve(&mut own, &table).await;
    match own.identity().signals().runtime().message(|heap| heap.term(error.to_string())) {
        Ok(reason) => own.exit(&reason),
        Err(_) => drop(own),
    }
}

async fn serve(own: &mut Actor, table: &Table) -> Result<Infallible> {
    loop {
        own.ready().await?;
        // If garbage is in the way, the call goes back in the mailbox and is tried again.
        own.enter_with_retry(|me| {
            let Some(call) = me.receive()? else { return Ok(()) };
            let (_, from, request): (Term<'_>, Ref, Term<'_>) = call.to()?;
            match answer(me, table, from, request) {
                Err(Error::Runtime(error)) if !error.is_memory() => {
                    me.send(from, (Term::ERROR, error.to_string()))
                }
                outcome => outcome,
            }
        })?;
    }
}

/// It builds its terms before it changes the table, so that a second try starts afresh.
fn answer<'h>(me: ActorScope<'_, 'h>, table: &Table, from: Ref, request: Term<'h>) -> Result<()> {
    let (verb, arguments) = request.as_tuple().and_then(<[_]>::split_first).unzip();
    match (verb.and_then(|verb| verb.as_atom()), arguments) {
        (Some("put"), Some(&[key, value])) => store(me, table, from, key, value),
        (Some("push"), Some(&[key, item])) => {
            let list = table.lookup_element(&me, key, 1)?.unwrap_or(Term::NIL);
            store(me, table, from, key, me.cons(item, list)?)
        }
        (Some("delete"), Some(&[key])) => me.send(from, table.delete(key)? > 0),
        (Some("await"), Some(&[key])) => match table.lookup_element(&me, key, 1)? {
            Some(value) => me.send(from, (Term::OK, value)),
            None => {
                let others = me.dictionary().get(key)?.unwrap_or(Term::NIL);
                Ok(me.dictionary().put(key, me.cons(me.term(from)?, others)?).map(drop)?)
            }
        },
        _ => Err(runtime::Error::WrongType { expected: "get, put, push, delete or await" }.into()),
    }
}

fn store<'h>(
    me: ActorScope<'_, 'h>,
    table: &Table,
    from: Ref,
    key: Term<'h>,
    value: Term<'h>,
) -> Result<()> {
    let found = me.term((Term::OK, value))?;
    table.insert(&me, (key, value))?;
    // The alias of a caller that has given up is no longer active, so its reply goes nowhere.
    for waiting in me.dictionary().erase(key)?.unwrap_or(Term::NIL).elements() {
        me.send(waiting.to::<Ref>()?, found)?;
    }
    me.send(from, Term::OK)
}
