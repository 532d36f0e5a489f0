//! The instructions behind each mitigation. They are timed here; none is known to stop an attack
//! where it is placed.
#![allow(unsafe_code)]

use std::arch::x86_64::{_mm_clflush, _mm_lfence, _mm_mfence};
use std::hint::black_box;
use std::ops::{Deref, DerefMut};

use crate::Mitigations;

/// The size of a cache line.
pub(crate) const LINE: usize = 64;

/// Bytes that start on a cache line, so that they fill the same number of lines in every run.
#[repr(align(64))]
pub(crate) struct Lines<const BYTES: usize>([u8; BYTES]);

impl<const BYTES: usize> Lines<BYTES> {
    pub(crate) fn zeroed() -> Box<Self> {
        Box::new(Self([0; BYTES]))
    }
}

impl<const BYTES: usize> Deref for Lines<BYTES> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl<const BYTES: usize> DerefMut for Lines<BYTES> {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Mitigations {
    /// `lfence` and `mfence`.
    #[inline]
    pub(crate) fn stop_speculation(self) {
        if self.contains(Self::LFENCE) {
            // SAFETY: SSE2 is part of x86-64.
            unsafe { _mm_lfence() };
        }
        if self.contains(Self::MFENCE) {
            memory_fence();
        }
    }

    /// `memory`.
    #[inline]
    pub(crate) fn order_memory(self) {
        if self.contains(Self::MEMORY) {
            memory_fence();
        }
    }

    /// `cache`: one CLFLUSH for each 64 bytes, and an MFENCE that waits for them.
    #[inline]
    pub(crate) fn flush(self, bytes: &[u8]) {
        if self.contains(Self::CACHE) {
            for line in bytes.chunks(LINE) {
                // SAFETY: the address is in a live slice, and a flush changes no value.
                unsafe { _mm_clflush(line.as_ptr()) };
            }
            memory_fence();
        }
    }

    /// Zeroes `bytes`: with `constant` one at a time, and with `cache` too, between two flushes.
    #[inline]
    pub(crate) fn wipe(self, bytes: &mut [u8]) {
        if self.contains(Self::CONSTANT) {
            self.flush(bytes);
            for byte in &mut *bytes {
                // SAFETY: it is a valid reference.
                unsafe { std::ptr::write_volatile(byte, 0) };
            }
            self.flush(bytes);
        } else {
            bytes.fill(0);
            black_box(bytes);
        }
    }
}

fn memory_fence() {
    // SAFETY: SSE2 is part of x86-64.
    unsafe { _mm_mfence() };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_wipe_wipes() {
        for (_, mitigations) in Mitigations::NAMED {
            let mut bytes = [0xa5; 131];
            mitigations.wipe(&mut bytes);
            assert_eq!(bytes, [0; 131], "{mitigations}");
        }
    }
}
