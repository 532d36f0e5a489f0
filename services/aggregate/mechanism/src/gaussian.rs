//! The discrete Gaussian, sampled in constant time.
//!
//! A magnitude is `coarse * 2^shift + fine`. `coarse` comes from a table of the half Gaussian of
//! scale 4 and `fine` is uniform, which makes a staircase above the bell. Rejection cuts it down.

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use samovar_oblivious::Choice;
use zeroize::Zeroizing;

use crate::fraction::{loss, loss_of_64, times};

/// Magnitudes end at 12.75 times the scale, beyond which lies less than 2^-120.
const STEPS: usize = 51;

/// The running sums of `0.18 * exp(-coarse^2 / 32)`, in units of 2^-127. They end at 0.992, and a
/// draw above that is rejected, so nothing needs dividing by their total.
const CUMULATIVE: [u128; STEPS] = {
    let mut ratio = loss([1 << 123])[0].wrapping_neg();
    let growth = times(ratio, ratio);
    let (mut sums, mut weight, mut coarse) = ([0; STEPS], u128::MAX / 200 * 18, 0);
    while coarse < STEPS {
        sums[coarse] = weight + if coarse == 0 { 0 } else { sums[coarse - 1] };
        (weight, ratio) = (times(weight, ratio), times(ratio, growth));
        coarse += 1;
    }
    sums
};

/// The same sums in two parts of 63 bits, which vectors can compare. Padding is below every draw.
const PARTS: [[u64; STEPS + 1]; 2] = {
    let (mut parts, mut coarse) = ([[0; STEPS + 1]; 2], 0);
    while coarse < STEPS {
        [parts[0][coarse], parts[1][coarse]] = split(CUMULATIVE[coarse]);
        coarse += 1;
    }
    parts
};

/// The high and the low part of a number below 2^127, less its last bit.
#[allow(clippy::cast_possible_truncation, reason = "it keeps the low bits")]
const fn split(number: u128) -> [u64; 2] {
    [(number >> 64) as u64, number as u64 >> 1]
}

/// Tries that are made at once. Each is a long chain of multiplications, and the chains overlap.
const TRIES: usize = 8;

/// The key of a stream's noise. It must be random, secret, and used once.
pub struct Seed(Zeroizing<[u8; 32]>);

impl Seed {
    /// Takes over `bytes`.
    pub fn new(bytes: [u8; 32]) -> Self {
        Self(Zeroizing::new(bytes))
    }

    pub(crate) fn into_generator(self) -> ChaCha20Rng {
        ChaCha20Rng::from_seed(*self.0)
    }
}

/// Draws integers `z` with probability proportional to `exp(-z^2 / (2 scale^2))`, by ChaCha20.
pub struct Gaussian {
    random: ChaCha20Rng,
    shift: u32,
    /// The first `left` of them have been drawn and not yet given out.
    samples: Zeroizing<[i64; TRIES]>,
    left: usize,
    /// The random bits of the last tries.
    bits: Zeroizing<[[[u8; 8]; 5]; TRIES]>,
}

impl Gaussian {
    /// A bound on how far one sample is from the ideal, in total variation: 2^-100.
    pub const DISTANCE: f64 = 1.0 / (1_u128 << 100) as f64;

    /// The largest shift.
    pub const MOST_SHIFT: u32 = 56;

    /// A sampler of scale `4 * 2^shift`.
    ///
    /// # Panics
    /// If `shift` is above [`MOST_SHIFT`](Self::MOST_SHIFT).
    pub fn new(shift: u32, seed: Seed) -> Self {
        assert!(shift <= Self::MOST_SHIFT, "the noise would not fit 64 bits");
        Self {
            random: seed.into_generator(),
            bits: Zeroizing::default(),
            shift,
            samples: Zeroizing::default(),
            left: 0,
        }
    }

    /// The scale for `shift`. The standard deviation equals it to within rounding.
    pub fn scale(shift: u32) -> f64 {
        (4_u64 << shift) as f64
    }

    /// Leaks the number of tries, about 1.1 for each sample, which is independent of the samples.
    #[inline]
    pub fn sample(&mut self) -> i64 {
        while self.left == 0 {
            self.draw();
        }
        self.left -= 1;
        std::mem::take(&mut self.samples[self.left])
    }

    #[inline(never)]
    fn draw(&mut self) {
        let bytes = &mut *self.bits;
        self.random.fill_bytes(bytes.as_flattened_mut().as_flattened_mut());
        let (mut coarses, mut exponents) = ([0; TRIES], [0; TRIES]);
        let fine = |bits: [u8; 8]| u64::from_le_bytes(bits) & ((1 << self.shift) - 1);
        for at in 0..TRIES {
            let [high, low, .., bits] = bytes[at];
            coarses[at] = coarse([high, low].map(|it| u64::from_le_bytes(it) >> 1));
            // With f = fine / 2^shift, the bell is exp(-f (f + 2 coarse) / 32) of the staircase.
            let f = fine(bits) << (Self::MOST_SHIFT - self.shift);
            let sum = f | coarses[at] << (Self::MOST_SHIFT + 1);
            exponents[at] = u128::from(f).wrapping_mul(sum.into()) << 5;
        }
        for (at, loss) in loss_of_64(exponents).into_iter().enumerate() {
            let [.., high, low, bits] = bytes[at].map(u64::from_le_bytes);
            let coin = u128::from(high) << 63 | u128::from(low >> 1);
            let is_under_bell = Choice::equal(is_below(coin, loss >> 1), 0);
            let is_negative = Choice::equal(bits >> 63, 1);
            let magnitude = coarses[at] << self.shift | fine(bytes[at][4]);
            // Zero would otherwise be drawn under both signs.
            let is_minus_zero = is_negative & Choice::equal(magnitude, 0);
            let is_accepted =
                is_under_bell & Choice::less(coarses[at], STEPS as u64) & !is_minus_zero;
            self.samples[self.left] =
                is_negative.select(magnitude.wrapping_neg(), magnitude).cast_signed();
            // Each try has its own random bits, so the fate of the others says nothing of one that is kept.
            self.left += usize::from(is_accepted.declassify());
        }
    }
}

/// How many of the running sums a draw has reached.
#[inline(always)]
fn coarse([high, low]: [u64; 2]) -> u64 {
    let is_below = |at: usize| {
        let borrow = low.wrapping_sub(PARTS[1][at]).cast_signed() >> 63;
        high.wrapping_sub(PARTS[0][at]).wrapping_add_signed(borrow) >> 63
    };
    (0..=STEPS).fold(STEPS as u64, |left, at| left.wrapping_sub(is_below(at)))
}

/// 1 if `a < b`, else 0, for numbers below 2^127.
#[inline(always)]
fn is_below(a: u128, b: u128) -> u64 {
    (a.wrapping_sub(b) >> 127) as u64
}

#[cfg(test)]
mod tests {
    use num_bigint::BigInt;

    use super::*;

    /// `exp(-x)`, both in units of 2^-512, by its series.
    fn exactly(x: &BigInt) -> BigInt {
        let terms = (1..600_u32).scan(BigInt::from(1) << 512, |term: &mut BigInt, order| {
            let next = -((&*term * x) >> 512_u32) / order;
            Some(std::mem::replace(term, next))
        });
        terms.sum()
    }

    #[test]
    fn a_draw_on_either_side_of_each_sum_gets_its_own_step() {
        for (sum, step) in CUMULATIVE.into_iter().zip(0..) {
            let reached =
                |draw: u128| CUMULATIVE.iter().filter(|it| **it >> 1 <= draw >> 1).count() as u64;
            assert!(reached(sum) > step);
            for draw in [sum - (1 << 64), sum - 2, sum, sum + 2, sum + (1 << 64)] {
                assert_eq!(coarse(split(draw)), reached(draw));
            }
        }
    }

    /// The distance is at most twice these three errors over the chance of acceptance, 0.9.
    #[test]
    fn table_tail_and_acceptance_are_within_the_claimed_distance() {
        let allowed = BigInt::from(1) << (512 - 104_u32);
        assert_eq!(Gaussian::DISTANCE, 2_f64.powi(-100));
        let bell = |coarse: usize| exactly(&(BigInt::from(coarse * coarse) << (512 - 5)));

        let errors = (1..STEPS).map(|coarse| {
            let weight = BigInt::from((CUMULATIVE[coarse] & !1) - (CUMULATIVE[coarse - 1] & !1))
                << (512 - 127_u32);
            (weight - ((bell(coarse) * CUMULATIVE[0]) >> 127_u32)).magnitude().clone()
        });
        assert!(errors.map(BigInt::from).sum::<BigInt>() < allowed);
        assert!(CUMULATIVE[STEPS - 1] < 1 << 127);
        assert!(bell(STEPS) * 2 < allowed, "each step of the tail is under half of the last");

        let (mut random, most) = (fastrand::Rng::with_seed(9), (2 * STEPS as u128 + 1) << 117);
        for x in [0, 1, most].into_iter().chain((0..200).map(|_| random.u128(..most))) {
            let kept = (BigInt::from(1) << 128_u32) - loss_of_64([x])[0];
            let error = (kept << (512 - 128_u32)) - exactly(&(BigInt::from(x) << (512 - 128 + 6)));
            assert!(error.magnitude() < allowed.magnitude(), "{x}");
        }
    }
}
