//! Runs a service on any back end, with its reactor and its deployment.
//!
//! A service's `serve` command flattens [`ServeOptions`] into its arguments, describes the service
//! in a [`Launch`], and calls [`Launch::run`]. The command line gives it the [`Program`].

mod deployed;
mod here;
mod launch;
mod options;
mod program;
mod supervised;
mod supervisor;
mod upgrade;

pub use launch::Launch;
pub use options::{ListenOptions, Place, ServeOptions};
pub use program::Program;
pub use samovar_reactor::{Announce, Ready};
pub use supervised::{Supervised, SupervisedOption};
pub use supervisor::{News, Supervisor};
pub use upgrade::{HandOverArgs, UpgradeOptions};
