//! Joins the lab to the runtime: [`Backends`] turns a suite's job into a process, and for an enclave
//! that process is a [worker](WorkerArgs).

mod launcher;
mod worker;

pub use launcher::Backends;
pub use worker::WorkerArgs;
