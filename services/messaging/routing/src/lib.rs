//! All of a messaging epoch that handles secrets, with no I/O and no encryption.
//!
//! A [`Shape`] holds a cluster's public parameters. Clients write an [`Upload`] and read a
//! [`Mailbox`]. Each server has a [`Node`], which turns the former into the latter in a few rounds.
//! `docs/internals/routing.md` gives the rounds, what is public, and proofs of the bounds.

mod address;
mod backlog;
mod buffers;
mod error;
mod keys;
mod layout;
mod node;
mod parameters;
mod plan;
mod rounds;
mod shape;
mod steps;
mod wiped;

pub use backlog::Backlog;
pub use error::Error;
pub use layout::{GrantReply, GrantRequest, LayoutError, Mailbox, Token, Upload};
pub use node::Node;
pub use parameters::{Limits, Parameters, Roles, ShapeError};
pub use plan::Census;
pub use shape::{Shape, UserId};
pub use wiped::Wiped;
