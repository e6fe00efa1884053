//! Keeps one worker running.

use term_signals::{Actor, Result};
use tokio::task::JoinHandle;

use crate::service::Service;
use crate::worker;

/// The first worker has its name by the time this returns. The task ends only if no other can be started.
pub(crate) fn start(service: &Service) -> Result<JoinHandle<Result<()>>> {
    let (mut own, service) = (service.signals.spawn()?, service.clone());
    own.enter(|me| me.trap_exits(true))?;
    start_worker(&mut own, &service)?;
    Ok(tokio::spawn(async move {
        loop {
            own.ready().await?;
            if let Some(notice) = own.enter(|me| me.select(|notice| Some(notice.to_string())))? {
                eprintln!("restarting the worker after {notice}");
                start_worker(&mut own, &service)?;
            }
        }
    }))
}

/// The link also ends the worker if the supervisor ends.
fn start_worker(own: &mut Actor, service: &Service) -> Result<()> {
    let worker = service.signals.spawn()?;
    own.enter(|me| me.link(worker.pid()))?;
    service.signals.register(service.worker, worker.pid())?;
    tokio::spawn(worker::run(worker, service.table.clone()));
    Ok(())
}
