//! What can reach a cell that no root leads to, between any two steps of a collection.

use runtime::{Error, Process, ProcessOptions, Result, RuntimeOptions, Stress};

use crate::support::with_runtime;

/// The word and the text of every term in the heap, dead or alive.
fn cells(process: &mut Process) -> Result<Vec<(usize, String)>> {
    let mut all = Vec::new();
    process.for_each_cell(|cell| {
        all.extend(cell.term.map(|term| (term.to_word(), term.to_string())));
        Ok::<(), Error>(())
    })?;
    Ok(all)
}

/// Leaves old, dead cells that alone lead to a buffer, a replaced persistent term and a match cell.
fn litter(process: &mut Process) -> Result<()> {
    let root = process.enter(|scope| {
        scope.persistent_terms().put(0, [1.5])?;
        let (pinned, bytes) = (scope.persistent_terms().get(0)?, scope.binary(&[7; 70])?);
        scope.persistent_terms().erase(0)?;
        scope.root((scope.term((pinned, bytes))?, scope.match_cell(bytes)?))
    })?;
    (0..3).try_for_each(|_| process.collect_step().map(drop))?;
    drop(root);
    Ok(())
}

#[test]
fn a_dead_cell_can_be_read_and_brought_back_after_any_step() {
    // In stress mode a step does the least it can, and freed words are overwritten.
    let process = ProcessOptions::default().bounded_pauses(true).stress(Stress::Minor);
    with_runtime(RuntimeOptions::default().process(process), |runtime| {
        let (mut found, mut steps) = (0, 0);
        loop {
            let mut process = runtime.spawn()?;
            let _alive = process.enter(|scope| scope.root([[1], [2]]))?;
            litter(&mut process)?;
            (0..steps).try_for_each(|_| process.collect_step().map(drop))?;
            let dead =
                cells(&mut process)?.into_iter().find(|(_, text)| text.starts_with("{[1.5]"));
            let Some((word, text)) = dead else { break };
            let root = process.enter(|scope| scope.root(scope.admit(word)))?;
            for _ in 0..30 {
                process.collect_step()?;
                assert_eq!(process.enter(|scope| scope.get(&root).map(|it| it.to_string()))?, text);
            }
            (found, steps) = (found + 1, steps + 1);
            assert!(steps < 200, "the dead cell is never freed");
        }
        assert!(found > 2, "{found}");
        Ok(())
    });
}

#[test]
fn a_builder_a_dictionary_and_a_match_cell_change_between_the_steps() {
    let process = ProcessOptions::default().bounded_pauses(true).stress(Stress::Minor);
    with_runtime(RuntimeOptions::default().process(process), |runtime| {
        let mut process = runtime.spawn()?;
        let (mut parked, cell) = process.enter(|scope| -> Result<_> {
            let cell = scope.root(scope.match_cell(scope.binary(&[0; 70])?))?;
            Ok((scope.map(&[])?.builder(scope).park(scope)?, cell))
        })?;
        for key in 0..50 {
            parked = process.enter(|scope| -> Result<_> {
                assert!(scope.as_match_cell(scope.get(&cell)?).unwrap().advance(1));
                scope.dictionary().put(key % 3, [key])?;
                let mut builder = parked.resume(scope)?;
                builder.insert(key, scope.dictionary().to_map())?;
                Ok(builder.park(scope)?)
            })?;
            process.collect_step()?;
        }
        process.enter(|scope| {
            assert_eq!(scope.as_match_cell(scope.get(&cell)?).unwrap().position(), 50);
            let map = parked.resume(scope)?.finish()?;
            assert_eq!(map.len(), 50);
            let tenth = map.get(scope.term(10)?)?.unwrap();
            assert_eq!(tenth.to_string(), "#{0 => [9],1 => [10],2 => [8]}");
            Ok(())
        })
    });
}
