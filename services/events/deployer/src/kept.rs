//! The sealed states of modules that have `keep_state`.
//!
//! Each instance seals under a key of its own. So once an instance has started, its node cannot
//! bring back a state that any earlier one sealed.

use samovar_command::text::shell_word;
use samovar_command::{Error, Result};
use samovar_events_descriptor::Kind;
use samovar_events_protocol::kept::{locker, open};
use samovar_events_protocol::manage::{Command, Counting, Snapshot};
use samovar_events_protocol::node::{Order, Outcome};

use super::state::Kept;
use super::wiring::fresh_keys;
use super::{Deployer, Instance};

fn afresh(module: &str) -> String {
    format!("give --discard-state {} to start without it", shell_word(module))
}

impl Deployer {
    /// Gives a new instance the sealed state of the last one, and has it keep its own.
    pub(super) fn resume(&mut self, instance: &Instance) -> Result<()> {
        let mut kept = self.state.kept.get(&instance.name).cloned();
        if kept.take_if(|_| self.discards_states.contains(&instance.name)).is_some() {
            self.say(format_args!("discarding the sealed state of {}", instance.name));
        }
        let Some(kept) = kept else {
            return self.start_keeping(instance).and_then(|()| self.record_keeping(instance));
        };
        let snapshot = self.unseal(instance, &kept)?;
        // An instance that has been restored in part cannot be restored again.
        self.restore(instance, snapshot).inspect_err(|_| {
            let _ = self.order(&instance.node, &Order::Unload { instance: instance.number });
        })?;
        self.say(format_args!("gave {} its sealed state", instance.name));
        Ok(())
    }

    fn unseal(&mut self, instance: &Instance, kept: &Kept) -> Result<Snapshot> {
        let (name, node, on) = (&instance.name, &kept.node, self.kind(&instance.node)?);
        let fault = |what: &str| {
            Error::failed(format!("the sealed state of {name} {what}, or {}", afresh(name)))
        };
        if kept.on == Kind::Sgx && on != Kind::Sgx {
            return Err(fault(&format!(
                "is from SGX, and `{}` would not protect it; run it on sgx",
                on.name()
            )));
        }
        if kept.on != Kind::Sgx && on == Kind::Sgx {
            return Err(fault(&format!(
                "is from `{0}`, whose host could have forged it; run it on {0}",
                kept.on.name()
            )));
        }
        match self.order(node, &Order::Fetch { locker: locker(&kept.key) })? {
            Outcome::Stored(Some(sealed)) => open(&kept.key, &sealed)
                .ok_or_else(|| fault(&format!("is damaged; restore the --data folder of {node}"))),
            _ => Err(fault(&format!("is not on {node}; restore that node's --data folder"))),
        }
    }

    fn restore(&mut self, instance: &Instance, mut snapshot: Snapshot) -> Result<()> {
        self.command(instance, Command::Hold)?;
        // These ends only hold the counts and the waiting events, until `connect` gives them peers.
        for (number, backlog) in std::mem::take(&mut snapshot.ends) {
            let Some(wire) = self.state.wires.iter().find(|it| it.number == number).cloned() else {
                continue;
            };
            let side = wire.side_of(&instance.name).filter(|side| {
                let port = &wire.ports[*side];
                instance.endpoint(port.role, &port.name).is_ok()
            });
            if let Some(side) = side {
                self.give_end(&wire, side, [instance; 2], &fresh_keys(), Counting::Afresh)?;
                snapshot.ends.push((number, backlog));
            }
        }
        self.hand_over(instance, snapshot, None)
            .map_err(|cause| Error::failed(format!("{cause}, or {}", afresh(&instance.name))))?;
        self.start_keeping(instance)?;
        self.command(instance, Command::Start)?;
        self.record_keeping(instance)?;
        self.command(instance, Command::Settle).map(drop)
    }

    /// From the time that it runs, the instance has its state stored before it answers anything.
    pub(super) fn start_keeping(&mut self, instance: &Instance) -> Result<()> {
        let Some(key) = &instance.sealing else { return Ok(()) };
        self.order(
            &instance.node,
            &Order::Store { instance: instance.number, locker: locker(key) },
        )?;
        self.command(instance, Command::Keep { key: Some(key.clone()) }).map(drop)
    }

    /// Makes a running instance's state the one that its module is restored from.
    pub(super) fn record_keeping(&mut self, instance: &Instance) -> Result<()> {
        let (node, on) = (instance.node.clone(), self.kind(&instance.node)?);
        match instance.sealing.clone().map(|key| Kept { node, on, key }) {
            None if !self.state.kept.contains_key(&instance.name) => Ok(()),
            kept => self.replace_kept(&instance.name, kept),
        }
    }

    /// Saves the state. Without its key an old sealed state is of no use, even if its node keeps it.
    pub(super) fn replace_kept(&mut self, module: &str, new: Option<Kept>) -> Result<()> {
        let in_use = new.as_ref().map(|it| locker(&it.key));
        let old = self.state.kept.remove(module);
        self.state.kept.extend(new.map(|it| (module.into(), it)));
        self.save()?;
        if let Some(old) = old.filter(|it| Some(locker(&it.key)) != in_use) {
            let _ = self.order(&old.node, &Order::Discard { locker: locker(&old.key) });
        }
        Ok(())
    }
}
