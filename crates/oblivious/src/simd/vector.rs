//! The two widths of vector in which records move. Keys always move in AVX2's.

use core::arch::x86_64::*;

/// Which instructions move records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Width {
    is_wide: bool,
}

impl Width {
    pub const AVX2: Self = Self { is_wide: false };

    /// AVX-512 if the CPU is known to have it, and whole vectors make up so many `bytes`.
    #[inline]
    pub fn widest_for(bytes: usize) -> Self {
        #[cfg(feature = "threads")]
        let has = std::is_x86_feature_detected!("avx512bw");
        #[cfg(not(feature = "threads"))]
        let has = cfg!(target_feature = "avx512bw");
        Self { is_wide: has && bytes.is_multiple_of(size_of::<__m512i>()) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn run(self, work: impl Work) {
        if self.is_wide {
            // SAFETY: only `widest_for` makes a wide one, on a CPU with those instructions.
            unsafe { run_wide(work) }
        } else {
            run_narrow(work);
        }
    }
}

/// A loop that is compiled once for each width. It and its closures must be `#[inline(always)]`, as
/// only code that is inlined may use the instructions without a call.
pub(super) trait Work {
    fn run<V: Vector>(self);
}

#[inline(never)]
#[target_feature(enable = "avx2")]
fn run_narrow(work: impl Work) {
    work.run::<Narrow>();
}

#[inline(never)]
#[target_feature(enable = "avx512bw")]
fn run_wide(work: impl Work) {
    work.run::<Wide>();
}

/// Every operation keeps to each 16 bytes of a vector.
pub(super) trait Vector: Copy {
    /// Repeats the first 16 bytes of `pattern`, whose halves are equal.
    fn repeat(pattern: __m256i) -> Self;
    /// Exchanges the bits that `mask` selects.
    fn swap(a: &mut Self, b: &mut Self, mask: Self);
    /// Gives each place the byte that `places` names for it.
    fn shuffle(self, places: Self) -> Self;
    /// Interleaves the low bytes of the two, and their high bytes.
    fn interleave(self, other: Self) -> [Self; 2];
}

// Only `run_narrow` and `run_wide` can name these types, so the CPU has a type's instructions
// wherever one of its methods runs.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Narrow(__m256i);

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Wide(__m512i);

impl Vector for Narrow {
    #[inline(always)]
    fn repeat(pattern: __m256i) -> Self {
        Self(pattern)
    }

    #[inline(always)]
    fn swap(a: &mut Self, b: &mut Self, mask: Self) {
        // SAFETY: the CPU has AVX2.
        unsafe { super::column::swap_masked(&mut a.0, &mut b.0, mask.0) }
    }

    #[inline(always)]
    fn shuffle(self, places: Self) -> Self {
        // SAFETY: the CPU has AVX2.
        Self(unsafe { _mm256_shuffle_epi8(self.0, places.0) })
    }

    #[inline(always)]
    fn interleave(self, Self(other): Self) -> [Self; 2] {
        // SAFETY: the CPU has AVX2.
        unsafe {
            [Self(_mm256_unpacklo_epi8(self.0, other)), Self(_mm256_unpackhi_epi8(self.0, other))]
        }
    }
}

impl Vector for Wide {
    #[inline(always)]
    fn repeat(pattern: __m256i) -> Self {
        // SAFETY: the CPU has AVX-512.
        Self(unsafe { _mm512_broadcast_i64x4(pattern) })
    }

    /// No mask register is used, so the compiler has none with which to mask a store.
    #[inline(always)]
    fn swap(a: &mut Self, b: &mut Self, Self(mask): Self) {
        /// The truth table of "the second if the third, and otherwise the first".
        const SELECT: i32 = 0xd8;
        /// That of the XOR of all three.
        const XOR: i32 = 0x96;
        // SAFETY: the CPU has AVX-512.
        unsafe {
            let first = _mm512_ternarylogic_epi64::<SELECT>(a.0, b.0, mask);
            (a.0, b.0) = (first, _mm512_ternarylogic_epi64::<XOR>(b.0, a.0, first));
        }
    }

    #[inline(always)]
    fn shuffle(self, places: Self) -> Self {
        // SAFETY: the CPU has AVX-512 BW.
        Self(unsafe { _mm512_shuffle_epi8(self.0, places.0) })
    }

    #[inline(always)]
    fn interleave(self, Self(other): Self) -> [Self; 2] {
        // SAFETY: the CPU has AVX-512 BW.
        unsafe {
            [Self(_mm512_unpacklo_epi8(self.0, other)), Self(_mm512_unpackhi_epi8(self.0, other))]
        }
    }
}
