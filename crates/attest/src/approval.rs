//! An upgrade key's word that one release may hand its data to another.

use std::collections::BTreeSet;
use std::fmt;

use graviola::signing::eddsa::{Ed25519SigningKey, Ed25519VerifyingKey};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{
    Check, Digest, Invalid, Policy, Refusal, TCB_EVALUATION_FLOOR, TcbStatus, decode_pem,
    encode_pem,
};

/// Format 1 has no generation, and is for the first. An approval is written in it whenever it can
/// be, as enclaves of 0.1.0 read no other.
fn format_for(generation: u32) -> u32 {
    if generation == first_generation() { 1 } else { 2 }
}

const fn first_generation() -> u32 {
    1
}

/// All of an Ed25519 key in RFC 8410's form but its seed. graviola writes the later form with the
/// public key, which OpenSSL 3.0 cannot read.
const PKCS8_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// An enclave image together with its settings. Sealed data is bound to both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Release {
    /// The image's measurement.
    pub mrenclave: Digest,
    /// The hash of the release's policy and manifest.
    pub settings_hash: Digest,
}

/// A signed permission for one release to hand its data to another.
///
/// It names both releases, so it can neither move data backwards nor serve another deployment. It
/// also names a generation of the data key, so it opens nothing that is written under a later one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    format: u32,
    /// The release that has the data.
    pub from: Release,
    /// The release that may receive the data.
    pub to: Release,
    /// The generation that the data key of `from` must have. It is 1 in a new deployment, and rises
    /// with each upgrade and each update of the microcode.
    #[serde(default = "first_generation", skip_serializing_if = "is_first")]
    pub generation: u32,
    /// The TCB states that both releases accept besides those in their policies.
    ///
    /// Changing a policy changes the sealing key. Without this field, the data could never leave a
    /// platform that has fallen behind on patches.
    pub allow_tcb: BTreeSet<TcbStatus>,
    /// The lowest accepted TCB evaluation number, for a release whose policy has a lower one.
    pub min_tcb_evaluation: u32,
    #[serde(with = "hex")]
    signature: Vec<u8>,
}

fn is_first(generation: &u32) -> bool {
    *generation == first_generation()
}

impl Approval {
    /// Reads an approval from the JSON that `samovar upgrade approve` writes.
    pub fn from_json(json: &str) -> Result<Self, Invalid> {
        let unusable = |cause: &dyn fmt::Display| {
            Invalid(format!("the approval is unusable ({cause}); run `samovar upgrade approve`"))
        };
        let approval: Self = serde_json::from_str(json).map_err(|cause| unusable(&cause))?;
        let expected = format_for(approval.generation);
        if approval.format != expected {
            return Err(unusable(&format_args!(
                "it has format {}, not {expected}",
                approval.format
            )));
        }
        Ok(approval)
    }

    /// Writes the approval as the JSON that [`from_json`](Self::from_json) reads.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("an approval has no map to fail on")
    }

    /// Refuses an approval that the upgrade key of `policy` did not sign.
    pub fn check(&self, policy: &Policy) -> Result<(), Refusal> {
        let key = policy.upgrade_key.ok_or_else(|| {
            Check::Approval.refuse("the policy names no upgrade-key, so its data never moves")
        })?;
        let signed = Ed25519VerifyingKey::from_bytes(&key.0)
            .and_then(|key| key.verify(&self.signature, &self.message()));
        Check::Approval.require(
            signed.is_ok(),
            format_args!("the policy's upgrade-key, {key}, did not sign it; approve with that key"),
        )
    }

    fn message(&self) -> Vec<u8> {
        let Self { from, to, .. } = self;
        let releases = [from.mrenclave, from.settings_hash, to.mrenclave, to.settings_hash];
        let states: String = self.allow_tcb.iter().map(|status| format!("{status}\0")).collect();
        let heading = match format_for(self.generation) {
            1 => b"samovar upgrade 1\0".to_vec(),
            _ => [&b"samovar upgrade 2\0"[..], &self.generation.to_le_bytes()].concat(),
        };
        [
            &heading,
            releases.map(|it| it.0).as_flattened(),
            &self.min_tcb_evaluation.to_le_bytes(),
            states.as_bytes(),
        ]
        .concat()
    }
}

/// An Ed25519 key that approves upgrades. Whoever holds it can get the service's data. It is wiped
/// when dropped.
pub struct UpgradeKey(Ed25519SigningKey);

impl UpgradeKey {
    /// Generates a random key.
    pub fn generate() -> Result<Self, graviola::Error> {
        Ed25519SigningKey::generate().map(Self)
    }

    /// Reads a key from PKCS#8 in PEM, which `openssl genpkey -algorithm ed25519` also writes.
    pub fn from_pem(pem: &str) -> Result<Self, Invalid> {
        let blocks = Zeroizing::new(decode_pem("PRIVATE KEY", pem.as_bytes()));
        let key = blocks.first().and_then(|der| Ed25519SigningKey::from_pkcs8_der(der).ok());
        key.map(Self).ok_or_else(|| {
            Invalid("it is no unencrypted Ed25519 key in PEM; see `samovar key new upgrade`".into())
        })
    }

    /// Writes the private key as the PEM that [`from_pem`](Self::from_pem) reads.
    pub fn to_pem(&self) -> Zeroizing<String> {
        let der = Zeroizing::new([PKCS8_PREFIX, &*Zeroizing::new(self.0.as_seed())].concat());
        encode_pem("PRIVATE KEY", &der).into()
    }

    /// Returns the public key, which a policy names as its `upgrade-key`.
    pub fn public(&self) -> Digest {
        Digest(self.0.public_key().as_bytes())
    }

    /// Signs an approval that lets `from` hand the first generation of its data key to `to`, under
    /// the TCB rules of their policies.
    pub fn approve(&self, from: Release, to: Release) -> Approval {
        self.approve_with_tcb(from, to, BTreeSet::new(), TCB_EVALUATION_FLOOR)
    }

    /// Signs an approval that lets `from` hand its data key to `to`, with [more TCB
    /// states](Approval::allow_tcb) to accept or a [higher minimum evaluation
    /// number](Approval::min_tcb_evaluation) than their policies have.
    pub fn approve_with_tcb(
        &self,
        from: Release,
        to: Release,
        allow_tcb: BTreeSet<TcbStatus>,
        min_tcb_evaluation: u32,
    ) -> Approval {
        self.approve_generation(from, to, first_generation(), allow_tcb, min_tcb_evaluation)
    }

    /// Signs an approval as [`approve_with_tcb`](Self::approve_with_tcb) does, for any
    /// [generation](Approval::generation) of the data key.
    pub fn approve_generation(
        &self,
        from: Release,
        to: Release,
        generation: u32,
        allow_tcb: BTreeSet<TcbStatus>,
        min_tcb_evaluation: u32,
    ) -> Approval {
        let (format, signature) = (format_for(generation), Vec::new());
        let unsigned =
            Approval { format, from, to, generation, allow_tcb, min_tcb_evaluation, signature };
        Approval { signature: self.0.sign(&unsigned.message()).into(), ..unsigned }
    }
}

impl fmt::Debug for UpgradeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("UpgradeKey(..)")
    }
}
