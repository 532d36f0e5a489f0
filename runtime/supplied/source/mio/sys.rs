//! mio's platform layer, on the selector of Samovar's `std`.

use std::io;
use std::os::fortanix_sgx::samovar;
use std::time::Duration;

pub use samovar::Event;

use crate::Token;

pub type Events = Vec<Event>;

#[derive(Debug)]
pub struct Selector(pub(crate) samovar::Selector);

impl Selector {
    pub fn new() -> io::Result<Self> {
        samovar::Selector::new().map(Self)
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self(self.0.clone()))
    }

    pub fn select(&self, events: &mut Events, timeout: Option<Duration>) -> io::Result<()> {
        self.0.select(events, timeout);
        Ok(())
    }

    /// mio 0.8 asks this to forbid a second waker. Here any number work.
    pub fn register_waker(&self) -> bool {
        false
    }
}

#[derive(Debug)]
pub struct Waker(samovar::Selector, Token);

impl Waker {
    pub fn new(selector: &Selector, token: Token) -> io::Result<Self> {
        Ok(Self(selector.0.clone(), token))
    }

    pub fn wake(&self) -> io::Result<()> {
        self.0.wake(self.1.into());
        Ok(())
    }
}

pub mod event {
    use std::fmt;

    use super::{Event, Token};

    pub fn token(event: &Event) -> Token {
        Token(event.token)
    }

    pub fn is_readable(event: &Event) -> bool {
        event.is_readable
    }

    pub fn is_writable(event: &Event) -> bool {
        event.is_writable
    }

    pub fn is_read_closed(event: &Event) -> bool {
        event.is_read_closed
    }

    /// mio promises these only as hints. A failure shows as readiness, and then as an error.
    pub fn never(_: &Event) -> bool {
        false
    }

    pub use self::{
        never as is_aio, never as is_error, never as is_lio, never as is_priority,
        never as is_write_closed,
    };

    pub fn debug_details(f: &mut fmt::Formatter<'_>, event: &Event) -> fmt::Result {
        write!(f, "{:?}", event)
    }
}
