//! Limits, soaks, full disks, kills and stored formats, with real images, processes and files.
#![allow(dead_code, reason = "it uses a part of each service's helpers")]

#[path = "../aggregate/server.rs"]
mod aggregate;
#[path = "../events/app.rs"]
mod events;
#[path = "../messaging/cluster.rs"]
mod messaging;
#[path = "../stream/server.rs"]
mod stream;
#[path = "../support/mod.rs"]
mod support;

mod cap;
mod disk;
mod setups;
mod usage;

mod crowds;
mod file_limits;
mod formats;
mod full_disks;
mod kills;
mod server_limits;
mod soaks;
