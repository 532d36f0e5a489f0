//! `samovar events status`.

use std::collections::BTreeMap;

use samovar_command::text::Table;
use samovar_command::{Error, Result, print};
use samovar_events_protocol::Progress;
use samovar_events_protocol::manage::{Command, Phase, Reply};

use super::{Deployer, Instance};

/// An instance's phase, and the mark and the progress of each of its ends.
pub(super) type Seen = (Phase, BTreeMap<u16, (u64, Progress)>);

impl Deployer {
    /// What an instance says of itself, if it is running.
    pub(super) fn look_at(&mut self, instance: &Instance) -> Result<Option<Seen>> {
        if !self.is_alive(instance)? {
            return Ok(None);
        }
        Ok(Some(match self.command(instance, Command::Status)? {
            Reply::Status { phase, ends } => (phase, ends.into_iter().collect()),
            _ => (Phase::Running, BTreeMap::new()),
        }))
    }

    /// It fails unless all of the application is running and connected.
    pub fn status(&mut self) -> Result<()> {
        let (mut modules, mut seen) =
            (Table::new(["module", "node", "on", "state"]), BTreeMap::new());
        let mut is_well = true;
        for name in self.chosen(None)? {
            let declared = self.descriptor.module(&name)?.node.clone();
            let node = self.state.modules.get(&name).map_or(declared, |it| it.node.clone());
            let state = match self.instance(&name).and_then(|it| self.look_at(&it)) {
                Ok(Some((phase, ends))) => {
                    seen.insert(name.clone(), ends);
                    format!("{phase:?}").to_lowercase().split('(').take(1).collect()
                }
                Ok(None) => "has ended; run `deploy`, `attest`, `connect` and `register`".into(),
                Err(cause) => cause.to_string(),
            };
            is_well &= state == "running";
            modules.row([
                name.as_str(),
                &node,
                self.kind(&node).map_or("", |it| it.name()),
                &state,
            ]);
        }
        let mut connections =
            Table::new(["connection", "ends", "sent", "acknowledged", "delivered", "state"]);
        let mut losses = Vec::new();
        for connection in &self.descriptor.connections {
            let Some(from) = &connection.from else { continue };
            let wire = self
                .state
                .wires
                .iter()
                .find(|it| (&it.ports[0], &it.ports[1]) == (from, &connection.to));
            let ends = [from, &connection.to]
                .map(|port| seen.get(&port.module)?.get(&wire?.number).map(|it| it.1));
            let is_up = wire.is_some_and(|it| {
                self.is_whole(it) && it.ports.iter().all(|it| seen.contains_key(&it.module))
            });
            // A legacy module cannot say which ends it has.
            let is_up = is_up && (self.state.is_legacy || ends.iter().all(Option::is_some));
            if let Some(wire) = wire.filter(|_| !is_up) {
                losses.extend(
                    wire.ports.iter().zip(ends).filter_map(|(port, end)| wire.loss(port, end?)),
                );
            }
            is_well &= is_up;
            let counts = [
                ends[0].map(|it| it.sent),
                ends[0].map(|it| it.acknowledged),
                ends[1].map(|it| it.delivered),
            ];
            let label = format!(
                "{}.{} → {}.{}",
                from.module, from.name, connection.to.module, connection.to.name
            );
            let counts = counts.map(|count| count.map_or(String::new(), |it| it.to_string()));
            connections.row(
                [
                    [connection.name.clone(), label].as_slice(),
                    &counts,
                    &[if is_up { "up" } else { "down" }.into()],
                ]
                .concat(),
            );
        }
        let (modules, connections) = (modules.unwrapped(), connections.unwrapped());
        print(format!("{modules}\n{connections}\n{}", losses.join("\n")).trim_end());
        if is_well { Ok(()) } else { Err(Error::failed("not all of it is running; see above")) }
    }
}
