//! Sizes as people write them.

use std::fmt;
use std::str::FromStr;

const UNITS: [(&str, u32); 4] = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];

/// A number of bytes: `4096`, `0x2000000`, `64K`, `1.5GiB`. Every unit is a power of 1024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(&text.trim().replace('_', "").to_ascii_lowercase()).map(Self).ok_or_else(|| {
            "not a size that fits 64 bits; write it as 4096, 0x1000, 64K, 32M or 2G".into()
        })
    }
}

fn parse(text: &str) -> Option<u64> {
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok();
    }
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        "t" | "tb" | "tib" => 40,
        _ => return None,
    };
    let (whole, fraction) = number.trim_end().split_once('.').unwrap_or((number.trim_end(), ""));
    if shift == 0 && !fraction.is_empty() {
        return None;
    }
    let digits: u64 = format!("{whole}{fraction}").parse().ok()?;
    let scale = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    (u128::from(digits) << shift).div_ceil(scale).try_into().ok()
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match UNITS.into_iter().find(|(_, shift)| self.0 >> shift > 0) {
            None => format!("{} B", self.0),
            Some((unit, shift)) if self.0.trailing_zeros() >= shift => {
                format!("{} {unit}", self.0 >> shift)
            }
            Some((unit, shift)) => format!("{:.1} {unit}", self.0 as f64 / (1u64 << shift) as f64),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_write() {
        for (text, bytes) in [
            ("4096", 4096),
            ("0x20_000", 0x20000),
            ("64k", 64 << 10),
            (" 32 MiB ", 32 << 20),
            ("1.5G", 3 << 29),
        ] {
            assert_eq!(text.parse(), Ok(Size(bytes)), "{text}");
        }
        for text in ["", "M", "-1", "1.5", "1,5G", "12 parsecs", "99999999999T", "1e9", "1.2.3M"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn what_is_printed_reads_back_within_its_rounding() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let size = Size(random.u64(..) >> random.u32(4..64));
            let back: Size = size.to_string().parse().unwrap();
            assert!(back.0.abs_diff(size.0) <= size.0 / 19, "{size}");
        }
    }
}
