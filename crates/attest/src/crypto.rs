//! Fits graviola, the one library behind every signature here, to `dcap-qvl` and `rcgen`.

use std::fmt;

use graviola::hashing::Sha256;
use graviola::signing::ecdsa::{P256, SigningKey};
use rustls::SignatureScheme;
use rustls::pki_types::SignatureVerificationAlgorithm;
use sha2::{Digest as _, Sha384};
use zeroize::Zeroizing;

use crate::Digest;

/// Room for any DER form of a P-256 key or signature.
const DER_ROOM: usize = 256;

/// The types and algorithms with which `dcap-qvl` works.
pub(crate) struct Dcap;

impl dcap_qvl::config::Config for Dcap {
    type X509 = dcap_qvl::x509::X509CertBackend;
    type SigEncoder = dcap_qvl::signature::DerSigEncoder;
    type Crypto = Self;
}

impl dcap_qvl::config::CryptoProvider for Dcap {
    fn sig_algo() -> &'static dyn SignatureVerificationAlgorithm {
        let all = rustls_graviola::default_provider().signature_verification_algorithms.mapping;
        let p256 = all.iter().find(|(scheme, _)| *scheme == SignatureScheme::ECDSA_NISTP256_SHA256);
        // rustls requires the algorithm that TLS 1.3 means by a scheme to come first.
        p256.expect("graviola has P-256").1[0]
    }

    fn sha256(data: &[u8]) -> [u8; 32] {
        Digest::of(&[data]).0
    }

    fn sha384(data: &[u8]) -> [u8; 48] {
        Sha384::digest(data).into()
    }
}

/// A P-256 private key that signs with SHA-256, and that `rcgen` can use to sign certificates. It
/// is wiped when dropped.
pub struct EcdsaKey {
    key: SigningKey<P256>,
    /// SEC 1: the byte 4, then x and y.
    point: [u8; 65],
}

impl EcdsaKey {
    /// Generates a random key.
    pub fn generate() -> Result<Self, graviola::Error> {
        Self::new(SigningKey::generate()?)
    }

    /// Reads a private key from PKCS#8 in DER.
    pub fn from_pkcs8(der: &[u8]) -> Result<Self, graviola::Error> {
        Self::new(SigningKey::from_pkcs8_der(der)?)
    }

    fn new(key: SigningKey<P256>) -> Result<Self, graviola::Error> {
        let mut room = [0; DER_ROOM];
        let point = key.to_spki_der(&mut room)?.last_chunk().expect("it ends with the point");
        Ok(Self { point: *point, key })
    }

    /// Writes the private key as PKCS#8 in DER.
    pub fn to_pkcs8(&self) -> Result<Zeroizing<Vec<u8>>, graviola::Error> {
        let mut room = Zeroizing::new([0; DER_ROOM]);
        Ok(self.key.to_pkcs8_der(&mut *room)?.to_vec().into())
    }

    /// Returns the public key as quotes hold it: the coordinate x, then y.
    pub fn coordinates(&self) -> &[u8] {
        &self.point[1..]
    }

    /// Signs `message`, and returns the signature as quotes and collateral hold it: r, then s.
    pub fn sign_raw(&self, message: &[u8]) -> Result<[u8; 64], graviola::Error> {
        let mut signature = [0; 64];
        self.key.sign::<Sha256>(&[message], &mut signature)?;
        Ok(signature)
    }
}

impl rcgen::PublicKeyData for EcdsaKey {
    fn der_bytes(&self) -> &[u8] {
        &self.point
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        &rcgen::PKCS_ECDSA_P256_SHA256
    }
}

impl rcgen::SigningKey for EcdsaKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        let mut room = [0; DER_ROOM];
        let signature = self.key.sign_asn1::<Sha256>(&[message], &mut room);
        signature.map(<[u8]>::to_vec).map_err(|_| rcgen::Error::RemoteKeyError)
    }
}

impl fmt::Debug for EcdsaKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("EcdsaKey(..)")
    }
}
