//! What can slow a program in an enclave, and what to do about each.

/// One cause of a slowdown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`name` says what each is")]
pub enum Cause {
    Allocator,
    CpuFeatures,
    StoreBypass,
    SgxStd,
    Lvi,
    Transitions,
    Memory,
    Paging,
    Leaves,
    /// Whatever makes the simulator slower and was not split further.
    Unsplit,
}

impl Cause {
    /// Its name in results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Allocator => "the allocator",
            Self::CpuFeatures => "CPU features fixed at compile time",
            Self::StoreBypass => "the store-bypass mitigation",
            Self::SgxStd => "the SGX std",
            Self::Lvi => "LVI hardening",
            Self::Transitions => "transitions",
            Self::Memory => "random memory access",
            Self::Paging => "paging",
            Self::Leaves => "EREPORT and EGETKEY",
            Self::Unsplit => "other differences that the simulator shows",
        }
    }

    /// `needs_lvi` says whether the hardware is open to load value injection.
    pub(crate) fn remedy(self, needs_lvi: bool) -> &'static str {
        match self {
            Self::Allocator => {
                "Reuse buffers, or choose an allocator with a cache for each thread."
            }
            Self::CpuFeatures => {
                "Build with --cpu set to the servers' CPU, so that libraries use its instructions."
            }
            Self::StoreBypass => {
                "Unroll hot loops, so that they compute several addresses before they store to any."
            }
            Self::SgxStd => {
                "Run `samovar profile` to see whether it is memcpy, locks or thread-locals."
            }
            Self::Lvi if needs_lvi => {
                "This hardware needs it; an SGX2 server can run a build with --hardening none."
            }
            Self::Lvi => {
                "Build with --hardening none, as this hardware is not open to load value injection."
            }
            Self::Transitions => {
                "Buffer reads and writes; `samovar profile` names the functions that exit."
            }
            Self::Memory => {
                "Partition the data so that each step touches less than 8 MiB, or visit it in order."
            }
            Self::Paging => {
                "Work on less data at a time, or use a machine with more enclave memory."
            }
            Self::Leaves => "Keep keys and reports, and do not ask for them again.",
            Self::Unsplit => "Run `samovar profile` to see where the time goes.",
        }
    }
}
