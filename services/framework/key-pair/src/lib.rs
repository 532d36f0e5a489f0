//! A certificate that a service's host supplies, in place of an attested one. It is for clients that
//! know only a trust store. The host has seen its key, so the enclave hides nothing from the host.

use std::sync::Arc;

use samovar_attest::tls::rustls::pki_types::PrivateKeyDer;
use samovar_attest::tls::rustls::sign::{CertifiedKey, SingleCertAndKey};
use samovar_attest::tls::{self, Clock};
use samovar_service::{Failure, Kind, Service, Tls};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

/// A key that the host has seen, and its certificates. A server that shows them is not attested.
#[derive(Serialize, Deserialize)]
pub struct KeyPair {
    /// Certificates in DER, the server's own first.
    pub chain: Vec<Vec<u8>>,
    /// The key in DER: PKCS#8, PKCS#1 or SEC 1.
    pub key: Zeroizing<Vec<u8>>,
}

/// The settings that the host chooses freely.
#[derive(Serialize, Deserialize)]
pub struct Input {
    /// Where to listen, as `HOST:PORT`.
    pub address: String,
    /// What to show in place of an attested certificate.
    pub key_pair: Option<KeyPair>,
}

impl Input {
    /// In one allocation that is wiped, as it may hold a key.
    pub fn to_bytes(&self) -> postcard::Result<Zeroizing<Vec<u8>>> {
        let size = postcard::serialize_with_flavor(self, postcard::ser_flavors::Size::default())?;
        let mut bytes = Zeroizing::new(vec![0; size]);
        postcard::to_slice(self, &mut bytes)?;
        Ok(bytes)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> postcard::Result<Self> {
        postcard::from_bytes(bytes)
    }
}

/// A key pair that is ready to be shown by any number of threads.
pub struct Shown(Arc<SingleCertAndKey>);

impl KeyPair {
    /// No quote vouches for this key, so a host that gives a wrong one only fails its own clients.
    pub fn load(self) -> Result<Shown, Failure> {
        let key = PrivateKeyDer::try_from(self.key.as_slice())?.clone_key();
        let key = tls::provider().key_provider.load_private_key(key)?;
        let chain = self.chain.into_iter().map(Into::into).collect();
        Ok(Shown(Arc::new(CertifiedKey::new(chain, key).into())))
    }
}

impl Shown {
    /// Puts TLS with this certificate around the connections of one kind.
    pub fn around<S: Service>(&self, service: S, kind: Kind) -> Tls<S> {
        let clock = Clock::at(samovar_attest::Time(0));
        let config = tls::server_config(self.0.clone(), None, &clock).into();
        Tls::new(service, kind, Some(config), None, clock)
    }
}
