//! An upgrade key's word that one release may hand its data to another.

use std::collections::BTreeSet;
use std::fmt;

use graviola::signing::eddsa::{Ed25519SigningKey, Ed25519VerifyingKey};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Check, Digest, Invalid, Policy, Refusal, TcbStatus, decode_pem, encode_pem};

const FORMAT: u32 = 1;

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
/// It names both releases, so it can neither move data backwards nor serve another deployment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    format: u32,
    /// The release that has the data.
    pub from: Release,
    /// The release that may receive the data.
    pub to: Release,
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

impl Approval {
    /// Reads an approval from the JSON that `samovar upgrade approve` writes.
    pub fn from_json(json: &str) -> Result<Self, Invalid> {
        let unusable = |cause: &dyn fmt::Display| {
            Invalid(format!("the approval is unusable ({cause}); run `samovar upgrade approve`"))
        };
        let approval: Self = serde_json::from_str(json).map_err(|cause| unusable(&cause))?;
        if approval.format != FORMAT {
            return Err(unusable(&format_args!("it has format {}, not {FORMAT}", approval.format)));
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
        [
            b"samovar upgrade 1\0",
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

    /// Signs an approval that lets `from` hand its data key to `to`, under the TCB rules of their
    /// policies.
    pub fn approve(&self, from: Release, to: Release) -> Approval {
        self.approve_with_tcb(from, to, BTreeSet::new(), 0)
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
        let signature = Vec::new();
        let unsigned =
            Approval { format: FORMAT, from, to, allow_tcb, min_tcb_evaluation, signature };
        Approval { signature: self.0.sign(&unsigned.message()).into(), ..unsigned }
    }
}

impl fmt::Debug for UpgradeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("UpgradeKey(..)")
    }
}
