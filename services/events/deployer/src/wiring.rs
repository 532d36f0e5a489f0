//! Making and dropping connections.

use samovar_command::{Error, Result};
use samovar_events_protocol::manage::{Command, Counting, Reply};
use samovar_events_protocol::node::Order;
use samovar_events_protocol::{Keys, LONGEST_EVENT, Progress, Role};
use samovar_service::random;

use super::state::Wire;
use super::{Deployer, Instance};
use samovar_events_descriptor::{Connection, Port};
use samovar_events_node::boards::HasBoard;

pub(super) fn fresh_keys() -> Keys {
    [random().into(), random().into()]
}

/// Names the events from `first` to just before `end`.
fn events(first: u64, end: u64) -> String {
    if end - first == 1 {
        format!("event {first}")
    } else {
        format!("events {first} to {}", end - 1)
    }
}

impl Wire {
    fn is(&self, connection: &Connection) -> bool {
        (Some(&self.ports[0]), &self.ports[1], self.cipher)
            == (connection.from.as_ref(), &connection.to, connection.cipher)
    }

    pub fn label(&self) -> String {
        self.ports.each_ref().map(|port| format!("{}.{}", port.module, port.name)).join(" → ")
    }

    pub(super) fn side_of(&self, module: &str) -> Option<usize> {
        self.ports.iter().position(|port| port.module == module)
    }

    /// What may have been lost, by the account of the end at `port`, when the other end is gone.
    pub(super) fn loss(
        &self,
        port: &Port,
        Progress { sent, acknowledged, delivered }: Progress,
    ) -> Option<String> {
        let sent = (sent > acknowledged).then(|| {
            format!(
                "{} had no acknowledgement for {}, which may not have arrived",
                port.module,
                events(acknowledged, sent)
            )
        });
        let taken = (port.role != Role::Output).then(|| {
            format!(
                "if the sender held more than the {delivered} that {} took, they are lost",
                port.module
            )
        });
        let parts: Vec<_> = sent.into_iter().chain(taken).collect();
        (!parts.is_empty()).then(|| format!("{}: {}", self.label(), parts.join("; ")))
    }
}

impl Deployer {
    /// Whether it joins the instances that there are now.
    pub(super) fn is_whole(&self, wire: &Wire) -> bool {
        let numbers = wire
            .ports
            .each_ref()
            .map(|port| self.state.modules.get(&port.module).map(|it| it.number));
        wire.joins.is_some_and(|joins| joins.map(Some) == numbers)
    }

    /// Makes the connection, or each, unless it is whole; and drops those that the descriptor has lost.
    pub fn connect(&mut self, only: Option<&str>) -> Result<()> {
        let only = only
            .map(|name| self.descriptor.connection(name).map(|it| it.name.clone()))
            .transpose()?;
        let is_lost = |wire: &&Wire| {
            only.is_none() && !self.descriptor.connections.iter().any(|it| wire.is(it))
        };
        for lost in Vec::from_iter(self.state.wires.iter().filter(is_lost).cloned()) {
            self.disconnect(&lost)?;
        }
        let mut places = Vec::new();
        for place in 0..self.descriptor.connections.len() {
            let connection = &self.descriptor.connections[place];
            if only.as_ref().is_none_or(|name| *name == connection.name) {
                let ports = connection.from.iter().chain([&connection.to]);
                ports.into_iter().try_for_each(|it| {
                    self.instance(&it.module)?.endpoint(it.role, &it.name).map(drop)
                })?;
                places.extend(self.place_of_wire(place)?);
            }
        }
        self.make_wires(places)
    }

    /// Finds or adds the wire of the descriptor's connection at `place`.
    fn place_of_wire(&mut self, place: usize) -> Result<Option<usize>> {
        let connection = &self.descriptor.connections[place];
        // A direct connection goes by way of the module's own keys.
        let Some(from) = &connection.from else { return Ok(None) };
        let at = self
            .state
            .wires
            .iter()
            .position(|it| it.is(connection))
            .unwrap_or(self.state.wires.len());
        if at == self.state.wires.len() {
            let (number, ports, cipher) =
                (self.state.next_wire, [from.clone(), connection.to.clone()], connection.cipher);
            self.state.next_wire = number
                .checked_add(1)
                .ok_or_else(|| Error::usage("connections' numbers are used up; run `reset`"))?;
            self.state.wires.push(Wire { number, ports, cipher, joins: None, attempt: None });
        }
        Ok(Some(at))
    }

    /// Makes those of these wires that are not whole.
    ///
    /// Those whose senders hold events come last. By then a new instance has all its outputs, and
    /// so loses nothing that it sends on taking those events.
    pub(super) fn make_wires(&mut self, places: Vec<usize>) -> Result<()> {
        let mut holding = Vec::new();
        for at in places {
            let wire = self.state.wires[at].clone();
            if !self.is_whole(&wire) || self.state.is_legacy {
                match self.end_of(&wire, 0)? {
                    Some(_) => holding.push(at),
                    None => self.make_wire(at)?,
                }
            }
        }
        holding.into_iter().try_for_each(|at| self.make_wire(at))
    }

    /// The mark and the progress of the end at `side`, if its instance has that end.
    fn end_of(&mut self, wire: &Wire, side: usize) -> Result<Option<(u64, Progress)>> {
        let instance = self.instance(&wire.ports[side].module)?;
        // Only the instance's own word counts, as its node could pass a running one off as new.
        let Reply::Status { ends, .. } = self.command(&instance, Command::Status)? else {
            return Ok(None);
        };
        Ok(ends.into_iter().find(|it| it.0 == wire.number).map(|it| it.1))
    }

    fn make_wire(&mut self, at: usize) -> Result<()> {
        let wire = self.state.wires[at].clone();
        let [from, to] =
            [self.instance(&wire.ports[0].module)?, self.instance(&wire.ports[1].module)?];
        let (numbers, sender) = ([from.number, to.number], self.end_of(&wire, 0)?);
        // The sender comes last. Once it has its end, events flow, and must not be dropped.
        let mark = wire.attempt.filter(|it| it.0 == numbers).map(|it| it.1);
        if mark.is_none() || sender.map(|it| it.0) != mark {
            let counting = match sender {
                Some((_, sender)) => self.choose_counting(&wire, &from, sender)?,
                None => Counting::Afresh,
            };
            // It is on record before either end has it, so that it can always be dropped.
            let attempt = Some((numbers, u64::from_le_bytes(random())));
            let (wire, keys) = (Wire { joins: None, attempt, ..wire.clone() }, fresh_keys());
            self.state.wires[at] = wire.clone();
            self.save()?;
            let receiver = if counting == Counting::GoesOn { counting } else { Counting::Afresh };
            self.join(&wire, 1, [&to, &from], &keys, receiver)?;
            self.join(&wire, 0, [&from, &to], &keys, counting)?;
        }
        self.state.wires[at] = Wire { joins: Some(numbers), attempt: None, ..wire.clone() };
        self.say(format_args!("connected {}", wire.label()));
        self.save()
    }

    /// Decides what becomes of the events that a sender holds, and drops them if they are not to go.
    fn choose_counting(
        &mut self,
        wire: &Wire,
        from: &Instance,
        sender: Progress,
    ) -> Result<Counting> {
        let receiver = self.end_of(wire, 1)?.map(|it| it.1);
        let follows = |own: Progress, other: Progress| {
            (own.acknowledged..=own.sent).contains(&other.delivered)
        };
        let was_dropped = wire.joins.is_none() && wire.attempt.is_none();
        let counting = match receiver {
            _ if was_dropped || self.discards_events => Counting::Afresh,
            Some(it) if follows(sender, it) && follows(it, sender) => return Ok(Counting::GoesOn),
            // All that the sender holds has arrived.
            Some(it) if it.delivered > sender.sent => Counting::Afresh,
            _ => Counting::Resends,
        };
        if receiver.is_some() && wire.joins.is_some() && !self.discards_events {
            samovar_host::warn(format_args!(
                "{}: its ends disagree on what has arrived, so a node has brought back an older sealed state",
                wire.label()
            ));
        }
        if counting == Counting::Afresh {
            // Were this left until the receiver has its end, another attempt would send them.
            let reply = self.command(from, Command::Disconnect { connection: wire.number })?;
            report(wire, &wire.ports[0], &reply);
        } else if sender.sent > sender.acknowledged {
            samovar_host::warn(format_args!(
                "{}: {} had no acknowledgement for {}, which the new {} gets",
                wire.label(),
                from.name,
                events(sender.acknowledged, sender.sent),
                wire.ports[1].module
            ));
        }
        Ok(counting)
    }

    /// Gives `own` the end at `side`, and its node the way to `other`.
    pub(super) fn join(
        &mut self,
        wire: &Wire,
        side: usize,
        [own, other]: [&Instance; 2],
        keys: &Keys,
        counting: Counting,
    ) -> Result<()> {
        let connection = wire.number;
        // The original has no way back.
        if side == 0 || !self.state.is_legacy {
            let [_, address] = self.addresses(&other.node)?;
            let address = (own.node != other.node).then_some(address);
            self.order(
                &own.node,
                &Order::Route { instance: own.number, connection, to: other.number, address },
            )?;
        }
        self.give_end(wire, side, [own, other], keys, counting)
    }

    pub(super) fn give_end(
        &mut self,
        wire: &Wire,
        side: usize,
        [own, other]: [&Instance; 2],
        keys: &Keys,
        counting: Counting,
    ) -> Result<()> {
        let port = &wire.ports[side];
        let command = Command::Connect {
            connection: wire.number,
            endpoint: own.endpoint(port.role, &port.name)?,
            cipher: wire.cipher,
            keys: keys.clone(),
            counting,
            mark: wire.attempt.map_or(0, |it| it.1),
            longest: self.longest_event(&other.node)?,
        };
        report(wire, port, &self.command(own, command)?);
        Ok(())
    }

    /// The most bytes that a node's modules take in an event.
    pub(super) fn longest_event(&self, node: &str) -> Result<usize> {
        Ok(self.kind(node)?.board().map_or(LONGEST_EVENT, |it| it.longest_event()))
    }

    /// Records that these connections are not whole, before anything is done to their ends.
    pub(super) fn break_wires(&mut self, is_chosen: impl Fn(&Wire) -> bool) -> Result<Vec<Wire>> {
        let chosen = self.state.wires.iter_mut().filter(|it| is_chosen(it));
        let broken = chosen.map(|wire| {
            (wire.joins, wire.attempt) = (None, None);
            wire.clone()
        });
        let broken = broken.collect();
        self.save().map(|()| broken)
    }

    /// Undoes one connection.
    pub fn disconnect(&mut self, wire: &Wire) -> Result<()> {
        self.break_wires(|it| it.number == wire.number)?;
        for port in &wire.ports {
            let Ok(instance) = self.instance(&port.module) else { continue };
            if !self.is_alive(&instance)? {
                unconfirmed(&instance);
                continue;
            }
            let reply = self.command(&instance, Command::Disconnect { connection: wire.number })?;
            if port.role == Role::Output && !self.is_quiet {
                report(wire, port, &reply);
            }
        }
        self.state.wires.retain(|it| it.number != wire.number);
        self.say(format_args!("disconnected {}", wire.label()));
        self.save()
    }

    /// The module forgets its connections and its periodic calls, and its peers their ends.
    pub fn disable(&mut self, module: &str) -> Result<()> {
        let instance = Instance { periodic: Default::default(), ..self.instance(module)? };
        let wires = self.break_wires(|it| it.ports.iter().any(|port| port.module == module))?;
        self.remember(&instance)?;
        self.command(&instance, Command::Disable)?;
        self.order(
            &instance.node,
            &Order::Periodic { instance: instance.number, calls: Vec::new() },
        )?;
        let is_legacy = self.state.is_legacy;
        wires.iter().filter(|_| !is_legacy).try_for_each(|wire| self.disconnect(wire))
    }

    /// Disables an instance that is about to be unloaded, as only its own word shows that it stopped.
    pub(super) fn dismiss(&mut self, instance: &Instance) {
        if instance.names.is_some() && self.command(instance, Command::Disable).is_err() {
            unconfirmed(instance);
        }
    }
}

fn unconfirmed(instance: &Instance) {
    let Instance { name, node, .. } = instance;
    samovar_host::warn(format_args!(
        "{name} did not confirm; if {node} still runs it, it keeps its keys and connections"
    ));
}

fn report(wire: &Wire, port: &Port, reply: &Reply) {
    if let Reply::Forgot(progress) = reply
        && let Some(loss) = wire.loss(port, *progress)
    {
        samovar_host::warn(format_args!("{loss}"));
    }
}
