//! Rankings, and the questions that processes answer.

use std::sync::Arc;
use std::time::Duration;

use term_inspect::{Figure, Inspector, Result};

use crate::support::{LARGE, Waiting, patient, process_with, runtime};

#[test]
fn each_figure_ranks_its_own_process_first() -> Result<()> {
    let runtime = runtime();
    let mut all = [
        process_with(&runtime, |s| s.dictionary().put(1, s.list_from_iter(0..50_000)).map(drop)),
        process_with(&runtime, |s| s.stack().push_frame(0, 1000)),
        process_with(&runtime, |s| s.dictionary().put(1, s.binary(LARGE)).map(drop)),
        process_with(&runtime, |s| (0..100).try_for_each(|n| s.dictionary().put(n, n).map(drop))),
        process_with(&runtime, |s| s.send(&s.address(), [0; 1000])),
        process_with(&runtime, |s| (0..3).try_for_each(|n| s.send(&s.address(), n))),
        process_with(&runtime, |s| s.term([0]).map(drop)),
    ];
    all.iter_mut().try_for_each(|process| process.collect().map(drop))?;
    all[6].collect()?;
    use Figure::*;
    let figures =
        [HeapBytes, StackBytes, BinaryBytes, SideTableBytes, MailboxBytes, Messages, Collections];
    let inspector = Inspector::new(&runtime);
    for (figure, process) in figures.into_iter().zip(&all).chain([(Bytes, &all[0])]) {
        let top = inspector.top(figure, 3)?;
        assert_eq!((top.len(), top[0].pid), (3, process.pid()), "{figure:?}");
    }
    let slowest = all.iter().map(|process| process.stats().heap.collection_time).max();
    assert_eq!(Some(inspector.top(CollectionTime, 100)?[0].collection_time), slowest);
    Ok(())
}

#[test]
fn collecting_ranks_by_the_binaries_that_only_garbage_held() -> Result<()> {
    let runtime = runtime();
    let keeps = process_with(&runtime, |s| s.dictionary().put(1, s.binary(LARGE)).map(drop));
    let litters = |count| {
        process_with(&runtime, |s| (0..count).try_for_each(|_| s.binary(&[0; 1024]).map(drop)))
    };
    let all = [keeps, litters(1), litters(3)].map(Waiting::new);
    let released = patient(&runtime).collect_all()?.answers;
    let ranked: Vec<_> = released.iter().map(|it| (it.process.pid, it.binary_bytes)).collect();
    assert_eq!(ranked, [(all[2].0.pid(), 3072), (all[1].0.pid(), 1024), (all[0].0.pid(), 0)]);
    Ok(())
}

#[test]
fn buffers_are_ranked_by_what_all_their_holders_view() -> Result<()> {
    let runtime = runtime();
    let [shared, own, whole] = [0; 3].map(|_| runtime.binary_from_vec(LARGE.to_vec()).unwrap());
    let resource = runtime.resource((), 1 << 20).unwrap();
    let viewing = |binary, len| {
        Waiting::new(process_with(&runtime, |s| {
            s.dictionary().put(1, (s.slice(s.term(binary)?, 0, len), &resource)).map(drop)
        }))
    };
    let all = [
        viewing(&shared, 100),
        viewing(&shared, 200),
        viewing(&own, 250),
        viewing(&whole, LARGE.len()),
    ];
    let buffers = patient(&runtime).oversized_buffers()?.answers;
    let ranked: Vec<_> = buffers.into_iter().map(|it| (it.viewed_bytes, it.holders)).collect();
    assert_eq!(ranked, [(250, vec![all[2].0.pid()]), (300, vec![all[0].0.pid(), all[1].0.pid()])]);
    Ok(())
}

#[test]
fn a_silent_process_is_named_and_keeps_no_request() -> Result<()> {
    let (runtime, question) = (runtime(), Arc::new(()));
    let (stuck, held) = (runtime.spawn()?, question.clone());
    let inspector = Inspector::new(&runtime).patience(Duration::from_millis(1));
    let survey = inspector.ask(move |_| Ok(Arc::strong_count(&held)))?;
    assert_eq!((survey.answers.len(), survey.silent[0].pid), (0, stuck.pid()));
    assert_eq!(Arc::strong_count(&question), 1);
    Ok(())
}

#[test]
fn a_question_that_fails_or_panics_holds_up_nobody() -> Result<()> {
    let runtime = runtime();
    let waiting = Waiting::new(runtime.spawn()?);
    let failed = patient(&runtime).ask::<()>(|_| Err(runtime::Error::OutOfMemory))?;
    let panicked = patient(&runtime).ask::<()>(|_| panic!("an inspector's fault"))?;
    assert_eq!([failed.silent[0].pid, panicked.silent[0].pid], [waiting.0.pid(); 2]);
    Ok(())
}
