//! `samovar events` and `samovar bench events`, with real nodes, images, sockets and a browser.

pub mod app;
mod bench;
mod browser;
mod delivery;
mod descriptors;
mod home;
mod legacy;
mod mixed;
mod page;
mod proxy;
mod recovery;
mod steps;
mod tutorial;
mod updates;
