//! Quantities as people read them, to three significant digits, and sizes as they write them.

/// `value` to three significant digits, without an exponent.
pub fn three_digits(value: f64) -> String {
    let decimals = match value.abs() {
        size if size == 0.0 || !size.is_finite() => 0,
        size => (2 - (size * 1.0005).log10().floor() as i32).clamp(0, 12) as usize,
    };
    format!("{value:.decimals$}")
}

/// Such as `1.88 MiB` or `48 KiB`.
pub fn bytes(bytes: f64) -> String {
    let (value, unit) = scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
    let digits = if value.fract() == 0.0 { format!("{value}") } else { three_digits(value) };
    format!("{digits} {unit}")
}

/// Such as `16.2 µs`.
pub fn seconds(seconds: f64) -> String {
    let (value, unit) = scaled(seconds * 1e9, 1000.0, &["ns", "µs", "ms", "s"]);
    format!("{} {unit}", three_digits(value))
}

/// Such as `8.91 Gflop/s`.
pub fn rate(per_second: f64, unit: &str) -> String {
    let (value, prefix) = scaled(per_second, 1000.0, &["", "k", "M", "G", "T", "P"]);
    format!("{} {prefix}{unit}/s", three_digits(value))
}

fn scaled(mut value: f64, step: f64, units: &[&'static str]) -> (f64, &'static str) {
    let mut index = 0;
    while value.abs() >= step && index + 1 < units.len() {
        value /= step;
        index += 1;
    }
    (value, units[index])
}

/// The factor of a prefix such as the `k` of `kB/s` or the `Gi` of `GiB`, and the rest.
pub fn prefix(unit: &str) -> (f64, &str) {
    let power = unit.chars().next().and_then(|c| "KMGTP".find(if c == 'k' { 'K' } else { c }));
    // TPS and its like are names, not multiples.
    let Some(power) = power.filter(|_| unit.len() != 3 || !unit.ends_with("PS")) else {
        return (1.0, unit);
    };
    match unit[1..].strip_prefix('i').filter(|rest| !rest.starts_with('t')) {
        Some(rest) => (1024_f64.powi(power as i32 + 1), rest),
        None => (1000_f64.powi(power as i32 + 1), &unit[1..]),
    }
}

/// The positive whole number in `1000`, `1_000`, `1e6`, `64k`, `2 MiB` or `2^20`.
pub fn size(text: &str) -> Option<u64> {
    let number = |text: &str| text.trim().replace('_', "").parse::<f64>().ok();
    let text = text.trim();
    let digits = text.trim_end_matches(char::is_alphabetic);
    let (factor, unit) = prefix(&text[digits.len()..]);
    let value = match digits.split_once('^') {
        Some((base, power)) => number(base)?.powf(number(power)?),
        None => number(digits)?,
    };
    // `1.1k` is not exact in binary.
    let size = if factor > 1.0 { (value * factor).round() } else { value };
    let is_size = matches!(unit, "" | "B" | "b" | "bytes") && size.fract() == 0.0;
    (is_size && (1.0..u64::MAX as f64).contains(&size)).then_some(size as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_may_have_a_prefix_or_a_power() {
        let sizes = ["1_000", "1e6", "64k", "1.1K", "2 MiB", "2^20"].map(size);
        assert_eq!(sizes, [1000, 1_000_000, 64_000, 1100, 2 << 20, 1 << 20].map(Some));
        for bad in ["", "k", "0", "-3", "1.5", "inf", "1e30", "4 ms", "3 Tests"] {
            assert_eq!(size(bad), None, "{bad}");
        }
    }

    #[test]
    fn quantities_read_well() {
        assert_eq!(bytes(49152.0), "48 KiB");
        assert_eq!(bytes(1_968_128.0), "1.88 MiB");
        assert_eq!(seconds(1.62e-5), "16.2 µs");
        assert_eq!(seconds(1234.5), "1234 s");
        assert_eq!(rate(8.912e9, "flop"), "8.91 Gflop/s");
        assert_eq!(three_digits(9.9996), "10.0");
    }
}
