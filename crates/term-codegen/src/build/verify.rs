//! The verifier. The back ends trust what it accepts: that each value is defined once before its uses
//! and has the type that they expect, and that each call and cell has the right size.

use term_abi::layout::tuple::MAX_ARITY;

use crate::engine::Engine;
use crate::error::Flaw;
use crate::form::builtin::Builtin;
use crate::form::liveness::{Liveness, Order};
use crate::form::op::{Op, Operator};
use crate::form::test::Test;
use crate::form::{Block, Body, CAUGHT, Handle, Inst, Type, Value, segment};

const MAX_ARGS: usize = u8::MAX as usize;

fn require(condition: bool, cause: &'static str) -> Result<(), &'static str> {
    if condition { Ok(()) } else { Err(cause) }
}

fn each(
    body: &Body,
    mut check: impl FnMut(&Inst, bool) -> Result<(), &'static str>,
) -> Result<(), Flaw> {
    for (block, data) in body.blocks.iter().enumerate() {
        for (place, inst) in data.insts.iter().enumerate() {
            check(inst, place + 1 == data.insts.len())
                .map_err(|cause| Flaw::at(block, place, cause))?;
        }
    }
    Ok(())
}

/// Checks that all numbers name something, and empties the blocks that cannot be reached.
pub(super) fn structure(body: &mut Body) -> Result<Order, Flaw> {
    each(body, |inst, is_last| {
        require(inst.uses().all(|value| value.index() < body.values.len()), "no such value")?;
        require(
            inst.edges.iter().all(|edge| edge.block.index() < body.blocks.len()),
            "no such block",
        )?;
        require(
            inst.edges.iter().all(|edge| edge.block != Block(0)),
            "nothing may lead to the entry",
        )?;
        require(is_last || !inst.op.ends_block(), "the block goes on after its end")
    })?;
    let order = Order::of(body);
    let mut is_reached = vec![false; body.blocks.len()];
    for &block in &order.blocks {
        is_reached[block.index()] = true;
        if !body[block].insts.last().is_some_and(|inst| inst.op.ends_block()) {
            return Err(Flaw::at(block.index(), body[block].insts.len(), "the block has no end"));
        }
    }
    body.blocks
        .iter_mut()
        .zip(is_reached)
        .filter(|pair| !pair.1)
        .for_each(|pair| *pair.0 = Default::default());
    Ok(order)
}

pub(super) fn meaning(body: &Body, order: &Order, engine: &Engine) -> Result<(), Flaw> {
    each(body, |inst, _| {
        operands(body, inst, engine)?;
        edges(body, inst)
    })?;
    let mut liveness = Liveness::of(body, order);
    if let Some(value) = liveness.at(Block(0)).next() {
        let mut blocks = order.blocks.iter().filter(|&&block| liveness.is_live_at(block, value));
        let reads = |inst: &Inst| inst.uses().any(|used| used == value);
        let place = blocks
            .find_map(|&block| Some((block.index(), body[block].insts.iter().position(reads)?)));
        let (block, place) = place.unwrap_or_default();
        return Err(Flaw::at(
            block,
            place,
            format_args!("v{} is not defined on every path to here", value.0),
        ));
    }
    if body.values.iter().any(|info| info.ty == Type::Address) {
        addresses(body, order, &mut liveness)?;
    }
    Ok(())
}

/// A cell may move at each call and each head of a loop.
fn addresses(body: &Body, order: &Order, liveness: &mut Liveness) -> Result<(), Flaw> {
    let is_address = |value: &Value| body[*value].ty == Type::Address;
    for &block in &order.blocks {
        let at_start =
            liveness.at(block).chain(body[block].params.iter().copied()).find(is_address);
        let mut found =
            at_start.filter(|_| order.is_loop_head[block.index()]).map(|value| (0, value));
        let mut for_handlers = Vec::new();
        liveness.across(body, block, |place, inst, live| {
            if inst.op.is_call() {
                found = live
                    .members()
                    .iter()
                    .map(|&number| Value(number))
                    .find(is_address)
                    .map(|value| (place, value))
                    .or(found);
            } else if inst.catches {
                for_handlers.push(place);
            }
        });
        let for_handler = for_handlers.into_iter().find_map(|place| {
            let edge = &body[block].insts[place].edges[0];
            Some((
                place,
                liveness.at(edge.block).chain(edge.args.iter().copied()).find(is_address)?,
            ))
        });
        if let Some((place, value)) = found.or(for_handler) {
            let cause =
                format_args!("the address v{} crosses a point where its cell may move", value.0);
            return Err(Flaw::at(block.index(), place, cause));
        }
    }
    Ok(())
}

fn operands(body: &Body, inst: &Inst, engine: &Engine) -> Result<(), &'static str> {
    use Type::{Address, Float, Int, Term};
    let count = inst.args.len();
    let entry = |id| engine.entry(id).map_err(|_| "no such function");
    let fits = |number: u32, is_fun| {
        let definition = &body.definitions[number as usize];
        require(
            matches!(definition.handle, Handle::Fun(_)) == is_fun,
            "the definition is of another kind",
        )?;
        Ok(definition.values)
    };
    let is_index = |index: u32| require(index as usize <= MAX_ARITY + 1, "no cell is that large");
    let (takes, has_count, gives) = match inst.op {
        Op::Tuple => (Term, (1..=MAX_ARITY).contains(&count), Some(Term)),
        Op::Cons => (Term, count == 2, Some(Term)),
        Op::Closure(number) => (Term, count == fits(number, true)?, Some(Term)),
        Op::Record(number) => (Term, count == fits(number, false)?, Some(Term)),
        Op::BoxFloat => (Float, count == 1, Some(Term)),
        Op::Head | Op::Tail | Op::AssumeSmall => (Term, count == 1, Some(Term)),
        Op::Field(index) => is_index(index).map(|()| (Term, count == 1, Some(Term)))?,
        Op::Address => (Term, count == 1, Some(Address)),
        Op::Load(index) => is_index(index).map(|()| (Address, count == 1, Some(Int)))?,
        Op::Test(Test::TupleOf(arity)) if arity as usize > MAX_ARITY => {
            return Err("no tuple is that large");
        }
        Op::Test(_) | Op::Return => (Term, count == 1, None),
        Op::TestRecord(number) => fits(number, false).map(|_| (Term, count == 1, None))?,
        Op::Compare(_) => {
            let ty = inst.args.first().map(|&first| body[first].ty).filter(|&ty| ty != Address);
            (ty.unwrap_or(Term), count == 2, None)
        }
        Op::ToInt => (Term, count == 1, Some(Int)),
        Op::FromInt => (Int, count == 1, Some(Term)),
        Op::ToFloat => (Term, count == 1, Some(Float)),
        Op::Int(Operator::Divide | Operator::Quotient | Operator::Remainder) => {
            return Err("integers have no such operator");
        }
        Op::Int(_) => (Int, count == 2, Some(Int)),
        Op::Float(Operator::Add | Operator::Sub | Operator::Mul | Operator::Divide) => {
            (Float, count == 2, Some(Float))
        }
        Op::Float(_) => return Err("floats have no such operator"),
        Op::Builtin(builtin) => {
            require(!builtin.is_internal(), "only the passes may use this")?;
            segments(body, builtin, &inst.args)?;
            (Term, builtin.takes().allows(count) && count < MAX_ARGS, Some(Term))
        }
        Op::Leaf(id) => {
            require(
                entry(id)?.host().is_some() && Builtin::of(id).is_none(),
                "a leaf must be a host function that is defined",
            )?;
            (Term, count == entry(id)?.arity, Some(Term))
        }
        Op::Call(id) | Op::TailCall(id)
            if Builtin::of(id).is_some_and(|builtin| !builtin.is_called()) =>
        {
            return Err("only the passes may use this");
        }
        Op::Call(id) => (Term, count == entry(id)?.arity, Some(Term)),
        Op::TailCall(id) => (Term, count == entry(id)?.arity, None),
        Op::CallFun => (Term, (1..=MAX_ARGS + 1).contains(&count), Some(Term)),
        Op::TailCallFun => (Term, (1..=MAX_ARGS + 1).contains(&count), None),
        Op::Jump => (Term, count == 0, None),
        Op::Switch(number) | Op::SwitchArity(number) => {
            let mut keys = body.cases[number as usize].clone();
            keys.sort_unstable();
            require(keys.windows(2).all(|pair| pair[0] != pair[1]), "two cases are the same")?;
            let is_arity = matches!(inst.op, Op::SwitchArity(_));
            require(
                !is_arity || keys.last().is_none_or(|&last| last <= MAX_ARITY),
                "no tuple is that large",
            )?;
            (Term, count == 1, None)
        }
        Op::Raise => (Term, count == 2 || count == 3, None),
        _ => return Err("only the passes may use this"),
    };
    require(has_count, "the number of arguments is wrong")?;
    require(inst.args.iter().all(|&arg| body[arg].ty == takes), "an argument has the wrong type")?;
    require(
        inst.result.map(|result| body[result].ty) == gives,
        "the result is missing, or has the wrong type",
    )
}

/// A segment's code is read as a small integer with no test. A cell's address would pass for one.
fn segments(body: &Body, builtin: Builtin, args: &[Value]) -> Result<(), &'static str> {
    let first = match builtin {
        Builtin::BitsBuild => 0,
        Builtin::BitsAppend | Builtin::MatchTake | Builtin::MatchSkip => 1,
        _ => return Ok(()),
    };
    let is_code = |&code| body.small(code).is_some_and(|code| segment::unit(code as usize) <= 256);
    require(args.iter().skip(first).step_by(3).all(is_code), "no such segment or unit")
}

fn edges(body: &Body, inst: &Inst) -> Result<(), &'static str> {
    let count = inst.edges.len();
    let is_right = match inst.op {
        Op::Test(_) | Op::TestRecord(_) | Op::Compare(_) | Op::ToInt | Op::Jump => {
            count == 1 && !inst.catches
        }
        Op::Switch(number) | Op::SwitchArity(number) => {
            count == body.cases[number as usize].len() + 1 && !inst.catches
        }
        Op::Call(_) | Op::CallFun | Op::Raise => count == usize::from(inst.catches),
        Op::Float(_) | Op::ToFloat | Op::Builtin(_) | Op::Leaf(_) => {
            (usize::from(inst.catches)..=1).contains(&count)
        }
        _ => count == 0 && !inst.catches,
    };
    require(is_right, "the instruction cannot have these edges")?;
    let caught = &[Type::Term; CAUGHT][..if inst.catches { CAUGHT } else { 0 }];
    let agree = inst.edges.iter().all(|edge| {
        let given = caught.iter().copied().chain(edge.args.iter().map(|&arg| body[arg].ty));
        given.eq(body[edge.block].params.iter().map(|&param| body[param].ty))
    });
    require(agree, "an edge does not match the parameters of its block")
}
