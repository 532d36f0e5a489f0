//! Numbers to three significant digits.

use std::time::Duration;

const NO_TIME: &str = "give a time, such as 90s or 2h";

/// Three significant digits, or all the whole ones, in groups of three.
pub fn significant(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-4..1e15).contains(&size) {
        return format!("{value:.2e}");
    }
    if size >= 999.5 {
        let mut digits = format!("{size:.0}");
        for position in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(position, ',');
        }
        return if value < 0.0 { format!("-{digits}") } else { digits };
    }
    let limits = [99.95, 9.995, 0.9995, 0.09995, 0.009995, 0.0009995];
    let decimals = limits.iter().filter(|&&limit| size != 0.0 && size < limit).count();
    format!("{value:.decimals$}")
}

/// The multiple of `unit` in which `value` reads best, and its name.
fn scale(value: f64, unit: &str) -> (f64, &str) {
    let multiples: &[(f64, &str)] = match unit {
        "s" => &[(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
        "B" => &[(1073741824.0, "GiB"), (1048576.0, "MiB"), (1024.0, "KiB"), (1.0, "B")],
        "1/s" => &[(1e9, "G/s"), (1e6, "M/s"), (1e3, "k/s"), (1.0, "/s")],
        "ratio" => &[(1.0, "")],
        _ => &[],
    };
    let fitting = multiples.iter().find(|(size, _)| value.abs() >= size * 0.9995);
    fitting.or(multiples.last()).copied().unwrap_or((1.0, unit))
}

/// A value with its unit: `6.62 µs`.
pub fn quantity(value: f64, unit: &str) -> String {
    let (size, name) = scale(value, unit);
    format!("{} {name}", significant(value / size)).trim_end().to_owned()
}

/// An interval with its unit, `6.60 – 6.71 µs`, or the words `no interval`.
pub fn range(interval: Option<(f64, f64)>, unit: &str) -> String {
    let Some((low, high)) = interval else { return "no interval".into() };
    let (size, _) = scale(high, unit);
    format!("{} – {}", significant(low / size), quantity(high, unit))
}

/// A ratio: `1.25×`.
pub fn times(ratio: f64) -> String {
    format!("{}×", significant(ratio))
}

/// A fraction as a percentage: `5%`, `0.3%`.
pub fn percent(fraction: f64) -> String {
    let decimals = usize::from(fraction.abs() < 0.0995 || (0.99..1.0).contains(&fraction));
    format!("{}%", format!("{:.decimals$}", fraction * 100.0).trim_end_matches(".0"))
}

/// A ratio as a change: `+25%`.
pub fn change(ratio: f64) -> String {
    let size = percent((ratio - 1.0).abs());
    match ratio < 1.0 {
        _ if size == "0%" => size,
        true => format!("-{size}"),
        false => format!("+{size}"),
    }
}

/// Reads a length of time above 0: `90`, `90s` or `2h`.
pub fn time(text: &str) -> Result<Duration, String> {
    time_or_zero(text).ok().filter(|time| !time.is_zero()).ok_or(NO_TIME.into())
}

/// The same, or 0. It is short enough to add to any clock.
pub fn time_or_zero(text: &str) -> Result<Duration, &'static str> {
    let seconds = || Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let time = seconds().or(humantime::parse_duration(text).ok());
    time.filter(|time| time.as_secs() < 1 << 32).ok_or(NO_TIME)
}

/// Reads a whole number: `1000000`, `1_000_000` or `2^20`.
pub fn whole<T: TryFrom<u64>>(text: &str) -> Result<T, &'static str> {
    let number = match text.strip_prefix("2^") {
        Some(power) => power.parse().ok().and_then(|power| 2u64.checked_pow(power)),
        None => text.replace('_', "").parse().ok(),
    };
    let number = number.ok_or("give a whole number, such as 100000 or 2^20")?;
    number.try_into().or(Err("give a smaller number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits() {
        let cases = [(0.0, "0"), (0.012345, "0.0123"), (9.996, "10.0"), (999.6, "1,000")];
        for (value, text) in cases.into_iter().chain([(-1234567.0, "-1,234,567")]) {
            assert_eq!(significant(value), text);
        }
    }

    #[test]
    fn units_are_scaled() {
        assert_eq!(quantity(6.62e-6, "s"), "6.62 µs");
        assert_eq!(quantity(0.99999e-3, "s"), "1.00 ms");
        assert_eq!(quantity(3e-10, "s"), "0.300 ns");
        assert_eq!(quantity(54_700.0, "1/s"), "54.7 k/s");
        assert_eq!(quantity(13906.0, "ticks"), "13,906 ticks");
        assert_eq!(range(Some((0.0009, 0.0012)), "s"), "0.900 – 1.20 ms");
        assert_eq!([change(0.55), change(1.012), change(0.9999)], ["-45%", "+1.2%", "0%"]);
    }
}
