//! The switches that make the columns of the matrix.

use std::fmt;
use std::ops::BitOr;
use std::str::FromStr;

/// A set of mitigations, written `none`, `all` or as a comma list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mitigations(u8);

impl Mitigations {
    /// The baseline.
    pub const NONE: Self = Self(0);
    /// LFENCE as a barrier to speculation.
    pub const LFENCE: Self = Self(1);
    /// MFENCE as a barrier to speculation.
    pub const MFENCE: Self = Self(2);
    /// Buffers are flushed from the cache.
    pub const CACHE: Self = Self(4);
    /// Buffers are wiped one byte at a time.
    pub const CONSTANT: Self = Self(8);
    /// MFENCE to order memory at the end of an ECALL.
    pub const MEMORY: Self = Self(16);
    /// The five above.
    pub const ALL: Self = Self(31);
    /// The compiler's hardening against load value injection. It chooses the image, and the code
    /// in the image never looks at it.
    pub const LVI: Self = Self(32);

    /// Every set that has a name, in the order of the matrix's columns.
    pub const NAMED: [(&str, Self); 8] = [
        ("none", Self::NONE),
        ("lfence", Self::LFENCE),
        ("mfence", Self::MFENCE),
        ("cache", Self::CACHE),
        ("constant", Self::CONSTANT),
        ("memory", Self::MEMORY),
        ("all", Self::ALL),
        ("lvi", Self::LVI),
    ];

    /// Whether it has every one of `others`.
    pub const fn contains(self, others: Self) -> bool {
        self.0 & others.0 == others.0
    }

    /// Whether it has any of `others`.
    pub const fn intersects(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }
}

impl BitOr for Mitigations {
    type Output = Self;

    fn bitor(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}

impl FromStr for Mitigations {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        list.split(',').map(str::trim).try_fold(Self::NONE, |set, name| {
            match Self::NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
                Some((_, named)) => Ok(set | *named),
                None => {
                    let known = Self::NAMED.map(|(known, _)| known).join(", ");
                    Err(format!("there is no mitigation {name:?}; choose from {known}"))
                }
            }
        })
    }
}

/// The one spelling of a set, so that equal sets are one column.
impl fmt::Display for Mitigations {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_implied = |set: Self| match set {
            Self::NONE => *self != Self::NONE,
            Self::ALL | Self::LVI => false,
            _ => self.contains(Self::ALL),
        };
        let named = Self::NAMED.iter().filter(|(_, set)| self.contains(*set) && !is_implied(*set));
        formatter.write_str(&named.map(|(name, _)| *name).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_has_one_spelling_that_reads_back() {
        for set in (0..64).map(Mitigations) {
            assert_eq!(set.to_string().parse(), Ok(set));
        }
        for (written, spelled) in [
            ("none", "none"),
            ("Cache, lfence,none", "lfence,cache"),
            ("lvi,cache,all", "all,lvi"),
            ("lfence,mfence,cache,constant,memory", "all"),
        ] {
            assert_eq!(written.parse::<Mitigations>().unwrap().to_string(), spelled);
        }
    }

    #[test]
    fn an_unknown_name_is_an_error_wherever_it_stands() {
        for list in ["", "sfence", "lfence,sfence", "all,", "lfence mfence"] {
            assert!(list.parse::<Mitigations>().is_err(), "{list}");
        }
    }
}
