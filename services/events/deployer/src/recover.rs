//! Bringing back modules that have ended.

use std::collections::BTreeSet;

use samovar_command::{Error, Result};
use samovar_events_devices::slot_of;
use samovar_service::random;

use super::load::in_slot;
use super::status::PATIENCE;
use super::{Deployer, Health, Instance};

impl Deployer {
    /// Loads and attests, in place of an instance that has ended, the very program that it had.
    /// Sources that have been edited since are not looked at.
    pub fn revive(&mut self, module: &str) -> Result<()> {
        let old = self.instance(module)?;
        let program = old.program.and_then(|it| self.store.copy_of(it)).ok_or_else(|| {
            Error::failed(format!(
                "there is no copy of its program; run `update --module {module}`"
            ))
        })?;
        let new = Instance {
            number: in_slot(u32::from_le_bytes(random()), slot_of(old.number)),
            is_loaded: false,
            keys: None,
            names: None,
            sealing: old.sealing.as_ref().map(|_| random().into()),
            ..old.clone()
        };
        self.take_place_of(&old, new, &program)
    }

    /// Builds a module that has ended, and loads, attests and connects it.
    pub fn load_anew(&mut self, module: &str) -> Result<()> {
        let old = self.instance(module)?;
        let (new, built) = self.prepare(module, true)?;
        self.take_place_of(
            &old,
            Instance { periodic: old.periodic.clone(), ..new },
            built.program,
        )?;
        self.store.sweep(&self.state);
        self.reconnect(&[module.to_owned()].into())
    }

    /// If that fails, the old instance stays on record as one that has ended.
    fn take_place_of(&mut self, old: &Instance, mut new: Instance, program: &[u8]) -> Result<()> {
        let outcome = self.remember(&new).and_then(|()| {
            self.load(&mut new, program)?;
            self.attest_one(&mut new)?;
            self.resume(&new)
        });
        if outcome.is_err() {
            self.state.strays.push((new.node.clone(), new.number));
        }
        self.remember(if outcome.is_ok() { &new } else { old }).and(outcome)
    }

    /// Makes again the connections that these modules had, and starts their periodic events.
    ///
    /// It does nothing while one of their receivers is away, as what they sent to it would be lost.
    pub fn reconnect(&mut self, modules: &BTreeSet<String>) -> Result<()> {
        let (survey, mut places, mut outcome) = (self.survey(PATIENCE), Vec::new(), Ok(()));
        for (place, wire) in self.state.wires.iter().enumerate() {
            let was_made = wire.joins.is_some() || wire.attempt.is_some();
            if !was_made || !wire.ports.iter().any(|it| modules.contains(&it.module)) {
                continue;
            }
            let waits = |health| {
                Err(Error::failed(format!("{} waits for a module that {health}", wire.label())))
            };
            match wire.ports.each_ref().map(|it| survey.get(&it.module)) {
                [Some(Health::Running), Some(Health::Running)] => places.push(place),
                // A sender that has ended is connected when it is brought back.
                [None | Some(Health::Ended), _] | [_, None] => {}
                [Some(sender), Some(Health::Running)] => outcome = waits(sender),
                [_, Some(receiver)] => return waits(receiver),
            }
        }
        self.make_wires(places)?;
        for instance in Vec::from_iter(modules.iter().flat_map(|it| self.instance(it))) {
            let calls = self.allow_periodic(&instance)?;
            self.order(&instance.node, &calls)?;
        }
        outcome
    }
}
