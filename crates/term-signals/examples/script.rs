//! A port program that runs scripts of signals, for `cargo xtask oracle signals`.
//!
//! Each packet is `{Actors, Steps}` behind a four-byte length, and the reply is `{Pids, Results}`.
//! `xtask/src/oracle/oracle_signals.erl` says what the steps are, and runs the same on OTP.

use std::io::{self, Read, Write};

use runtime::{MessageBuffer, Pid, Runtime, Term};
use term_codec::etf;
use term_signals::{
    Actor, ActorScope, AliasOptions, Destination, Error, LinkOptions, MessageOptions,
    MonitorOptions, Ref, Result, Signals, Unalias,
};

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    let (mut input, mut output, mut length) = (io::stdin().lock(), io::stdout().lock(), [0; 4]);
    let signals = Signals::new(&Runtime::new(Default::default())?)?;
    while input.read_exact(&mut length).is_ok() {
        let mut packet = Vec::new();
        (&mut input).take(u32::from_be_bytes(length).into()).read_to_end(&mut packet)?;
        let reply = signals.runtime().spawn()?.enter(|scope| -> Result<_, Failure> {
            let (actors, steps): (usize, Vec<(usize, Term<'_>)>) =
                etf::decode(scope, &packet)?.to()?;
            let mut script = Script::new(&signals, actors)?;
            for (actor, operation) in steps {
                script.step(actor, &scope.message(operation)?)?;
            }
            Ok(etf::encode(
                scope,
                scope.term((script.pids, scope.list_from_iter(&script.results)))?,
            )?)
        })?;
        output.write_all(&[&u32::try_from(reply.len())?.to_be_bytes(), &reply[..]].concat())?;
        output.flush()?;
    }
    Ok(())
}

struct Script<'a> {
    signals: &'a Signals,
    pids: Vec<Pid>,
    actors: Vec<Option<Actor>>,
    results: Vec<MessageBuffer>,
}

impl<'a> Script<'a> {
    fn new(signals: &'a Signals, actors: usize) -> Result<Script<'a>> {
        let actors: Vec<_> =
            (0..actors).map(|_| signals.spawn().map(Some)).collect::<Result<_>>()?;
        let pids = actors.iter().flatten().map(Actor::pid).collect();
        Ok(Script { signals, pids, actors, results: Vec::new() })
    }

    /// Does one operation, and lets every exit that follows from it run its course.
    fn step(&mut self, index: usize, operation: &MessageBuffer) -> Result<()> {
        let mut result = None;
        if let Some(mut actor) = self.actors[index].take() {
            let (outcome, exits) = actor.enter(|me| -> Result<_> {
                let operation: Vec<Term<'_>> = me.term(operation)?.to()?;
                let outcome = match self.perform(me, &operation) {
                    Err(Error::NoProcess) => me.atom("noproc")?,
                    Err(Error::NoSuchName | Error::NameRefused | Error::Exited) => {
                        me.atom("badarg")?
                    }
                    outcome => outcome?,
                };
                Ok((me.message(outcome)?, operation[0].as_atom() == Some("exit")))
            })?;
            if exits {
                actor.exit(&outcome)
            } else {
                self.actors[index] = Some(actor)
            }
            result = Some(outcome);
        }
        let end_if_doomed =
            |own: &mut Option<Actor>| own.take_if(|own| own.safepoint().is_err()).is_some();
        while self.actors.iter_mut().any(end_if_doomed) {}
        let dead = || self.signals.runtime().message(|heap| heap.atom("dead"));
        self.results.push(result.filter(|_| self.actors[index].is_some()).map_or_else(dead, Ok)?);
        Ok(())
    }

    /// An actor's number, a name, or `{Step}` for the reference that a step made.
    fn destination<'h>(&self, me: ActorScope<'_, 'h>, term: Term<'h>) -> Result<Destination> {
        Ok(match term.to::<usize>() {
            Ok(actor) => Destination::Pid(self.pids[actor]),
            Err(_) if term.as_atom().is_some() => Destination::of(&me, term)?,
            Err(_) => self.reference(me, term)?.into(),
        })
    }

    fn reference<'h>(&self, me: ActorScope<'_, 'h>, term: Term<'h>) -> Result<Ref> {
        let (step,): (usize,) = term.to()?;
        Ok(self.results[step].read(|made| made.to()).or_else(|_| me.new_reference()?.to())?)
    }

    fn perform<'h>(&self, me: ActorScope<'_, 'h>, operation: &[Term<'h>]) -> Result<Term<'h>> {
        let pid = |actor: Term<'h>| actor.to().map(|actor: usize| self.pids[actor]);
        let mode = |name: Term<'h>| match name.as_atom() {
            Some("explicit_unalias") => Some(Unalias::Explicit),
            Some("demonitor") => Some(Unalias::WithMonitor),
            Some("reply" | "reply_demonitor") => Some(Unalias::OnReply),
            _ => None,
        };
        let first =
            |asked: Term<'h>| asked.to().map(|asked| MessageOptions::default().priority(asked));
        match (operation[0].as_atom().unwrap_or_default(), &operation[1..]) {
            ("exit", &[reason]) => return Ok(reason),
            ("trap", &[trap]) => return Ok(me.trap_exits(trap.to()?)?.into()),
            ("link", &[other, priority]) => {
                me.link_with(pid(other)?, LinkOptions::default().priority(priority.to()?))?
            }
            ("unlink", &[other]) => me.unlink(pid(other)?)?,
            ("monitor", &[target, tag, alias, priority]) => {
                let options = MonitorOptions::default().tag(tag).priority(priority.to()?);
                let options = mode(alias).map_or(options, |mode| options.alias(mode));
                return Ok(me.term(me.monitor_with(self.destination(me, target)?, options)?)?);
            }
            ("demonitor", &[step]) => return Ok(me.demonitor(self.reference(me, step)?)?.into()),
            ("flush", &[step]) => drop(me.demonitor_and_flush(self.reference(me, step)?)?),
            ("alias", &[unalias, priority]) => {
                let options = AliasOptions::default().unalias(mode(unalias).unwrap_or_default());
                return Ok(me.term(me.alias_with(options.priority(priority.to()?))?)?);
            }
            ("unalias", &[step]) => return Ok(me.unalias(self.reference(me, step)?)?.into()),
            ("send", &[to, message, priority]) => {
                me.send_with(self.destination(me, to)?, message, first(priority)?)?
            }
            ("exit_signal", &[to, reason, priority]) => {
                me.exit_signal_with(self.destination(me, to)?, reason, first(priority)?)?
            }
            ("register", &[name]) => self.signals.register(me.atom_handle(name)?, me.pid())?,
            ("unregister", &[name]) => self.signals.unregister(me.atom_handle(name)?)?,
            ("whereis", &[name]) => {
                let holder = self.signals.whereis(me.atom_handle(name)?);
                return Ok(holder.map_or(Ok(Term::UNDEFINED), |pid| me.term(pid))?);
            }
            ("look", []) => {
                let messages =
                    std::iter::from_fn(|| me.receive().transpose()).collect::<Result<Vec<_>>>()?;
                let info = self.signals.info(me.pid())?;
                return Ok(me.term((
                    messages,
                    info.links,
                    info.monitors.len(),
                    info.monitored_by,
                ))?);
            }
            _ => return Err(runtime::Error::WrongType { expected: "an operation" }.into()),
        }
        Ok(Term::OK)
    }
}
