//! Callbacks for a host with a scheduler of its own: a message has arrived, or a process has ended.

use std::ffi::c_void;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{self, Waker};

use heap_blocks::{Shared, try_box};
use runtime::Error;

use super::results::address_of;
use crate::arguments::{Callback, Given, Out, th_notify, th_release};
use crate::context::{fresh_number, with_context};
use crate::status::{ensure, failure};
use crate::th_process;
use crate::th_status::{self, TH_WRONG_OWNER};
use term_abi::Word;

/// Names one process's wish to hear of another's end. No two in a program have the same number, and none has 0.
pub type th_watch = u64;

exports!(
    /// Sets what `th_poll` arranges to be called. `release`, which may be null, is called with `data` once this
    /// has been replaced or the process destroyed, and no call of `notify` is running or still to come. After
    /// an error the data is still yours.
    fn th_set_wakeup(process: *mut th_process, (notify, data, release): Callback) -> th_status {
        let mut replaced = None;
        with_context(process, |context| {
            let callback = notify.take()?;
            let kept = callback.clone();
            replaced = context.wakeup.replace(Shared::new(move || kept.notify())?.into());
            callback.accept();
            Ok(())
        })
    }

    /// A safepoint that says whether there is a message at the cursor. If not, the function of `th_set_wakeup`
    /// is called once, when the next one arrives or the process is destroyed. That can be before this returns.
    fn th_poll(process: *mut th_process, ready: Out<bool>) -> th_status {
        with_context(process, |context| {
            let ready = ready.checked()?;
            let unset =
                || failure(th_status::TH_BAD_ARGUMENT, "the process has no wake-up callback");
            let wakeup = context.wakeup.clone().ok_or_else(unset)?;
            let poll = context.safepoint()?.poll_ready(&mut task::Context::from_waker(&wakeup));
            ready.write(poll.is_ready());
            Ok(())
        })
    }

    /// Has `notify` called once, when the process with this pid is destroyed, which can be before this returns.
    /// If it has been already, this is `TH_PROCESS_ENDED`. The watch stays, fired or not, until `th_unwatch` or
    /// the end of `process`. Then `release` is called as for `th_set_wakeup`.
    fn th_watch_end(
        process: *mut th_process,
        pid: Given,
        (notify, data, release): Callback,
        out: Out<th_watch>,
    ) -> th_status {
        with_context(process, |context| {
            let (out, callback) = (out.checked()?, notify.take()?);
            let address = context.process.enter(|scope| address_of(scope, pid))?;
            let (mut ended, refused) =
                (try_box(address.ended())?, Shared::new(AtomicBool::new(false))?);
            let (kept, too_early) = (callback.clone(), refused.clone());
            // A future that has no memory to wait in wakes its task at once.
            let wake = move || {
                if address.has_ended() { kept.notify() } else { too_early.store(true, Relaxed) }
            };
            let waker = Waker::from(Shared::new(wake)?);
            context.watches.try_reserve(1)?;
            if Pin::new(&mut *ended).poll(&mut task::Context::from_waker(&waker)).is_ready() {
                return Err(Error::ProcessEnded.into());
            } else if refused.load(Relaxed) {
                return Err(Error::OutOfMemory.into());
            }
            callback.accept();
            let number = fresh_number();
            context.watches.insert(number, (ended, callback));
            out.write(number);
            Ok(())
        })
    }

    /// Ends a watch. If its process is being destroyed on another thread, `notify` may still be called.
    fn th_unwatch(process: *mut th_process, watch: th_watch) -> th_status {
        let mut removed = None;
        with_context(process, |context| {
            removed = context.watches.remove(&watch);
            ensure(
                removed.is_some(),
                TH_WRONG_OWNER,
                "the watch is another process's, or has ended",
            )
        })
    }
);
