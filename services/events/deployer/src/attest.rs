//! Checking what an instance is, and agreeing on keys with it.

use samovar_attest::{Collateral, Policy, Quote, TcbStatus, Time};
use samovar_command::{Error, Result};
use samovar_events_descriptor::Kind;
use samovar_events_protocol::device::{Proof, derive};
use samovar_events_protocol::handshake::{OTHER_KEY, Offer, signed};
use samovar_events_protocol::manage::{Command, Evidence, Reply, Request};
use samovar_events_protocol::{Cipher, Key, Keys, decode, encode};
use samovar_service::{fill_random, random};
use serde::de::DeserializeOwned;

use super::{Deployer, Instance};

const DAMAGED: &str = "its answer is damaged";

impl Deployer {
    /// Checks the evidence of the module, or of each, and gives it keys and any sealed state.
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
                // Until it is saved with its names, no command takes it to be ready for events.
                self.resume(&instance)?;
                self.remember(&instance)?;
            }
        }
        Ok(())
    }

    /// The keys are saved before their first use, after which the instance takes no others. The
    /// caller saves its names.
    pub(super) fn attest_one(&mut self, instance: &mut Instance) -> Result<()> {
        if instance.keys.is_none() {
            instance.keys = Some(match &instance.module_key {
                None => self.ask_for_quote(instance)?,
                Some(own) if own.cipher == Cipher::Aes => self.share_key(instance, &own.key)?,
                Some(own) => self.ask_for_proof(instance, &own.key)?,
            });
            self.remember(instance)?;
        }
        if let Reply::Names(names) = self.command(instance, Command::Describe)? {
            instance.names = Some(names);
        }
        Ok(())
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
    fn offer<T: DeserializeOwned>(&mut self, instance: &Instance, offer: &[u8]) -> Result<T> {
        let answer = self.relay(instance, offer)?;
        if answer.is_empty() {
            return Err(instance
                .refused("it does not know the handshake; build it with the SDK of this samovar"));
        }
        let answer =
            decode::<Result<T, String>>(&answer).ok_or_else(|| instance.refused(DAMAGED))?;
        answer.0.map_err(|why| instance.refused(why))
    }

    /// The handshake on SGX.
    fn ask_for_quote(&mut self, instance: &Instance) -> Result<Keys> {
        let (offer, message) = Offer::new(None, fill_random);
        let signature = self.key.sign(&signed(&message));
        let evidence: Evidence =
            self.offer(instance, &encode(&Request::Handshake(message), &signature))?;
        let agreed = offer.finish(&evidence.message).ok_or_else(|| {
            instance.refused("its answer is damaged, or is to another offer; run `attest` again")
        })?;
        let policy = self.policy_for(instance)?;
        let collateral =
            Collateral::from_json(&evidence.collateral).map_err(|why| instance.refused(why))?;
        Quote::parse(&evidence.quote)
            .and_then(|quote| samovar_attest::verify(&quote, &collateral, Time::now(), &policy))
            .and_then(|verified| verified.check_statement(&agreed.statement))
            .map_err(|why| instance.refused(why))?;
        Ok(agreed.keys)
    }

    /// The handshake on TrustZone.
    fn share_key(&mut self, instance: &Instance, key: &Key) -> Result<Keys> {
        let (offer, message) = Offer::new(Some(key), fill_random);
        let answer: Vec<u8> = self.offer(instance, &encode(&Request::Handshake(message), &[]))?;
        offer.finish(&answer).map(|it| it.keys).ok_or_else(|| instance.refused(OTHER_KEY))
    }

    /// The handshake on Sancus.
    fn ask_for_proof(&mut self, instance: &Instance, key: &Key) -> Result<Keys> {
        let offer = random();
        let Proof { nonce, tag } = self.offer(instance, &encode(&Request::Offer(offer), &[]))?;
        let (keys, expected) = derive(key, &offer, &nonce);
        // The offer is used once, so the time that this takes tells nothing of use.
        (tag == expected).then_some(keys).ok_or_else(|| instance.refused(OTHER_KEY))
    }
}
