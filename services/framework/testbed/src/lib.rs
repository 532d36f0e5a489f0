//! An in-memory reactor for tests. It runs any number of services on the real [`Driver`], with a
//! clock of its own, and delays, splits, drops and crashes as its seed decides.
//!
//! ```
//! # use samovar_service::{Event, Kind, Outbox, Service, Time};
//! # use samovar_testbed::{Faults, Testbed};
//! # use std::time::Duration;
//! struct Echo;
//! impl Service for Echo {
//!     fn on(&mut self, _: Time, event: Event<'_>, out: &mut Outbox) {
//!         match event {
//!             Event::Started => out.listen(Kind(0), "echo:7"),
//!             Event::Data { connection, bytes } => out.send(connection, bytes),
//!             _ => {}
//!         }
//!     }
//! }
//!
//! let mut bed = Testbed::new(1, Faults::UNEVEN);
//! bed.add(|| Echo);
//! let client = bed.connect("echo:7");
//! bed.send(client, b"hello");
//! bed.run_for(Duration::from_secs(1));
//! assert_eq!(bed.received(client), b"hello");
//! ```
//!
//! An address is any text, and matches only itself. The same seed gives the same run, as long as
//! the services do nothing by chance.
//!
//! [`Driver`]: samovar_service::Driver

mod disk;
mod faults;
mod network;
mod node;

use std::collections::BTreeMap;
use std::time::Duration;

use samovar_service::{Kind, Service, Time};

pub use disk::Files;
pub use faults::Faults;
pub use network::Client;
use network::{End, Segment};
use node::Machine;
pub use node::{Node, Observed};

/// A cluster, its network and its clock.
pub struct Testbed {
    /// What goes wrong from now on.
    pub faults: Faults,
    rng: fastrand::Rng,
    now: Time,
    agenda: BTreeMap<(Time, u64), Happening>,
    scheduled: u64,
    machines: Vec<Machine>,
    listeners: BTreeMap<String, (Node, Kind)>,
    ends: Vec<End>,
}

enum Happening {
    /// A node gets a batch, if it has events or a timer is due.
    Turn(Node),
    Commit(Node),
    Restart(Node),
    Arrival(usize, Segment),
    HandshakeTimeout(usize),
}

impl Testbed {
    /// When every testbed's clock starts: early in 2027.
    pub const START: Time = Time(1_800_000_000_000_000_000);

    /// An empty one.
    pub fn new(seed: u64, faults: Faults) -> Self {
        Self {
            faults,
            rng: fastrand::Rng::with_seed(seed),
            now: Self::START,
            agenda: BTreeMap::new(),
            scheduled: 0,
            machines: Vec::new(),
            listeners: BTreeMap::new(),
            ends: Vec::new(),
        }
    }

    /// Starts a node with an empty disk. `make` is called again at each restart.
    pub fn add<S: Service + 'static>(&mut self, make: impl Fn() -> S + 'static) -> Node {
        self.machines.push(Machine::new(Box::new(move || Box::new(make()))));
        let node = Node(self.machines.len() - 1);
        self.restart(node);
        node
    }

    /// Its clock.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Lets that much time pass.
    pub fn run_for(&mut self, span: Duration) {
        self.run_until(span, |_| false);
    }

    /// Runs until `done`, or for `longest`, and returns whether it is done.
    pub fn run_until(
        &mut self,
        longest: Duration,
        mut done: impl FnMut(&mut Self) -> bool,
    ) -> bool {
        let end = self.now + longest;
        while !done(self) {
            let Some(next) = self.agenda.first_entry().filter(|it| it.key().0 <= end) else {
                self.now = end;
                return false;
            };
            self.now = next.key().0;
            match next.remove() {
                Happening::Turn(node) => self.turn(node),
                Happening::Commit(node) => self.commit(node),
                Happening::Restart(node) if !self.is_running(node) => self.restart(node),
                Happening::Restart(_) => {}
                Happening::Arrival(end, segment) => self.arrive(end, segment),
                Happening::HandshakeTimeout(end) => self.time_out(end),
            }
        }
        true
    }

    fn schedule(&mut self, at: Time, happening: Happening) {
        self.scheduled += 1;
        self.agenda.insert((at.max(self.now), self.scheduled), happening);
    }

    fn chance(&mut self, probability: f64) -> bool {
        probability > 0.0 && self.rng.f64() < probability
    }

    /// When something that starts now is over.
    fn after_delay(&mut self) -> Time {
        let delay = self.faults.delay;
        self.now + if delay.is_zero() { delay } else { delay.mul_f64(self.rng.f64()) }
    }
}
