//! The messenger as people run it: real images, processes, sockets and files.

mod agent;
mod bench;
pub mod cluster;
mod namespaces;
mod operators;
mod profiles;
mod projection;
mod relays;
mod screen;
mod traffic;
mod trust;
mod users;
