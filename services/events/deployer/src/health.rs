//! Asks all modules at once whether they run, so that one that is frozen holds up no other.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use samovar_command::Result;
use samovar_events_node::boards::HasBoard;
use samovar_events_protocol::Role;
use samovar_events_protocol::node::{Outcome, ToNode};

use super::node::is_silence;
use super::{Deployer, Instance, NodeLink, unreachable};

const TAKE_HEALTH: &str = "take_health";
const AT_ONCE: usize = 64;

/// An emulated board is given this many times as long to answer.
const BOARD_FACTOR: u32 = 4;

/// How a module is, by its node's word.
#[derive(Clone, PartialEq)]
pub enum Health {
    /// It answers.
    Running,
    /// Its node does not have it.
    Ended,
    /// Its node has it, and it does not answer.
    Silent,
    /// Its node cannot be asked, for this reason.
    OutOfReach(String),
}

impl fmt::Display for Health {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Running => "running",
            Self::Ended => "has ended",
            Self::Silent => "does not answer",
            Self::OutOfReach(_) => "is out of reach",
        })
    }
}

impl Deployer {
    /// Returns the health of each module that has been attested. It needs no lock.
    pub fn survey(&self, patience: Duration) -> BTreeMap<String, Health> {
        let instances = Vec::from_iter(self.state.modules.values().filter(|it| it.names.is_some()));
        let ask = |instance: &Instance| {
            let health = self.health(instance, patience);
            (instance.name.clone(), health.unwrap_or_else(|it| Health::OutOfReach(it.to_string())))
        };
        let mut all = BTreeMap::new();
        for some in instances.chunks(AT_ONCE) {
            std::thread::scope(|scope| {
                let threads = Vec::from_iter(some.iter().map(|it| scope.spawn(|| ask(it))));
                all.extend(threads.into_iter().flat_map(|it| it.join()));
            });
        }
        all
    }

    pub(super) fn health(&self, instance: &Instance, patience: Duration) -> Result<Health> {
        if self.state.is_legacy {
            let is_alive = crate::legacy::is_alive(self, instance)?;
            return Ok(if is_alive { Health::Running } else { Health::Ended });
        }
        let (node, [address, _]) = (&instance.node, self.addresses(&instance.node)?);
        let patience = patience * self.kind(node)?.board().map_or(1, |_| BOARD_FACTOR);
        let out_of_reach = |cause| unreachable(node, &address, &cause);
        let mut link = NodeLink::open(&address, &self.key, patience).map_err(out_of_reach)?;
        // Every instance answers an empty request with nothing.
        match link.ask(&ToNode::Manage(instance.number), &[]) {
            Ok((Outcome::Done, _)) => Ok(Health::Running),
            Ok(_) => Ok(Health::Ended),
            Err(cause) if is_silence(&cause) => Ok(Health::Silent),
            Err(cause) => Err(out_of_reach(cause)),
        }
    }

    /// Gives the survey, in JSON, to each running module that has an entry `take_health`.
    pub fn report_health(&mut self, survey: &BTreeMap<String, Health>) -> Result<()> {
        let report = survey.iter().filter_map(|(name, health)| {
            let instance = self.state.modules.get(name)?;
            Some(serde_json::json!({
                "name": name,
                "health": if instance.is_unconnected { "is not connected".into() } else { health.to_string() },
                "on": self.kind(&instance.node).ok()?,
                "measurement": instance.mrenclave,
            }))
        });
        let report = serde_json::Value::from_iter(report).to_string();
        for name in self.health_takers(survey) {
            self.run(&name, Role::Entry, TAKE_HEALTH, report.as_bytes())?;
        }
        Ok(())
    }

    /// Returns the running modules that ask to be told the health of all.
    pub fn health_takers(&self, survey: &BTreeMap<String, Health>) -> Vec<String> {
        let running =
            self.state.modules.values().filter(|it| survey.get(&it.name) == Some(&Health::Running));
        running
            .filter(|it| it.endpoint(Role::Entry, TAKE_HEALTH).is_ok())
            .map(|it| it.name.clone())
            .collect()
    }
}
