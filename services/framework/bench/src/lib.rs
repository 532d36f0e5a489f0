//! Starts and watches a service's server for a benchmark.

mod admin;
mod server;
mod variables;

pub use admin::{Admin, Metrics};
pub use server::Server;
pub use variables::{Sweeps, Variables};
