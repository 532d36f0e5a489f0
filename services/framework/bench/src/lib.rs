//! Starts and watches a service's server for a benchmark.

mod admin;
mod server;

pub use admin::{Admin, Metrics};
pub use server::Server;
