//! The cases that never leave the enclave, and show what being inside does to memory.

use std::hint::black_box;

use samovar_enclave::Host;
use samovar_enclave::timing::{Failure, Workload};

use crate::defences::LINE;

/// `x ↦ multiplier · x + increment`, modulo 2^64.
#[derive(Clone, Copy)]
struct Affine {
    multiplier: usize,
    increment: usize,
}

/// Knuth's generator. Modulo any power of two it visits every value before it repeats one.
const SCRAMBLE: Affine =
    Affine { multiplier: 6_364_136_223_846_793_005, increment: 1_442_695_040_888_963_407 };

impl Affine {
    fn apply(self, value: usize) -> usize {
        value.wrapping_mul(self.multiplier).wrapping_add(self.increment)
    }

    /// Applies it `times` times, by repeated squaring.
    fn repeat(mut self, times: u64, mut value: usize) -> usize {
        for bit in 0..u64::BITS {
            if times >> bit & 1 == 1 {
                value = self.apply(value);
            }
            let multiplier = self.multiplier.wrapping_mul(self.multiplier);
            self = Self { multiplier, increment: self.apply(self.increment) };
        }
        value
    }
}

/// A cache line that names the next one to read.
#[repr(align(64))]
struct Link(usize);

/// `random_access`: reads that each wait for the one before, along one cycle through every line.
pub(crate) struct RandomAccess {
    links: Vec<Link>,
    position: usize,
    reads: u64,
}

impl RandomAccess {
    pub(crate) fn new(bytes: usize) -> Result<Self, Failure> {
        if !bytes.is_power_of_two() || bytes < LINE {
            return Err("a working set is a power of two, of at least 64 bytes".into());
        }
        let lines = bytes / LINE;
        let links = (0..lines).map(|line| Link(SCRAMBLE.apply(line) & (lines - 1))).collect();
        Ok(Self { links, position: 0, reads: 0 })
    }
}

impl Workload for RandomAccess {
    fn run(&mut self, _: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        self.position = (0..iterations).fold(self.position, |line, _| self.links[line].0);
        self.reads += iterations;
        Ok(())
    }

    fn check(&mut self, _: &mut dyn Host) -> Result<(), Failure> {
        let right = self.position == SCRAMBLE.repeat(self.reads, 0) & (self.links.len() - 1);
        if right { Ok(()) } else { Err("the walk ended on the wrong line".into()) }
    }
}

const ROWS: usize = 1 << 14;

/// `store_bypass`: counts rows by their key. The address of each store comes from a load, so with
/// the mitigation on, the next row's loads must wait for it.
pub(crate) struct Histogram {
    keys: Vec<u8>,
    counts: [u64; 256],
    rows: usize,
}

impl Histogram {
    pub(crate) fn new() -> Self {
        let states = std::iter::successors(Some(1), |&state| Some(SCRAMBLE.apply(state)));
        let keys = states.map(|state| state.to_be_bytes()[0]).take(ROWS).collect();
        Self { keys, counts: [0; 256], rows: 0 }
    }
}

impl Workload for Histogram {
    fn prepare(&mut self) {
        self.counts.fill(0);
    }

    fn run(&mut self, _: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        self.rows = iterations.try_into()?;
        for done in (0..self.rows).step_by(ROWS) {
            for &key in black_box(&self.keys[..ROWS.min(self.rows - done)]) {
                self.counts[usize::from(key)] += 1;
            }
        }
        Ok(())
    }

    fn check(&mut self, _: &mut dyn Host) -> Result<(), Failure> {
        let mut expected = [0; 256];
        for (row, &key) in self.keys.iter().enumerate() {
            expected[usize::from(key)] += self.rows.saturating_sub(row).div_ceil(ROWS) as u64;
        }
        if self.counts == expected { Ok(()) } else { Err("the histogram is wrong".into()) }
    }
}

#[cfg(test)]
mod tests {
    use samovar_abi::NoFunctions;

    use super::*;

    #[test]
    fn the_walk_reads_every_line_and_a_wrong_step_is_noticed() {
        let mut walk = RandomAccess::new(1024 * LINE).unwrap();
        let mut visited = std::collections::BTreeSet::new();
        for _ in 0..1024 {
            walk.run(&mut NoFunctions, 1).and_then(|()| walk.check(&mut NoFunctions)).unwrap();
            visited.insert(walk.position);
        }
        assert_eq!(visited.len(), 1024);
        walk.links[500].0 ^= 1;
        walk.run(&mut NoFunctions, 1024).unwrap();
        assert!(walk.check(&mut NoFunctions).is_err());
    }

    #[test]
    fn the_histogram_counts_each_row_once_and_a_wrong_count_is_noticed() {
        let mut histogram = Histogram::new();
        for rows in [1, ROWS as u64, 3 * ROWS as u64 + 7] {
            histogram.prepare();
            histogram
                .run(&mut NoFunctions, rows)
                .and_then(|()| histogram.check(&mut NoFunctions))
                .unwrap();
            assert_eq!(histogram.counts.iter().sum::<u64>(), rows);
            histogram.counts[9] += 1;
            assert!(histogram.check(&mut NoFunctions).is_err());
        }
    }
}
