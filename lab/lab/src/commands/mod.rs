//! `bench` and its subcommands, ready to be wired to a command line.

mod arguments;
mod bench;
mod command;
mod selection;
mod selftest;

pub use arguments::BenchArgs;
pub use bench::Bench;
