//! TLS to a PCCS whose own certificate may be the one that the user gave.
//!
//! Intel's installer makes a self-signed certificate of version 1 with no alternative name, which a
//! web client cannot even parse. `ureq` takes no verifier, so this is a transport of its own.

use std::io::{Read, Write};
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme, StreamOwned,
};
use samovar_attest::tls::{self, rustls};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport,
    TransportAdapter,
};
use x509_cert::Certificate;
use x509_cert::der::Decode;

/// Accepts a certificate that equals one of those given, or that one of them has issued for the server.
#[derive(Debug)]
struct Verifier {
    given: Vec<CertificateDer<'static>>,
    as_authorities: Option<Arc<WebPkiServerVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.given.contains(leaf) {
            return Ok(ServerCertVerified::assertion());
        }
        self.as_authorities
            .as_ref()
            .ok_or(CertificateError::UnknownIssuer)?
            .verify_server_cert(leaf, others, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let leaf = Certificate::from_der(leaf).map_err(|_| CertificateError::BadEncoding)?;
        let key = leaf.tbs_certificate().subject_public_key_info().subject_public_key.raw_bytes();
        let mut fitting =
            self.algorithms.mapping.iter().filter(|it| it.0 == signed.scheme).flat_map(|it| it.1);
        let holds = fitting.any(|it| it.verify_signature(key, message, signed.signature()).is_ok());
        holds.then(HandshakeSignatureValid::assertion).ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verify_tls12_signature(message, leaf, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[derive(Debug)]
pub struct Pinned(Arc<ClientConfig>);

impl Pinned {
    pub fn to(certificates: Vec<Vec<u8>>) -> Self {
        let (given, mut roots) = (
            Vec::from_iter(certificates.into_iter().map(CertificateDer::from)),
            RootCertStore::empty(),
        );
        roots.add_parsable_certificates(given.clone());
        let as_authorities =
            WebPkiServerVerifier::builder_with_provider(roots.into(), tls::provider()).build().ok();
        let verifier = Verifier {
            given,
            as_authorities,
            algorithms: tls::provider().signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()
            .expect("the provider has both versions");
        Self(
            builder
                .dangerous()
                .with_custom_certificate_verifier(Arc::new(verifier))
                .with_no_client_auth()
                .into(),
        )
    }
}

impl<Plain: Transport> Connector<Plain> for Pinned {
    type Out = Either<Plain, Encrypted>;

    fn connect(
        &self,
        to: &ConnectionDetails,
        plain: Option<Plain>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        let plain = plain.ok_or(ureq::Error::ConnectionFailed)?;
        if !to.needs_tls() {
            return Ok(Some(Either::A(plain)));
        }
        let host = to.uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let session = ClientConnection::new(
            self.0.clone(),
            host.try_into().map_err(|_| ureq::Error::HostNotFound)?,
        )?;
        let stream = StreamOwned::new(
            session,
            TransportAdapter::new(plain.boxed(), to.current_time.clone()),
        );
        let buffers =
            LazyBuffers::new(to.config.input_buffer_size(), to.config.output_buffer_size());
        Ok(Some(Either::B(Encrypted { stream, buffers })))
    }
}

/// The handshake happens with the first write.
pub struct Encrypted {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl std::fmt::Debug for Encrypted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stream.conn.fmt(formatter)
    }
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, len: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        Ok(self.stream.write_all(&self.buffers.output()[..len])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let len = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(len);
        Ok(len != 0)
    }

    /// Four requests are not worth keeping a connection for.
    fn is_open(&mut self) -> bool {
        false
    }

    fn is_tls(&self) -> bool {
        true
    }
}
