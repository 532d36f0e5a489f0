//! The integers that stand for values.
//!
//! The noise's scale is a power of two, and the grid is stretched to fit the budget.

use samovar_oblivious::Choice;

use crate::Gaussian;
use crate::counter::Sensitivity;

/// The bounds' width is this many steps, or up to twice as many.
const LEAST_STEPS: f64 = (1_u64 << 35) as f64;

/// Covers rounding in the floating-point formulas of a sensitivity and of rho.
const MARGIN: f64 = 1e-9;

const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    bounds: [f64; 2],
    /// Where the upper bound lies. The lower one is at 0.
    pub steps: u64,
    /// The size of one step, and its reciprocal.
    step: [f64; 2],
    /// That of the noise.
    pub shift: u32,
}

impl Grid {
    /// The finest one on which the encoding moves by at most `scale * sqrt(2 rho)`.
    pub fn new(bounds: [f64; 2], sensitivity: Sensitivity, rho: f64) -> Self {
        let steps = |shift| {
            let allowed = Gaussian::scale(shift) * (2.0 * rho).sqrt() * (1.0 - MARGIN);
            (allowed - sensitivity.rounding) / sensitivity.for_each_step
        };
        let shift = (0..Gaussian::MOST_SHIFT).find(|&shift| steps(shift) >= LEAST_STEPS);
        let shift = shift.unwrap_or(Gaussian::MOST_SHIFT);
        #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "rounds down")]
        let steps = steps(shift) as u64;
        let step = (bounds[1] - bounds[0]) / steps as f64;
        Self { bounds, steps, step: [step, step.recip()], shift }
    }

    /// The size of one step, in the values' unit.
    pub fn step(&self) -> f64 {
        self.step[0]
    }

    /// The noise's standard deviation, in the values' unit.
    pub fn noise(&self) -> f64 {
        Gaussian::scale(self.shift) * self.step()
    }

    /// The step nearest to `value`, once clipped. Leaks only whether it is finite.
    #[inline]
    pub fn place(&self, value: f64) -> Option<u64> {
        let bits = clip(value, self.bounds)?.to_bits();
        // Adding 2^52 rounds to an integer, and leaves it in the low bits.
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        let place = (f64::from_bits(bits) - self.bounds[0]) * self.step[1] + ROUNDER;
        let place = place.to_bits().wrapping_sub(ROUNDER.to_bits());
        Some(Choice::less(self.steps, place).select(self.steps, place))
    }
}

/// Leaks only whether `value` is finite.
#[inline]
pub(crate) fn clip(value: f64, bounds: [f64; 2]) -> Option<f64> {
    let (bits, size) = (value.to_bits(), value.to_bits() & !SIGN);
    // NaN and infinity are no values of a stream, and their refusal is public.
    if !Choice::less(size, f64::INFINITY.to_bits()).declassify() {
        return None;
    }
    // Some CPUs are slower on subnormal numbers. With this and the range of bounds, none arises.
    let bits = Choice::less(size, 1e-200_f64.to_bits()).select(0, bits);
    let [low, high] = bounds.map(f64::to_bits);
    let bits = Choice::less(rank(bits), rank(low)).select(low, bits);
    Some(f64::from_bits(Choice::less(rank(high), rank(bits)).select(high, bits)))
}

/// Orders the bits of numbers as the numbers are ordered.
#[inline(always)]
fn rank(bits: u64) -> u64 {
    Choice::less(bits, SIGN).select(bits | SIGN, !bits)
}

/// `integer as f64` to within rounding, without its branches, for sizes below 2^110.
#[inline(always)]
#[allow(clippy::cast_possible_truncation, reason = "the two parts fit")]
pub(crate) fn to_float(integer: i128) -> f64 {
    const SPLIT: u32 = 48;
    let (high, low) = ((integer >> SPLIT) as i64, integer as i64 & ((1 << SPLIT) - 1));
    high as f64 * (1_u64 << SPLIT) as f64 + low as f64
}

#[cfg(test)]
mod tests {
    use crate::{Budget, Gaussian, MOST_VALUES, Mechanism, Parameters};

    #[test]
    fn the_grid_spends_the_budget_and_no_more() {
        for mechanism in Mechanism::ALL {
            for (capacity, rho) in [1, 1000, MOST_VALUES]
                .into_iter()
                .flat_map(|capacity| [1e-12, 1e-3, 0.5, 1e12].map(|rho| (capacity, rho)))
            {
                let parameters =
                    Parameters::new(mechanism, capacity, [-1.0, 3.0], Budget::Rho(rho));
                let (grid, sensitivity) =
                    (parameters.unwrap().grid, mechanism.sensitivity(capacity));
                let moved = sensitivity.for_each_step * grid.steps as f64 + sensitivity.rounding;
                let spent = (moved / Gaussian::scale(grid.shift)).powi(2) / 2.0;
                assert!(spent < rho && spent > rho * 0.999_999, "{spent} of {rho}");
                assert!((1 << 35..1 << 37).contains(&grid.steps));
                let places = [f64::MIN, -1.0, 3.0, f64::MAX].map(|it| grid.place(it).unwrap());
                assert_eq!(places, [0, 0, grid.steps, grid.steps]);
                assert!(grid.place(-5e-324).unwrap().abs_diff(grid.steps / 4) <= 1);
            }
        }
    }
}
