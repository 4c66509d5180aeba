//! The spellings of booleans, integers and sizes.

pub(crate) fn parse_boolean(text: &str) -> Option<bool> {
    text.to_ascii_lowercase().parse().ok()
}

pub(crate) fn parse_integer(text: &str) -> Option<i64> {
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    match unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
        Some(digits) if digits.starts_with(['-', '+']) => None,
        Some(digits) => i64::from_str_radix(&format!("{sign}{digits}"), 16).ok(),
        None => text.parse().ok(),
    }
}

/// Reads a number of bytes such as `4096`, `128m`, `64 KiB` or `1.5g`.
///
/// The units `k`, `m`, `g`, `t`, `p` and `e` are powers of 1024, as in Hadoop. They may be in
/// either case and be followed by `b` or `ib`. A fraction needs a unit, and is rounded down.
///
/// ```
/// assert_eq!(hadio_conf::parse_size("128m"), Some(128 << 20));
/// assert_eq!(hadio_conf::parse_size("-1"), None);
/// ```
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    if let Some(bytes) = parse_integer(&text) {
        return bytes.try_into().ok();
    }
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let power = match &text.as_bytes()[number.len()..] {
        [] | [b'b'] => 0,
        [unit] | [unit, b'b'] | [unit, b'i'] | [unit, b'i', b'b'] => {
            1 + b"kmgtpe".iter().position(|known| known == unit)?
        }
        _ => return None,
    };
    let number = number.trim_end();
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if power == 0 && !fraction.is_empty() {
        return None;
    }
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    (digits.checked_mul(1 << (10 * power))? / divisor).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes() {
        for (text, bytes) in [
            ("0", 0),
            (" 010\n", 10),
            ("0x10", 16),
            ("7B", 7),
            ("1k", 1024),
            ("128M", 128 << 20),
            ("64 KiB", 64 << 10),
            ("1.5gb", 3 << 29),
            ("15e", 15 << 60),
            ("18446744073709551615", u64::MAX),
        ] {
            assert_eq!(parse_size(text), Some(bytes), "{text}");
        }
        for text in ["", "k", "-1", "-1k", "1.5", "1,000", "16e", "1x", "1kk", "1.2.3k", "é"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }

    #[test]
    fn integers() {
        for (text, number) in [("010", 10), ("+3", 3), ("0x10", 16), ("-0x10", -16)] {
            assert_eq!(parse_integer(text), Some(number), "{text}");
        }
        for text in ["", "128m", "0x-1", "--1", "1.0"] {
            assert_eq!(parse_integer(text), None, "{text}");
        }
    }
}
