//! The `math` module.
//!
//! As in OTP, the last bit of a result depends on the platform's library.
//!
//! ```
//! # use term_ops::*;
//! # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
//! # let cx = Context::new(scope);
//! assert_eq!(math::sqrt(&cx, 9u8.into())?.to::<f64>()?, 3.0);
//! assert_eq!(math::log(&cx, 0u8.into()), Err(Error::BadArith));
//! # Ok(()) })?;
//! # Ok::<(), runtime::Error>(())
//! ```

use runtime::Term;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::numbers::floats::as_float;

#[inline(always)]
fn operand<'h>(number: Term<'h>) -> Result<'h, f64> {
    let value = as_float(number).ok_or(Error::BadArg)?;
    if value.is_finite() { Ok(value) } else { Err(Error::BadArith) }
}

macro_rules! functions {
    ($($name:ident($($argument:ident),*) $function:path;)*) => {$(
        #[doc = concat!("`math:", stringify!($name($($argument),*)), "`.")]
        ///
        /// # Errors
        /// `badarg` for no number, `badarith` if an argument or the result is no finite float, or
        /// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
        #[inline]
        pub fn $name<'h>(cx: &Context<'_, 'h>, $($argument: Term<'h>),*) -> Result<'h> {
            cx.term($function($(operand($argument)?),*))
        }
    )*};
}

// The standard library lacks the error functions, and is less exact in the inverse hyperbolic ones.
functions! {
    acos(x) f64::acos;
    acosh(x) libm::acosh;
    asin(x) f64::asin;
    asinh(x) libm::asinh;
    atan(x) f64::atan;
    atan2(y, x) f64::atan2;
    atanh(x) libm::atanh;
    ceil(x) f64::ceil;
    cos(x) f64::cos;
    cosh(x) f64::cosh;
    erf(x) libm::erf;
    erfc(x) libm::erfc;
    exp(x) f64::exp;
    floor(x) f64::floor;
    fmod(x, y) std::ops::Rem::rem;
    log(x) f64::ln;
    log10(x) f64::log10;
    log2(x) f64::log2;
    pow(x, y) f64::powf;
    sin(x) f64::sin;
    sinh(x) f64::sinh;
    sqrt(x) f64::sqrt;
    tan(x) f64::tan;
    tanh(x) f64::tanh;
}
