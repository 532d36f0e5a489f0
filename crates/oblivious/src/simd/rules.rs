//! What decides whether two records swap. Each gives the masks of four comparators.

use core::arch::asm;
use core::arch::x86_64::*;

/// AVX2 compares only signed words. XOR with this makes that the wanted unsigned order.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn bias(descending: bool) -> __m256i {
    _mm256_set1_epi64x(if descending { i64::MAX } else { i64::MIN })
}

/// All ones where the signed word of `low` is above that of `high`.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn above(low: __m256i, high: __m256i) -> __m256i {
    let mask;
    // SAFETY: the instruction touches only the named registers. It is in `asm!` for the reason
    // that `crate::mask::less` is.
    unsafe {
        asm!(
            "vpcmpgtq {mask}, {low}, {high}",
            low = in(ymm_reg) low,
            high = in(ymm_reg) high,
            mask = lateout(ymm_reg) mask,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    mask
}

/// All ones where a pair must swap for each record to be on the side that `bit` of its place
/// names. The first of `keys` decides, unless it is a hole.
#[inline]
#[target_feature(enable = "avx2")]
#[allow(clippy::cast_possible_wrap, reason = "a bit's number is below 32")]
pub(super) fn steer(keys: [__m256i; 2], place: impl Fn(__m256i) -> __m256i, bit: usize) -> __m256i {
    // Only the sign of each word counts here.
    let shift = _mm256_set1_epi64x(63 - bit as i64);
    let wish = |key| _mm256_sllv_epi64(place(key), shift);
    let hole = _mm256_slli_epi64::<32>(keys[0]);
    let swap = _mm256_or_si256(
        _mm256_andnot_si256(hole, wish(keys[0])),
        _mm256_andnot_si256(wish(keys[1]), hole),
    );
    above(_mm256_setzero_si256(), swap)
}
