//! The built-in functions that are operations of the form, and so need no call.

use term_codegen::{Block, Builder, Comparison, Operator, Test, Value};

use super::Translator;
use crate::error::Result;

fn operator(name: &str) -> Option<Operator> {
    Some(match name {
        "+" => Operator::Add,
        "-" => Operator::Sub,
        "*" => Operator::Mul,
        "/" => Operator::Divide,
        "div" => Operator::Quotient,
        "rem" => Operator::Remainder,
        "band" => Operator::And,
        "bor" => Operator::Or,
        "bxor" => Operator::Xor,
        "bsl" => Operator::ShiftLeft,
        "bsr" => Operator::ShiftRight,
        _ => return None,
    })
}

fn comparison(name: &str) -> Option<Comparison> {
    Some(match name {
        "=:=" => Comparison::ExactEq,
        "=/=" => Comparison::ExactNe,
        "==" => Comparison::Eq,
        "/=" => Comparison::Ne,
        "<" => Comparison::Lt,
        "=<" => Comparison::Le,
        ">" => Comparison::Gt,
        ">=" => Comparison::Ge,
        _ => return None,
    })
}

fn test(name: &str) -> Option<Test> {
    Some(match name.strip_prefix("is_")? {
        "atom" => Test::Atom,
        "binary" => Test::Binary,
        "bitstring" => Test::Bitstring,
        "boolean" => Test::Boolean,
        "float" => Test::Float,
        "function" => Test::Fun,
        "integer" => Test::Integer,
        "list" => Test::List,
        "map" => Test::Map,
        "number" => Test::Number,
        "pid" => Test::Pid,
        "port" => Test::Port,
        "record" => Test::Record,
        "reference" => Test::Reference,
        "tuple" => Test::Tuple,
        _ => return None,
    })
}

impl Translator<'_, '_> {
    /// The result of a function, if it is one of these.
    pub(super) fn operation(
        &mut self,
        module: &str,
        function: &str,
        args: &[Value],
        fail: Option<Block>,
    ) -> Result<Option<Value>> {
        Ok(Some(match (module, function, args) {
            ("erlang", _, &[a, b]) if let Some(operator) = operator(function) => {
                self.b.arithmetic(operator, a, b, fail)
            }
            ("erlang", _, &[a, b]) if let Some(comparison) = comparison(function) => {
                self.truth(|builder, no| builder.compare(comparison, a, b, no))?
            }
            ("erlang", _, &[term]) if let Some(test) = test(function) => {
                self.truth(|builder, no| builder.test(test, term, no))?
            }
            ("erlang", "-" | "bnot", &[a]) => {
                let operator = if function == "-" { Operator::Mul } else { Operator::Xor };
                let minus_one = self.b.small(-1);
                let otherwise = self.refusal(module, function, args, fail)?;
                self.b.arithmetic(operator, a, minus_one, Some(otherwise))
            }
            ("erlang", "min" | "max", &[a, b]) => {
                let keeps = if function == "min" { Comparison::Le } else { Comparison::Ge };
                let first = |it: &mut Self, no| {
                    it.b.compare(keeps, a, b, no);
                    Ok(a)
                };
                self.either(first, |_| Ok(b))?
            }
            ("erlang", "not" | "and" | "or" | "xor", [_, rest @ ..])
                if rest.len() == usize::from(function != "not") =>
            {
                self.logic(function, args, fail)?
            }
            ("erlang", "abs", &[number]) => {
                let natural = |it: &mut Self, no| {
                    let zero = it.b.small(0);
                    it.b.test(Test::Small, number, no);
                    let keep = |it: &mut Self, no| {
                        it.b.compare(Comparison::Ge, number, zero, no);
                        Ok(number)
                    };
                    it.either(keep, |it| Ok(it.b.arithmetic(Operator::Sub, zero, number, None)))
                };
                self.either(natural, |it| it.call_named(module, function, args, fail))?
            }
            ("erlang", "hd", &[list]) => self.b.head(list, fail),
            ("erlang", "tl", &[list]) => self.b.tail(list, fail),
            ("erlang", "element", &[position, tuple]) => self.b.element(position, tuple, fail),
            ("erlang", "setelement", &[position, tuple, value]) => {
                self.b.set_element(position, tuple, value, fail)
            }
            ("erlang", "tuple_size", &[tuple]) => self.b.tuple_size(tuple, fail),
            ("erlang", "map_size", &[map]) => self.b.map_size(map, fail),
            ("erlang", "map_get", &[key, map]) => self.b.map_get(key, map, fail),
            ("erlang", "apply", &[fun, list]) => self.b.apply(fun, list),
            ("erlang", "byte_size" | "bit_size", &[term]) => self.size(function, term, fail)?,
            ("maps", "get", &[key, map]) => {
                let otherwise = self.refusal(module, function, args, fail)?;
                self.b.map_get(key, map, Some(otherwise))
            }
            ("erlang", "is_map_key", &[key, map]) => {
                self.require_map(module, function, args, fail)?;
                self.truth(|builder, no| _ = builder.map_get(key, map, Some(no)))?
            }
            ("maps", "put", &[key, value, map]) => {
                self.require_map(module, function, args, fail)?;
                self.b.map_put(map, &[[key, value]], fail)
            }
            ("maps", "remove", &[key, map]) => {
                self.require_map(module, function, args, fail)?;
                self.b.map_remove(key, map, fail)
            }
            _ => return Ok(None),
        }))
    }

    /// Where to go with arguments that a function refuses. To raise, that calls the function itself, so
    /// that the trace has its name.
    fn refusal(
        &mut self,
        module: &str,
        function: &str,
        args: &[Value],
        fail: Option<Block>,
    ) -> Result<Block> {
        match fail {
            Some(fail) => Ok(fail),
            None => self
                .aside(|it| it.call_named(module, function, args, None).map(|_| it.unreachable())),
        }
    }

    /// Requires the last argument to be a map.
    fn require_map(
        &mut self,
        module: &str,
        function: &str,
        args: &[Value],
        fail: Option<Block>,
    ) -> Result<()> {
        let otherwise = self.refusal(module, function, args, fail)?;
        self.b.test(Test::Map, args[args.len() - 1], otherwise);
        Ok(())
    }

    /// One of the four operators on booleans.
    fn logic(&mut self, function: &str, args: &[Value], fail: Option<Block>) -> Result<Value> {
        let otherwise = self.refusal("erlang", function, args, fail)?;
        args.iter().for_each(|&arg| self.b.test(Test::Boolean, arg, otherwise));
        let (a, yes) = (args[0], self.b.boolean(true));
        let b = args.get(1).copied().unwrap_or(yes);
        let decisive = match function {
            "and" => self.b.boolean(false),
            "or" => yes,
            _ => return self.truth(|builder, no| builder.compare(Comparison::ExactNe, a, b, no)),
        };
        let first = |it: &mut Self, no| {
            it.b.compare(Comparison::ExactEq, a, decisive, no);
            Ok(a)
        };
        self.either(first, |_| Ok(b))
    }

    /// `true`, or `false` if `condition` leaves for the block that it is given.
    fn truth(&mut self, condition: impl FnOnce(&mut Builder<'_>, Block)) -> Result<Value> {
        let holds = |it: &mut Self, no| {
            condition(&mut it.b, no);
            Ok(it.b.boolean(true))
        };
        self.either(holds, |it| Ok(it.b.boolean(false)))
    }

    /// `byte_size` or `bit_size`, which the compiler also applies to a match cell, for what is left.
    fn size(&mut self, function: &str, term: Value, fail: Option<Block>) -> Result<Value> {
        let of_cell = |it: &mut Self, no| {
            let cell = it.b.match_start(term, Some(no));
            let bits = it.b.match_left(cell);
            if function == "bit_size" {
                return Ok(bits);
            }
            let (seven, three) = (it.b.small(7), it.b.small(3));
            let rounded = it.b.arithmetic(Operator::Add, bits, seven, None);
            Ok(it.b.arithmetic(Operator::ShiftRight, rounded, three, None))
        };
        self.either(of_cell, |it| it.call_named("erlang", function, &[term], fail))
    }
}
