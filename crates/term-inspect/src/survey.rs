//! Putting one question to many processes, and waiting for their answers.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::time::Duration;

use runtime::{Inspection, Pid, ProcessInfo, Runtime};

use crate::error::{Result, push};

/// What processes have answered. One that ended before it could is in neither list.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// let never_runs = runtime.spawn()?;
/// let inspector = term_inspect::Inspector::new(&runtime).patience(std::time::Duration::ZERO);
/// let survey = inspector.collect_all()?;
/// assert!(survey.answers.is_empty() && survey.silent[0].pid == never_runs.pid());
/// # Ok::<(), term_inspect::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey<T> {
    /// The answers.
    pub answers: Vec<T>,
    /// The processes that came to no safepoint in time, or whose answer failed, by pid.
    pub silent: Vec<ProcessInfo>,
}

/// Waits until all have answered, or for `patience` none has finished and none is at work. It leaves no
/// request behind. The answers are in the order of `pids`.
pub(crate) fn ask<T: Send + 'static>(
    runtime: &Runtime,
    pids: &[Pid],
    patience: Duration,
    question: impl Fn(&mut Inspection<'_>) -> runtime::Result<T> + Send + Sync + 'static,
) -> Result<Survey<(Pid, T)>> {
    let (question, at_work) = (Arc::new(question), Arc::new(()));
    let (sender, answers) = mpsc::channel();
    let mut requests = Vec::new();
    requests.try_reserve_exact(pids.len())?;
    let mut asked = Ok(());
    for (index, &pid) in pids.iter().enumerate() {
        let (question, sender, at_work) =
            (question.clone(), sender.clone(), Arc::downgrade(&at_work));
        let work = move |process: &mut Inspection<'_>| {
            let _at_work = Weak::upgrade(&at_work);
            _ = question(process).map(|answer| sender.send((index, answer)));
        };
        match runtime.address(pid).map(|address| address.inspect(work)) {
            Some(Ok(request)) => requests.push(request),
            None | Some(Err(runtime::Error::ProcessEnded)) => {}
            Some(Err(error)) => asked = Err(error),
        }
    }
    drop(sender);

    let mut given: Vec<_> = pids.iter().map(|_| None).collect();
    while asked.is_ok() {
        match answers.recv_timeout(patience) {
            Ok((index, answer)) => given[index] = Some(answer),
            Err(RecvTimeoutError::Timeout) if Arc::strong_count(&at_work) > 1 => {}
            Err(_) => break,
        }
    }
    requests.into_iter().for_each(|request| _ = request.cancel());
    // Only those that have just begun still have a sender.
    answers.iter().for_each(|(index, answer)| given[index] = Some(answer));
    asked?;

    let mut survey = Survey { answers: Vec::new(), silent: Vec::new() };
    for (&pid, answer) in pids.iter().zip(given) {
        match answer.ok_or_else(|| runtime.address(pid).map(|address| address.info())) {
            Ok(answer) => push(&mut survey.answers, (pid, answer))?,
            Err(None | Some(Err(runtime::Error::ProcessEnded))) => {}
            Err(Some(info)) => push(&mut survey.silent, info?)?,
        }
    }
    Ok(survey)
}
