//! Judging a peer by the evidence in its certificate.

use std::sync::{Arc, OnceLock};
use std::{io, iter};

use rustls::client::danger::{ServerCertVerified, ServerCertVerifier};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DistinguishedName, Error, OtherError};
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

use super::extensions::{self, ENDORSEMENTS, EVIDENCE};
use crate::{Check, Collateral, Digest, Evidence, Invalid, Policy, Quote, Refusal, Time};

/// A certificate verifier that accepts the servers or clients whose evidence meets a policy.
#[derive(Clone, Debug)]
pub struct Verifier {
    policy: Policy,
    collateral: Option<Collateral>,
    algorithms: WebPkiSupportedAlgorithms,
    bare_quote: Arc<OnceLock<Vec<u8>>>,
}

impl Verifier {
    /// Creates a verifier for `policy`. It fails unless the policy names an enclave, because anyone
    /// can run a genuine enclave of their own.
    pub fn new(policy: Policy) -> Result<Self, Invalid> {
        if !policy.names_an_enclave() {
            return Err(Invalid("the policy names no enclave; give mrenclave or mrsigner".into()));
        }
        Ok(Self::of_any_enclave(policy))
    }

    /// Creates a verifier even if `policy` names no enclave. Use it to inspect a peer, not to trust
    /// one.
    pub fn of_any_enclave(policy: Policy) -> Self {
        let algorithms = super::provider().signature_verification_algorithms;
        Self { policy, collateral: None, algorithms, bare_quote: Arc::default() }
    }

    /// Makes the verifier use `collateral` in place of the collateral that the peer sends.
    pub fn with_collateral(self, collateral: Collateral) -> Self {
        Self { collateral: Some(collateral), ..self }
    }

    /// Returns the first quote that this verifier or a clone of it refused for want of collateral. Fetch
    /// the collateral for it, and try again.
    pub fn quote_without_collateral(&self) -> Option<&[u8]> {
        self.bare_quote.get().map(Vec::as_slice)
    }

    /// Checks a certificate chain as the handshake does, and returns its evidence.
    ///
    /// Call it on a connection's `peer_certificates` to learn which enclave the peer is. Without a
    /// handshake, it does not show that anyone has the certificate's key.
    pub fn verify(&self, chain: &[CertificateDer], now: Time) -> Result<Evidence, Refusal> {
        let leaf = parse(chain.first().map(|it| &it[..]))?;
        let quote = bound_quote(&leaf)?;
        let collateral =
            self.collateral.clone().or_else(|| collateral_in(chain)).ok_or_else(|| {
                self.bare_quote.get_or_init(|| quote.bytes.into());
                Check::Collateral.refuse(
                    "the peer sent none that can be read; `samovar verify --connect` fetches it",
                )
            })?;
        crate::verify(&quote, &collateral, now, &self.policy)
    }

    fn verify_peer(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        now: UnixTime,
    ) -> Result<Evidence, Error> {
        let chain: Vec<_> = iter::once(leaf).chain(others).cloned().collect();
        self.verify(&chain, Time(now.as_secs()))
            .map_err(|refusal| CertificateError::Other(OtherError(Arc::new(refusal))).into())
    }
}

/// Returns the quote in a certificate, if it claims to vouch for that certificate's key.
pub fn quote_in(certificate: &[u8]) -> Result<Vec<u8>, Refusal> {
    bound_quote(&parse(Some(certificate))?).map(|it| it.bytes.into())
}

fn parse(der: Option<&[u8]>) -> Result<Certificate, Refusal> {
    der.and_then(|it| Certificate::from_der(it).ok())
        .ok_or_else(|| Check::Format.refuse("the peer's certificate is damaged"))
}

/// The quote in a certificate, if it claims to vouch for that certificate's key.
fn bound_quote(certificate: &Certificate) -> Result<Quote<'_>, Refusal> {
    let evidence = extension(certificate, EVIDENCE).ok_or_else(|| {
        Check::Format.refuse("the peer's certificate has no quote; it is not an attested enclave")
    })?;
    let (quote, claims) = extensions::decode_evidence(evidence)
        .ok_or_else(|| Check::Format.refuse("the certificate's evidence is not an SGX quote"))?;
    let quote = Quote::parse(quote)?;
    let key = certificate.tbs_certificate().subject_public_key_info().to_der();
    Check::KeyBinding.require(
        quote.report_data.starts_with(&Digest::of(&[claims]).0)
            && key.is_ok_and(|key| extensions::names_key(claims, &key) == Some(true)),
        format_args!("the quote was made for another key; someone stands in for the enclave"),
    )?;
    Ok(quote)
}

/// Collateral is signed by the root, so it does not matter which certificate carries it.
fn collateral_in(chain: &[CertificateDer]) -> Option<Collateral> {
    chain.iter().take(2).find_map(|der| {
        extensions::decode_endorsements(extension(&Certificate::from_der(der).ok()?, ENDORSEMENTS)?)
    })
}

fn extension(certificate: &Certificate, oid: [u32; 6]) -> Option<&[u8]> {
    let mut all = certificate.tbs_certificate().extensions()?.iter();
    all.find(|it| it.extn_id.arcs().eq(oid)).map(|it| it.extn_value.as_bytes())
}

/// Returns the refusal that caused an error from `rustls`, or from I/O through it, if there is one.
pub fn refusal_in<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a Refusal> {
    if let Some(error) = error.downcast_ref::<io::Error>() {
        return refusal_in(error.get_ref()?);
    }
    match error.downcast_ref()? {
        Error::InvalidCertificate(CertificateError::Other(other)) => other.0.downcast_ref(),
        _ => None,
    }
}

/// Implements the methods with which a `rustls` verifier checks that the peer has its certificate's
/// key. The verifier needs a field `algorithms`, from [`provider`](super::provider).
#[macro_export]
macro_rules! handshake_signatures {
    () => {
        handshake_signatures!(verify_tls12_signature);
        handshake_signatures!(verify_tls13_signature);

        fn supported_verify_schemes(&self) -> Vec<rustls::SignatureScheme> {
            self.algorithms.supported_schemes()
        }
    };
    ($method:ident) => {
        fn $method(
            &self,
            message: &[u8],
            certificate: &rustls::pki_types::CertificateDer,
            signature: &rustls::DigitallySignedStruct,
        ) -> Result<rustls::client::danger::HandshakeSignatureValid, rustls::Error> {
            rustls::crypto::$method(message, certificate, signature, &self.algorithms)
        }
    };
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        _name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.verify_peer(leaf, others, now).map(|_| ServerCertVerified::assertion())
    }

    handshake_signatures!();
}

impl ClientCertVerifier for Verifier {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.verify_peer(leaf, others, now).map(|_| ClientCertVerified::assertion())
    }

    handshake_signatures!();
}
