//! The lab's commands, ready to be wired to a command line.

mod arguments;
mod bench;
mod command;
mod compare;
mod report;
mod selection;
mod selftest;

pub use arguments::BenchArgs;
pub use bench::Bench;
pub use compare::CompareArgs;
pub use report::ReportArgs;
