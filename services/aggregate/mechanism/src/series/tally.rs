//! The exact sums of one step, and the mechanism that makes them noisy. No branch or address depends
//! on a row's key or value.
//!
//! One row moves the encoding by at most the sensitivity of a grid, whatever its key and step. So k
//! rows move it by at most k times that, and each grid is made for a rho that is k² times smaller.

use samovar_oblivious::Choice;
use zeroize::Zeroizing;

use super::{Noisy, Plan};
use crate::blt::{self, Blt};
use crate::grid::{Grid, clip, to_float};
use crate::{Gaussian, Seed};

/// A count and a sum, in steps of their grids.
pub(super) type Exact = [i128; 2];

/// The grids of the count and of the sum, for those that a plan needs.
#[derive(Clone, Copy)]
pub(super) struct Scales {
    grids: [Option<Grid>; 2],
    bounds: [f64; 2],
    pub steps: u64,
}

impl Scales {
    pub fn new(plan: &Plan, rho: f64, steps: u64) -> Self {
        let symmetric =
            |[low, high]: [f64; 2]| [-low.abs().max(high.abs()), low.abs().max(high.abs())];
        let ranges = [
            plan.counts().then_some([0.0, 1.0]),
            plan.bounds().map(|it| if plan.counts() { it } else { symmetric(it) }),
        ];
        let each =
            rho / ranges.iter().flatten().count() as f64 / f64::from(plan.max_rows()).powi(2);
        let grids = ranges.map(|range| Some(Grid::new(range?, blt::sensitivity(steps), each)));
        Self { grids, bounds: plan.bounds().unwrap_or([0.0, 1.0]), steps }
    }

    /// What one row adds. Its part of the sum is counted in half steps from the middle of the grid, so
    /// that it is no larger than the grid's steps. Leaks only whether the value is finite.
    pub fn place(&self, value: f64) -> Option<[i64; 2]> {
        let [count, sum] = &self.grids;
        let centred = |grid: &Grid| {
            Some(grid.place(clip(value, self.bounds)?)?.wrapping_mul(2).wrapping_sub(grid.steps))
        };
        Some(
            [count.map_or(0, |it| it.steps), sum.as_ref().map_or(Some(0), centred)?]
                .map(u64::cast_signed),
        )
    }
}

/// Adds a row to one of `all`, and touches every one. A key beyond them adds nothing.
pub(super) fn add_obliviously(all: &mut [Exact], key: u32, row: [i64; 2]) {
    for (exact, number) in all.iter_mut().zip(0..) {
        let is_ours = Choice::equal(number, key.into());
        for (sum, part) in exact.iter_mut().zip(row) {
            *sum = sum.wrapping_add(is_ours.select(part.cast_unsigned(), 0).cast_signed().into());
        }
    }
}

/// One statistic of all keys.
struct Track {
    noise: Box<Gaussian>,
    counters: Vec<Blt>,
    /// The size of one integer, and the noise's variance.
    unit: f64,
    variance: f64,
}

/// One run of the mechanism, for at most the steps of its scales.
pub(super) struct Tally {
    tracks: [Option<Track>; 2],
    variances: Box<dyn Iterator<Item = [f64; 2]> + Send + Sync>,
    pub steps_left: u64,
    /// The variance of the total so far, where that of the noise is 1.
    so_far: f64,
}

impl Tally {
    pub fn new(scales: &Scales, keys: usize, seeds: &mut Seeds) -> Self {
        let tracks = [0, 1].map(|at| {
            let grid = scales.grids[at]?;
            let unit = grid.step() / [1.0, 2.0][at];
            Some(Track {
                noise: Box::new(Gaussian::new(grid.shift, seeds.next())),
                counters: (0..keys).map(|_| Blt::new(scales.steps)).collect(),
                unit,
                variance: (Gaussian::scale(grid.shift) * unit).powi(2),
            })
        });
        Self {
            tracks,
            variances: Box::new(blt::both_variances(scales.steps)),
            steps_left: scales.steps,
            so_far: 0.0,
        }
    }

    /// Returns the step's noisy sums twice: with their own variances, and with what they add to the
    /// variances of the total. The second is far less, as the noise of successive steps cancels.
    pub fn step(&mut self, exact: &[Exact]) -> [Noisy; 2] {
        self.steps_left = self.steps_left.checked_sub(1).expect("its owner renews it");
        let [own, total] = self.variances.next().expect("they do not end");
        let added = total - std::mem::replace(&mut self.so_far, total);
        let mut noisy = Noisy::zero(exact.len());
        for (at, track) in self.tracks.iter_mut().enumerate() {
            let Some(Track { noise, counters, unit, variance }) = track else { continue };
            for ((counter, exact), sums) in counters.iter_mut().zip(exact).zip(&mut noisy.sums) {
                let decoded =
                    counter.add_signed(exact[at], &mut |it| it.wrapping_add(noise.sample().into()));
                sums[at] = to_float(decoded) * *unit;
            }
            noisy.variances[at] = *variance;
        }
        [own, added]
            .map(|times| Noisy { variances: noisy.variances.map(|it| it * times), ..noisy.clone() })
    }
}

/// Makes many seeds of one.
pub(super) struct Seeds(pub Box<chacha20::ChaCha20Rng>);

impl Seeds {
    pub fn new(seed: Seed) -> Self {
        Self(Box::new(seed.into_generator()))
    }

    pub fn next(&mut self) -> Seed {
        let mut bytes = Zeroizing::new([0; 32]);
        chacha20::rand_core::Rng::fill_bytes(&mut self.0, &mut *bytes);
        Seed::new(*bytes)
    }
}
