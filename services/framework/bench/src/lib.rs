//! Starts and watches a service's server for a benchmark.

mod admin;

pub use admin::{Admin, Metrics};
