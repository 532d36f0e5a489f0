//! `samovar events` and `samovar bench events`, with real nodes, images, sockets and a browser.

mod app;
mod bench;
mod browser;
mod delivery;
mod descriptors;
mod home;
mod legacy;
mod mixed;
mod proxy;
mod steps;
#[path = "../support/mod.rs"]
mod support;
mod updates;

use std::path::PathBuf;

/// A file of the outside test data. Without it a test is skipped, which CI does not allow.
fn outside(name: &str) -> Option<PathBuf> {
    let path = support::in_repository("../shared/data").join(name);
    support::needs("../shared/data", path.exists()).then_some(path)
}
