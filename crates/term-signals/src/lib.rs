//! Erlang's signals for the processes of a [`runtime::Runtime`]: links, monitors, exit reasons,
//! aliases, registered names, priority messages, requests and calls.
//!
//! An [`Actor`] is a process that takes part in them. There is no scheduler: run it on a thread, or
//! in a task of any executor.
//!
//! ```
//! use std::time::Duration;
//! use term_signals::{Error, Ref, Signals};
//!
//! let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
//! let (mut client, mut server) = (signals.spawn()?, signals.spawn()?);
//! let adder = server.pid();
//! let thread = std::thread::spawn(move || {
//!     server.wait(None)?;
//!     server.enter(|me| {
//!         let (_, from, (a, b)): (runtime::Term<'_>, Ref, (i64, i64)) = me.receive()?.unwrap().to()?;
//!         me.send(from, a + b)
//!     })
//! });
//!
//! let call = client.call(adder, |scope| scope.term((40, 2)))?;
//! let reply = call.wait(Duration::from_secs(60))?;
//! assert_eq!(reply.read(|sum| sum.to::<i64>())?, 42);
//!
//! thread.join().unwrap()?;
//! let late = client.call(adder, |scope| scope.term((1, 1)))?.wait(None);
//! assert!(matches!(late, Err(Error::Down(why)) if why.read(|why| why.as_atom() == Some("noproc"))));
//! # Ok::<(), Error>(())
//! ```
//!
//! # How it works
//!
//! The sender of a signal delivers it, under the receiver's lock: that is where it is decided whether
//! a monitor still exists, an alias is active or an exit is trapped. What becomes a message is then
//! in the mailbox, in order with the sender's other messages. Every such message is allocated when
//! its link or monitor is made, so an actor ends, and tells everyone, with no memory at all.
//!
//! An exit signal that is not trapped only dooms its receiver. That learns of it as
//! [`Error::Exited`] when it next receives, waits or uses a signal, and passes it on when it is
//! dropped. So no chain of links recurses.

#![forbid(unsafe_code)]

mod error;
mod options;
mod reference;
mod tables;

mod peer;

mod hub;

mod scope;

mod aliases;
mod links;
mod monitors;
mod names;
mod requests;

mod actor;
mod ending;

mod call;

pub use actor::Actor;
pub use call::Call;
pub use error::{Error, Result};
pub use hub::{Info, Signals};
pub use options::{AliasOptions, LinkOptions, MessageOptions, MonitorOptions, Unalias};
pub use reference::{Destination, Ref};
pub use scope::{ActorScope, Identity};

const _: () = {
    const fn moves<T: Send>() {}
    const fn shared<T: Send + Sync + 'static>() {}
    moves::<(Actor, Call<'_>)>();
    shared::<(Signals, Identity, Error, Ref, Destination)>();
};
