//! A certificate for trying things out.

use p12_keystore::{Certificate, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};
use rcgen::{CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose};
use samovar_attest::{Digest, EcdsaKey, encode_pem};
use samovar_command::{Error, Result};
use samovar_key_pair::KeyPair;
use time::{Duration, OffsetDateTime};
use zeroize::Zeroizing;

/// What the entry of a key store is called.
const ALIAS: &str = "server";

/// A new P-256 key, and a certificate that it signed for itself.
pub struct SelfSigned {
    certificate: Vec<u8>,
    key: Zeroizing<Vec<u8>>,
}

impl SelfSigned {
    /// It holds for these host names and addresses, from an hour ago, as clocks differ.
    pub fn new(names: &[String], days: u16) -> Result<Self> {
        let key = EcdsaKey::generate().map_err(Error::failed)?;
        let mut serial = [0; 16];
        graviola::random::fill(&mut serial).map_err(Error::failed)?;
        let mut parameters = CertificateParams::new(names).map_err(Error::usage)?;
        parameters.serial_number = Some(serial.to_vec().into());
        parameters.distinguished_name = DistinguishedName::new();
        parameters.distinguished_name.push(DnType::OrganizationName, "Samovar");
        if let Some(name) = names.first() {
            parameters.distinguished_name.push(DnType::CommonName, name);
        }
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let now = OffsetDateTime::now_utc();
        parameters.not_before = now - Duration::HOUR;
        parameters.not_after = now + Duration::days(days.into());
        let certificate = parameters.self_signed(&key).map_err(Error::failed)?.der().to_vec();
        Ok(Self { certificate, key: key.to_pkcs8().map_err(Error::failed)? })
    }

    /// Both, for a server.
    pub fn into_key_pair(self) -> KeyPair {
        KeyPair { chain: vec![self.certificate], key: self.key }
    }

    /// The SHA-256 of the certificate.
    pub fn fingerprint(&self) -> Digest {
        Digest::of(&[&self.certificate])
    }

    /// The certificate as PEM.
    pub fn certificate_pem(&self) -> String {
        encode_pem("CERTIFICATE", &self.certificate)
    }

    /// The key as PKCS#8 in PEM, not encrypted.
    pub fn key_pem(&self) -> Zeroizing<String> {
        encode_pem("PRIVATE KEY", &self.key).into()
    }

    /// The key and the certificate as PKCS#12.
    pub fn key_store(&self, password: &str) -> Result<Vec<u8>> {
        self.store(password, |certificate| {
            let (id, key) = (self.fingerprint().0.to_vec(), PrivateKey::from_der(&self.key)?);
            Ok(KeyStoreEntry::PrivateKeyChain(PrivateKeyChain::new(id, key, [certificate])))
        })
    }

    /// The certificate alone as PKCS#12, marked so that Java trusts it.
    pub fn trust_store(&self, password: &str) -> Result<Vec<u8>> {
        self.store(password, |certificate| Ok(KeyStoreEntry::Certificate(certificate)))
    }

    fn store(
        &self,
        password: &str,
        entry: impl FnOnce(Certificate) -> p12_keystore::Result<KeyStoreEntry>,
    ) -> Result<Vec<u8>> {
        let mut store = KeyStore::new();
        let entry = Certificate::from_der(&self.certificate).and_then(entry);
        store.add_entry(ALIAS, entry.map_err(Error::failed)?);
        store.writer(password).write().map_err(Error::failed)
    }
}
