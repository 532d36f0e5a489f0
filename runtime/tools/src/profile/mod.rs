//! Answers "why is my enclave slow" from samples of its processor time and a record of its exits.
//!
//! Times, counts, bytes, waits and peaks are measured. What transitions would cost is modelled: the
//! count of exits times the cost model's round trip. Names of fields and columns say which is which.

mod advice;
mod flame;
mod instructions;
mod speedscope;
mod stacks;
mod summary;
mod table;
mod time;

pub use advice::Advice;
pub use summary::{Exits, Memory, Profile};
pub use time::{Spent, Time};
