//! Which evidence to accept.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Check, Digest, Evidence, Invalid, Refusal, Root, TcbStatus};

/// The MRSIGNER of the signing key that comes with Samovar, and that everyone therefore has.
pub const BUILT_IN_SIGNER: Digest =
    Digest::from_hex(b"5ec6bdbac2bb8f856062552dca83c17f5c8655b876b9894e9aae3b053fc2ac61");

/// The lowest TCB evaluation number that this release's enclaves accept from one another, whatever
/// their policies say. An enclave's host supplies its clock and its collateral, and could otherwise
/// present a platform as it was judged before a flaw was found. Intel published this evaluation in
/// May 2025. Raise the number in each release that follows a TCB recovery.
pub const TCB_EVALUATION_FLOOR: u32 = 19;

/// Intel's advisories against which Samovar's images are hardened. INTEL-SA-00615 asks that every
/// write to the host's memory be of whole aligned words or follow VERW, as those of `std` and of
/// `samovar-enclave` do.
pub const MITIGATED_ADVISORIES: [&str; 1] = ["INTEL-SA-00615"];

/// The requirements that evidence must meet. The default accepts any production enclave on
/// hardware that is up to date, or that [needs only hardening](Evidence::needs_only_mitigated_hardening)
/// which Samovar's images have.
///
/// A field at its default is not serialised, so adding one leaves every settings hash as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Policy {
    /// The accepted measurements. An empty set accepts any measurement. A policy file may leave
    /// this key out, but may not give an empty list.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "measurements")]
    pub mrenclave: BTreeSet<Digest>,
    /// The accepted signer, or `None` to accept any.
    #[serde(skip_serializing_if = "is_default")]
    pub mrsigner: Option<Digest>,
    /// The accepted product. The signer chooses this number and the security version, so pin the
    /// signer too.
    #[serde(skip_serializing_if = "is_default")]
    pub product_id: Option<u16>,
    /// The lowest accepted security version.
    #[serde(skip_serializing_if = "is_default")]
    pub min_svn: u16,
    /// The [hash](Self::settings_hash_with) of the service's policy and manifest.
    #[serde(skip_serializing_if = "is_default")]
    pub settings_hash: Option<Digest>,
    /// The accepted TCB states besides the default ones. Naming `UpToDate` takes away the default
    /// for mitigated advisories.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "one_or_many")]
    pub allow_tcb: BTreeSet<TcbStatus>,
    /// The lowest accepted TCB evaluation number. It keeps old collateral out where there is no
    /// trusted clock.
    #[serde(skip_serializing_if = "is_default")]
    pub min_tcb_evaluation: u32,
    /// Whether to accept debug enclaves, whose host can read their memory.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_debug: bool,
    /// Whether to accept the simulator's quotes, which anyone can forge.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_simulated: bool,
    /// The public key that [approves](crate::Approval) a service's successor.
    #[serde(skip_serializing_if = "is_default")]
    pub upgrade_key: Option<Digest>,
}

impl Policy {
    /// Reads a policy file, which is TOML.
    pub fn from_toml(text: &str) -> Result<Self, Invalid> {
        let policy: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let (line, cause) = (before.split('\n').count(), error.message().replace('\n', "; "));
            Invalid(format!("line {line}: {cause}; a policy has lines like `mrenclave = \"…\"`"))
        })?;
        policy.check_signer_is_private().map_err(|refusal| Invalid(refusal.reason))?;
        Ok(policy)
    }

    /// Returns whether the policy pins a measurement or a signer. If it pins neither, anyone's
    /// enclave can meet it.
    pub fn names_an_enclave(&self) -> bool {
        !self.mrenclave.is_empty() || self.mrsigner.is_some()
    }

    /// Returns the hash that a service with this policy and `manifest` binds into its quotes and
    /// sealing keys. The policy counts by its meaning, and the manifest byte for byte.
    pub fn settings_hash_with(&self, manifest: &[u8]) -> Digest {
        let policy = serde_json::to_vec(self).expect("a policy has no map to fail on");
        Digest::of(&[b"samovar settings 1\0", &Digest::of(&[&policy]).0, manifest])
    }

    /// Writes `allow-tcb` and `min-tcb-evaluation` as lines of a policy file, if they are set.
    pub fn tcb_lines(&self) -> String {
        let states = Vec::from_iter(self.allow_tcb.iter().map(TcbStatus::to_string));
        let states = (!states.is_empty()).then(|| format!("allow-tcb = {states:?}\n"));
        let least = (self.min_tcb_evaluation > 0)
            .then(|| format!("min-tcb-evaluation = {}\n", self.min_tcb_evaluation));
        states.into_iter().chain(least).collect()
    }

    /// Refuses a policy that trusts the built-in signing key, which is public.
    pub fn check_signer_is_private(&self) -> Result<(), Refusal> {
        Check::Mrsigner.require(
            self.mrsigner != Some(BUILT_IN_SIGNER),
            format_args!(
                "that mrsigner is the built-in key, with which anyone can sign; pin mrenclave, or \
                 sign with a key from `samovar key new signing`"
            ),
        )
    }

    pub(crate) fn check_root(&self, root: Root) -> Result<(), Refusal> {
        Check::Simulated.require(
            root == Root::Intel || self.allow_simulated,
            format_args!(
                "the quote is the simulator's, which proves nothing; for tests, --allow-simulated"
            ),
        )
    }

    pub(crate) fn check(&self, evidence: &Evidence) -> Result<(), Refusal> {
        let Evidence { identity, tcb_status: status, tcb_evaluation, .. } = evidence;
        self.check_signer_is_private()?;
        Check::Debug.require(
            !identity.debug || self.allow_debug,
            format_args!("it is a debug enclave, which keeps no secret; for tests, --allow-debug"),
        )?;
        one_of(Check::Mrenclave, &identity.mrenclave, &self.mrenclave)?;
        one_of(Check::Mrsigner, &identity.mrsigner, &self.mrsigner)?;
        one_of(Check::ProductId, &identity.product_id, &self.product_id)?;
        Check::Svn.require(
            identity.svn >= self.min_svn,
            format_args!("it is {}, below {}; run a newer release", identity.svn, self.min_svn),
        )?;
        one_of(Check::Settings, &evidence.settings_hash, &self.settings_hash)?;
        Check::Tcb.require(
            *status == TcbStatus::UpToDate
                || self.allow_tcb.contains(status)
                || evidence.needs_only_mitigated_hardening()
                    && !self.allow_tcb.contains(&TcbStatus::UpToDate),
            format_args!(
                "the platform is {status} (advisories: [{}]); update it, or accept that with \
                 --allow-tcb {status}",
                evidence.advisories.join(", ")
            ),
        )?;
        Check::TcbEvaluation.require(
            *tcb_evaluation >= self.min_tcb_evaluation,
            format_args!(
                "the collateral is from evaluation {tcb_evaluation}, below {}; fetch newer",
                self.min_tcb_evaluation
            ),
        )
    }
}

/// Passes if `found` is among `expected`, or nothing is expected.
fn one_of<'a, T: PartialEq + fmt::Display>(
    check: Check,
    found: &'a T,
    expected: impl IntoIterator<Item = &'a T>,
) -> Result<(), Refusal> {
    let expected: Vec<_> = expected.into_iter().collect();
    if expected.is_empty() || expected.contains(&found) {
        return Ok(());
    }
    let expected = expected.into_iter().map(T::to_string).collect::<Vec<_>>().join(" or ");
    Err(check.refuse(format!("the enclave has {found}, and the policy wants {expected}")))
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// An empty list reads as "none", and would mean "any".
fn measurements<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<Digest>, D::Error> {
    let measurements = one_or_many(deserializer)?;
    if measurements.is_empty() {
        return Err(de::Error::custom("mrenclave is empty, so name a measurement or remove it"));
    }
    Ok(measurements)
}

/// A list of strings, or one string by itself.
fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de> + Ord>(
    deserializer: D,
) -> Result<BTreeSet<T>, D::Error> {
    struct OneOrMany<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de> + Ord> Visitor<'de> for OneOrMany<T> {
        type Value = BTreeSet<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string in quotes, or a list of them")
        }

        fn visit_str<E: de::Error>(self, one: &str) -> Result<Self::Value, E> {
            T::deserialize(StrDeserializer::new(one)).map(|one| [one].into())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, many: A) -> Result<Self::Value, A::Error> {
            Deserialize::deserialize(SeqAccessDeserializer::new(many))
        }
    }

    deserializer.deserialize_any(OneOrMany(PhantomData))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Identity, Time};

    #[test]
    fn the_default_accepts_hardening_only_for_advisories_that_are_mitigated() {
        let accepts = |policy: &str, tcb_status, advisories: &[&str]| {
            let (data, settings_hash) = Default::default();
            let advisories = advisories.iter().map(|it| format!("INTEL-SA-{it}")).collect();
            let evidence = Evidence {
                root: Root::Intel,
                identity: Identity::default(),
                data,
                settings_hash,
                tcb_status,
                advisories,
                tcb_evaluation: 19,
                valid_until: Time(0),
            };
            Policy::from_toml(policy).unwrap().check(&evidence).is_ok()
        };
        let hardening = TcbStatus::SWHardeningNeeded;
        assert!(accepts("", hardening, &["00615"]));
        assert!(!accepts("", hardening, &["00615", "00334"]) && !accepts("", hardening, &[]));
        assert!(!accepts("", TcbStatus::OutOfDate, &["00615"]));
        assert!(!accepts("allow-tcb = 'UpToDate'", hardening, &["00615"]));
    }
}
