//! `samovar stream` and `samovar bench stream`, with real images, sockets and other TLS stacks.

mod bench;
mod certificates;
mod client;
mod lines;
mod other_clients;
pub mod server;
mod unruly;
mod variants;
