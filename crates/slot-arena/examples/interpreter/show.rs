//! Values as text, at any depth. A list or map is `...` when it comes again, so cycles end.

use std::collections::HashSet;
use std::fmt::Write;

use slot_arena::Heap;

use crate::Result;
use crate::objects::Value;

enum Piece<'h> {
    Text(&'h str),
    Value(Value),
}

pub(crate) fn show(heap: &Heap, value: Value) -> Result<String> {
    let (mut text, mut seen) = (String::new(), HashSet::new());
    // The pieces still to write, last first.
    let mut pieces = vec![Piece::Value(value)];
    while let Some(piece) = pieces.pop() {
        let value = match piece {
            Piece::Value(value) => value,
            Piece::Text(piece) => {
                text.push_str(piece);
                continue;
            }
        };
        match value {
            Value::List(_) | Value::Map(_) if !seen.insert(value) => text.push_str("..."),
            Value::List(list) => {
                text.push('[');
                pieces.push(Piece::Text("]"));
                for (index, &item) in heap.get(list)?.iter().enumerate().rev() {
                    pieces.extend([Piece::Value(item), separator(index)]);
                }
            }
            Value::Map(map) => {
                text.push('{');
                pieces.push(Piece::Text("}"));
                for (index, (key, &item)) in heap.get(map)?.iter().enumerate().rev() {
                    let (colon, key) = (Piece::Text(": "), Piece::Text(key));
                    pieces.extend([Piece::Value(item), colon, key, separator(index)]);
                }
            }
            Value::Nil => text.push_str("nil"),
            Value::Bool(truth) => write!(text, "{truth}")?,
            Value::Int(number) => write!(text, "{number}")?,
            Value::String(string) => text.push_str(heap.get(string)?),
            Value::Field(field) => write!(text, "field({})", heap.get(field)?.0)?,
            Value::Builtin(_) | Value::Closure(_) => text.push_str("<function>"),
            Value::Iter(_) => text.push_str("<iterator>"),
            Value::Proof(_) => text.push_str("<proof>"),
        }
    }
    Ok(text)
}

fn separator(index: usize) -> Piece<'static> {
    Piece::Text(if index == 0 { "" } else { ", " })
}
