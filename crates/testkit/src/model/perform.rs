//! Steps on real processes. Each either fails and changes no slot, or does all of its work. Like
//! building, they make no host allocation of their own that could abort.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use runtime::{
    Binary, BitBuilder, Error, Map, ParkedMapBuilder, Process, Result, Root, Runtime, Scope,
    SendOptions, Term, View,
};
use term_codec::{etf, text};

use super::Value;
use super::expression::{Edit, Expression, Key, Medium};
use super::step::{Action, Model, Route, Slot, Step};
use super::terms::{Tracked, closure};

/// A process, and the root that is one of its slots.
#[derive(Debug)]
pub(super) struct Actor {
    pub(super) process: Process,
    root: Root,
}

/// The slots of an entered process.
pub(super) struct Slots<'a, 'h> {
    pub(super) scope: &'a Scope<'h>,
    root: &'a Root,
}

impl Actor {
    pub(super) fn spawn(runtime: &Runtime) -> Result<Actor> {
        let mut process = runtime.spawn()?;
        let root = process.enter(|scope| {
            scope.registers().set_live(2)?;
            scope.stack().push_frame(2, 1)?;
            scope.root(Term::NIL)
        })?;
        Ok(Actor { process, root })
    }

    pub(super) fn enter<R>(&mut self, section: impl for<'h> FnOnce(Slots<'_, 'h>) -> R) -> R {
        self.process.enter(|scope| section(Slots { scope, root: &self.root }))
    }

    fn build_map(&mut self, source: Slot, edits: &[Edit], slot: Slot) -> Result<()> {
        let mut parked = self.enter(|slots| -> Result<ParkedMapBuilder> {
            Ok(slots.map(source)?.builder(slots.scope).park(slots.scope)?)
        })?;
        for edit in edits {
            self.process.safepoint();
            parked = self.enter(|slots| -> Result<ParkedMapBuilder> {
                let mut builder = parked.resume(slots.scope)?;
                match *edit {
                    Edit::Insert(ref key, new) => {
                        _ = builder.insert(slots.key(source, key)?, slots.get(new)?)?;
                    }
                    Edit::Update(at, new) => {
                        _ = builder.update(slots.key(source, &Key::At(at))?, slots.get(new)?)?;
                    }
                    Edit::Remove(ref key) => drop(builder.remove(slots.key(source, key)?)?),
                }
                Ok(builder.park(slots.scope)?)
            })?;
        }
        self.enter(|slots| slots.set(slot, parked.resume(slots.scope)?.finish()?.into()))
    }

    fn retry(&mut self, at: usize, others: usize, slot: Slot) -> Result<()> {
        let mut is_first = true;
        self.process.enter_with_retry(|scope| {
            if !std::mem::take(&mut is_first) {
                return Slots { scope, root: &self.root }.receive(at, slot);
            }
            // Each round takes two: one from inside a select, which then accepts the one before it.
            let mailbox = scope.mailbox();
            for _ in 0..others {
                mailbox.rewind();
                mailbox.select(|_| {
                    mailbox.skip();
                    Some(mailbox.receive())
                })?;
            }
            Err(Error::OutOfMemory)
        })
    }

    fn recurse(&mut self, slot: Slot, frames: usize) -> Result<()> {
        let mark = self.process.enter(|scope| scope.stack().mark());
        let pushed = self.enter(|slots| {
            let term = slots.get(slot)?;
            (0..frames).try_for_each(|depth| slots.scope.stack().push([term], [depth << 3 | 2]))
        });
        self.process.safepoint();
        self.process.enter(|scope| {
            let trace = scope.stack().frames(3);
            scope.stack().cut(mark);
            scope.stack().shrink();
            pushed.and(trace.map(drop))
        })
    }
}

impl<'h> Slots<'_, 'h> {
    pub(super) fn get(&self, slot: Slot) -> Result<Term<'h>> {
        match slot {
            0 | 1 => self.scope.registers().get(slot),
            2 | 3 => self.scope.stack().get(slot - 2),
            4 => self.scope.get(self.root),
            5 => Ok(self.scope.dictionary().get(Term::OK)?.unwrap_or(Term::NIL)),
            6 => Ok(self.scope.failure().unwrap_or(Term::NIL)),
            _ => Ok(self.scope.suspended().unwrap_or(Term::NIL)),
        }
    }

    fn set(&self, slot: Slot, term: Term<'h>) -> Result<()> {
        match slot {
            0 | 1 => self.scope.registers().set(slot, term)?,
            2 | 3 => self.scope.stack().set(slot - 2, term)?,
            4 => self.scope.set(self.root, term)?,
            5 if term.is_nil() => drop(self.scope.dictionary().erase(Term::OK)?),
            5 => drop(self.scope.dictionary().put(Term::OK, term)?),
            6 => self.scope.set_failure(Some(term)),
            _ => self.scope.set_suspended(Some(term)),
        }
        Ok(())
    }

    fn map(&self, slot: Slot) -> Result<Map<'h>> {
        self.get(slot)?.to()
    }

    fn key(&self, map: Slot, key: &Key) -> Result<Term<'h>> {
        match *key {
            Key::New(ref value) => self.scope.term(value),
            Key::Held(slot) => self.get(slot),
            Key::At(at) => Ok(self.map(map)?.entry_at(at).ok_or(Error::NoSuchKey)?.0),
        }
    }

    fn evaluate(&self, expression: &Expression, alive: &Arc<()>) -> Result<Term<'h>> {
        let (heap, runtime) = (self.scope, self.scope.runtime());
        match *expression {
            Expression::Build(ref value) => heap.term(value),
            Expression::Tuple(ref slots) => {
                heap.tuple_from_iter(slots.iter().map(|&slot| self.get(slot)))
            }
            Expression::Cons(head, tail) => heap.cons(self.get(head)?, self.get(tail)?),
            Expression::Closure(slot) => heap.fun(closure(heap, 1)?, &[self.get(slot)?]),
            Expression::Child(slot, at) => Ok(match self.get(slot)?.view() {
                View::Fun(fun) => fun.captured()[at],
                View::Tuple(elements) => elements[at],
                View::Record(record) => record.values()[at],
                View::Cons(head, tail) => [head, tail][at],
                _ => <[_; 2]>::from(self.map(slot)?.entry_at(at / 2).ok_or(Error::NoSuchKey)?)
                    [at % 2],
            }),
            Expression::SetElement(tuple, at, new) => {
                heap.set_element(self.get(tuple)?, at, self.get(new)?)
            }
            Expression::Change(source, ref edits) => {
                heap.term(edits.iter().try_fold(self.map(source)?, |map, edit| match *edit {
                    Edit::Insert(ref key, new) => {
                        map.insert(heap, self.key(source, key)?, self.get(new)?)
                    }
                    Edit::Update(at, new) => {
                        map.update(heap, self.key(source, &Key::At(at))?, self.get(new)?)
                    }
                    Edit::Remove(ref key) => map.remove(heap, self.key(source, key)?),
                }))
            }
            Expression::Builder(..) => unreachable!("a builder leaves the scope"),
            Expression::UpdateMany(map, [first, second], new) => {
                let entry = |at| Result::<_>::Ok([self.key(map, &Key::At(at))?, self.get(new)?]);
                heap.term(self.map(map)?.update_many(heap, &[entry(first)?, entry(second)?]))
            }
            Expression::Merge(left, right) => {
                heap.term(self.map(left)?.merge(heap, self.map(right)?))
            }
            Expression::Slice(slot, offset, len) => heap.slice_bits(self.get(slot)?, offset, len),
            Expression::Append(slot, ref more) => heap.append_bits(self.get(slot)?, more.view()),
            Expression::Detach(slot) => heap.term(self.get(slot)?.to::<Binary>()),
            Expression::HostBytes(ref bits) if bits.view().is_binary() => {
                let mut bytes = Vec::new();
                bytes.try_reserve_exact(bits.0.len())?;
                bytes.extend_from_slice(&bits.0);
                let by_owner = bits.0.first().is_some_and(|byte| byte % 2 == 0);
                heap.term(if by_owner {
                    runtime.binary_from_owner(bytes)
                } else {
                    runtime.binary_from_vec(bytes)
                }?)
            }
            Expression::HostBytes(ref bits) => {
                let mut builder = BitBuilder::default();
                builder.push_bits(bits.view())?;
                heap.term(runtime.binary_from_builder(builder)?)
            }
            Expression::Resource(number) => {
                heap.term(runtime.resource(Tracked(number, alive.clone()), 500)?)
            }
            Expression::Persistent(key) => {
                Ok(heap.persistent_terms().get(key)?.unwrap_or(Term::NIL))
            }
            Expression::Through(medium, slot) => self.pass_through(medium, self.get(slot)?),
        }
    }

    fn pass_through(&self, medium: Medium, term: Term<'h>) -> Result<Term<'h>> {
        let heap = self.scope;
        match medium {
            Medium::Buffer => heap.term(&heap.runtime().message(|own| own.copy_from(heap, term))?),
            Medium::Literal => heap.term(heap.literal(term)),
            Medium::RawWord => heap.admit(term.to_word()),
            Medium::Etf => {
                let bytes = etf::encode(heap, term).map_err(|error| {
                    assert_eq!(error, etf::EncodeError::OutOfMemory);
                    Error::OutOfMemory
                })?;
                let decoded = etf::Decoder::new().resources(true).decode(heap, &bytes);
                decoded.map_err(|error| error.exhaustion().unwrap_or_else(|| panic!("{error}")))
            }
            Medium::Text => {
                let mut line = Line(String::new());
                let shown = text::display(term).or(Err(Error::OutOfMemory))?;
                write!(line, "{shown}").or(Err(Error::OutOfMemory))?;
                let parsed = text::parse(heap, &line.0);
                parsed.map_err(|error| error.exhaustion().unwrap_or_else(|| panic!("{error}")))
            }
        }
    }

    fn receive(&self, at: usize, slot: Slot) -> Result<()> {
        let mailbox = self.scope.mailbox();
        mailbox.rewind();
        (0..at).try_for_each(|_| mailbox.peek().map(|_| mailbox.skip()))?;
        self.set(slot, mailbox.peek()?.expect("the model has this message"))?;
        mailbox.remove();
        Ok(())
    }

    fn compare(&self, [a, b]: [Slot; 2], values: &[Value]) -> Result<()> {
        let hash = |slot| {
            let mut hasher = DefaultHasher::new();
            self.get(slot)?.try_hash(&mut hasher).map(|()| hasher.finish())
        };
        assert_eq!(self.get(a)?.try_cmp(self.get(b)?)?, values[a].cmp(&values[b]));
        assert_eq!(hash(a)? == hash(b)?, values[a] == values[b]);
        if let Value::Map(entries) = &values[b] {
            let (position, found) =
                (entries.0.range(..&values[a]).count(), entries.0.contains_key(&values[a]));
            assert_eq!(
                self.map(b)?.position(self.get(a)?)?,
                if found { Ok(position) } else { Err(position) }
            );
            assert_eq!(self.map(b)?.get(self.get(a)?)?.is_some(), found);
        }
        Ok(())
    }
}

/// A string that fails where a `String` would abort.
struct Line(String);

impl Write for Line {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.try_reserve(text.len()).or(Err(std::fmt::Error))?;
        self.0.write_str(text)
    }
}

pub(super) fn perform(
    step: &Step,
    actors: &mut [Actor],
    model: &Model,
    alive: &Arc<()>,
) -> Result<()> {
    let &Step { process, slot, ref action } = step;
    if let Action::Copy(to, _) | Action::Send(to, _) = *action {
        let [from, to] = actors.get_disjoint_mut([process, to]).expect("they were drawn apart");
        return from.enter(|from| transfer(action, &from, to, slot));
    }
    let actor = &mut actors[process];
    match *action {
        Action::Store(Expression::Builder(source, ref edits), _) => {
            actor.build_map(source, edits, slot)?
        }
        Action::Store(ref expression, _) => {
            actor.enter(|slots| slots.set(slot, slots.evaluate(expression, alive)?))?
        }
        Action::Receive(at) => actor.enter(|slots| slots.receive(at, slot))?,
        Action::Retry(at, others) => actor.retry(at, others, slot)?,
        Action::Put(key) => {
            actor.enter(|slots| slots.scope.persistent_terms().put(key, slots.get(slot)?))?
        }
        Action::Erase(key) => {
            let erased = actor.process.enter(|scope| scope.persistent_terms().erase(key))?;
            assert_eq!(erased, model.persistent.contains_key(&key));
        }
        Action::Compare(other) => {
            actor.enter(|slots| slots.compare([slot, other], &model.processes[process].slots))?
        }
        Action::Recurse(frames) => actor.recurse(slot, frames)?,
        Action::Safepoint => actor.process.safepoint(),
        Action::Minor => {
            actor.process.enter(|scope| scope.request_collection());
            actor.process.safepoint();
        }
        Action::Full => drop(actor.process.collect().and_then(|_| actor.process.holdings())?),
        Action::Hibernate => drop(actor.process.hibernate()?),
        Action::Budget(bytes) => actor.process.set_max_heap_bytes(bytes),
        Action::Stress(stress) => actor.process.set_stress(stress),
        Action::Steps(steps) => {
            actor.process.set_bounded_pauses(true);
            actor.process.set_stress(runtime::Stress::Minor);
            (0..steps).try_for_each(|_| actor.process.collect_step().map(drop))?;
        }
        Action::UnboundedPauses => actor.process.set_bounded_pauses(false),
        Action::Exit => *actor = Actor::spawn(actor.process.runtime())?,
        Action::Copy(..) | Action::Send(..) => unreachable!("these were done above"),
    }
    Ok(())
}

fn transfer(action: &Action, from: &Slots<'_, '_>, to: &mut Actor, slot: Slot) -> Result<()> {
    let (heap, term, address) = (from.scope, from.get(slot)?, to.process.address());
    match *action {
        Action::Copy(_, sharing) => {
            to.enter(|to| to.set(slot, to.scope.copy_from_with(heap, term, sharing)?.0))
        }
        Action::Send(_, Route::Address(sharing)) => {
            heap.send_with(&address, term, SendOptions::default().sharing(sharing)).map(drop)
        }
        Action::Send(_, Route::Pid) => heap.send_to(address.pid(), term),
        Action::Send(_, Route::Buffer) => Ok(address.send_buffer(heap.message(term)?)?),
        Action::Send(_, Route::SharedBuffer) => {
            let buffer = heap.message(term)?;
            address.send_buffer(buffer.clone())?;
            // Whether or not it fits now, it has been sent.
            let _ = to.process.enter(|scope| scope.mailbox().select(|_| None::<()>));
            Ok(())
        }
        _ => heap.deliver(&mut to.process, term),
    }
}
