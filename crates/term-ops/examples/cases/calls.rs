//! Makes one call of a case. The module `bits` stands for the bit syntax, with segments as
//! `{Type, Size, Order}`.

use runtime::{Bits, Term};
use term_ops::bits::{self, Order, Segment};
use term_ops::{Builtin, Context, Error, Result, Step};

/// Starts a call, which runs to its end if it has no quantum. No allocation here can abort.
pub(crate) fn start<'h>(
    cx: &Context<'_, 'h>,
    [module, name]: [&str; 2],
    arguments: &[Term<'h>],
    quantum: Option<usize>,
) -> Result<'h, Step<'h>> {
    let result = match (module, name, arguments) {
        ("bits", "build", &[list]) => with_fields(list, |fields| bits::build(cx, fields)),
        ("bits", "append", &[start, list]) => with_fields(list, |all| bits::append(cx, start, all)),
        ("bits", "match", &[subject, steps]) => matched(cx, subject, steps),
        _ => {
            let builtin = Builtin::find(module, name, arguments.len()).expect("a known function");
            match quantum {
                Some(quantum) => return builtin.start(cx, arguments, quantum),
                None => builtin.call(cx, arguments),
            }
        }
    };
    result.map(Step::Done)
}

fn segment(term: Term<'_>) -> Result<'_, Segment> {
    let [kind, size, order] = term.as_array().expect("a segment");
    let order = if order.as_atom() == Some("big") { Order::Big } else { Order::Little };
    Ok(match (kind.as_atom(), bits::size(size, 1)?) {
        (Some("unsigned"), size) => Segment::Unsigned(size, order),
        (Some("signed"), size) => Segment::Signed(size, order),
        (Some("float"), size) => Segment::Float(size, order),
        (Some("bits"), size) => Segment::Bits(size),
        (Some("all"), unit) => Segment::All(unit),
        (Some("utf8"), _) => Segment::Utf8,
        (Some("utf16"), _) => Segment::Utf16(order),
        _ => Segment::Utf32(order),
    })
}

fn with_fields<'h>(
    list: Term<'h>,
    build: impl FnOnce(&[(Segment, Term<'h>)]) -> Result<'h>,
) -> Result<'h> {
    let mut fields = [(Segment::Utf8, list); 8];
    for (slot, field) in fields.iter_mut().zip(list.elements()) {
        let (kind, value) = field.to()?;
        *slot = (segment(kind)?, value);
    }
    build(&fields[..list.elements().count()])
}

fn matched<'h>(cx: &Context<'_, 'h>, subject: Term<'h>, steps: Term<'h>) -> Result<'h> {
    let (heap, nomatch) = (cx.heap(), cx.heap().atom("nomatch")?);
    let Some(cell) = bits::start(cx, subject)? else { return Ok(nomatch) };
    let mut values = Term::NIL;
    for step in steps.elements() {
        let (action, operand): (Term<'h>, Term<'h>) = step.to()?;
        let value = match action.as_atom() {
            Some("expect") => bits::expect(cell, operand.to::<Bits<'h>>()?).into(),
            Some("skip") => segment(operand).is_ok_and(|segment| bits::skip(cell, segment)).into(),
            _ => {
                segment(operand).map_or(Ok(None), |it| bits::take(cx, cell, it))?.unwrap_or(nomatch)
            }
        };
        values = heap.cons(value, values)?;
    }
    let rest = bits::take(cx, cell, Segment::All(1))?.ok_or(Error::BadArg)?;
    Ok(heap.tuple(&[term_ops::lists::reverse(cx, values, Term::NIL)?, rest])?)
}
