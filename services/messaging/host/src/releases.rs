//! The measurements that releases of Samovar give the messaging server.
//!
//! A measurement depends on the heap and the threads. This release's is computed from its program.
//! An earlier release's program is not at hand, so a file lists its measurements for one thread and
//! each heap of up to [`LARGEST_LISTED`]. `samovar messaging measurements` prints such a list.

use samovar_attest::Digest;
use samovar_command::{Result, print};
use samovar_launch::{Launch, Program};

const EARLIER: [&str; 1] = [include_str!("../releases/0.1.0.txt")];

const SMALLEST_LISTED: u64 = 48 << 20;
const LARGEST_LISTED: u64 = 1 << 30;

/// Whether an earlier release is known to have this measurement.
pub(crate) fn is_earlier(measurement: Digest) -> bool {
    let digits = measurement.to_string();
    EARLIER.iter().flat_map(|list| list.lines()).any(|line| line == digits)
}

/// Prints the list by which later releases will know this one.
pub(crate) fn list(program: Program) -> Result<()> {
    let mut heaps = (SMALLEST_LISTED..=LARGEST_LISTED).step_by(1 << 20);
    heaps.try_for_each(|heap| Launch::new(program, heap).mrenclave().map(print))
}
