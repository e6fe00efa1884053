//! The options of links, monitors, aliases and sends. The defaults are Erlang's.

use runtime::Term;

/// When an alias stops accepting messages, besides [`unalias`](crate::ActorScope::unalias).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unalias {
    /// At no other time: `explicit_unalias`.
    #[default]
    Explicit,
    /// When its monitor fires or is removed: `demonitor`.
    WithMonitor,
    /// At its first message, or with its monitor: `reply` and `reply_demonitor`. That message also
    /// removes the monitor, and gets into a full mailbox.
    OnReply,
}

/// The options of [`alias_with`](crate::ActorScope::alias_with).
///
/// ```
/// # use term_signals::*;
/// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// signals.spawn()?.enter(|me| -> Result<()> {
///     let once = me.alias_with(AliasOptions::default().unalias(Unalias::OnReply))?;
///     me.send(once, 1)?;
///     me.send(once, 2)?;
///     assert_eq!([me.receive()?, me.receive()?], [Some(1u8.into()), None]);
///     Ok(())
/// })?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct AliasOptions {
    pub(crate) unalias: Unalias,
    pub(crate) priority: bool,
}

impl AliasOptions {
    /// When the alias ends.
    pub fn unalias(self, unalias: Unalias) -> Self {
        AliasOptions { unalias, ..self }
    }

    /// Whether senders may [ask for priority](MessageOptions::priority) through it.
    pub fn priority(self, priority: bool) -> Self {
        AliasOptions { priority, ..self }
    }
}

/// The options of [`link_with`](crate::ActorScope::link_with).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct LinkOptions {
    pub(crate) priority: bool,
}

impl LinkOptions {
    /// Whether the `'EXIT'` message that the caller gets from this link has priority.
    pub fn priority(self, priority: bool) -> Self {
        LinkOptions { priority }
    }
}

/// The options of [`monitor_with`](crate::ActorScope::monitor_with).
///
/// ```
/// # use term_signals::*;
/// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// let (mut pool, worker) = (signals.spawn()?, signals.spawn()?);
/// pool.enter(|me| me.monitor_with(worker.pid(), MonitorOptions::default().tag(7u8.into())))?;
/// worker.finish();
/// let tag = pool.enter(|me| me.select(|down| down.as_array::<5>()?[0].as_i64()))?;
/// assert_eq!(tag, Some(7));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct MonitorOptions<'h> {
    pub(crate) tag: Option<Term<'h>>,
    pub(crate) alias: Option<Unalias>,
    pub(crate) priority: bool,
}

impl<'h> MonitorOptions<'h> {
    /// The first element of the message, in the place of `'DOWN'`.
    pub fn tag(self, tag: Term<'h>) -> Self {
        MonitorOptions { tag: Some(tag), ..self }
    }

    /// Makes the monitor's reference an alias too.
    pub fn alias(self, unalias: Unalias) -> Self {
        MonitorOptions { alias: Some(unalias), ..self }
    }

    /// Whether the message has priority.
    pub fn priority(self, priority: bool) -> Self {
        MonitorOptions { priority, ..self }
    }
}

/// The options of [`send_with`](crate::ActorScope::send_with) and
/// [`exit_signal_with`](crate::ActorScope::exit_signal_with).
///
/// ```
/// # use term_signals::*;
/// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// signals.spawn()?.enter(|me| -> Result<()> {
///     let urgent = me.alias_with(AliasOptions::default().priority(true))?;
///     me.send(me.pid(), 1)?;
///     me.send_with(urgent, 2, MessageOptions::default().priority(true))?;
///     assert_eq!(me.receive()?, Some(2u8.into()));
///     Ok(())
/// })?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct MessageOptions {
    pub(crate) priority: bool,
}

impl MessageOptions {
    /// Whether the message goes before all ordinary ones. That takes effect only through an alias
    /// that [allows it](AliasOptions::priority).
    pub fn priority(self, priority: bool) -> Self {
        MessageOptions { priority }
    }
}
