//! The messenger as people run it: real images, processes, sockets and files.

mod bench;
pub mod cluster;
mod namespaces;
mod operators;
mod projection;
mod trust;
mod users;
