//! The buffered linear Toeplitz mechanism.
//!
//! Each value is encoded as itself plus an echo of those before it. A value `k` places back counts
//! `sum(weight * (1 - decay)^(k - 1))` over a few buffers, so the echo takes one number for each.
//! The decoder runs the same filter on what it has decoded so far, and takes that echo off again.

use std::f64::consts::PI;

use zeroize::Zeroizing;

use crate::counter::{Counter, Sensitivity, Variances};
use crate::grid::to_float;

/// Bits that a buffer keeps below one step of the grid.
const GUARD: u32 = 24;

/// What 1 would be as a coefficient.
const ONE: f64 = (1_u128 << 64) as f64;

/// Two fractions. Each comes from an `f64`, and so converts back to one exactly.
#[derive(Clone, Copy)]
struct Coefficients {
    weight: u64,
    decay: u64,
}

/// The best Toeplitz encoding has the coefficients of `1 / sqrt(1 - x)`. Its `k`th is the integral
/// of `r^k / (pi sqrt(r (1 - r)))` from 0 to 1. The trapezoid rule in the log-odds of `r` turns that
/// into a sum of powers, which ends with the first buffer that outlasts the stream twenty times.
fn coefficients(capacity: u64) -> Vec<Coefficients> {
    const SPACING: f64 = 2.5;
    let mut all = Vec::new();
    loop {
        let decay = (1.0 + (0.5 + SPACING * all.len() as f64).exp()).recip();
        let weight = SPACING / PI * (1.0 - decay) * (decay * (1.0 - decay)).sqrt();
        #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "fractions")]
        all.push(Coefficients { weight: (weight * ONE) as u64, decay: (decay * ONE) as u64 });
        if decay * 20.0 * (capacity as f64) < 1.0 {
            return all;
        }
    }
}

/// Each buffer's weight and decay.
fn in_floats(capacity: u64) -> Vec<[f64; 2]> {
    let all = coefficients(capacity).into_iter();
    all.map(|it| [it.weight, it.decay].map(|fraction| fraction as f64 / ONE)).collect()
}

pub(crate) struct Blt {
    coefficients: Vec<Coefficients>,
    encoder: Zeroizing<Vec<i128>>,
    decoder: Vec<i128>,
    total: i128,
}

impl Blt {
    pub fn new(capacity: u64) -> Self {
        let coefficients = coefficients(capacity);
        let buffers = vec![0; coefficients.len()];
        Self { coefficients, encoder: buffers.clone().into(), decoder: buffers, total: 0 }
    }
}

impl Counter for Blt {
    fn add(&mut self, value: u64, noisy: &mut dyn FnMut(i128) -> i128) -> f64 {
        self.add_signed(value.into(), noisy);
        to_float(self.total)
    }
}

impl Blt {
    /// Returns what it adds to the total. The sizes of all values must sum to under 2^100.
    #[inline(always)]
    pub fn add_signed(&mut self, value: i128, noisy: &mut dyn FnMut(i128) -> i128) -> i128 {
        let all = &self.coefficients;
        let released = noisy(value.wrapping_add(echo(all, &self.encoder)));
        absorb(all, &mut self.encoder, value);

        let decoded = released.wrapping_sub(echo(all, &self.decoder));
        absorb(all, &mut self.decoder, decoded);
        self.total = self.total.wrapping_add(decoded);
        decoded
    }
}

fn echo(coefficients: &[Coefficients], buffers: &[i128]) -> i128 {
    let parts = coefficients.iter().zip(buffers).map(|(it, &buffer)| part(buffer, it.weight));
    parts.fold(0, i128::wrapping_add) >> GUARD
}

fn absorb(coefficients: &[Coefficients], buffers: &mut [i128], value: i128) {
    for (it, buffer) in coefficients.iter().zip(buffers) {
        *buffer = buffer.wrapping_sub(part(*buffer, it.decay)).wrapping_add(value << GUARD);
    }
}

/// `whole * fraction`, rounded down.
#[inline(always)]
fn part(whole: i128, fraction: u64) -> i128 {
    let low = (whole.cast_unsigned() & u128::from(u64::MAX)).wrapping_mul(fraction.into());
    (whole >> 64).wrapping_mul(fraction.into()).wrapping_add((low >> 64).cast_signed())
}

pub(crate) fn variances(capacity: u64) -> Variances {
    Box::new(both_variances(capacity).map(|[_, total]| total))
}

/// The variance of each decoded value, and of each total. It follows one unit of noise through the
/// decoder, as every sample takes the same course, later.
pub(crate) fn both_variances(capacity: u64) -> impl Iterator<Item = [f64; 2]> + Send + Sync {
    let coefficients = in_floats(capacity);
    let (mut buffers, mut decoded) = (vec![0.0; coefficients.len()], 1.0);
    let (mut total, mut variances) = (0.0, [0.0; 2]);
    std::iter::repeat_with(move || {
        total += decoded;
        variances = [variances[0] + decoded * decoded, variances[1] + total * total];
        let mut echo = 0.0;
        for ([weight, decay], buffer) in coefficients.iter().zip(&mut buffers) {
            *buffer += decoded - *buffer * decay;
            echo += weight * *buffer;
        }
        decoded = -echo;
        variances
    })
}

/// The first value moves the encoding most, as its echo is the longest.
pub(crate) fn sensitivity(capacity: u64) -> Sensitivity {
    let (all, capacity) = (in_floats(capacity), capacity as f64);
    let pairs = all.iter().flat_map(|a| all.iter().map(move |b| (a, b)));
    let squares = pairs.map(|(&[a, decay_a], &[b, decay_b])| {
        let decay = decay_a + decay_b - decay_a * decay_b;
        a * b * -((capacity - 1.0) * (-decay).ln_1p()).exp_m1() / decay
    });
    // Rounding leaves a buffer too high by under 1 / decay of its units, its part too low by under
    // one, and the echo too low by under a step. So each encoded integer errs within this range.
    let units: f64 = all.iter().map(|[weight, decay]| weight / decay + 1.0).sum();
    let range = 1.0 + units / f64::from(1 << GUARD);
    Sensitivity {
        for_each_step: (1.0 + squares.sum::<f64>()).sqrt(),
        rounding: range * capacity.sqrt(),
    }
}
