//! Frame lowering: decides which values are in which slots at each resume point.
//!
//! A frame exists only during a call or a pause, and has just the slots that are in use then. A value
//! goes to the lowest free slot when it first crosses a call, and stays there for later ones. It is
//! loaded again when it is next used. From here on a value is a register, which a reload assigns anew.

use std::mem;

use crate::form::liveness::{Liveness, Order};
use crate::form::op::Op;
use crate::form::{Block, BlockData, Body, Edge, Inst, Site, Type, Value};

/// Where a live value is: in its register, a slot, or both.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    is_loaded: bool,
    slot: Option<u32>,
}

const LOADED: Place = Place { is_loaded: true, slot: None };

/// An edge, with the places of the values that its block needs, and then of its arguments.
struct Crossing {
    from: Block,
    inst: usize,
    edge: usize,
    places: Vec<Place>,
}

pub(super) fn run(body: &mut Body, order: &Order) {
    let mut liveness = Liveness::of(body, order);
    let mut places = vec![LOADED; body.values.len()];
    let mut at_start: Vec<Option<Vec<Place>>> = vec![None; body.blocks.len()];
    let (mut is_done, mut crossings) = (vec![false; body.blocks.len()], Vec::new());
    for &block in &order.blocks {
        is_done[block.index()] = true;
        liveness
            .at(block)
            .zip(at_start[block.index()].iter().flatten())
            .for_each(|(value, &place)| places[value.index()] = place);
        body[block].params.iter().for_each(|param| places[param.index()] = LOADED);
        let mut crossers: Vec<Vec<Value>> = Vec::new();
        liveness.across(body, block, |_, inst, live| {
            crossers.extend(
                inst.op
                    .has_site()
                    .then(|| live.members().iter().map(|&number| Value(number)).collect()),
            );
        });

        let mut insts = Vec::with_capacity(body[block].insts.len());
        for mut inst in mem::take(&mut body[block].insts) {
            for &arg in &inst.args {
                insts.extend(load(arg, &mut places[arg.index()]));
            }
            if let Some(live) = inst.op.has_site().then(|| crossers.pop()).flatten() {
                inst.site = body.sites.len() as u32;
                let site = site(body, live, &mut places, inst.op == Op::Safepoint);
                body.sites.push(site);
            }
            for (index, edge) in inst.edges.iter().enumerate() {
                let values = liveness.at(edge.block).chain(edge.args.iter().copied());
                let now: Vec<_> = values.map(|value| places[value.index()]).collect();
                if !is_done[edge.block.index()] {
                    merge(&mut at_start[edge.block.index()], &now[..now.len() - edge.args.len()]);
                }
                crossings.push(Crossing {
                    from: block,
                    inst: insts.len(),
                    edge: index,
                    places: now,
                });
            }
            inst.result.iter().for_each(|result| places[result.index()] = LOADED);
            insts.push(inst);
        }
        body[block].insts = insts;
    }
    for crossing in crossings {
        conform(body, &liveness, &at_start, crossing);
    }
}

fn load(value: Value, place: &mut Place) -> Option<Inst> {
    let slot = place.slot.filter(|_| !mem::replace(&mut place.is_loaded, true))?;
    Some(Inst::new(Op::Reload(slot), &[], Some(value)))
}

/// Keeps of a block's starting places what also holds on one more edge.
fn merge(start: &mut Option<Vec<Place>>, more: &[Place]) {
    for (place, other) in start.get_or_insert_with(|| more.to_vec()).iter_mut().zip(more) {
        let slot = place.slot.filter(|_| place.slot == other.slot);
        *place = Place { is_loaded: slot.is_none() || place.is_loaded && other.is_loaded, slot };
    }
}

/// Finds slots for the `live` values. A pause is rare, so it puts everything back as it was.
fn site(body: &mut Body, mut live: Vec<Value>, places: &mut [Place], is_pause: bool) -> Site {
    live.sort_unstable();
    let mut site = Site::default();
    for is_term in [true, false] {
        let values =
            live.iter().copied().filter(|&value| (body[value].ty == Type::Term) == is_term);
        let mut taken: Vec<u32> =
            values.clone().filter_map(|value| places[value.index()].slot).collect();
        taken.sort_unstable();
        let mut free = (0..).filter(|slot| taken.binary_search(slot).is_err());
        let mut count = 0;
        for value in values {
            let place = &mut places[value.index()];
            let slot = place.slot.or_else(|| free.next()).unwrap_or_default();
            site.saves.extend(place.slot.is_none().then_some((value, slot)));
            if is_pause {
                site.reloads.extend(place.is_loaded.then_some((value, slot)));
            } else {
                *place = Place { is_loaded: false, slot: Some(slot) };
            }
            count = count.max(slot + 1);
        }
        if is_term {
            (site.terms, site.holes) = (count, free.take_while(|&slot| slot < count).collect());
        } else {
            body.raw_slots = body.raw_slots.max(count);
        }
    }
    site
}

/// Moves values on an edge to where its block expects them.
fn conform(
    body: &mut Body,
    liveness: &Liveness,
    at_start: &[Option<Vec<Place>>],
    crossing: Crossing,
) {
    let Crossing { from, inst, edge, places } = crossing;
    let way = &body[from].insts[inst].edges[edge];
    let values = liveness.at(way.block).chain(way.args.iter().copied());
    let wanted = at_start[way.block.index()]
        .iter()
        .flatten()
        .copied()
        .chain(way.args.iter().map(|_| LOADED));
    let (mut loads, mut stores) = (Vec::new(), Vec::new());
    for ((value, mut place), wanted) in values.zip(places).zip(wanted) {
        let store = wanted.slot.filter(|_| wanted.slot != place.slot);
        if wanted.is_loaded || store.is_some() {
            loads.extend(load(value, &mut place));
        }
        stores.extend(store.map(|slot| Inst::new(Op::Spill(slot), &[value], None)));
    }
    // A store may take the slot of a value that is loaded, so all the loads come first.
    let mut insts = loads;
    insts.append(&mut stores);
    if insts.is_empty() {
        return;
    }
    if body[from].insts[inst].op == Op::Jump {
        body[from].insts.splice(inst..inst, insts);
    } else {
        let between = Edge::from(Block(body.blocks.len() as u32));
        insts.push(Inst::jump(mem::replace(&mut body[from].insts[inst].edges[edge], between)));
        body.block(BlockData { params: Vec::new(), insts });
    }
}
