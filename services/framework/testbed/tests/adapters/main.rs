//! The driver and the adapters, under the testbed's faults.

mod driver;
mod framing;
mod relay;
mod sealed;
mod tls;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use samovar_service::{Event, Kind, Outbox, Service, Time};

const KIND: Kind = Kind(5);
const ADDRESS: &str = "server:1";
const A_WHILE: Duration = Duration::from_secs(5);

/// A service made of a closure.
struct With<F>(F);

fn service<F: FnMut(Time, Event, &mut Outbox)>(on: F) -> With<F> {
    With(on)
}

impl<F: FnMut(Time, Event, &mut Outbox)> Service for With<F> {
    fn on(&mut self, now: Time, event: Event<'_>, out: &mut Outbox) {
        self.0(now, event, out);
    }
}

/// What a test and its services share.
type Shared<T> = Rc<RefCell<T>>;

/// Listens, and answers each `Data` with the same in brackets, and `Oversized` with `!`.
fn brackets() -> impl Service {
    service(|_, event, out| match event {
        Event::Started => out.listen(KIND, ADDRESS),
        Event::Data { connection, bytes: b"quit" } => out.close(connection),
        Event::Data { connection, bytes } => out.send(connection, &[b"[", bytes, b"]"].concat()),
        Event::Oversized { connection } => out.send(connection, b"!"),
        _ => {}
    })
}
