//! Which code does the work, and on how many threads. None of it depends on the data.

/// The implementation and the number of threads that work on a table. Every engine gives the same
/// result, apart from what holes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// The plain reference code handles one pair of records at a time, on one thread.
    Portable,
    /// AVX-512 or AVX2 code is used where the CPU and the record size allow, and the reference code
    /// otherwise.
    Fastest {
        /// The most threads to use at once, the caller's included. It uses fewer on a short table,
        /// if no more can be started, or without the feature `threads`.
        threads: usize,
    },
    /// This is `Fastest` without AVX-512, for tests and comparisons.
    Avx2 {
        /// The most threads to use at once.
        threads: usize,
    },
}

impl Engine {
    pub(crate) fn threads(self) -> usize {
        match self {
            Self::Portable => 1,
            Self::Fastest { threads } | Self::Avx2 { threads } => threads,
        }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::Fastest { threads: 1 }
    }
}
