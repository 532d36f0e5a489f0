//! What an enclave shows in a TLS handshake.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use rcgen::{CertificateParams, CustomExtension, DistinguishedName, DnType, Issuer, PublicKeyData};
use rustls::SignatureScheme;
use rustls::client::ResolvesClientCert;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::{CertifiedKey, SigningKey, SingleCertAndKey};
use samovar_attest::tls::{self, extensions};
use samovar_attest::{Collateral, Digest, EcdsaKey, Invalid, Quote, Time, check_collateral};

use crate::platform::random;
use crate::{Enclave, Error};

const SUBJECT: &str = "Samovar enclave";

/// An enclave's identity in a TLS handshake: a private key that never leaves the enclave, and two
/// certificates for that key.
///
/// The first certificate holds the quote and never changes, so that ordinary clients can pin it.
/// The second holds the collateral, and [`refresh`](Self::refresh) replaces it.
#[derive(Debug)]
pub struct Credentials {
    enclave: Enclave,
    key: EcdsaKey,
    signer: Arc<dyn SigningKey>,
    quote: Vec<u8>,
    certificate: CertificateDer<'static>,
    shown: RwLock<Option<(Arc<CertifiedKey>, Collateral)>>,
}

impl Credentials {
    /// The interval at which a server should call [`refresh`](Self::refresh).
    pub const REFRESH_INTERVAL: Duration = Duration::from_mins(10);

    /// Generates a key and its certificates, waiting for the host to get a quote and collateral.
    ///
    /// `names` are the host names or addresses to put in the certificate, for clients that pin the
    /// certificate and check its names.
    pub fn new(enclave: &Enclave, names: &[&str], now: Time) -> Result<Arc<Self>, Error> {
        let key = EcdsaKey::generate().map_err(Error::platform)?;
        let claims = extensions::claims(&key.subject_public_key_info());
        let quote = enclave.quote_digest(Digest::of(&[&claims]))?;
        let evidence =
            extension(extensions::EVIDENCE, extensions::encode_evidence(&quote, &claims));
        let certificate = issue(&key, SUBJECT, names, evidence)?;
        // Nothing wipes this copy: it stays in the enclave's freed heap.
        let pkcs8 = PrivatePkcs8KeyDer::from(key.to_pkcs8().map_err(Error::platform)?.to_vec());
        let signer = tls::provider().key_provider.load_private_key(pkcs8.into());
        let credentials = Self {
            enclave: enclave.clone(),
            key,
            signer: signer.map_err(Error::platform)?,
            quote,
            certificate,
            shown: RwLock::new(None),
        };
        credentials.refresh(now)?;
        Ok(Arc::new(credentials))
    }

    /// Takes up the host's newest collateral for later handshakes, and returns when it expires.
    /// This does not wait for the network. After a failure the earlier collateral stays in use.
    pub fn refresh(&self, now: Time) -> Result<Time, Error> {
        self.show(&self.enclave.platform.collateral(&self.quote, now)?, now)
    }

    fn show(&self, collateral: &Collateral, now: Time) -> Result<Time, Error> {
        // `now` is from before the fetch, and the collateral may have been issued since.
        let now = now.max(collateral.validity().start);
        check_collateral(&Quote::parse(&self.quote)?, collateral, now)?;
        let shown = Arc::new(self.chain_with(extensions::encode_packed_endorsements(collateral))?);
        *self.shown.write().unwrap_or_else(PoisonError::into_inner) =
            Some((shown, collateral.clone()));
        Ok(collateral.validity().end)
    }

    fn chain_with(&self, endorsements: Vec<u8>) -> Result<CertifiedKey, Error> {
        let endorsements = extension(extensions::ENDORSEMENTS, endorsements);
        let carrier = issue(&self.key, "Samovar collateral", &[], endorsements)?;
        Ok(CertifiedKey::new(vec![self.certificate.clone(), carrier], Arc::clone(&self.signer)))
    }

    /// The same identity with its collateral uncompressed, which the image of every release can read.
    /// Stored data must be able to leave the oldest one.
    pub(crate) fn for_handover(&self) -> Result<Arc<SingleCertAndKey>, Error> {
        let shown = self.shown.read().unwrap_or_else(PoisonError::into_inner);
        let (_, collateral) = shown.as_ref().expect("`new` has shown some");
        Ok(Arc::new(self.chain_with(extensions::encode_endorsements(collateral))?.into()))
    }

    /// Returns the certificate that holds the quote.
    pub fn certificate(&self) -> &CertificateDer<'static> {
        &self.certificate
    }

    pub(crate) fn enclave(&self) -> &Enclave {
        &self.enclave
    }

    fn shown(&self) -> Option<Arc<CertifiedKey>> {
        self.shown.read().unwrap_or_else(PoisonError::into_inner).as_ref().map(|it| it.0.clone())
    }
}

fn extension(oid: [u32; 6], value: Vec<u8>) -> CustomExtension {
    CustomExtension::from_oid_content(&oid.map(u64::from), value)
}

/// An enclave has no clock to trust, so this keeps `rcgen`'s dates, which span every real one.
fn issue(
    key: &EcdsaKey,
    subject: &str,
    names: &[&str],
    extension: CustomExtension,
) -> Result<CertificateDer<'static>, Error> {
    let named = |subject: &str, names: &[&str]| {
        let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
        let mut parameters = CertificateParams::new(names).map_err(|_| {
            Invalid("a certificate's host names must be ASCII; use punycode".into())
        })?;
        parameters.distinguished_name = DistinguishedName::new();
        parameters.distinguished_name.push(DnType::CommonName, subject);
        // OpenSSL finds a pinned certificate by its subject, so no two enclaves may share one.
        let unit = Digest::of(&[key.der_bytes()]).to_string();
        parameters.distinguished_name.push(DnType::OrganizationalUnitName, unit);
        Ok::<_, Invalid>(parameters)
    };
    let mut parameters = named(subject, names)?;
    parameters.serial_number = Some(random::<16>()?.to_vec().into());
    parameters.custom_extensions = vec![extension];
    let certificate = parameters.signed_by(key, &Issuer::new(named(SUBJECT, &[])?, key));
    Ok(certificate.map_err(Error::platform)?.into())
}

impl ResolvesServerCert for Credentials {
    fn resolve(&self, _hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.shown()
    }
}

impl ResolvesClientCert for Credentials {
    fn resolve(&self, _hints: &[&[u8]], _schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.shown()
    }

    fn has_certs(&self) -> bool {
        true
    }
}

#[cfg(all(test, not(target_env = "sgx")))]
mod tests {
    use samovar_attest::{Check, Identity, Policy};
    use samovar_sim_cpu::{Machine, collateral};

    use super::*;

    #[test]
    fn collateral_issued_during_the_fetch_is_taken_and_expired_collateral_is_not() {
        let machine = Machine::new([1; 16], Machine::UP_TO_DATE);
        let enclave = Enclave::simulated(machine, Identity::default(), Policy::default(), b"");
        let fresh = collateral(Time(1_800_000_000)).unwrap();
        let (asked_at, end) = (Time(fresh.validity().start.0 - 1), fresh.validity().end);
        let credentials = Credentials::new(&enclave, &[], asked_at).unwrap();
        assert_eq!(credentials.show(&fresh, asked_at).unwrap(), end);
        let late = credentials.show(&fresh, end);
        assert!(matches!(late, Err(Error::Refused(it)) if it.check == Check::Collateral));
    }
}
