//! Floats of 16 bits: a sign, 5 bits of exponent and 10 of fraction.

const INFINITY: u16 = 0x7c00;

/// Rounds to the nearest, and a tie to the even one.
pub(super) fn from_f64(value: f64) -> u16 {
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(-14, 16);
    // A normal value has its leading 1 among these, which adds one to the exponent's field.
    let steps = (value.abs() * libm::scalbn(1.0, 10 - exponent)).round_ties_even() as u16;
    let size = ((exponent + 14) as u16 * 1024).saturating_add(steps).min(INFINITY);
    u16::from(value.is_sign_negative()) << 15 | size
}

/// NaN becomes infinite.
pub(super) fn to_f64(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), bits & 1023);
    let size = match exponent {
        0 => libm::scalbn(fraction.into(), -24),
        31 => f64::INFINITY,
        _ => libm::scalbn((1024 + fraction).into(), exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}
