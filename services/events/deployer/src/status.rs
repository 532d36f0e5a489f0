//! `samovar events status`.

use std::collections::BTreeMap;
use std::time::Duration;

use samovar_command::text::{Table, count};
use samovar_command::{Error, Result, print};
use samovar_events_protocol::Progress;
use samovar_events_protocol::manage::{Command, Phase, Reply};

use super::state::Wire;
use super::{Deployer, Health, Instance};

/// How long a command that only looks waits for an answer.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);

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

    /// Says how many events a sender has left out, as its receiver takes none so long.
    fn too_long(&mut self, wire: &Wire) -> Option<String> {
        let [from, to] = [
            self.instance(&wire.ports[0].module).ok()?,
            self.instance(&wire.ports[1].module).ok()?,
        ];
        let longest = self.longest_event(&to.node).ok()?;
        (longest < self.longest_event(&from.node).ok()?).then_some(())?;
        let reply = self.command(&from, Command::CountTooLong { connection: wire.number });
        let Ok(Reply::Count(events @ 1..)) = reply else { return None };
        Some(format!(
            "{}: {} left out, as {} takes at most {longest} bytes; send shorter ones",
            wire.label(),
            count(usize::try_from(events).ok()?, "event"),
            to.name
        ))
    }

    /// It fails unless all of the application is running and connected. The deployer must be one
    /// that [observes](Self::observe), as it takes the lock only for the modules that answer.
    pub fn status(&mut self) -> Result<()> {
        let survey = self.survey(PATIENCE);
        let surveyed = Vec::from_iter(self.state.modules.values().map(|it| it.number));
        if !survey.is_empty() {
            self.lock(true)?;
        }
        self.patience = 4 * PATIENCE;
        let (mut modules, mut seen) =
            (Table::new(["module", "node", "on", "state"]), BTreeMap::new());
        let mut is_well = true;
        for name in self.chosen(None)? {
            let declared = self.descriptor.module(&name)?.node.clone();
            let node = self.state.modules.get(&name).map_or(declared, |it| it.node.clone());
            let looked = self.instance(&name).and_then(|instance| {
                match survey.get(&name).filter(|_| surveyed.contains(&instance.number)) {
                    Some(Health::OutOfReach(why)) => Err(Error::failed(why.as_str())),
                    Some(Health::Silent) => Err(Error::failed(
                        "does not answer; it is stuck, or its process is stopped",
                    )),
                    _ => self.look_at(&instance),
                }
            });
            let state = match looked {
                Ok(Some((phase, ends))) => {
                    seen.insert(name.clone(), ends);
                    format!("{phase:?}").to_lowercase().split('(').take(1).collect()
                }
                Ok(None) => "has ended; see `logs`, and load it again with `update`".into(),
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
        for wire in
            self.state.wires.clone().iter().filter(|it| seen.contains_key(&it.ports[0].module))
        {
            losses.extend(self.too_long(wire));
        }
        let (modules, connections) = (modules.unwrapped(), connections.unwrapped());
        print(format!("{modules}\n{connections}\n{}", losses.join("\n")).trim_end());
        if is_well { Ok(()) } else { Err(Error::failed("not all of it is running; see above")) }
    }
}
