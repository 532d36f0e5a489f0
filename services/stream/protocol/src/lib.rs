//! What the stream server, its host and its clients say to each other.
//!
//! A client sends lines inside TLS, and gets one [`Ack`] for each, in order. The host starts the
//! server with a [`Manifest`] and an [`Input`].

mod ack;
mod settings;

pub use ack::{Ack, Receipt, Status};
pub use settings::{LONGEST_LINE, Manifest, READY, Work};
