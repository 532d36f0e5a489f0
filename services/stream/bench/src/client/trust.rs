//! Why a client believes that it has reached the right server.

use std::sync::{Arc, OnceLock};

use rustls::client::danger::{ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, Error, OtherError, RootCertStore};
use samovar_attest::tls::{self, Verifier};
use samovar_attest::{
    Check, Evidence, Policy, Refusal, Root, TcbStatus, Time, handshake_signatures,
};
use x509_cert::Certificate;
use x509_cert::der::Decode;

/// What a server's certificate is judged by.
#[derive(Debug)]
pub struct Trust {
    basis: Basis,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
enum Basis {
    Attestation(Box<Attestation>),
    Certificates { pinned: Vec<Vec<u8>>, issuers: Option<Arc<WebPkiServerVerifier>> },
}

#[derive(Debug)]
struct Attestation {
    verifier: Verifier,
    only_simulated: bool,
    /// The first certificate that passed. Its quote is not verified again while it holds.
    accepted: OnceLock<(Vec<u8>, Evidence)>,
}

impl Trust {
    /// Trusts an enclave that meets `policy`. A policy that names no enclave admits only simulated
    /// ones, if it allows those, as their names prove nothing anyway.
    pub fn attested(policy: Policy) -> Arc<Self> {
        Self::by_policy(!policy.names_an_enclave(), policy)
    }

    /// Trusts any enclave: for a benchmark, which starts its own server and tells it no secret.
    pub(crate) fn any_enclave() -> Arc<Self> {
        let allow_tcb = TcbStatus::ALL.into();
        Self::by_policy(false, Policy { allow_simulated: true, allow_tcb, ..Policy::default() })
    }

    fn by_policy(only_simulated: bool, policy: Policy) -> Arc<Self> {
        let verifier = Verifier::of_any_enclave(policy);
        let attestation = Attestation { verifier, only_simulated, accepted: OnceLock::new() };
        Self::new(Basis::Attestation(Box::new(attestation)))
    }

    /// Trusts a server that shows one of these, or one that they issued for its name.
    pub fn certificates(pinned: Vec<Vec<u8>>) -> Arc<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(pinned.iter().map(|der| der.as_slice().into()));
        let issuers = WebPkiServerVerifier::builder_with_provider(roots.into(), tls::provider());
        Self::new(Basis::Certificates { pinned, issuers: issuers.build().ok() })
    }

    fn new(basis: Basis) -> Arc<Self> {
        Arc::new(Self { basis, algorithms: tls::provider().signature_verification_algorithms })
    }

    /// The evidence of the first attested server that was accepted.
    pub fn evidence(&self) -> Option<&Evidence> {
        let Basis::Attestation(attestation) = &self.basis else { return None };
        attestation.accepted.get().map(|(_, evidence)| evidence)
    }

    /// For connections that it judges.
    pub fn config(self: &Arc<Self>) -> Result<Arc<ClientConfig>, Error> {
        let mut config = ClientConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(self.clone())
            .with_no_client_auth();
        // So that every handshake that is timed is a whole one.
        config.resumption = Resumption::disabled();
        Ok(config.into())
    }
}

impl Attestation {
    fn check(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        now: Time,
    ) -> Result<(), Refusal> {
        if self.accepted.get().is_some_and(|(known, it)| **leaf == **known && now < it.valid_until)
        {
            return Ok(());
        }
        let chain: Vec<_> = [leaf].into_iter().chain(others).cloned().collect();
        let evidence = self.verifier.verify(&chain, now)?;
        if self.only_simulated && evidence.root != Root::Simulator {
            return Err(Check::Mrenclave
                .refuse("anyone can run a genuine enclave; give --mrenclave or --mrsigner"));
        }
        let _ = self.accepted.set((leaf.to_vec(), evidence));
        Ok(())
    }
}

fn check_dates(der: &[u8], now: UnixTime) -> Result<(), CertificateError> {
    let certificate = Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)?;
    let validity = certificate.tbs_certificate().validity();
    match now.as_secs() {
        now if now < validity.not_before.to_unix_duration().as_secs() => {
            Err(CertificateError::NotValidYet)
        }
        now if now > validity.not_after.to_unix_duration().as_secs() => {
            Err(CertificateError::Expired)
        }
        _ => Ok(()),
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match &self.basis {
            Basis::Attestation(attestation) => attestation
                .check(leaf, others, Time(now.as_secs()))
                .map_err(|refusal| CertificateError::Other(OtherError(Arc::new(refusal))))?,
            Basis::Certificates { pinned, .. } if pinned.iter().any(|it| **it == **leaf) => {
                check_dates(leaf, now)?;
            }
            Basis::Certificates { issuers, .. } => {
                let issuers = issuers.as_ref().ok_or(CertificateError::UnknownIssuer)?;
                issuers.verify_server_cert(leaf, others, name, ocsp, now)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    handshake_signatures!();
}
