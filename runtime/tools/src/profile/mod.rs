//! Answers "why is my enclave slow" from a record of its exits.
//!
//! Counts, bytes, waits and peaks are measured. What transitions would cost is modelled: the count
//! of exits times the cost model's round trip. Names of fields and columns say which is which.

mod advice;
mod flame;
mod stacks;
mod summary;
mod table;

pub use advice::Advice;
pub use summary::{Exits, Memory, Profile};
