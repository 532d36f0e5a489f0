//! User memory: the only memory that an enclave may point the host at.
//!
//! Blocks come in powers of two and are kept for reuse, never unmapped. So serving `alloc` and
//! `free` allocates nothing once a size has been seen, and an enclave that frees a buffer while
//! another of its threads reads into it harms only itself.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, ptr, slice};

use super::Violation;
use crate::os::Mapping;

const SMALLEST_BLOCK: u64 = 64;

/// Smaller blocks are cut from mappings of this size.
const SLAB: u64 = 16 << 10;

pub(crate) struct UserMemory(Mutex<Blocks>);

struct Blocks {
    by_address: BTreeMap<u64, Block>,
    /// The addresses of unused blocks, by the logarithm of their size.
    unused: [Vec<u64>; 64],
}

struct Block {
    class: usize,
    /// The bytes that were asked for; 0 while it is unused.
    len: u64,
}

/// A range that lay within one allocation when it was checked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UserSlice {
    address: u64,
    len: usize,
}

impl UserMemory {
    pub fn new() -> Self {
        Self(Mutex::new(Blocks { by_address: BTreeMap::new(), unused: [const { Vec::new() }; 64] }))
    }

    pub fn alloc(&self, len: u64, alignment: u64) -> io::Result<UserSlice> {
        let size = len.max(alignment).max(SMALLEST_BLOCK).checked_next_power_of_two();
        let size = size
            .filter(|_| len > 0 && alignment.is_power_of_two())
            .ok_or(io::ErrorKind::InvalidInput)?;
        let class = size.ilog2() as usize;
        let mut blocks = self.lock();
        if blocks.unused[class].is_empty() {
            blocks.grow(size, class)?;
        }
        let address = blocks.unused[class].pop().expect("it just grew");
        blocks.by_address.insert(address, Block { class, len });
        Ok(UserSlice { address, len: len.try_into().expect("it was mapped") })
    }

    /// A new allocation of so many words, all zero, which both sides may use at any time.
    pub fn words(&self, count: u64) -> io::Result<&'static [AtomicU64]> {
        let block = self.alloc(count * 8, 8)?;
        block.with(|bytes| bytes.fill(0));
        // SAFETY: the block is aligned and is never unmapped, and any bits are valid in an atomic.
        Ok(unsafe { slice::from_raw_parts(block.address as *const AtomicU64, block.len / 8) })
    }

    /// A new allocation that holds `bytes`, as the two words of the ABI's `ByteBuffer`.
    pub fn byte_buffer(&self, bytes: &[u8]) -> io::Result<[u8; 16]> {
        let mut words = [0; 16];
        if !bytes.is_empty() {
            let copy = self.alloc(bytes.len() as u64, 1)?;
            copy.write(bytes);
            words[..8].copy_from_slice(&copy.address.to_le_bytes());
            words[8..].copy_from_slice(&bytes.len().to_le_bytes());
        }
        Ok(words)
    }

    /// The alignment is not compared: `std` allocates with 8 and frees with 1.
    pub fn free(&self, address: u64, len: u64) -> Result<(), Violation> {
        if len == 0 {
            return Ok(());
        }
        let blocks = &mut *self.lock();
        let block = blocks.by_address.get_mut(&address).filter(|block| block.len == len);
        let block = block.ok_or(Violation::NotAllocated { address, len })?;
        block.len = 0;
        blocks.unused[block.class].push(address);
        Ok(())
    }

    /// Checks a pointer and a length from the enclave.
    pub fn slice(&self, address: u64, len: u64) -> Result<UserSlice, Violation> {
        if len == 0 {
            return Ok(UserSlice { address: ptr::dangling::<u8>() as u64, len: 0 });
        }
        let blocks = self.lock();
        let block = blocks.by_address.range(..=address).next_back();
        let room = block.and_then(|(start, block)| block.len.checked_sub(address - start));
        match (room, usize::try_from(len)) {
            (Some(room), Ok(checked)) if len <= room => Ok(UserSlice { address, len: checked }),
            _ => Err(Violation::NotAllocated { address, len }),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Blocks> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Blocks {
    fn grow(&mut self, size: u64, class: usize) -> io::Result<()> {
        let slab = Mapping::data(size.max(SLAB))?;
        for address in slab.addresses().step_by(size.try_into().expect("it was mapped")) {
            self.by_address.insert(address, Block { class, len: 0 });
            self.unused[class].push(address);
        }
        Ok(())
    }
}

impl UserSlice {
    pub fn address(self) -> u64 {
        self.address
    }

    pub fn len(self) -> usize {
        self.len
    }

    /// Lends the bytes to `work`. They may be changed meanwhile by an enclave that races with its
    /// own usercall, so `work` must not rest its safety on their value.
    pub fn with<T>(self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: the range is in a mapping that is never unmapped and holds no Rust object, and
        // no caller nests two loans. Two threads get the same bytes only if the enclave passes
        // one buffer to both; callers only copy bytes, so it then spoils just its own data.
        work(unsafe { slice::from_raw_parts_mut(self.address as *mut u8, self.len) })
    }

    /// Overwrites the start with `bytes`.
    pub fn write(self, bytes: &[u8]) {
        self.with(|buffer| buffer[..bytes.len()].copy_from_slice(bytes));
    }

    /// A private copy, safe to parse.
    pub fn to_vec(self) -> Vec<u8> {
        self.with(|buffer| buffer.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_passes_exactly_when_it_is_inside_a_live_allocation() {
        let (memory, mut random) = (UserMemory::new(), fastrand::Rng::with_seed(3));
        let (mut live, mut seen) = (Vec::<(u64, u64)>::new(), Vec::new());
        for _ in 0..5000 {
            if live.is_empty() || random.bool() {
                let (len, alignment) =
                    (random.u64(1..40_000) >> random.u32(..12) | 1, 1 << random.u32(..16));
                let address = memory.alloc(len, alignment).unwrap().address();
                assert_eq!(address % alignment, 0);
                assert!(live.iter().all(|(at, n)| at + n <= address || address + len <= *at));
                live.push((address, len));
                seen.push((address, len));
            } else {
                let (address, len) = live.swap_remove(random.usize(..live.len()));
                assert!(memory.free(address, len + 1).is_err());
                assert!(memory.free(address, len).is_ok());
                assert!(memory.free(address, len).is_err(), "a double free");
            }
            let (near, len) = seen[random.usize(..seen.len())];
            let (start, len) = (near - 1 + random.u64(..3), (len + 1 - random.u64(..3)).max(1));
            let inside = live.iter().any(|(at, n)| *at <= start && start + len <= at + n);
            assert_eq!(memory.slice(start, len).is_ok(), inside);
            assert!(memory.slice(start, u64::MAX).is_err());
        }
    }

    #[test]
    fn impossible_allocations_are_errors() {
        for (len, alignment) in [(0, 8), (8, 0), (8, 3), (u64::MAX, 8), (1 << 63, 8), (1 << 60, 8)]
        {
            assert!(UserMemory::new().alloc(len, alignment).is_err(), "{len} {alignment}");
        }
    }
}
