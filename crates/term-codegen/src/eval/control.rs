//! Encodes edges, calls and resume points.

use term_abi::{Word, word};

use super::assembler::{Label, PointAt, emit};
use super::encode::{Encoder, Ways};
use crate::engine::entry::address;
use crate::form::builtin::Builtin;
use crate::form::op::Op;
use crate::form::{Edge, FunctionId, Inst, Site, Type, Value};

impl Encoder<'_> {
    pub(super) fn control(&mut self, inst: &Inst) {
        let (body, point) = (self.body, PointAt(inst.site));
        let site = body.sites.get(inst.site as usize).filter(|_| inst.op.has_site());
        let mut ways = Ways { result: self.scratch, ..Ways::default() };
        match (inst.op, site) {
            (Op::Safepoint, Some(site)) => {
                let slow = self.out.label();
                emit!(self.out, Poll, slow);
                self.slowly(slow, |it| {
                    it.save(site);
                    emit!(it.out, Pause, point);
                    ways.resume = Some(it.out.here());
                    it.restore(site);
                });
            }
            (Op::Propagate, Some(site)) => {
                self.save(site);
                emit!(self.out, Propagate, point);
            }
            (op, Some(site)) => {
                self.save(site);
                if let Op::Call(function) = op {
                    let first = self.pass(&inst.args);
                    emit!(self.out, Call, point, self.entry(function), first);
                } else {
                    let count = self.pass_with_fun(&inst.args);
                    emit!(self.out, CallFun, point, count);
                }
                (ways.resume, ways.call) = (Some(self.out.here()), Some((body.id, inst.location)));
                if site.reloads.is_empty() {
                    ways.result = self.result(inst);
                } else {
                    self.restore(site);
                    let d = self.result(inst);
                    emit!(self.out, Move, d, ways.result);
                }
            }
            _ => return self.leave(inst),
        }
        if let Some((site, edge)) = site.zip(inst.edges.first()) {
            self.out.is_cold = true;
            ways.handler = Some(self.out.here());
            self.restore(site);
            emit!(self.out, Jump, Label(edge.block.index()));
            self.out.is_cold = false;
        }
        self.ways[inst.site as usize] = ways;
    }

    fn leave(&mut self, inst: &Inst) {
        match inst.op {
            Op::Switch(number) | Op::SwitchArity(number) => {
                let targets: Vec<_> = inst.edges.iter().map(|edge| self.edge(edge)).collect();
                let [mut a] = self.operands(inst);
                if matches!(inst.op, Op::SwitchArity(_)) {
                    emit!(self.out, Arity, self.scratch, a);
                    a = self.scratch;
                }
                let mut cases: Vec<(Word, Label)> = self.body.cases[number as usize]
                    .iter()
                    .copied()
                    .zip(targets[1..].iter().copied())
                    .collect();
                cases.sort_unstable_by_key(|case| case.0);
                emit!(self.out, Switch, a, cases.len() as u32, targets[0]);
                for (key, target) in cases {
                    self.out.put(key);
                    self.out.put(target);
                }
            }
            Op::Return => {
                let [a] = self.operands(inst);
                if inst.polls {
                    emit!(self.out, PollAndReturn, a)
                } else {
                    emit!(self.out, Return, a)
                }
            }
            Op::TailCall(function) => {
                let first = self.pass(&inst.args);
                emit!(self.out, TailCall, self.entry(function), first);
            }
            Op::TailCallFun => {
                let count = self.pass_with_fun(&inst.args);
                emit!(self.out, TailCallFun, count);
            }
            _ => {
                let edge = &inst.edges[0];
                self.assign(edge);
                if self.next != Some(edge.block) {
                    emit!(self.out, Jump, Label(edge.block.index()));
                }
            }
        }
    }

    pub(super) fn count(&mut self) {
        emit!(self.out, Count, self.entry(self.body.id));
    }

    pub(super) fn note_slow(&mut self, builtin: Builtin) {
        if self.engine.0.compiler.is_some() {
            emit!(self.out, NoteSlow, self.entry(self.body.id), builtin as u16);
        }
    }

    fn entry(&self, function: FunctionId) -> usize {
        address(self.engine.0.functions.verified(function))
    }

    /// Where to go to take an edge.
    pub(super) fn edge(&mut self, edge: &Edge) -> Label {
        if edge.args.is_empty() {
            return Label(edge.block.index());
        }
        self.out.is_cold = true;
        let start = self.out.here();
        self.assign(edge);
        emit!(self.out, Jump, Label(edge.block.index()));
        self.out.is_cold = false;
        start
    }

    fn assign(&mut self, edge: &Edge) {
        let body = self.body;
        let pairs: Vec<_> = body[edge.block]
            .params
            .iter()
            .map(|&param| self.register(param))
            .zip(edge.args.iter().copied())
            .collect();
        self.shuffle(&pairs);
    }

    /// Puts the arguments in the first registers. It may leave the first to the call, and says where it is.
    fn pass(&mut self, args: &[Value]) -> u16 {
        let pairs: Vec<_> = (0..).zip(args.iter().copied()).collect();
        let first = args
            .first()
            .filter(|&&first| self.body[first].constant.is_none())
            .map(|&first| self.register(first));
        let first = first.filter(|&register| register == 0 || usize::from(register) >= args.len());
        self.shuffle(&pairs[usize::from(first.is_some())..]);
        first.unwrap_or(0)
    }

    fn pass_with_fun(&mut self, args: &[Value]) -> u16 {
        self.shuffle(&(0..).zip(args.iter().copied()).collect::<Vec<_>>());
        args.len() as u16 - 1
    }

    /// Puts each value in its register, as if all at once.
    fn shuffle(&mut self, pairs: &[(u16, Value)]) {
        let mut moves = Vec::new();
        for &(to, value) in pairs.iter().filter(|pair| self.body[pair.1].constant.is_none()) {
            let from = self.register(value);
            moves.extend(
                (0..self.words(value)).map(|part| (to + part, from + part)).filter(|_| to != from),
            );
        }
        while !moves.is_empty() {
            match moves.iter().rposition(|&(to, _)| moves.iter().all(|other| other.1 != to)) {
                Some(ready) => {
                    let (to, from) = moves.swap_remove(ready);
                    emit!(self.out, Move, to, from);
                }
                None => {
                    let (blocked, scratch) = (moves[0].0, self.scratch);
                    emit!(self.out, Move, scratch, blocked);
                    moves
                        .iter_mut()
                        .filter(|other| other.1 == blocked)
                        .for_each(|other| other.1 = scratch);
                }
            }
        }
        for &(to, value) in pairs {
            self.body[value].constant.into_iter().for_each(|bits| self.set(to, value, bits));
        }
    }

    fn save(&mut self, site: &Site) {
        site.saves.iter().for_each(|&(value, slot)| self.spill(value, slot));
        if !site.holes.is_empty() {
            emit!(self.out, Set, self.scratch, word::NIL);
        }
        for &slot in &site.holes {
            emit!(self.out, Spill, self.depth(Type::Term, slot, 0), self.scratch);
        }
    }

    fn restore(&mut self, site: &Site) {
        site.reloads.iter().for_each(|&(value, slot)| self.reload(value, slot));
    }

    pub(super) fn spill(&mut self, value: Value, slot: u32) {
        let register = self.register(value);
        for part in 0..self.words(value) {
            emit!(self.out, Spill, self.depth(self.body[value].ty, slot, part), register + part);
        }
    }

    pub(super) fn reload(&mut self, value: Value, slot: u32) {
        let register = self.register(value);
        for part in 0..self.words(value) {
            emit!(self.out, Reload, self.depth(self.body[value].ty, slot, part), register + part);
        }
    }

    fn depth(&self, ty: Type, slot: u32, part: u16) -> u32 {
        ((self.body.depth(ty, slot) - usize::from(part)) * word::BYTES) as u32
    }
}
