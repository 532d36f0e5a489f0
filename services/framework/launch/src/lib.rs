//! Runs a service on any back end, with its reactor and its deployment.
//!
//! A service's `serve` command flattens [`ServeOptions`] into its arguments, describes the service
//! in a [`Launch`], and calls [`Launch::run`]. The command line gives it the [`Program`].

mod deployed;
mod here;
mod launch;
mod options;
mod program;
mod protection;
mod supervised;
mod supervisor;
mod upgrade;
mod upgrade_key;

pub use launch::Launch;
pub use options::{ListenOptions, ServeOptions, is_loopback};
pub use program::Program;
pub use protection::{HardeningOption, Place};
pub use samovar_reactor::{Announce, Ready};
pub use supervised::{Supervised, SupervisedOption};
pub use supervisor::{News, Supervisor};
pub use upgrade::{HandOverArgs, UpgradeOptions};
pub use upgrade_key::{UPGRADE_KEY_FILE, upgrade_key};
