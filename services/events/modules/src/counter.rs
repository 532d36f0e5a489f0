//! Counts events and makes numbered ones, to try connections and updates with. Its numbers are
//! big-endian, of four bytes.

use alloc::vec::Vec;

use samovar_events_sdk::{Interface, Module, Outputs};

/// The most events that one call makes.
const BURST: u32 = 4096;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Counter {
    /// The events, requests and responses that it has taken.
    count: u32,
    /// Those of them that should have held the count so far, and did not.
    strays: u32,
    /// The numbered events that it has made.
    made: u32,
}

impl Module for Counter {
    const INTERFACE: Interface<Self> = Interface {
        inputs: &[
            ("__restore", |it, state, _| it.count = number(state).unwrap_or(it.count)),
            ("numbered", Self::take_numbered),
            ("count", |it, _, _| _ = it.step()),
        ],
        outputs: &["__transfer", "numbers", "total"],
        requests: &[("ask", |it, response, out| it.take_numbered(&reversed(response), out))],
        handlers: &[
            ("reverse", |_, bytes, _| reversed(bytes)),
            ("get_requests", |it, _, _| it.step().to_be_bytes().into()),
        ],
        entries: &[
            ("report", |it, _, _| it.count.to_be_bytes().into()),
            ("announce", |it, _, out| it.send_count("total", out)),
            ("__save", |it, _, out| it.send_count("__transfer", out)),
            ("strays", |it, _, _| it.strays.to_be_bytes().into()),
            ("make", |it, count, out| it.make("numbers", count, out)),
            ("make_requests", |it, count, out| it.make("ask", count, out)),
        ],
        ..Interface::NONE
    };
}

impl Counter {
    fn step(&mut self) -> u32 {
        self.count = self.count.wrapping_add(1);
        self.count
    }

    /// It passes the event on, so that counters can form a chain.
    fn take_numbered(&mut self, event: &[u8], out: &mut Outputs) {
        self.strays = self.strays.saturating_add((number(event) != Some(self.count)).into());
        self.step();
        out.send("numbers", event);
    }

    fn send_count(&self, output: &'static str, out: &mut Outputs) -> Vec<u8> {
        out.send(output, &self.count.to_be_bytes());
        Vec::new()
    }

    /// Makes so many, or with no argument one, and gives how many it has made in all.
    fn make(&mut self, name: &'static str, count: &[u8], out: &mut Outputs) -> Vec<u8> {
        for _ in 0..number(count).unwrap_or(1).min(BURST) {
            out.send(name, &self.made.to_be_bytes());
            self.made = self.made.wrapping_add(1);
        }
        self.made.to_be_bytes().into()
    }
}

fn number(bytes: &[u8]) -> Option<u32> {
    bytes.try_into().ok().map(u32::from_be_bytes)
}

fn reversed(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().rev().copied().collect()
}
