//! Bringing back modules that have ended.

use std::collections::BTreeSet;

use samovar_command::{Error, Result};
use samovar_events_devices::slot_of;
use samovar_events_protocol::node::Order;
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
            ..old
        };
        self.take_place_of(new, &program)
    }

    /// Builds a module, and loads, attests and connects it in place of an instance that hands nothing over.
    pub fn load_anew(&mut self, module: &str) -> Result<()> {
        let old = self.instance(module)?;
        let (new, built) = self.prepare(module, true)?;
        self.order(&old.node, &Order::Unload { instance: old.number })?;
        self.take_place_of(Instance { periodic: old.periodic, ..new }, built.program)?;
        self.store.sweep(&self.state);
        self.reconnect()?.contains(module).then_some(()).ok_or_else(|| {
            Error::failed(format!("{module} was loaded, and then did not answer; see `status`"))
        })
    }

    /// Brings back each module that has ended, and drops the events that wait for it.
    pub fn revive_without_events(&mut self) -> Result<()> {
        self.discards_events = true;
        for (name, _) in self.survey(PATIENCE).into_iter().filter(|it| it.1 == Health::Ended) {
            self.revive(&name)?;
            self.say(format_args!("loaded and attested {name} again"));
        }
        self.reconnect().map(drop)
    }

    /// Until that has worked, the old instance stays on record as one that has ended.
    fn take_place_of(&mut self, mut new: Instance, program: &[u8]) -> Result<()> {
        self.state.strays.push((new.node.clone(), new.number));
        self.save()?;
        self.load(&mut new, program)?;
        self.attest_one(&mut new)?;
        self.resume(&new)?;
        self.state.strays.retain(|it| it.1 != new.number);
        self.remember(&Instance { is_unconnected: true, ..new })
    }

    /// Gives the instances that have been brought back their connections and their periodic events,
    /// and returns their names.
    ///
    /// It does nothing while one of their receivers is away, as what they sent to it would be lost.
    pub fn reconnect(&mut self) -> Result<BTreeSet<String>> {
        let (survey, mut places, mut fault) = (self.survey(PATIENCE), Vec::new(), None);
        let modules = self
            .state
            .modules
            .values()
            .filter(|it| it.is_unconnected && survey.get(&it.name) == Some(&Health::Running));
        let modules = BTreeSet::from_iter(modules.map(|it| it.name.clone()));
        for (place, wire) in self.state.wires.iter().enumerate() {
            let was_made = wire.joins.is_some() || wire.attempt.is_some();
            if !was_made || !wire.ports.iter().any(|it| modules.contains(&it.module)) {
                continue;
            }
            let waits = |health| {
                Error::failed(format!("{} waits for a module that {health}", wire.label()))
            };
            match wire.ports.each_ref().map(|it| survey.get(&it.module)) {
                [Some(Health::Running), Some(Health::Running)] => places.push(place),
                // A sender that has ended is connected when it is brought back.
                [None | Some(Health::Ended), _] | [_, None] => {}
                [Some(sender), Some(Health::Running)] => fault = Some(waits(sender)),
                [_, Some(receiver)] => return Err(waits(receiver)),
            }
        }
        self.make_wires(places)?;
        for instance in Vec::from_iter(modules.iter().flat_map(|it| self.instance(it))) {
            let calls = self.allow_periodic(&instance)?;
            self.order(&instance.node, &calls)?;
            self.remember(&Instance { is_unconnected: fault.is_some(), ..instance })?;
        }
        fault.map_or(Ok(modules), Err)
    }
}
