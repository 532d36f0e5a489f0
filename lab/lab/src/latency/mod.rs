//! Latency under a load that does not wait for replies.

mod open_loop;

pub use open_loop::OpenLoop;
pub use samovar_results::histogram::Latencies;

pub use crate::run::thread_cpu_time;
