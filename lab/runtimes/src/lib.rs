//! Variants as data: a [`Recipe`] says how to build, start, probe and stop a server.
//!
//! The [`Catalogue`] holds the shipped recipes and the user's. One is built in a [`Workshop`], a
//! temporary folder with a copy of the Java sources, and started as an [`Instance`].

mod catalogue;
mod instance;
mod recipe;
mod workshop;

pub use catalogue::Catalogue;
pub use instance::{Instance, Start};
pub use recipe::{Commands, Kind, Recipe};
pub use workshop::{Workshop, missing};

/// Each file's path under `java/`, and its text.
const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
