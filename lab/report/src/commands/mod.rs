//! The commands that read results, ready to be wired to a command line.

mod compare;
pub mod options;
mod report;
mod threshold;

pub use compare::CompareArgs;
pub use report::ReportArgs;
pub use threshold::hold_results;
