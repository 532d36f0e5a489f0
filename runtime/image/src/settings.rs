//! The choices that, with the ELF, fix MRENCLAVE.

use crate::{Error, PAGE, Size};

/// No CPU has more enclave memory, and every page is committed at load.
pub(crate) const LARGEST_ENCLAVE: u64 = 512 << 30;

const MOST_THREADS: u32 = 16_384;
const LARGEST_SSA_FRAME: u32 = 16;

/// How an ELF is laid out. Every field is part of MRENCLAVE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Bytes of heap, rounded up to whole pages.
    pub heap_size: u64,
    /// Bytes of stack for each thread, rounded up to whole pages.
    pub stack_size: u64,
    /// How many threads can exist at once, the main one included.
    pub threads: u32,
    /// Pages in which the CPU saves a thread's state. One holds everything up to AVX-512.
    pub ssa_frame_size: u32,
    /// Whether panics print, and a debugger may read the enclave. A debug image keeps no secret.
    pub debug: bool,
}

impl Default for Settings {
    /// Fortanix's sizes. Its thread count is the machine's, which would make MRENCLAVE so too.
    fn default() -> Self {
        Self {
            heap_size: 32 << 20,
            stack_size: 128 << 10,
            threads: 16,
            ssa_frame_size: 1,
            debug: false,
        }
    }
}

impl Settings {
    /// The heap and all stacks: nearly all that loading commits.
    pub fn memory(&self) -> u64 {
        self.heap_size.saturating_add(self.stack_size.saturating_mul(self.threads.into()))
    }

    /// These settings in whole pages, if an enclave could have them.
    pub fn checked(self) -> Result<Self, Error> {
        let pages = |what: &str, size: u64| match size {
            1..=LARGEST_ENCLAVE => Ok(size.next_multiple_of(PAGE)),
            _ => Err(Error::Settings(format!(
                "a {what} of {} is not possible; give {what}-size between {} and {}",
                Size(size),
                Size(PAGE),
                Size(LARGEST_ENCLAVE)
            ))),
        };
        let count = |what: &str, count: u32, most: u32| match count {
            1.. if count <= most => Ok(count),
            _ => Err(Error::Settings(format!("{what} cannot be {count}; give 1 to {most}"))),
        };
        Ok(Self {
            heap_size: pages("heap", self.heap_size)?,
            stack_size: pages("stack", self.stack_size)?,
            threads: count("threads", self.threads, MOST_THREADS)?,
            ssa_frame_size: count("ssaframesize", self.ssa_frame_size, LARGEST_SSA_FRAME)?,
            debug: self.debug,
        })
    }
}
