//! The interface of every service. All of it is trusted code.
//!
//! A [`Service`] does no I/O. It is told of each [`Event`], and asks for things through its
//! [`Outbox`]. Adapters wrap it, each for one [`Kind`] of connection or for storage:
//!
//! ```
//! use samovar_service::{Event, Failure, Kind, Lines, Outbox, Runtime, Service, Time, Tls};
//!
//! const CLIENTS: Kind = Kind(0);
//!
//! struct Echo;
//!
//! impl Service for Echo {
//!     fn on(&mut self, _now: Time, event: Event<'_>, out: &mut Outbox) {
//!         match event {
//!             Event::Started => out.listen(CLIENTS, "127.0.0.1:0"),
//!             Event::Listening { port, .. } => out.ready(&format!("listening on port {port}")),
//!             Event::Data { connection, bytes } => {
//!                 out.send(connection, bytes);
//!                 out.send(connection, b"\n");
//!             }
//!             _ => {}
//!         }
//!     }
//! }
//!
//! pub fn core(mut runtime: Runtime) -> Result<(), Failure> {
//!     let credentials = runtime.credentials(&["localhost"])?;
//!     runtime.serve(|_thread| {
//!         Tls::attested(Lines::new(Echo, CLIENTS, 1024), CLIENTS, &credentials, None)
//!     })
//! }
//! ```

mod adapters;
mod driver;
mod outbox;
mod program;
mod runtime;
mod upgrade;

pub use adapters::{Frames, Lines, Relay, Relayed, Sealed, Tls};
pub use driver::Driver;
pub use outbox::{Outbox, Sink};
pub use runtime::{Core, HostClock, Hosts, Runtime, run};
pub use samovar_abi::batch::{
    Action, Connection, Event, Kind, LARGEST_RECORD, Level, Reason, Standing, Ticket, Time,
};

/// Why a service cannot go on, in words for its operator.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A state machine. Each thread has its own, with its own connections and timers.
///
/// Whatever the host does, events keep their order: `Started` is first, a connection's data lies
/// between its `Opened` and its one `Closed`, and storage answers only what was asked. Their
/// content and the time are the host's word, unless an adapter authenticates them.
pub trait Service {
    /// Handles one event. `now` is the same for all events of a batch.
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox);
}

impl<S: Service + ?Sized> Service for Box<S> {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        (**self).on(now, event, out);
    }
}

/// Random bytes: in an enclave from the CPU, without the host.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    fill_random(&mut bytes);
    bytes
}

/// Fills `bytes` from the same generator as [`random`].
pub fn fill_random(bytes: &mut [u8]) {
    graviola::random::fill(bytes).expect("the CPU's generator works");
}
