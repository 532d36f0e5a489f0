//! Numbers from 0 to below 1, in units of 2^-128. Nothing here branches on one.

/// `a * b`, short by less than 3 units.
#[inline(always)]
pub(crate) const fn times(a: u128, b: u128) -> u128 {
    const LOW: u128 = u64::MAX as u128;
    let (high, cross) = ((a >> 64).wrapping_mul(b >> 64), (a >> 64).wrapping_mul(b & LOW));
    high.wrapping_add(cross >> 64).wrapping_add((a & LOW).wrapping_mul(b >> 64) >> 64)
}

/// 1/2!, 1/3! and so on to 1/15!.
const RECIPROCALS: [u128; 14] = {
    let (mut reciprocals, mut index) = ([1 << 127; 14], 1);
    while index < reciprocals.len() {
        reciprocals[index] = reciprocals[index - 1] / (index as u128 + 2);
        index += 1;
    }
    reciprocals
};

/// `1 - exp(-x)` to within 2^-112, for each `x` up to 0.051. All go through each step together.
#[inline(always)]
pub(crate) const fn loss<const N: usize>(mut x: [u128; N]) -> [u128; N] {
    let (mut series, mut index) = ([RECIPROCALS[RECIPROCALS.len() - 1]; N], RECIPROCALS.len() - 1);
    while index > 0 {
        index -= 1;
        let mut at = 0;
        while at < N {
            series[at] = RECIPROCALS[index].wrapping_sub(times(x[at], series[at]));
            at += 1;
        }
    }
    while index < N {
        x[index] = x[index].wrapping_sub(times(times(x[index], x[index]), series[index]));
        index += 1;
    }
    x
}

/// `1 - exp(-64 x)` to within 2^-106, for the same `x`: the exponential is squared six times.
#[inline(always)]
pub(crate) fn loss_of_64<const N: usize>(x: [u128; N]) -> [u128; N] {
    let mut losses = loss(x);
    for _ in 0..6 {
        for loss in &mut losses {
            *loss = (*loss << 1).wrapping_sub(times(*loss, *loss));
        }
    }
    losses
}
