//! Building, signing, running and profiling a user's enclave.

mod boundary;
mod cargo;
mod fidelity;
mod images;
mod profile;
mod run;
mod separation;
mod services;
mod std_suites;
