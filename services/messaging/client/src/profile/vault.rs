//! A profile's key: random, and kept under one that Argon2id derives from the passphrase.

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Error, random};

/// RFC 9106's second recommendation.
const COST: Cost = Cost { memory_kib: 64 << 10, passes: 3, lanes: 4 };

/// A damaged file must not take all memory, or hours.
const GREATEST_COST: Cost = Cost { memory_kib: 512 << 10, passes: 16, lanes: 16 };

/// What a profile is encrypted with. It is wiped when dropped, and cannot be printed.
pub struct Passphrase(Zeroizing<String>);

impl Passphrase {
    /// The variable that [`from_environment`](Self::from_environment) reads.
    pub const VARIABLE: &str = "SAMOVAR_PASSPHRASE";

    /// Takes any text but an empty one.
    pub fn new(text: impl Into<Zeroizing<String>>) -> Result<Self, Error> {
        let text = text.into();
        match text.is_empty() {
            true => Err(Error::usage("the passphrase is empty; give one of a few words")),
            false => Ok(Self(text)),
        }
    }

    /// Reads it from `SAMOVAR_PASSPHRASE`.
    pub fn from_environment() -> Result<Self, Error> {
        let missing = |_| {
            Error::usage(format!(
                "profiles are encrypted; put the passphrase in {}, as UTF-8",
                Self::VARIABLE
            ))
        };
        Self::new(std::env::var(Self::VARIABLE).map_err(missing)?)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cost {
    memory_kib: u32,
    passes: u32,
    lanes: u32,
}

/// What gives the key to whoever has the passphrase.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Lock {
    argon2id: Cost,
    #[serde(with = "hex::serde")]
    salt: [u8; 16],
    key: String,
}

/// XChaCha20-Poly1305 under random nonces. What it seals is the nonce and the ciphertext, in hex.
#[derive(Clone)]
pub(super) struct Vault(XChaCha20Poly1305);

impl Lock {
    pub fn new(passphrase: &Passphrase) -> (Self, Vault) {
        let (salt, key) = (random(), Zeroizing::new(random::<32>()));
        let outer = Vault::derived(passphrase, COST, &salt).expect("the cost is sound");
        (Self { argon2id: COST, salt, key: outer.seal("key", &*key) }, Vault::new(&key))
    }

    /// Nothing, if the passphrase is wrong or the lock damaged.
    pub fn open(&self, passphrase: &Passphrase) -> Option<Vault> {
        let key = Vault::derived(passphrase, self.argon2id, &self.salt)?
            .open("key", self.key.as_bytes())?;
        key.first_chunk().map(Vault::new)
    }
}

impl Vault {
    fn new(key: &[u8; 32]) -> Self {
        Self(XChaCha20Poly1305::new(key.into()))
    }

    fn derived(
        passphrase: &Passphrase,
        Cost { memory_kib, passes, lanes }: Cost,
        salt: &[u8],
    ) -> Option<Self> {
        (memory_kib <= GREATEST_COST.memory_kib
            && passes <= GREATEST_COST.passes
            && lanes <= GREATEST_COST.lanes)
            .then_some(())?;
        let (params, mut key) =
            (Params::new(memory_kib, passes, lanes, None).ok()?, Zeroizing::new([0; 32]));
        let mut memory = Zeroizing::new(vec![argon2::Block::default(); params.block_count()]);
        let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
        argon2
            .hash_password_into_with_memory(passphrase.0.as_bytes(), salt, &mut *key, &mut *memory)
            .ok()?;
        Some(Self::new(&key))
    }

    /// It opens only under the same `label`.
    pub fn seal(&self, label: &str, plain: &[u8]) -> String {
        let nonce = random::<24>();
        let sealed = self.0.encrypt(&nonce.into(), Payload { msg: plain, aad: label.as_bytes() });
        hex::encode(
            [&nonce[..], &sealed.expect("it is far shorter than the cipher's limit")].concat(),
        )
    }

    pub fn open(&self, label: &str, sealed: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let sealed = hex::decode(sealed.trim_ascii()).ok()?;
        let (nonce, msg) = sealed.split_first_chunk::<24>()?;
        self.0
            .decrypt(nonce.into(), Payload { msg, aad: label.as_bytes() })
            .ok()
            .map(Zeroizing::new)
    }
}
