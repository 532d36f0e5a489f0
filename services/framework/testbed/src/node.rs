//! A service with its disk, and the host's side of its batches.

use std::collections::BTreeMap;
use std::time::Duration;

use samovar_abi::batch::Batch;
use samovar_service::{Action, Connection, Driver, Event, Service, Standing, Time};

use crate::disk::{Disk, Files};
use crate::network::Segment;
use crate::{Happening, Testbed};

/// One machine of a testbed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(pub(crate) usize);

/// What a node's host has seen, over all of its restarts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    /// Every action in order, with the length of its data in place of the data.
    pub actions: Vec<String>,
    /// Each entry's message and fields.
    pub log: Vec<String>,
    /// Counters and gauges.
    pub metrics: BTreeMap<String, u64>,
    /// Whether it would pass a health check.
    pub is_ready: bool,
    /// Why it last failed, if it has.
    pub failure: Option<String>,
}

pub(crate) struct Machine {
    make: Box<dyn Fn() -> Box<dyn Service>>,
    driver: Option<Driver<Box<dyn Service>>>,
    events: Batch,
    wake: Option<Time>,
    disk: Disk,
    observed: Observed,
    pub ends: BTreeMap<Connection, usize>,
    pub accepted: u64,
    pub is_cut_off: bool,
}

impl Machine {
    pub fn new(make: Box<dyn Fn() -> Box<dyn Service>>) -> Self {
        Self {
            make,
            driver: None,
            events: Batch::default(),
            wake: None,
            disk: Disk::default(),
            observed: Observed::default(),
            ends: BTreeMap::new(),
            accepted: 0,
            is_cut_off: false,
        }
    }
}

impl Testbed {
    /// Whether it has started and has not crashed, failed or stopped.
    pub fn is_running(&self, node: Node) -> bool {
        self.machines[node.0].driver.is_some()
    }

    /// What its host has seen.
    pub fn observed(&mut self, node: Node) -> &mut Observed {
        &mut self.machines[node.0].observed
    }

    /// Its durable files, which a test may read, alter or roll back.
    pub fn files(&mut self, node: Node) -> &mut Files {
        &mut self.machines[node.0].disk.durable
    }

    /// Tells it to stop, as SIGTERM does.
    pub fn stop(&mut self, node: Node) {
        self.tell(node, Event::Stop);
    }

    /// Kills it. Its connections break, and it loses some of the writes that were not durable.
    pub fn crash(&mut self, node: Node) {
        let machine = &mut self.machines[node.0];
        (machine.driver, machine.observed.is_ready) = (None, false);
        machine.events.clear();
        machine.disk.crash(&mut self.rng);
        self.listeners.retain(|_, (listener, _)| *listener != node);
        for end in std::mem::take(&mut self.machines[node.0].ends).into_values() {
            self.hang_up(end, Segment::Reset);
        }
    }

    /// Starts it afresh on its disk, after killing it if it runs.
    pub fn restart(&mut self, node: Node) {
        self.crash(node);
        let machine = &mut self.machines[node.0];
        (machine.driver, machine.wake) = (Some(Driver::new((machine.make)())), Some(Time(0)));
        self.turn(node);
    }

    /// Gives a node any event at all, as a hostile host might.
    pub fn tell(&mut self, node: Node, event: Event) {
        let machine = &mut self.machines[node.0];
        if machine.driver.is_some() {
            let is_first = machine.events.as_bytes().is_empty();
            event.write(&mut machine.events);
            if is_first {
                self.schedule(self.now, Happening::Turn(node));
            }
        }
    }

    pub(crate) fn turn(&mut self, node: Node) {
        let (now, machine) = (self.now, &mut self.machines[node.0]);
        let is_due =
            !machine.events.as_bytes().is_empty() || machine.wake.is_some_and(|it| it <= now);
        let Some(driver) = machine.driver.as_mut().filter(|_| is_due) else { return };
        let reply = [&now.0.to_le_bytes(), machine.events.as_bytes()].concat();
        machine.events.clear();
        let mut actions = Vec::new();
        let outcome = driver.handle(&reply, &mut |pushed| actions.extend_from_slice(pushed));
        actions.extend_from_slice(driver.actions());
        let (is_over, earlier_wake) = (outcome.is_err() || driver.is_done(), machine.wake.take());
        machine.observed.failure =
            outcome.err().map(|it| it.to_string()).or(machine.observed.failure.take());

        let mut actions: Vec<_> =
            Action::read(&actions).map(|it| it.expect("it is ours")).collect();
        let crashes = self.chance(self.faults.crash);
        if crashes {
            actions.truncate(self.rng.usize(..=actions.len()));
            let at = now + Duration::from_millis(self.rng.u64(..1000));
            self.schedule(at, Happening::Restart(node));
        }
        actions.iter().for_each(|action| self.perform(node, action));
        let wake = self.machines[node.0].wake;
        if crashes || is_over {
            self.crash(node);
        } else if let Some(at) = wake.filter(|at| wake != earlier_wake || *at <= now) {
            self.schedule(at, Happening::Turn(node));
        }
    }

    pub(crate) fn commit(&mut self, node: Node) {
        if let Some(ticket) = self.machines[node.0].disk.commit() {
            self.tell(node, Event::Durable { ticket });
        }
    }

    fn perform(&mut self, node: Node, action: &Action) {
        let Machine { observed, disk, ends, wake, .. } = &mut self.machines[node.0];
        observed.actions.push(match action {
            Action::Send { connection, bytes } => format!("Send {connection:?} {}", bytes.len()),
            Action::Append { file, record, .. } => format!("Append {file} {}", record.len()),
            other => format!("{other:?}"),
        });
        match *action {
            Action::Listen { kind, address } => {
                self.listeners.insert(address.into(), (node, kind));
                let port = address.rsplit(':').next().and_then(|it| it.parse().ok());
                self.tell(node, Event::Listening { kind, port: port.unwrap_or(0) });
            }
            Action::Connect { connection, address } => {
                _ = self.dial(Some((node, connection)), address)
            }
            Action::Send { connection, bytes } => {
                ends.get(&connection)
                    .copied()
                    .into_iter()
                    .for_each(|end| self.transmit(end, bytes));
            }
            Action::Drain { connection } => self.tell(node, Event::Drained { connection }),
            Action::Close { connection } => {
                ends.remove(&connection)
                    .into_iter()
                    .for_each(|end| self.hang_up(end, Segment::End));
            }
            Action::Treat { connection, standing } => {
                let end = ends.get(&connection).copied();
                end.into_iter()
                    .for_each(|end| self.await_handshake(end, standing == Standing::Handshake));
            }
            Action::Wake { at } => *wake = Some(at),
            Action::Load { ticket, file, ref records } => {
                let all = disk.read(file);
                for (index, record) in (0..).zip(&all).filter(|(index, _)| records.contains(index))
                {
                    self.tell(node, Event::Loaded { ticket, index, record });
                }
                self.tell(node, Event::LoadEnded { ticket, records: all.len() as u64 });
            }
            Action::Append { .. } | Action::Replace { .. } | Action::Remove { .. } => {
                disk.write(action);
                let at = self.after_delay();
                self.schedule(at, Happening::Commit(node));
            }
            Action::Count { name, by } => *observed.metrics.entry(name.into()).or_default() += by,
            Action::Gauge { name, value } => _ = observed.metrics.insert(name.into(), value),
            Action::Log { message, fields, .. } => {
                let fields = String::from_utf8_lossy(fields).replace('\0', " ");
                observed.log.push(format!("{message} {fields}").trim_end().into());
            }
            Action::Phase { .. } | Action::Places { .. } => {}
            Action::Ready { ready, .. } => observed.is_ready = ready,
        }
    }
}
