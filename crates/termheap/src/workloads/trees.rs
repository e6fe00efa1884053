//! `binary-trees`, `binary-trees-scoped` and `full-gc`. A node is `{Left, Right}`, and a leaf is `{[], []}`.

use runtime::{Heap, Process, Result, Runtime, Term};

use super::steps::{Step, clear, restore, save, steps};
use super::{Outcome, Scale, lists, timed};

pub(super) fn binary_trees(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    forest(runtime, scale, tree, check)
}

/// One scope builds a whole tree, so no collection ever finds a tree half built.
pub(super) fn binary_trees_scoped(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let tree = |process: &mut Process, depth| {
        process.enter(|scope| whole_tree(scope, depth).map(|tree| scope.registers().store([tree])))
    };
    let check = |process: &mut Process| {
        let nodes = process.enter(|scope| scope.registers().get(0).map(count_nodes));
        clear(process);
        process.safepoint();
        nodes
    };
    forest(runtime, scale, tree, check)
}

fn forest(
    runtime: &Runtime,
    scale: Scale,
    tree: impl Fn(&mut Process, u32) -> Result<()>,
    check: impl Fn(&mut Process) -> Result<i64>,
) -> Result<Outcome> {
    let (process, max_depth) = (&mut runtime.spawn()?, scale.depth(18));
    let outcome = timed(0, || {
        tree(process, max_depth + 1)?;
        let mut nodes = check(process)?;
        tree(process, max_depth)?;
        save(process)?;
        for depth in (4..=max_depth).step_by(2) {
            for _ in 0..1 << (max_depth - depth + 4) {
                tree(process, depth)?;
                nodes += check(process)?;
            }
        }
        restore(process)?;
        Ok(nodes + check(process)?)
    })?;
    Ok(Outcome { units: outcome.checksum, ..outcome })
}

/// Ten full collections of a heap in which everything is live.
pub(super) fn full_gc(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    const SWEEPS: i64 = 10;
    let process = &mut runtime.spawn()?;
    tree(process, scale.depth(20))?;
    save(process)?;
    lists::pairs(process, scale.size(250_000))?;
    let words = process.collect()?.map_or(0, |stats| stats.live_words as i64);
    let outcome = timed(SWEEPS * words, || {
        (0..SWEEPS).try_for_each(|_| process.collect().map(drop)).map(|()| 0)
    })?;
    let pairs = lists::walk(process)?;
    restore(process)?;
    Ok(Outcome { checksum: pairs + check(process)?, ..outcome })
}

/// A step is a call or a return. A frame holds its left subtree, or `[]` while that is being built.
fn tree(process: &mut Process, depth: u32) -> Result<()> {
    let (mut level, mut calling) = (depth, true);
    steps(process, move |scope, [result]| {
        let stack = scope.stack();
        if calling && level > 0 {
            stack.push([Term::NIL], [])?;
            level -= 1;
        } else if calling {
            *result = scope.tuple(&[Term::NIL, Term::NIL])?;
            calling = false;
        } else if level == depth {
            return Ok(Step::Done);
        } else {
            let ([left], []) = stack.pop()?;
            if left.is_nil() {
                stack.push([*result], [])?;
                calling = true;
            } else {
                *result = scope.tuple(&[left, *result])?;
                level += 1;
            }
        }
        Ok(Step::Again)
    })
}

/// Counts the nodes of a tree. A frame holds a right subtree that is still to be counted.
fn check(process: &mut Process) -> Result<i64> {
    let (mut nodes, mut frames) = (0, 0u32);
    steps(process, |scope, [node]| {
        let (left, right): (Term<'_>, Term<'_>) = node.to()?;
        nodes += 1;
        if !left.is_nil() {
            scope.stack().push([right], [])?;
            (*node, frames) = (left, frames + 1);
        } else if frames > 0 {
            ([*node], []) = scope.stack().pop()?;
            frames -= 1;
        } else {
            return Ok(Step::Done);
        }
        Ok(Step::Again)
    })?;
    Ok(nodes)
}

fn whole_tree<'h>(heap: &Heap<'h>, depth: u32) -> Result<Term<'h>> {
    match depth {
        0 => heap.tuple(&[Term::NIL, Term::NIL]),
        _ => heap.tuple(&[whole_tree(heap, depth - 1)?, whole_tree(heap, depth - 1)?]),
    }
}

fn count_nodes(tree: Term<'_>) -> i64 {
    match tree.as_array() {
        Some([left, right]) if !left.is_nil() => 1 + count_nodes(left) + count_nodes(right),
        _ => 1,
    }
}
