//! The untrusted side of private statistics: the commands of `samovar aggregate`, and reading a
//! user's file.

mod column;
mod commands;
mod dates;
mod ledger;
mod secrets;
mod sheet;
mod totals;

pub use column::{Columns, Reading, Source};
pub use commands::Command;
pub use secrets::{fresh_secret, fresh_total};
use totals::{Answers, describe};
