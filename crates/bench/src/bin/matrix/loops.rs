//! The shapes of a pass. A job's inputs are the top frame of its process's stack.

use runtime::{Error, Process, Result, Scope, Term};

use crate::inputs::Inputs;

/// A new process, with the terms that `make` gives as its inputs.
pub(crate) fn holding<const N: usize>(
    inputs: &Inputs,
    make: impl for<'h> FnOnce(&Scope<'h>) -> anyhow::Result<[Term<'h>; N]>,
) -> anyhow::Result<Process> {
    let mut process = inputs.runtime.spawn()?;
    process.enter(|scope| anyhow::Ok(scope.stack().push(make(scope)?, [])?))?;
    Ok(process)
}

/// A pass that is one call on the inputs, as that of a built-in function is.
#[inline(always)]
pub(crate) fn call<const N: usize, E: From<Error>>(
    process: &mut Process,
    function: impl for<'h> FnOnce(&Scope<'h>, [Term<'h>; N]) -> Result<Term<'h>, E>,
) -> Result<(), E> {
    process.enter(|scope| {
        let (inputs, []) = scope.stack().top()?;
        scope.registers().store([function(scope, inputs)?]);
        Ok(())
    })
}

/// Calls `step` with each element of the list that is input number `list`, with a safepoint after each.
///
/// `step` also gets a term to carry along, which starts as input number `carried` and is the result.
#[inline(always)]
pub(crate) fn fold(
    process: &mut Process,
    [carried, list]: [usize; 2],
    mut step: impl for<'h> FnMut(&Scope<'h>, &mut Term<'h>, Term<'h>) -> Result<()>,
) -> Result<()> {
    process.enter(|scope| -> Result<()> {
        scope.registers().store([scope.stack().get(carried)?, scope.stack().get(list)?]);
        Ok(())
    })?;
    loop {
        let done = process.enter(|scope| -> Result<bool> {
            let [mut carried, mut list] = scope.registers().load()?;
            while let Some((head, tail)) = list.as_cons() {
                step(scope, &mut carried, head)?;
                list = tail;
                if scope.wants_collection() {
                    break;
                }
            }
            scope.registers().store([carried, list]);
            Ok(list.is_nil())
        })?;
        if done {
            return Ok(());
        }
        process.safepoint();
    }
}

/// [`fold`] whose result is the sum of what the steps give.
#[inline(always)]
pub(crate) fn sum(
    process: &mut Process,
    slots: [usize; 2],
    mut step: impl for<'h> FnMut(&Scope<'h>, &mut Term<'h>, Term<'h>) -> Result<i64>,
) -> Result<()> {
    let mut total = 0;
    fold(
        process,
        slots,
        #[inline(always)]
        |scope, carried, element| step(scope, carried, element).map(|part| total += part),
    )?;
    give(process, total)
}

/// Makes an integer the result.
#[inline(always)]
pub(crate) fn give(process: &mut Process, result: i64) -> Result<()> {
    process.enter(|scope| scope.integer(result).map(|result| scope.registers().store([result])))
}
