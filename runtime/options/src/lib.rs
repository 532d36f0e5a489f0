//! The command-line options that the tools and the services share.

mod place;
pub mod policy;

pub use place::{CostOption, Where};
pub use policy::PolicyOptions;
