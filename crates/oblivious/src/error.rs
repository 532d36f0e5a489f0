//! Buffers that do not make a table.

use core::fmt;

use crate::network::MOST_RECORDS;

/// The error for buffers or lengths that do not fit one another, or do not fit the heap. The call
/// that returns it has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapeError(pub(crate) Mismatch);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mismatch {
    Records {
        keys: usize,
        record_size: usize,
        bytes: usize,
    },
    Tiles {
        words: usize,
        record_size: usize,
    },
    TooLong(usize),
    Runs {
        len: usize,
    },
    #[cfg(feature = "alloc")]
    Network {
        network: usize,
        len: usize,
    },
    #[cfg(feature = "alloc")]
    OutOfMemory(usize),
}

impl fmt::Display for ShapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Mismatch::Records { keys, record_size, bytes } => write!(
                f,
                "{keys} keys need {keys} records of {record_size} bytes, but got {bytes} bytes"
            ),
            Mismatch::Tiles { words, record_size } => write!(
                f,
                "{words} words are not whole tiles of {record_size}-byte records; use a size that \
                 16 divides, and a multiple of `Tiles::words`"
            ),
            Mismatch::TooLong(len) => {
                write!(f, "a table has at most {MOST_RECORDS} records, not {len}")
            }
            Mismatch::Runs { len } => write!(f, "the runs do not make up the length, {len}"),
            #[cfg(feature = "alloc")]
            Mismatch::Network { network, len } => {
                write!(f, "the network is for {network} records, but the table has {len}")
            }
            #[cfg(feature = "alloc")]
            Mismatch::OutOfMemory(len) => {
                write!(f, "the heap is too small for a network of {len} records")
            }
        }
    }
}

impl core::error::Error for ShapeError {}
