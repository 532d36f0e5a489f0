//! Latency under a load that does not wait for replies.

mod histogram;
mod open_loop;

pub use histogram::Latencies;
pub(crate) use histogram::{PERCENTILES, is_percentile};
pub use open_loop::OpenLoop;

pub use crate::run::thread_cpu_time;
