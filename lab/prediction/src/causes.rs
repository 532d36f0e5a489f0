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
            Self::Unsplit => "other differences from Linux",
        }
    }

    /// What to do, as a command that goes on from "To save it,". `needs_lvi` says whether the
    /// hardware is open to load value injection.
    pub(crate) fn remedy(self, needs_lvi: bool) -> &'static str {
        match self {
            Self::Allocator => "reuse buffers, or choose an allocator with a cache for each thread",
            Self::CpuFeatures => "build with --cpu set to the servers' CPU",
            Self::StoreBypass => {
                "make hot loops compute several addresses before they store to any"
            }
            Self::SgxStd => "copy and lock less; `samovar profile` shows where",
            Self::Lvi if needs_lvi => {
                "move to an SGX2 server, which can run a build with --hardening none"
            }
            Self::Lvi => "build with --hardening none, as this hardware does not need it",
            Self::Transitions => {
                "buffer or batch the calls to the host; `samovar profile` shows them"
            }
            Self::Memory => "visit the data in order, or in parts of under 8 MiB",
            Self::Paging => "work on less data at a time, or get more enclave memory",
            Self::Leaves => "keep keys and reports, and do not ask for them again",
            Self::Unsplit => "start with `samovar profile`, which shows where the time goes",
        }
    }
}
