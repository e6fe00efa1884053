//! Spawning, sending, links, monitors, aliases and names.

use runtime::{Atom, External, Pid, Term};
use term_codegen::Stop;
use term_signals::{
    AliasOptions, Destination, Error, LinkOptions, MessageOptions, MonitorOptions, Ref, Unalias,
};

use super::table::{Cx, Fail, Result, atom_name, badarg, each, option, require, rows};
use crate::code::locked;
use crate::process::{Newborn, configure};

rows! {
    |cx|
    "erlang" {
        "self"() = cx.scope.pid();
        "!"(to, message) = send(cx, to, message, false).map(|()| message)?;
        "send"(to, message) = send(cx, to, message, false).map(|()| message)?;
        "send"(to, message, options) = {
            let [priority, stays_here, _] = flags(options, ["priority", "noconnect", "nosuspend"])?;
            send(cx, to, message, priority)?;
            let node = to.as_array().map(|[_, node]| node).or(to.to().ok().map(External::node));
            if stays_here && node.is_some_and(|node| node != cx.node().runtime.node().0) { cx.atom("noconnect")? } else { Term::OK }
        };
        "link"(pid: Pid) = link(cx, pid, Term::NIL)?;
        "link"(pid: Pid, options) = link(cx, pid, options)?;
        "unlink"(pid: Pid) = cx.actor()?.unlink(pid).map(|()| true)?;
        "exit"(to, reason) = exit(cx, to, reason, Term::NIL, true)?;
        "exit"(to, reason, options) = exit(cx, to, reason, options, true)?;
        "exit_signal"(to, reason) = exit(cx, to, reason, Term::NIL, false)?;
        "exit_signal"(to, reason, options) = exit(cx, to, reason, options, false)?;
        "monitor"(kind, target) = monitor(cx, kind, target, Term::NIL)?;
        "monitor"(kind, target, options) = monitor(cx, kind, target, options)?;
        "demonitor"(reference: Ref) = demonitor(cx, reference, Term::NIL)?;
        "demonitor"(reference: Ref, options) = demonitor(cx, reference, options)?;
        "alias"() = cx.actor()?.alias()?;
        "alias"(options) = alias(cx, options)?;
        "unalias"(alias: Ref) = cx.actor()?.unalias(alias)?;
        "register"(name, pid: Pid) = cx.node().signals.register(handle(cx, name)?, pid).map(|()| true)?;
        "unregister"(name) = cx.node().signals.unregister(handle(cx, name)?).map(|()| true)?;
        "whereis"(name) = cx.or(cx.node().signals.whereis(handle(cx, name)?), Term::UNDEFINED)?;
        "registered"() = cx.node().signals.registered()?;
        "is_process_alive"(pid: Pid) = cx.node().signals.is_alive(pid);
    }
    "termheap" {
        "trap_exits"(trap: bool) = cx.actor()?.trap_exits(trap)?;
        "spawn"(fun, link, monitor, settings, notes) = spawn(cx, fun, link, monitor, settings, notes)?;
        "hibernate"(fun) = hibernate(cx, fun)?;
    }
}

fn handle<'h>(cx: &Cx<'_, 'h>, name: Term<'h>) -> Result<'h, Atom> {
    Ok(cx.scope.atom_handle(name)?)
}

/// Which of the atoms `names` a list has. It may have nothing else.
fn flags<'h, const N: usize>(options: Term<'h>, names: [&str; N]) -> Result<'h, [bool; N]> {
    let mut flags = [false; N];
    each(options, |option| {
        let name = atom_name(option)?;
        flags[names.iter().position(|&known| known == name).ok_or_else(badarg)?] = true;
        Ok(())
    })?;
    Ok(flags)
}

#[inline(always)]
fn send<'h>(
    cx: &mut Cx<'_, 'h>,
    to: Term<'h>,
    message: Term<'h>,
    priority: bool,
) -> Result<'h, ()> {
    let options = MessageOptions::default().priority(priority);
    cx.work += 64;
    match to.as_pid() {
        Some(pid) => Ok(cx.actor()?.send_with(pid, message, options)?),
        None => send_otherwise(cx, to, message, options),
    }
}

fn send_otherwise<'h>(
    cx: &Cx<'_, 'h>,
    to: Term<'h>,
    message: Term<'h>,
    options: MessageOptions,
) -> Result<'h, ()> {
    if let Ok(to) = Destination::of(cx.scope, to) {
        return Ok(cx.actor()?.send_with(to, message, options)?);
    }
    // What is sent to another node is lost, as when that cannot be reached.
    let Some([name, node]) = to.as_array() else {
        return Ok(to.to::<External<'_>>().map(drop)?);
    };
    let (name, is_here) = (handle(cx, name)?, handle(cx, node)? == cx.node().runtime.node().0);
    match cx.node().signals.whereis(name).filter(|_| is_here) {
        Some(pid) => Ok(cx.actor()?.send_with(pid, message, options)?),
        None => Ok(()),
    }
}

fn link<'h>(cx: &Cx<'_, 'h>, pid: Pid, options: Term<'h>) -> Result<'h, bool> {
    let [priority] = flags(options, ["priority"])?;
    match cx.actor()?.link_with(pid, LinkOptions::default().priority(priority)) {
        Err(Error::NoProcess) => Err(Fail(Stop::error(cx.atom("noproc")?))),
        linked => Ok(linked.map(|()| true)?),
    }
}

/// With `exit/2`, unlike `exit_signal/2`, the reason `normal` ends a process that sends it to itself.
fn exit<'h>(
    cx: &Cx<'_, 'h>,
    to: Term<'h>,
    reason: Term<'h>,
    options: Term<'h>,
    is_old: bool,
) -> Result<'h, bool> {
    let ([priority], actor) = (flags(options, ["priority"])?, cx.actor()?);
    if is_old && to.as_pid() == Some(cx.scope.pid()) && reason.as_atom() == Some("normal") {
        if !actor.trap_exits(false)? {
            return Err(Fail(Stop::abort()));
        }
        actor.trap_exits(true)?;
    }
    actor.exit_signal_with(
        Destination::of(cx.scope, to)?,
        reason,
        MessageOptions::default().priority(priority),
    )?;
    Ok(actor.check().map(|()| true)?)
}

fn monitor<'h>(
    cx: &Cx<'_, 'h>,
    kind: Term<'h>,
    target: Term<'h>,
    options: Term<'h>,
) -> Result<'h, Ref> {
    // The offset never changes, and a monitor of oneself never fires either.
    let is_clock =
        [kind, target].map(Term::as_atom) == [Some("time_offset"), Some("clock_service")];
    require(is_clock || kind.as_atom() == Some("process"))?;
    let target = match target.as_array() {
        _ if is_clock => cx.scope.pid().into(),
        Some([name, node]) if node == cx.node().runtime.node().0 => handle(cx, name)?.into(),
        _ => Destination::of(cx.scope, target)?,
    };
    Ok(cx.actor()?.monitor_with(target, monitor_options(options)?)?)
}

fn monitor_options<'h>(list: Term<'h>) -> Result<'h, MonitorOptions<'h>> {
    let mut options = MonitorOptions::default();
    each(list, |term| {
        options = match option(term)? {
            ("priority", None) => options.priority(true),
            ("tag", Some(tag)) => options.tag(tag),
            ("alias", Some(end)) => options.alias(match atom_name(end)? {
                "explicit_unalias" => Unalias::Explicit,
                "demonitor" => Unalias::WithMonitor,
                "reply_demonitor" => Unalias::OnReply,
                _ => return Err(badarg()),
            }),
            _ => return Err(badarg()),
        };
        Ok(())
    })?;
    Ok(options)
}

fn demonitor<'h>(cx: &Cx<'_, 'h>, reference: Ref, options: Term<'h>) -> Result<'h, bool> {
    let ([flush, info], actor) = (flags(options, ["flush", "info"])?, cx.actor()?);
    let was_there =
        if flush { actor.demonitor_and_flush(reference) } else { actor.demonitor(reference) }?;
    Ok(was_there || !info)
}

fn alias<'h>(cx: &Cx<'_, 'h>, options: Term<'h>) -> Result<'h, Ref> {
    let [priority, reply, _] = flags(options, ["priority", "reply", "explicit_unalias"])?;
    let unalias = if reply { Unalias::OnReply } else { Unalias::Explicit };
    Ok(cx.actor()?.alias_with(AliasOptions::default().priority(priority).unalias(unalias))?)
}

/// Three numbers for [`configure`], each of which may be `false`.
pub(super) fn settings<'h>(settings: Term<'h>) -> Result<'h, [Option<usize>; 3]> {
    Ok(settings.as_array().ok_or_else(badarg)?.map(|setting| setting.to().ok()))
}

/// `link` and `monitor` are lists of options, or `false`.
fn spawn<'h>(
    cx: &mut Cx<'_, 'h>,
    fun: Term<'h>,
    link_with: Term<'h>,
    monitor_with: Term<'h>,
    sizes: Term<'h>,
    notes: Term<'h>,
) -> Result<'h> {
    let monitor_with =
        (monitor_with != Term::FALSE).then(|| monitor_options(monitor_with)).transpose()?;
    let child = Newborn::new(&cx.me.node, Some(cx.me), |heap| Ok(heap.copy_from(cx.scope, fun)?));
    let mut child = child.map_err(|error| cx.fatal(error))?;
    configure(cx.node(), &child.me.card, child.actor.process(), settings(sizes)?);
    if notes.as_map().is_some_and(|notes| !notes.is_empty()) {
        *locked(&child.me.card.notes) = Some(cx.scope.message(notes)?);
    }
    let pid = child.actor.pid();
    if link_with != Term::FALSE {
        link(cx, pid, link_with)?;
    }
    let monitor = monitor_with
        .map(|options| cx.actor().and_then(|actor| Ok(actor.monitor_with(pid, options)?)))
        .transpose()?;
    child.start();
    cx.work += 500;
    cx.or(monitor.map(|monitor| (pid, monitor)), cx.term(pid)?)
}

fn hibernate<'h>(cx: &mut Cx<'_, 'h>, fun: Term<'h>) -> Result<'h> {
    cx.me.successor = Some(cx.scope.root(fun)?);
    Err(Fail(Stop::abort()))
}
