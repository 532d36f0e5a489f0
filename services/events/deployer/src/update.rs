//! Replacing an instance while the application runs.
//!
//! The commit point is in the old instance: its `Retire`, which it obeys only while it is frozen
//! with the state that its successor has confirmed. Whoever finishes an update asks it what it did.

use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_events_descriptor::Kind;
use samovar_events_protocol::manage::{Command, Counting, Phase, Reply, Snapshot};
use samovar_events_protocol::node::Order;
use samovar_events_protocol::{Endpoint, Keys, OldState, Role};

use super::state::{Update, Wire};
use super::wiring::fresh_keys;
use super::{Deployer, Instance};

pub struct Updated {
    /// From the freezing of the old instance until the new one has its connections and its ports.
    pub downtime: Duration,
    pub connections: usize,
    /// The time that its messages were on Sancus's modelled line: in all, and in the downtime.
    pub on_lines: [Duration; 2],
}

/// A connection of the instance, with its side of it and its next keys.
type Ends = Vec<(Wire, usize, Keys)>;

impl Deployer {
    /// `via` names the old instance's entry and output, and the new one's input.
    pub fn update(&mut self, module: &str, via: Option<[&str; 3]>) -> Result<Updated> {
        self.update_watched(module, via, &mut || Ok(()))
    }

    /// The same, for a benchmark. It calls `look` twice while both instances exist: before the old one
    /// is frozen, and after it has retired. The downtime leaves out the time that `look` takes.
    pub fn update_watched(
        &mut self,
        module: &str,
        via: Option<[&str; 3]>,
        look: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Updated> {
        if self.state.is_legacy {
            return Err(Error::usage(
                "the legacy protocol cannot update safely; use `reset` and `deploy`",
            ));
        }
        let old = self.instance(module)?;
        self.replace(&old, via, look).map_err(|cause| match self.finish_update() {
            Ok(false) => match cause {
                Error::Usage(cause) => Error::usage(format!("{cause}; nothing was changed")),
                cause => Error::failed(format!("{cause}; the update was called off")),
            },
            Ok(true) => Error::failed(format!("{cause}; but the update has been finished")),
            Err(_) => {
                Error::failed(format!("{cause}; the next command finishes the update or undoes it"))
            }
        })
    }

    fn replace(
        &mut self,
        old: &Instance,
        via: Option<[&str; 3]>,
        look: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Updated> {
        let at_start = self.on_lines;
        let (new, built) = self.prepare(&old.name, false)?;
        let mut new = Instance { periodic: old.periodic.clone(), ..new };
        self.state.update = Some(Update { successor: new.clone(), is_under_way: false });
        self.save()?;
        self.load(&mut new, built.program)?;
        self.attest_one(&mut new)?;
        self.remember(&new)?;
        let from = via.map(|[entry, output, _]| {
            Ok::<_, Error>([old.endpoint(Role::Entry, entry)?, old.endpoint(Role::Output, output)?])
        });
        let (from, into) =
            (from.transpose()?, via.map(|it| new.endpoint(Role::Input, it[2])).transpose()?);
        self.command(&new, Command::Hold)?;
        self.start_keeping(&new)?;
        let ends = self.give_ends(&new, Counting::Afresh)?;
        // A peer that is out of reach could not be given its keys after the commit point.
        for (wire, side, _) in &ends {
            self.is_alive(&self.instance(&wire.ports[1 - side].module)?)?;
        }
        let periodic = self.allow_periodic(&new)?;
        self.state.update = Some(Update { successor: new.clone(), is_under_way: true });
        self.save()?;

        look()?;
        let (frozen, at_freezing) = (Instant::now(), self.on_lines);
        let Reply::Snapshot(snapshot) = self.command(old, Command::Freeze { via: from })? else {
            return Err(Error::failed("the old instance gave no state"));
        };
        self.hand_over(&new, snapshot, into)?;
        self.command(old, Command::Retire)?;
        let until_retired = frozen.elapsed();
        look()?;
        let retired = Instant::now();
        self.take_over(old, &new, &ends, &periodic)?;
        let downtime = until_retired + retired.elapsed();
        let on_lines = [at_start, at_freezing].map(|before| self.on_lines - before);
        self.record(new).map(|()| Updated { downtime, connections: ends.len(), on_lines })
    }

    /// Has a held instance take a state, which goes to the input `via` if there is one.
    pub(super) fn hand_over(
        &mut self,
        new: &Instance,
        mut snapshot: Snapshot,
        via: Option<Endpoint>,
    ) -> Result<()> {
        // A module in C reads bytes, and knows nothing of shapes.
        if via.is_none() && self.kind(&new.node)? == Kind::Sancus {
            for part in &mut snapshot.state {
                let len = OldState::new(part).bytes().len();
                part.truncate(len);
            }
        }
        self.command(new, Command::Restore { snapshot, via }).map(drop)
    }

    /// Gives the new instance its end of each of the old one's connections, under new keys.
    fn give_ends(&mut self, new: &Instance, counting: Counting) -> Result<Ends> {
        let whole = self.state.wires.iter().filter(|it| self.is_whole(it));
        let ends: Ends = whole
            .filter_map(|it| Some((it.clone(), it.side_of(&new.name)?, fresh_keys())))
            .collect();
        for (wire, side, keys) in &ends {
            self.join(
                wire,
                *side,
                [new, &self.instance(&wire.ports[1 - side].module)?],
                keys,
                counting,
            )?;
        }
        Ok(ends)
    }

    fn take_over(
        &mut self,
        old: &Instance,
        new: &Instance,
        ends: &Ends,
        periodic: &Order,
    ) -> Result<()> {
        self.command(new, Command::Start)?;
        self.record_keeping(new)?;
        // One node's failure does not keep the others waiting.
        let mut outcome = Ok(());
        for (wire, side, keys) in ends {
            let peer = self.instance(&wire.ports[1 - side].module)?;
            // One that has crashed is connected afresh when it has been deployed again.
            let joined = self.join(wire, 1 - side, [&peer, new], keys, Counting::GoesOn);
            outcome = outcome
                .and(joined.or_else(|it| if self.is_alive(&peer)? { Err(it) } else { Ok(()) }));
        }
        let unloaded = self.order(&old.node, &Order::Unload { instance: old.number });
        if unloaded.is_ok() || old.node != new.node {
            self.command(new, Command::Settle)?;
        }
        self.order(&new.node, periodic).and(unloaded).and(outcome)
    }

    fn record(&mut self, new: Instance) -> Result<()> {
        let (number, old) = (new.number, self.state.modules.insert(new.name.clone(), new));
        let joined = self.state.wires.iter_mut().flat_map(|it| it.joins.iter_mut().flatten());
        joined
            .filter(|it| Some(**it) == old.as_ref().map(|old| old.number))
            .for_each(|it| *it = number);
        self.state.update = None;
        self.store.sweep(&self.state);
        self.save()
    }

    /// Completes or undoes an update that was cut short, and says whether it completed one.
    pub fn finish_update(&mut self) -> Result<bool> {
        if !self.state.strays.is_empty() {
            self.unload_strays()?;
        }
        let Some(Update { successor: new, is_under_way }) = self.state.update.clone() else {
            return Ok(false);
        };
        let old = self.instance(&new.name)?;
        let mut before = if is_under_way { self.phase(&old)? } else { Some(Phase::Running) };
        // This command's counter also voids any `Retire` that is still on its way.
        if matches!(before, Some(Phase::Frozen(_))) {
            self.command(&old, Command::Start)?;
            before = Some(Phase::Running);
        }
        let is_committed = match before {
            Some(Phase::Retired) => self.phase(&new)?.is_some(),
            Some(_) => false,
            // It has been unloaded, or has crashed, perhaps after running again.
            None => matches!(self.phase(&new)?, Some(Phase::Started | Phase::Running)),
        };
        if is_committed {
            let (ends, periodic) =
                (self.give_ends(&new, Counting::GoesOn)?, self.allow_periodic(&new)?);
            self.take_over(&old, &new, &ends, &periodic)?;
            self.say(format_args!("finished the update of {}", new.name));
            return self.record(new).map(|()| true);
        }
        if before == Some(Phase::Retired) {
            self.order(&old.node, &Order::Unload { instance: old.number })?;
            samovar_host::warn(format_args!(
                "{} crashed just after its update; see `samovar events logs`",
                new.name
            ));
        }
        // An LED's driver stays on its board until it has been disabled.
        if new.module_key.is_some() && new.names.is_some() {
            let _ = self.command(&new, Command::Disable);
        }
        self.state.strays.push((new.node, new.number));
        self.state.update = None;
        self.unload_strays().map(|()| false)
    }

    /// One whose node is out of reach waits for a later command. It is never started.
    fn unload_strays(&mut self) -> Result<()> {
        let mut strays = self.state.strays.clone();
        strays.retain(|(node, instance)| {
            self.order(node, &Order::Unload { instance: *instance }).is_err()
        });
        self.state.strays = strays;
        self.save()
    }

    /// There is none if it is not running.
    fn phase(&mut self, instance: &Instance) -> Result<Option<Phase>> {
        Ok(self.look_at(instance)?.map(|(phase, _)| phase))
    }
}
