//! Loading, attesting and unloading.

use graviola::key_agreement::x25519::{PrivateKey, PublicKey};
use samovar_attest::{Collateral, Policy, Quote, TcbStatus, Time};
use samovar_command::{Error, Result};
use samovar_events_devices::slot_of;
use samovar_events_protocol::manage::{
    Command, Evidence, Reply, Request, derive_keys, offer, transcript,
};
use samovar_events_protocol::node::{Order, Outcome};
use samovar_events_protocol::{Keys, decode, encode};
use samovar_service::random;
use serde::de::DeserializeOwned;

use super::build::Built;
use super::{Deployer, Instance};
use samovar_events_descriptor::Kind;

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
            self.load(&mut instance, &built)?;
            self.remember(&instance)?;
            self.say(format_args!("loaded {name} on {}", instance.node));
        }
        Ok(())
    }

    /// Unless an earlier instance `is_replaced`, the two run side by side.
    pub(super) fn prepare(&self, name: &str, is_replaced: bool) -> Result<(Instance, Built)> {
        let node = self.descriptor.module(name)?.node.clone();
        let (number, keys, stamp) = match self.state.is_legacy {
            true => crate::legacy::identity(&self.state, &node),
            false => (u32::from_le_bytes(random()), None, self.public_key().0),
        };
        let built = self.build(name, stamp, is_replaced)?;
        let (slot, module_key) = built.on_board.clone().unzip();
        let number =
            slot.map_or(number, |slot| number - u32::from(slot_of(number)) + u32::from(slot));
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
            },
            built,
        ))
    }

    /// Saves an instance, as the successor in an update if it is that.
    pub fn remember(&mut self, instance: &Instance) -> Result<()> {
        match &mut self.state.update {
            Some(update) if update.successor.number == instance.number => {
                update.successor = instance.clone()
            }
            _ => _ = self.state.modules.insert(instance.name.clone(), instance.clone()),
        }
        self.save()
    }

    pub(super) fn load(&mut self, instance: &mut Instance, built: &Built) -> Result<()> {
        let &Built { program, is_enclave, heap_size, .. } = built;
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
                    &[],
                )
            })?;
            if !matches!(outcome, Outcome::Done) {
                return Err(Error::failed(format!(
                    "{} did not start; see the log of {}",
                    instance.name, instance.node
                )));
            }
            self.count_on_line(&instance.node, &[program])?;
        }
        instance.is_loaded = true;
        Ok(())
    }

    /// Checks the evidence of the module, or of each, and gives it keys.
    pub fn attest(&mut self, only: Option<&str>) -> Result<()> {
        for name in self.chosen(only)? {
            let instance = self.state.modules.get(&name).filter(|it| it.is_loaded).cloned();
            let mut instance = instance
                .ok_or_else(|| Error::usage(format!("{name} is not loaded; run `deploy`")))?;
            if instance.names.is_none() {
                self.attest_one(&mut instance)?;
                self.say(match self.kind(&instance.node)? {
                    Kind::Sgx => format!("attested {name} as {}", instance.mrenclave),
                    kind @ (Kind::Trustzone | Kind::Sancus) => format!(
                        "attested {name} as {}, on an emulated `{}` board, which protects nothing",
                        instance.mrenclave,
                        kind.name()
                    ),
                    kind => {
                        format!("gave keys to {name}, on `{}`, which protects nothing", kind.name())
                    }
                });
            }
        }
        Ok(())
    }

    /// The keys are saved before their first use, after which the instance takes no others.
    pub(super) fn attest_one(&mut self, instance: &mut Instance) -> Result<()> {
        if instance.keys.is_none() {
            instance.keys = Some(match &instance.module_key {
                Some(own) => self.ask_for_proof(instance, own)?,
                None => self.ask_for_quote(instance)?,
            });
            self.remember(instance)?;
        }
        if let Reply::Names(names) = self.command(instance, Command::Describe)? {
            instance.names = Some(names);
        }
        self.remember(instance)
    }

    /// What an instance's evidence must say.
    pub fn policy_for(&self, instance: &Instance) -> Result<Policy> {
        let policy = Policy { mrenclave: [instance.mrenclave].into(), ..self.policy.clone() };
        Ok(match self.kind(&instance.node)? {
            Kind::Sgx => policy,
            _ => Policy { allow_simulated: true, allow_tcb: TcbStatus::ALL.into(), ..policy },
        })
    }

    /// The instance's answer to an offer.
    pub(super) fn offer<T: DeserializeOwned>(
        &mut self,
        instance: &Instance,
        offer: &[u8],
    ) -> Result<T> {
        let answer = self.relay(instance, offer)?;
        let answer = decode::<Result<T, String>>(&answer)
            .ok_or_else(|| instance.refused("its answer is damaged"))?;
        answer.0.map_err(|why| instance.refused(why))
    }

    fn ask_for_quote(&mut self, instance: &Instance) -> Result<Keys> {
        let own = PrivateKey::new_random().map_err(Error::failed)?;
        let key = own.public_key().as_bytes();
        let signed = encode(&Request::Offer(key), &self.key.sign(&offer(&key)));
        let evidence: Evidence = self.offer(instance, &signed)?;

        let (transcript, policy) = (transcript(&key, &evidence.key), self.policy_for(instance)?);
        let collateral =
            Collateral::from_json(&evidence.collateral).map_err(|why| instance.refused(why))?;
        Quote::parse(&evidence.quote)
            .and_then(|quote| samovar_attest::verify(&quote, &collateral, Time::now(), &policy))
            .and_then(|verified| verified.check_statement(&transcript))
            .map_err(|why| instance.refused(why))?;
        let secret = own
            .diffie_hellman(&PublicKey::from_array(&evidence.key))
            .map_err(|why| instance.refused(why))?;
        Ok(derive_keys(&secret.0, &transcript))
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
        self.forget(|_| true);
        self.save().and(outcome)
    }

    /// Forgets what ran on these nodes.
    pub fn forget(&mut self, is_empty: impl Fn(&str) -> bool) {
        self.state.modules.retain(|_, instance| !is_empty(&instance.node));
        let orphan =
            self.state.update.take_if(|it| !self.state.modules.contains_key(&it.successor.name));
        self.state.strays.extend(orphan.map(|it| (it.successor.node, it.successor.number)));
        self.state.strays.retain(|(node, _)| !is_empty(node));
        if self.state.modules.is_empty() {
            (self.state.wires, self.state.next_wire) = Default::default();
        }
    }
}
