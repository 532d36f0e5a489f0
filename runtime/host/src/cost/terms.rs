//! A machine profile's terms: all that a prediction needs to know about one kind of hardware.

use serde::{Deserialize, Serialize};

use crate::cpu::Model;

/// What an enclave costs on one kind of machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    /// What a prediction calls it, such as "an Ice Lake enclave".
    pub title: String,
    /// The CPUs with the same cores. What is measured on one of them carries over.
    pub cpus: Vec<Model>,
    /// Whether it is open to load value injection.
    pub needs_lvi_hardening: bool,
    /// The range around the model's round trip.
    pub round_trip_range_ns: Range,
    /// How many times as long a simple histogram takes under the store-bypass mitigation.
    pub store_bypass: Term,
    /// What random reads take, by footprint.
    pub memory: Memory,
    /// The enclave memory (EPC) that one enclave can use without paging.
    pub epc_bytes: Term,
    /// Evicting one page and loading another.
    pub paging_ns: Term,
    /// Creating and destroying an enclave with no heap.
    pub creation_ns: Term,
    /// What each MiB adds to that, if the enclave fits in enclave memory.
    pub creation_ns_per_mib: Term,
    /// What each MiB adds if it does not fit.
    pub paged_creation_ns_per_mib: Term,
    /// One EREPORT.
    pub ereport_ns: Term,
    /// One EGETKEY.
    pub egetkey_ns: Term,
}

/// A figure, with the range in which the true one is thought to lie.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    /// The best estimate.
    pub value: f64,
    /// The low end of the range.
    pub low: f64,
    /// The high end.
    pub high: f64,
    /// Where it is from.
    pub source: String,
}

/// The range of a figure that stands elsewhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Range {
    /// The low end.
    pub low: f64,
    /// The high end.
    pub high: f64,
    /// Where the two are from.
    pub source: String,
}

/// The cost of memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    /// Where the reads are from.
    pub source: String,
    /// The factor by which the enclave's extra time may be off, either way.
    pub error: f64,
    /// By rising footprint.
    pub reads: Vec<Reads>,
}

/// The time for each of many independent reads at random places of one array.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reads {
    /// The size of the array.
    pub bytes: f64,
    /// Outside an enclave, on pages of 4 KiB.
    pub native_ns: f64,
    /// Inside one.
    pub enclave_ns: f64,
}

impl Term {
    /// The value, as a count.
    #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it was checked")]
    pub fn whole(&self) -> u64 {
        self.value as u64
    }
}

impl Memory {
    /// The reads at any footprint. They are level beyond the first and the last that were measured.
    pub fn at(&self, bytes: f64) -> Reads {
        let after = self.reads.partition_point(|it| it.bytes < bytes);
        let (below, above) = (after.saturating_sub(1), after.min(self.reads.len() - 1));
        let (low, high) = (self.reads[below], self.reads[above]);
        let part =
            if below == above { 0.0 } else { (bytes / low.bytes).log(high.bytes / low.bytes) };
        let between = |low: f64, high: f64| low + (high - low) * part;
        Reads {
            bytes,
            native_ns: between(low.native_ns, high.native_ns),
            enclave_ns: between(low.enclave_ns, high.enclave_ns),
        }
    }
}

impl Terms {
    /// The seconds that creating an enclave of so many bytes takes: the estimate, and its range.
    pub fn creation_seconds(&self, bytes: u64) -> [f64; 3] {
        let (bytes, fixed) = (bytes as f64, &self.creation_ns);
        let each = match bytes > self.epc_bytes.value {
            true => &self.paged_creation_ns_per_mib,
            false => &self.creation_ns_per_mib,
        };
        [(fixed.value, each.value), (fixed.low, each.low), (fixed.high, each.high)]
            .map(|(fixed, each)| (fixed + each * bytes / f64::from(1 << 20)) / 1e9)
    }

    /// Each [`Term`], with its name in a file.
    pub fn named(&self) -> [(&'static str, &Term); 8] {
        [
            ("store_bypass", &self.store_bypass),
            ("epc_bytes", &self.epc_bytes),
            ("paging_ns", &self.paging_ns),
            ("creation_ns", &self.creation_ns),
            ("creation_ns_per_mib", &self.creation_ns_per_mib),
            ("paged_creation_ns_per_mib", &self.paged_creation_ns_per_mib),
            ("ereport_ns", &self.ereport_ns),
            ("egetkey_ns", &self.egetkey_ns),
        ]
    }

    /// Says what a model with these terms needs, if they are impossible.
    pub(super) fn check(&self, round_trip_ns: f64) -> Result<(), String> {
        const LARGEST: f64 = 1e15;
        let in_order =
            |low: f64, value: f64, high: f64| [0.0, low, value, high, LARGEST].is_sorted();
        let mut named = self.named().into_iter();
        if let Some((name, _)) = named.find(|(_, it)| !in_order(it.low, it.value, it.high)) {
            return Err(format!("needs 0 <= low <= value <= high <= {LARGEST:e} in {name}"));
        }
        let (Range { low, high, .. }, Memory { error, reads, .. }) =
            (&self.round_trip_range_ns, &self.memory);
        let is_possible = |it: &Reads| {
            [it.bytes, it.native_ns, it.enclave_ns].iter().all(|it| (1e-3..LARGEST).contains(it))
        };
        let rules = [
            (in_order(*low, round_trip_ns, *high), "a round_trip_ns within round_trip_range_ns"),
            (self.store_bypass.low >= 1.0, "a store_bypass of at least 1"),
            (self.epc_bytes.low >= f64::from(1 << 20), "epc_bytes of at least 1 MiB"),
            ((1.0..=100.0).contains(error), "an error of memory from 1 to 100"),
            (!reads.is_empty() && reads.iter().all(is_possible), "reads whose figures are above 0"),
            (reads.is_sorted_by(|one, next| one.bytes < next.bytes), "reads by rising bytes"),
        ];
        rules.iter().find(|rule| !rule.0).map_or(Ok(()), |rule| Err(format!("needs {}", rule.1)))
    }
}
