//! A client that checks every reply, and holds any number of connections on one thread.
//!
//! [`Clients::connect`] finishes every handshake before [`Clients::run`] sends the first message,
//! so the two are timed apart.

mod connecting;
mod link;
mod pacer;
mod report;
mod running;
mod sender;
mod trust;

use std::time::Duration;

pub use connecting::{Clients, Target};
pub use report::Report;
pub use running::Load;
pub use trust::Trust;

/// How often a waiting client asks whether it should go on.
const INTERRUPT_POLL: Duration = Duration::from_millis(100);

/// Asked now and then; its error ends the work.
pub type Interrupt<'a> = &'a dyn Fn() -> samovar_command::Result<()>;
