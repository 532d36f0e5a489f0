//! What a machine can do with enclaves, and what to do about what it lacks.
//!
//! [`Machine`] is plain data, so that one can be recorded and judged elsewhere.

mod findings;
mod machine;
mod probe;
pub(crate) mod self_test;
pub(crate) mod trial;

pub use findings::{Finding, Needed, Status, can_run, examine};
pub use machine::{Access, Cpu, Kernel, Machine, Node, Sgx, Toolchain};
