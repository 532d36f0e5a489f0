//! Estimating footprints from a sample of addresses.
//!
//! The footprint of an access is the size of the array over which uniform random accesses would
//! come back to a place as rarely as the program comes back to this one. A machine profile gives
//! the cost of memory by that size.

/// How many gaps between neighbouring addresses an estimate is made from. Its error is about one
/// part in the root of this.
const GAPS: usize = 48;

/// A sample of addresses.
pub(super) struct Spread(Vec<u64>);

impl Spread {
    pub fn new(addresses: impl IntoIterator<Item = u64>) -> Self {
        let mut addresses: Vec<_> = addresses.into_iter().collect();
        addresses.sort_unstable();
        Self(addresses)
    }

    /// The bytes that the sample would cover if it were everywhere as dense as around `address`.
    /// It is 0 if the sample is too small to tell.
    pub fn around(&self, address: u64) -> f64 {
        let all = &self.0;
        let gaps = GAPS.min(all.len().saturating_sub(1));
        if gaps < 2 {
            return 0.0;
        }
        // The nearest addresses keep a small, busy array apart from a large one beside it.
        let at = all.partition_point(|it| *it < address);
        let starts =
            at.saturating_sub(gaps).min(all.len() - gaps - 1)..=at.min(all.len() - gaps - 1);
        let reach =
            |&start: &usize| address.abs_diff(all[start]).max(address.abs_diff(all[start + gaps]));
        let near = &all[starts.min_by_key(reach).unwrap_or(0)..][..=gaps];
        // The widest gap may be the space between two arrays, so it is left out. Among random
        // addresses it is expected to be as wide as this many others.
        let widest = near.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
        let expected: f64 = (1..=gaps).map(|rank| (rank as f64).recip()).sum();
        (near[gaps] - near[0] - widest) as f64 / (gaps as f64 - expected) * all.len() as f64
    }
}

/// The bytes that a mix of accesses with these `footprints` touches before it comes back to a place
/// whose footprint is `of`. A small array is touched again and again meanwhile, and counts once.
pub(super) fn touched_meanwhile(footprints: &[f64], of: f64) -> f64 {
    footprints.iter().map(|it| it.min(of)).sum::<f64>() / footprints.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_two_arrays_gets_its_own_footprint() {
        let mut random = fastrand::Rng::with_seed(1);
        for power in [16, 20, 24, 28, 32] {
            let (small, large) = (0..1u64 << power, 1 << 40..(1 << 40) + (64u64 << power));
            let addresses: Vec<_> =
                (0..2000).map(|it| random.u64([&small, &large][it % 2].clone())).collect();
            let spread = Spread::new(addresses.iter().copied());
            for (first, expected) in [(0, 2u64 << power), (1, 128 << power)] {
                let found = addresses.iter().skip(first).step_by(2).map(|it| spread.around(*it));
                let error = found.sum::<f64>() / 1000.0 / expected as f64;
                assert!((0.9..1.1).contains(&error), "2^{power}: {error}");
            }
        }
        assert_eq!(Spread::new([7, 1 << 40]).around(7), 0.0);
    }
}
