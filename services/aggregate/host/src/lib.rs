//! The untrusted side of private running totals: the commands of `samovar aggregate`, and reading
//! a column of a user's file.

mod column;
mod commands;
mod secrets;
mod totals;

pub use column::{Column, Source};
pub use commands::Command;
pub use secrets::{fresh_secret, fresh_total};
use totals::{Answers, describe};
