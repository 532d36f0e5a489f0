//! Gathers every fourth bit of a word. Which bits is public, so `pext` takes a constant time.

#![allow(unsafe_code)]

/// Every fourth bit, from the lowest.
const FOURTHS: u64 = 0x1111_1111_1111_1111;

/// A way of doing it.
pub(crate) trait Gather: Copy {
    /// Bits `first`, `first + 4` and so on of `word`, `count` of them, side by side.
    fn gather(self, word: u64, first: usize, count: usize) -> u64;

    /// The same within each of three fields of `width` bits, to the top of that field.
    #[inline(always)]
    fn gather_three(self, word: u64, width: usize, first: usize, count: usize) -> u64 {
        let field = |at| self.gather(word >> at, first, count) << (at + width - count);
        field(0) | field(width) | field(2 * width)
    }
}

/// With shifts and masks, on any CPU.
#[derive(Clone, Copy)]
pub(crate) struct Shifts;

impl Gather for Shifts {
    #[inline(always)]
    fn gather(self, word: u64, first: usize, count: usize) -> u64 {
        let bits = word >> first & FOURTHS;
        let pairs = (bits | bits >> 3) & 0x0303_0303_0303_0303;
        let nibbles = (pairs | pairs >> 6) & 0x000f_000f_000f_000f;
        let bytes = (nibbles | nibbles >> 12) & 0x0000_00ff_0000_00ff;
        (bytes | bytes >> 24) & ((1 << count) - 1)
    }
}

/// Work that is to be compiled for each way.
pub(crate) trait Work {
    fn run(self, gather: impl Gather);
}

/// Runs `work` in the fastest way that this CPU has.
pub(crate) fn fastest(work: impl Work) {
    #[cfg(target_arch = "x86_64")]
    if bmi2::cpu::get() {
        // SAFETY: the CPU has BMI2.
        return unsafe { bmi2::run(work) };
    }
    work.run(Shifts);
}

#[cfg(target_arch = "x86_64")]
mod bmi2 {
    use core::arch::x86_64::{_pdep_u64, _pext_u64};

    use super::{FOURTHS, Gather, Work};

    pub(super) mod cpu {
        cpufeatures::new!(bmi2, "bmi2");

        pub fn get() -> bool {
            bmi2::get()
        }
    }

    /// Only [`run`] makes one.
    #[derive(Clone, Copy)]
    struct Pext;

    impl Gather for Pext {
        #[inline(always)]
        fn gather(self, word: u64, first: usize, count: usize) -> u64 {
            // SAFETY: this value exists only where the CPU has BMI2.
            unsafe { _pext_u64(word, FOURTHS >> (64 - 4 * count) << first) }
        }

        #[inline(always)]
        fn gather_three(self, word: u64, width: usize, first: usize, count: usize) -> u64 {
            let thrice = |mask: u64| mask | mask << width | mask << (2 * width);
            let [from, to] =
                [FOURTHS >> (64 - 4 * count) << first, ((1 << count) - 1) << (width - count)];
            // SAFETY: as above.
            unsafe { _pdep_u64(_pext_u64(word, thrice(from)), thrice(to)) }
        }
    }

    #[target_feature(enable = "bmi2")]
    pub(super) fn run(work: impl Work) {
        work.run(Pext);
    }
}
