//! The loop of an interpreter, and the moves between its registers and its stack.

use runtime::{Process, Result, Scope, Term};

/// What a step says about the loop.
#[derive(PartialEq)]
pub(super) enum Step {
    Again,
    Done,
}

/// Runs `step` on the first `N` registers until it is done, with a safepoint after each step.
///
/// It stays in one scope with the registers in local variables, and stores them and leaves only to collect.
#[inline(always)]
pub(super) fn steps<const N: usize>(
    process: &mut Process,
    mut step: impl for<'h> FnMut(&Scope<'h>, &mut [Term<'h>; N]) -> Result<Step>,
) -> Result<()> {
    loop {
        let last = process.enter(|scope| -> Result<Step> {
            scope.registers().set_live(N)?;
            let mut registers = scope.registers().load()?;
            loop {
                let next = step(scope, &mut registers)?;
                if next == Step::Done || scope.wants_collection() {
                    scope.registers().store(registers);
                    return Ok(next);
                }
            }
        })?;
        process.safepoint();
        if last == Step::Done {
            return Ok(());
        }
    }
}

/// [`steps`] for `count` steps, which are numbered down from `count` to 1.
#[inline(always)]
pub(super) fn count_down<const N: usize>(
    process: &mut Process,
    mut count: i64,
    mut step: impl for<'h> FnMut(&Scope<'h>, &mut [Term<'h>; N], i64) -> Result<()>,
) -> Result<()> {
    steps(
        process,
        #[inline(always)]
        |scope, registers| {
            if count == 0 {
                return Ok(Step::Done);
            }
            step(scope, registers, count)?;
            count -= 1;
            Ok(Step::Again)
        },
    )
}

/// Makes `[]` the only live register.
pub(super) fn clear(process: &mut Process) {
    process.enter(|scope| scope.registers().store([Term::NIL]));
}

/// Pushes a frame with the first register.
pub(super) fn save(process: &mut Process) -> Result<()> {
    process.enter(|scope| scope.stack().push([scope.registers().get(0)?], []))
}

/// Pops what [`save`] pushed into the first register.
pub(super) fn restore(process: &mut Process) -> Result<()> {
    process.enter(|scope| {
        scope.stack().pop::<1, 0>().map(|(terms, [])| scope.registers().store(terms))
    })
}
