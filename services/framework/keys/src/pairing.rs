//! Finds a key's certificate and its issuers, in whatever order they were given.

use rustls::pki_types::PrivateKeyDer;
use samovar_attest::{Invalid, tls};
use samovar_key_pair::KeyPair;
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

use super::Contents;
use super::reading::invalid;

impl Contents {
    /// The one key, and its chain.
    pub fn into_key_pair(mut self) -> Result<KeyPair, Invalid> {
        self.keys.dedup();
        let key = self.keys.pop().ok_or_else(|| invalid("there is no private key; give --key"))?;
        if !self.keys.is_empty() {
            return Err(invalid("there are several private keys; export only the server's"));
        }
        let public = public_key(&key).ok_or_else(|| {
            invalid("the key is damaged or of another kind; use RSA, P-256, P-384 or Ed25519")
        })?;
        if self.certificates.is_empty() {
            return Err(invalid("there is no certificate; give --cert"));
        }
        let parsed = |der: Vec<u8>| Some((Certificate::from_der(&der).ok()?, der));
        let mut unused: Vec<_> = self.certificates.into_iter().filter_map(parsed).collect();
        let is_ours = |it: &Certificate| {
            it.tbs_certificate().subject_public_key_info().to_der().is_ok_and(|it| it == public)
        };
        let mut next = unused.iter().position(|(certificate, _)| is_ours(certificate));
        let mut chain = Vec::new();
        while let Some((certificate, der)) = next.map(|at| unused.remove(at)) {
            chain.push(der);
            let (subject, issuer) =
                (certificate.tbs_certificate().subject(), certificate.tbs_certificate().issuer());
            next = unused.iter().position(|(it, _)| it.tbs_certificate().subject() == issuer);
            next = next.filter(|_| subject != issuer);
        }
        if chain.is_empty() {
            return Err(invalid("no certificate is for this key; give the two that go together"));
        }
        Ok(KeyPair { chain, key: super::primes::in_order(key) })
    }
}

/// The SubjectPublicKeyInfo of a key that the server can sign with.
fn public_key(key: &[u8]) -> Option<Vec<u8>> {
    let key = PrivateKeyDer::try_from(key).ok()?.clone_key();
    let key = tls::provider().key_provider.load_private_key(key).ok()?;
    Some(key.public_key()?.to_vec())
}
