//! The command-line options that the tools and the services share.

mod hardware;
mod place;
pub mod policy;

pub use hardware::HardwareOptions;
pub use place::{CostOption, Where};
pub use policy::{PolicyOptions, TcbOptions};
