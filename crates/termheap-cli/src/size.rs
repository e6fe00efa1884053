//! Numbers on the command line.

/// A count, with an optional `K`, `M` or `G` for a power of 1024.
///
/// # Errors
/// A message for the user, if the text is no such count or the count does not fit a `usize`.
pub fn parse_size(text: &str) -> Result<usize, String> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let shift = match &text[digits.len()..] {
        "" => 0,
        "K" | "k" => 10,
        "M" | "m" => 20,
        "G" | "g" => 30,
        other => {
            return Err(format!(
                "`{other}` is not a unit; write a whole number with K, M or G, such as 64M"
            ));
        }
    };
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("expected a whole number with an optional K, M or G, such as 64M".into());
    }
    let size = digits.parse().ok().and_then(|count: usize| count.checked_mul(1 << shift));
    size.ok_or_else(|| {
        format!("too large: the most that this machine can address is {}", usize::MAX)
    })
}

/// A factor on the size of a workload.
///
/// # Errors
/// A message for the user, unless the text is a number above 0 and at most 100.
pub fn parse_scale(text: &str) -> Result<f64, String> {
    let scale = text.parse().ok().filter(|scale| *scale > 0.0 && *scale <= 100.0);
    scale.ok_or_else(|| "expected a number above 0 and at most 100, such as 0.1 or 10".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_powers_of_1024() {
        let sizes = ["0", "233", "80K", "4m", "1G"].map(|text| parse_size(text).unwrap());
        assert_eq!(sizes, [0, 233, 80 << 10, 4 << 20, 1 << 30]);
    }

    #[test]
    fn each_bad_size_gets_its_own_cause() {
        for (text, cause) in [
            ("", "whole number"),
            ("M", "whole number"),
            ("1.5G", "whole number"),
            ("-1", "whole number"),
            ("1T", "`T` is not a unit"),
            ("1é", "`é` is not a unit"),
            ("99999999999G", "too large"),
            ("99999999999999999999999", "too large"),
        ] {
            assert!(parse_size(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_scale_is_positive_and_bounded() {
        assert_eq!(parse_scale("0.25"), Ok(0.25));
        for text in ["0", "-1", "NaN", "inf", "101", "big"] {
            assert!(parse_scale(text).is_err(), "{text}");
        }
    }
}
