//! The messenger as people run it: real images, processes, sockets and files.

#[path = "../support/mod.rs"]
mod support;

mod bench;
mod cluster;
mod namespaces;
mod operators;
mod projection;
mod users;
