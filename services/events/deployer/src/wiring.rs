//! Making and dropping connections.

use samovar_command::{Error, Result};
use samovar_events_protocol::manage::{Command, Reply};
use samovar_events_protocol::node::Order;
use samovar_events_protocol::{Keys, Progress, Role};
use samovar_service::random;

use super::state::Wire;
use super::status::Seen;
use super::{Deployer, Instance};
use samovar_events_descriptor::{Connection, Port};

pub(super) fn fresh_keys() -> Keys {
    [random().into(), random().into()]
}

impl Wire {
    fn is(&self, connection: &Connection) -> bool {
        (Some(&self.ports[0]), &self.ports[1], self.cipher)
            == (connection.from.as_ref(), &connection.to, connection.cipher)
    }

    pub fn label(&self) -> String {
        self.ports.each_ref().map(|port| format!("{}.{}", port.module, port.name)).join(" → ")
    }

    /// What may have been lost, by the account of the end at `port`, when the other end is gone.
    pub(super) fn loss(
        &self,
        port: &Port,
        Progress { sent, acknowledged, delivered }: Progress,
    ) -> Option<String> {
        let sent = (sent > acknowledged).then(|| {
            format!(
                "{}'s events {acknowledged} to {} were not acknowledged, and may not have arrived",
                port.module,
                sent - 1
            )
        });
        let taken = (port.role != Role::Output)
            .then(|| format!("any events for {} from number {delivered} on are lost", port.module));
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
        for place in 0..self.descriptor.connections.len() {
            let connection = &self.descriptor.connections[place];
            if only.as_ref().is_none_or(|name| *name == connection.name) {
                let ports = connection.from.iter().chain([&connection.to]);
                ports.into_iter().try_for_each(|it| {
                    self.instance(&it.module)?.endpoint(it.role, &it.name).map(drop)
                })?;
                self.connect_one(place)?;
            }
        }
        Ok(())
    }

    fn connect_one(&mut self, place: usize) -> Result<()> {
        let connection = &self.descriptor.connections[place];
        // A direct connection goes by way of the module's own keys.
        let Some(from) = &connection.from else { return Ok(()) };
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
        let wire = self.state.wires[at].clone();
        if self.is_whole(&wire) && !self.state.is_legacy {
            return Ok(());
        }
        let [from, to] =
            [self.instance(&wire.ports[0].module)?, self.instance(&wire.ports[1].module)?];
        let numbers = [from.number, to.number];
        // The sender comes last. Once it has its end, events flow, and must not be dropped.
        let mark = wire.attempt.filter(|it| it.0 == numbers).map(|it| it.1);
        let made = |seen: Seen| seen.1.get(&wire.number).map(|end| end.0);
        if mark.is_none() || self.look_at(&from)?.and_then(made) != mark {
            // It is on record before either end has it, so that it can always be dropped.
            let attempt = Some((numbers, u64::from_le_bytes(random())));
            let (wire, keys) = (Wire { joins: None, attempt, ..wire.clone() }, fresh_keys());
            self.state.wires[at] = wire.clone();
            self.save()?;
            self.join(&wire, 1, [&to, &from], &keys, false)?;
            self.join(&wire, 0, [&from, &to], &keys, false)?;
        }
        self.state.wires[at] = Wire { joins: Some(numbers), attempt: None, ..wire.clone() };
        self.say(format_args!("connected {}", wire.label()));
        self.save()
    }

    /// Gives `own` the end at `side`, and its node the way to `other`.
    pub(super) fn join(
        &mut self,
        wire: &Wire,
        side: usize,
        [own, other]: [&Instance; 2],
        keys: &Keys,
        goes_on: bool,
    ) -> Result<()> {
        let (port, connection) = (&wire.ports[side], wire.number);
        // The original has no way back.
        if side == 0 || !self.state.is_legacy {
            let [_, address] = self.addresses(&other.node)?;
            let address = (own.node != other.node).then_some(address);
            self.order(
                &own.node,
                &Order::Route { instance: own.number, connection, to: other.number, address },
            )?;
        }
        let (endpoint, cipher, keys) =
            (own.endpoint(port.role, &port.name)?, wire.cipher, keys.clone());
        let mark = wire.attempt.map_or(0, |it| it.1);
        let reply = self
            .command(own, Command::Connect { connection, endpoint, cipher, keys, goes_on, mark })?;
        report(wire, port, &reply);
        Ok(())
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
