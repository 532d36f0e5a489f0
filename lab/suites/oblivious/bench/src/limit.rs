//! The least time that a network takes if it swaps one pair of records at a time: its swaps, times
//! the measured cost of one in the nearest cache.

use samovar_lab::{Job, Metered, Metric, Sample, Variant};
use samovar_oblivious_core::Algorithm;

/// The swaps in one iteration of the case `swap`. Their records take 16 KiB.
const PAIRS: u32 = 32;

/// The variant `limit`, if the algorithm swaps any records. Its time is marked as wholly modelled.
pub(crate) fn variant(algorithm: Algorithm, records: u64) -> Option<Variant> {
    let swaps = swaps(algorithm, records).filter(|&swaps| swaps > 0.0)?;
    let job = Job::new("oblivious", ["swap", &(2 * PAIRS).to_string()]);
    let trial = Metered::job("native", job).metrics(move |reading| {
        let swap = reading.seconds / f64::from(PAIRS);
        Sample::new()
            .with_modelled(Metric::seconds(), swaps * swap, 1.0)
            .with(Metric::lower_is_better("swap_seconds", "s").not_compared(), swap)
    });
    Some(Variant::new("limit", trial).note("a modelled floor, from the time of one swap"))
}

/// It is exact for a power of two.
fn swaps(algorithm: Algorithm, records: u64) -> Option<f64> {
    let (n, log) = (records as f64, (records as f64).log2());
    match algorithm {
        Algorithm::Sort | Algorithm::Shuffle => Some(n * log * (log + 1.0) / 4.0),
        Algorithm::Compact | Algorithm::Expand => Some(n * log / 2.0),
        Algorithm::Apply => Some(n * log - n + 1.0),
        Algorithm::SortOnTwo | Algorithm::TwoSorts | Algorithm::Prepare | Algorithm::Swap => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_the_swaps_of_the_networks_of_eight() {
        let counts = [Algorithm::Sort, Algorithm::Compact, Algorithm::Apply].map(|it| swaps(it, 8));
        assert_eq!(counts, [Some(24.0), Some(12.0), Some(17.0)]);
        assert!([0, 1].iter().all(|&records| variant(Algorithm::Apply, records).is_none()));
    }
}
