//! Integers and floats, in any base and with digit separators.

use runtime::Term;

use super::error::{Fault, at, syntax};
use super::scan::{Scanner, is_name};

const OUT_OF_RANGE: &str = "the float is out of range";

/// The value of each digit of a run that may have separators.
fn values(digits: &str) -> impl DoubleEndedIterator<Item = u8> + Clone {
    digits.chars().filter_map(|c| c.to_digit(36)).map(|value| value as u8)
}

fn narrow(digits: &str, base: u32) -> Option<u128> {
    values(digits)
        .try_fold(0u128, |sum, digit| sum.checked_mul(base.into())?.checked_add(digit.into()))
}

impl<'a, 'h> Scanner<'a, 'h> {
    pub(super) fn number(&mut self) -> Result<Term<'h>, Fault> {
        let start = self.position;
        let (mut base, mut whole) = (10, self.digits(10)?);
        let based = self.eat("#");
        if based {
            let given = narrow(whole, 10).filter(|base| (2..=36).contains(base));
            base = given.ok_or(syntax(start, "a base must be from 2 to 36"))? as u32;
            whole = self.digits(base)?;
        }
        let fractional = self.rest().strip_prefix('.').and_then(|rest| rest.chars().next());
        let number = if fractional.is_some_and(|c| c.is_digit(base)) {
            self.position += 1;
            let value = self.float(whole, base, based)?;
            self.heap.float(value).map_err(|error| match error {
                runtime::Error::NotFinite => syntax(start, OUT_OF_RANGE),
                error => at(start)(error),
            })
        } else {
            self.integer(whole, base).map_err(at(start))
        };
        if self.peek().is_some_and(is_name) {
            return Err(syntax(self.position, "this is no digit of the number before it"));
        }
        number
    }

    /// One or more digits, with single underscores between them.
    fn digits(&mut self, base: u32) -> Result<&'a str, Fault> {
        let start = self.position;
        loop {
            if self.take_while(|c| c.is_digit(base)).is_empty() {
                return Err(syntax(self.position, "expected a digit"));
            }
            if !self.eat("_") {
                return Ok(&self.text[start..self.position]);
            }
        }
    }

    fn integer(&self, digits: &str, base: u32) -> runtime::Result<Term<'h>> {
        if let Some(value) = narrow(digits, base) {
            return self.heap.term(value);
        }
        let mut plain = Vec::new();
        plain.try_reserve_exact(digits.len())?;
        plain.extend(digits.bytes().filter(|&byte| byte != b'_'));
        self.heap.integer_from_digits(false, &plain, base)
    }

    /// Reads what follows the point.
    fn float(&mut self, whole: &str, base: u32, based: bool) -> Result<f64, Fault> {
        let (start, fraction) = (self.position, self.digits(base)?);
        let markers = if based { ["#e", "#E"] } else { ["e", "E"] };
        let (mut negative, mut exponent) = (false, "0");
        if markers.into_iter().any(|marker| self.eat(marker)) {
            negative = !self.eat("+") && self.eat("-");
            exponent = self.digits(10)?;
        }
        if base == 10 {
            let parts = [whole, ".", fraction, if negative { "e-" } else { "e" }, exponent];
            let mut plain = String::new();
            plain.try_reserve(parts.iter().map(|part| part.len()).sum()).map_err(at(start))?;
            plain.extend(parts.iter().flat_map(|part| part.split('_')));
            return plain.parse().map_err(|_| syntax(start, OUT_OF_RANGE));
        }
        // The digits that fit 128 bits are more than a float holds. The rest only move the point.
        let (mut mantissa, mut scale) = (0u128, 0.0);
        let fraction = fraction.trim_end_matches(['0', '_']);
        for digit in values(whole).chain(values(fraction)) {
            match mantissa.checked_mul(base.into()).and_then(|high| high.checked_add(digit.into()))
            {
                Some(longer) if scale == 0.0 => mantissa = longer,
                _ => scale += 1.0,
            }
        }
        let exponent = narrow(exponent, 10).unwrap_or(u128::MAX) as f64;
        scale += if negative { -exponent } else { exponent } - values(fraction).count() as f64;
        Ok(if mantissa == 0 { 0.0 } else { mantissa as f64 * f64::from(base).powf(scale) })
    }
}
