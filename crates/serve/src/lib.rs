//! Runs a service on any back end, with its reactor and its deployment.
//!
//! A service's `serve` command flattens [`ServeOptions`] into its arguments, describes the service
//! in a [`Launch`], and calls [`Launch::run`]. The command line gives it the [`Program`].

mod admin;
mod deployed;
mod here;
mod launch;
mod options;
mod supervised;
mod upgrade;

pub use admin::{Admin, Metrics};
pub use launch::{Launch, Program};
pub use options::{CostOption, ListenOptions, Place, ServeOptions};
pub use supervised::{Supervised, SupervisedOption};
pub use upgrade::{HandOverArgs, UpgradeOptions};
