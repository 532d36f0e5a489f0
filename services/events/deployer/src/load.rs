//! Loading and unloading.

use samovar_command::{Error, Result};
use samovar_events_descriptor::Kind;
use samovar_events_devices::slot_of;
use samovar_events_protocol::node::{Order, Outcome};
use samovar_service::random;

use super::build::Built;
use super::state::Program;
use super::{Deployer, Instance};

const PART: usize = 1 << 20;

impl Deployer {
    /// The names of the one module, or of all.
    pub fn chosen(&self, only: Option<&str>) -> Result<Vec<String>> {
        match only {
            Some(name) => Ok(vec![self.descriptor.module(name)?.name.clone()]),
            None => Ok(self.descriptor.modules.iter().map(|it| it.name.clone()).collect()),
        }
    }

    /// Loads each module that is not running, and unloads those that the descriptor has lost.
    pub fn deploy(&mut self, only: Option<&str>) -> Result<()> {
        let is_new = |name: &String| !self.state.modules.contains_key(name);
        self.check_sources(self.chosen(only)?.into_iter().filter(is_new))?;
        let is_lost = |it: &&Instance| only.is_none() && self.descriptor.module(&it.name).is_err();
        for lost in Vec::from_iter(self.state.modules.values().filter(is_lost).cloned()) {
            self.break_wires(|it| it.ports.iter().any(|port| port.module == lost.name))?;
            self.dismiss(&lost);
            self.order(&lost.node, &Order::Unload { instance: lost.number })?;
            self.state.modules.remove(&lost.name);
            self.save()?;
        }
        for name in self.chosen(only)? {
            if let Some(earlier) = self.state.modules.get(&name).cloned() {
                if earlier.is_loaded && self.is_alive(&earlier)? {
                    self.say(format_args!(
                        "{name} is running on {}; `update` replaces it",
                        earlier.node
                    ));
                    continue;
                }
                self.order(&earlier.node, &Order::Unload { instance: earlier.number })?;
            }
            let (mut instance, built) = self.prepare(&name, true)?;
            self.remember(&instance)?;
            self.load(&mut instance, built.program)?;
            self.remember(&instance)?;
            let built_in = self.built_in(&name)?.map(|it| format!(", which is the built-in {it}"));
            self.say(format_args!(
                "loaded {name} on {}{}",
                instance.node,
                built_in.unwrap_or_default()
            ));
        }
        self.store.sweep(&self.state);
        Ok(())
    }

    /// Unless an earlier instance `is_replaced`, the two run side by side.
    pub(super) fn prepare(&self, name: &str, is_replaced: bool) -> Result<(Instance, Built)> {
        self.check_sources([name.to_owned()])?;
        let module = self.descriptor.module(name)?;
        let (node, sealing) = (module.node.clone(), module.keeps_state.then(|| random().into()));
        let (number, keys, stamp) = match self.state.is_legacy {
            true => crate::legacy::identity(&self.state, &node),
            false => (u32::from_le_bytes(random()), None, self.public_key().0),
        };
        let built = self.build(name, stamp, is_replaced)?;
        let (slot, module_key) = built.on_board.clone().unzip();
        let number = slot.map_or(number, |slot| in_slot(number, slot));
        // A legacy program holds its key, and is never loaded twice.
        let program = Some(Program { number, heap_size: built.heap_size });
        let program = program.filter(|_| !self.state.is_legacy);
        program.map_or(Ok(()), |it| self.store.copy(it, built.program))?;
        let (is_loaded, names, periodic, legacy_counter) = Default::default();
        let (name, mrenclave) = (name.into(), built.mrenclave);
        Ok((
            Instance {
                name,
                node,
                number,
                mrenclave,
                is_loaded,
                module_key,
                keys,
                names,
                periodic,
                legacy_counter,
                program,
                sealing,
                is_unconnected: false,
            },
            built,
        ))
    }

    /// Saves an instance, as the successor in an update if it is that. A stray stays one.
    pub fn remember(&mut self, instance: &Instance) -> Result<()> {
        match &mut self.state.update {
            Some(update) if update.successor.number == instance.number => {
                update.successor = instance.clone()
            }
            _ if self.state.strays.iter().any(|it| it.1 == instance.number) => {}
            _ => _ = self.state.modules.insert(instance.name.clone(), instance.clone()),
        }
        self.save()
    }

    pub(super) fn load(&mut self, instance: &mut Instance, program: &[u8]) -> Result<()> {
        let is_enclave = self.kind(&instance.node)? != Kind::Native;
        let heap_size = instance.program.map_or(0, |it| it.heap_size);
        if self.state.is_legacy {
            instance.names = Some(crate::legacy::load(self, &instance.node, program)?);
        } else {
            let outcome = self.with_link(&instance.node, |link, key| {
                program
                    .chunks(PART)
                    .try_for_each(|part| link.order(key, &Order::Part, part).map(drop))?;
                link.order(
                    key,
                    &Order::Load { instance: instance.number, is_enclave, heap_size },
                    instance.name.as_bytes(),
                )
            })?;
            if !matches!(outcome, Outcome::Done) {
                return Err(Error::failed(format!(
                    "{} did not start; see `samovar events logs`",
                    instance.name
                )));
            }
            self.count_on_line(&instance.node, &[program])?;
        }
        instance.is_loaded = true;
        Ok(())
    }

    /// Disables what it can reach, unloads all, and forgets all but its own key.
    pub fn reset(&mut self) -> Result<()> {
        let instances =
            self.state.modules.values().chain(self.state.update.iter().map(|it| &it.successor));
        let instances = Vec::from_iter(instances.cloned());
        self.break_wires(|_| true)?;
        instances.iter().for_each(|instance| self.dismiss(instance));
        let mut outcome = Ok(());
        for node in Vec::from_iter(self.descriptor.nodes.iter().map(|it| it.name.clone())) {
            outcome = outcome.and(self.order(&node, &Order::Reset).map(drop));
        }
        for name in Vec::from_iter(self.state.kept.keys().cloned()) {
            self.replace_kept(&name, None)?;
        }
        self.forget(|_| true);
        self.store.sweep(&self.state);
        self.save().and(outcome)
    }

    /// Forgets what ran on these nodes.
    pub fn forget(&mut self, is_empty: impl Fn(&str) -> bool) {
        self.state.modules.retain(|_, instance| !is_empty(&instance.node));
        let orphan =
            self.state.update.take_if(|it| !self.state.modules.contains_key(&it.successor.name));
        self.state.strays.extend(orphan.map(|it| (it.successor.node, it.successor.number)));
        self.state.strays.retain(|(node, _)| !is_empty(node));
        // A sealed state holds counts and events by the numbers of their connections.
        if self.state.modules.is_empty() && self.state.kept.is_empty() {
            (self.state.wires, self.state.next_wire) = Default::default();
        }
    }
}

/// Returns the nearest number that an instance in this slot of a board can have.
pub(super) fn in_slot(number: u32, slot: u8) -> u32 {
    number - u32::from(slot_of(number)) + u32::from(slot)
}
