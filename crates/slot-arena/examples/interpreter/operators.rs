//! Arithmetic, comparison and indexing.

use crate::Result;
use crate::code::Operator;
use crate::machine::Machine;
use crate::objects::{Field, Value};

impl Machine<'_> {
    pub(crate) fn operate(
        &mut self,
        operator: Operator,
        left: Value,
        right: Value,
    ) -> Result<Value> {
        use Operator::*;
        Ok(match (operator, left, right) {
            (Equal, ..) => Value::Bool(self.equal(left, right)?),
            (NotEqual, ..) => Value::Bool(!self.equal(left, right)?),
            (Less, Value::Int(left), Value::Int(right)) => Value::Bool(left < right),
            (Greater, Value::Int(left), Value::Int(right)) => Value::Bool(left > right),
            (_, Value::Int(left), Value::Int(right)) => {
                let result = match operator {
                    Add => left.checked_add(right),
                    Subtract => left.checked_sub(right),
                    Multiply => left.checked_mul(right),
                    Divide => left.checked_div(right),
                    _ => left.checked_rem(right),
                };
                Value::Int(result.ok_or("overflow or division by zero")?)
            }
            (Add | Multiply, Value::Field(left), Value::Field(right)) => {
                let left = u128::from(self.heap.get(left)?.0);
                let right = u128::from(self.heap.get(right)?.0);
                let result = if let Add = operator { left + right } else { left * right };
                Value::Field(self.heap.alloc(Field((result % u128::from(Field::MODULUS)) as u64))?)
            }
            (Add, Value::String(left), Value::String(right)) => {
                let (left, right) = (self.heap.get(left)?, self.heap.get(right)?);
                let mut joined = String::new();
                joined.try_reserve_exact(left.len() + right.len())?;
                joined.extend([left.as_str(), right]);
                self.string(joined)?
            }
            _ => return Err(format!("wrong operands for {operator:?}").into()),
        })
    }

    /// Strings and field elements compare by content, and other objects by identity.
    fn equal(&self, left: Value, right: Value) -> Result<bool> {
        Ok(match (left, right) {
            (Value::String(a), Value::String(b)) => self.heap.get(a)? == self.heap.get(b)?,
            (Value::Field(a), Value::Field(b)) => self.heap.get(a)? == self.heap.get(b)?,
            _ => left == right,
        })
    }

    pub(crate) fn string(&mut self, text: String) -> Result<Value> {
        Ok(Value::String(self.heap.alloc(text)?))
    }

    pub(crate) fn get_index(&mut self, collection: Value, index: Value) -> Result<Value> {
        match (collection, index) {
            (Value::List(list), Value::Int(index)) => Ok(*item(self.heap.get_mut(list)?, index)?),
            (Value::Map(map), Value::String(key)) => {
                Ok(self.heap.get(map)?.get(self.heap.get(key)?).copied().unwrap_or(Value::Nil))
            }
            (Value::Proof(proof), Value::String(part)) => {
                let proof = self.heap.get(proof)?;
                let text = match self.heap.get(part)?.as_str() {
                    "proof" => &proof.proof,
                    "public" => &proof.public,
                    "key" => &proof.key,
                    _ => return Err("a proof has the parts proof, public and key".into()),
                };
                self.string(text.clone())
            }
            _ => Err(WRONG_INDEX.into()),
        }
    }

    pub(crate) fn set_index(
        &mut self,
        collection: Value,
        index: Value,
        value: Value,
    ) -> Result<()> {
        match (collection, index) {
            (Value::List(list), Value::Int(index)) => {
                *item(self.heap.get_mut(list)?, index)? = value
            }
            (Value::Map(map), Value::String(key)) => {
                let (map, key) = self.heap.get_pair_mut(map, key)?;
                map.insert(key.clone(), value);
            }
            _ => return Err(WRONG_INDEX.into()),
        }
        Ok(())
    }
}

const WRONG_INDEX: &str = "a list takes an integer index, and a map a string";

fn item(list: &mut [Value], index: i64) -> Result<&mut Value> {
    let item = usize::try_from(index).ok().and_then(|index| list.get_mut(index));
    item.ok_or_else(|| format!("the list has no item {index}").into())
}
