//! The bodies of the built-in functions.

mod bits;
mod maps;
mod receive;

use runtime::Term;
use smallvec::SmallVec;
use term_ops::Error::{BadArg, BadArith, SystemLimit};
use term_ops::erlang;

use crate::form::builtin::Builtin;
use crate::form::test::Test;
use crate::run::call::{Call, Reason, Stop};
use crate::run::registers::ARGS;
use crate::run::service::Host;

type Result<'h, T = Term<'h>> = std::result::Result<T, Stop<'h>>;

pub(crate) fn host(builtin: Builtin) -> Host {
    let id = builtin.id();
    macro_rules! operation {
        ($operation:path: $($index:literal)*) => {
            Host::new(id, |call, args| Ok($operation(call.ops(), $(args[$index]),*)?))
        };
    }
    match builtin {
        Builtin::Add => operation!(erlang::add: 0 1),
        Builtin::Sub => operation!(erlang::sub: 0 1),
        Builtin::Mul => operation!(erlang::mul: 0 1),
        Builtin::Divide => operation!(erlang::fdiv: 0 1),
        Builtin::Quotient => operation!(erlang::div: 0 1),
        Builtin::Remainder => operation!(erlang::rem: 0 1),
        Builtin::And => operation!(erlang::band: 0 1),
        Builtin::Or => operation!(erlang::bor: 0 1),
        Builtin::Xor => operation!(erlang::bxor: 0 1),
        Builtin::ShiftLeft => operation!(erlang::bsl: 0 1),
        Builtin::ShiftRight => operation!(erlang::bsr: 0 1),
        Builtin::ExactEq => operation!(erlang::exact_eq: 0 1),
        Builtin::ExactNe => operation!(erlang::exact_ne: 0 1),
        Builtin::Eq => operation!(erlang::eq: 0 1),
        Builtin::Ne => operation!(erlang::ne: 0 1),
        Builtin::Lt => operation!(erlang::lt: 0 1),
        Builtin::Le => operation!(erlang::le: 0 1),
        Builtin::Gt => operation!(erlang::gt: 0 1),
        Builtin::Ge => operation!(erlang::ge: 0 1),
        Builtin::Is => {
            Host::new(id, |_, args| Ok(Test::from_code(args[1].to()?).holds(args[0]).into()))
        }
        Builtin::Float => Host::new(id, float),
        Builtin::BadArith => Host::new(id, |_, _| Err(BadArith.into())),
        Builtin::Raise => Host::new(id, |_, args| {
            Err(Stop(Reason::Raise {
                class: args[0],
                reason: args[1],
                trace: args.get(2).copied(),
            }))
        }),
        Builtin::Head => operation!(erlang::hd: 0),
        Builtin::Tail => operation!(erlang::tl: 0),
        Builtin::Element => operation!(erlang::element: 0 1),
        Builtin::TupleSize => operation!(erlang::tuple_size: 0),
        Builtin::SetElement => operation!(erlang::setelement: 0 1 2),
        Builtin::MapNew => {
            Host::new(id, |call, args| Ok(call.scope().map(args.as_chunks().0)?.into()))
        }
        Builtin::MapSize => operation!(term_ops::maps::size: 0),
        Builtin::MapGet => operation!(term_ops::maps::get: 0 1),
        Builtin::MapPut => Host::new(id, maps::put),
        Builtin::MapUpdate => Host::new(id, maps::update),
        Builtin::MapRemove => operation!(term_ops::maps::remove: 1 0),
        Builtin::OwnedPut => Host::new(id, |call, args| maps::owned(call, args, maps::Change::Put)),
        Builtin::OwnedUpdate => {
            Host::new(id, |call, args| maps::owned(call, args, maps::Change::Update))
        }
        Builtin::OwnedRemove => {
            Host::new(id, |call, args| maps::owned(call, args, maps::Change::Remove))
        }
        Builtin::BitsBuild => Host::new(id, |call, args| bits::build(call, None, args)),
        Builtin::BitsAppend => {
            Host::new(id, |call, args| bits::build(call, Some(args[0]), &args[1..]))
        }
        Builtin::MatchStart => Host::new(id, |call, args| {
            Ok(term_ops::bits::start(call.ops(), args[0])?.ok_or(BadArg)?.into())
        }),
        Builtin::MatchTake => Host::new(id, bits::take),
        Builtin::MatchSkip => Host::new(id, bits::skip),
        Builtin::MatchLeft => Host::new(id, |call, args| {
            Ok(call.scope().term(bits::cell(call, args)?.remaining())?)
        }),
        Builtin::MatchPosition => {
            Host::new(id, |call, args| Ok(call.scope().term(bits::cell(call, args)?.position())?))
        }
        Builtin::MatchSeek => Host::new(id, |call, args| {
            Ok(bits::cell(call, args)?.set_position(args[1].to()?).map(|()| args[0])?)
        }),
        Builtin::MatchRest => Host::new(id, bits::rest),
        Builtin::Peek => Host::new(id, receive::peek),
        Builtin::Skip => Host::new(id, receive::skip),
        Builtin::Remove => Host::new(id, receive::remove),
        Builtin::Mark => Host::new(id, receive::mark),
        Builtin::Bind => Host::new(id, receive::bind),
        Builtin::Seek => Host::new(id, receive::seek),
        Builtin::Wait => Host::new(id, receive::wait),
        Builtin::Sleep => Host::new(id, receive::sleep),
        Builtin::Apply => Host::new(id, apply),
    }
}

fn float<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    erlang::float(call.ops(), args[0])
        .map_err(|error| if matches!(error, BadArg) { BadArith } else { error }.into())
}

fn apply<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    let mut elements = args[1].elements();
    let list: SmallVec<[_; 8]> = elements.by_ref().take(ARGS).collect();
    Err(match elements.rest().is_nil() {
        _ if list.len() == ARGS => SystemLimit.into(),
        true => call.tail_call_fun(args[0], &list),
        false => BadArg.into(),
    })
}
