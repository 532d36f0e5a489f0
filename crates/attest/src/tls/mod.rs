//! This module provides attested TLS, following the interoperable RA-TLS convention of the
//! Confidential Computing Consortium.
//!
//! An enclave's certificate holds a quote that vouches for the certificate's key, and the handshake
//! proves that the peer has that key. The results are plain `rustls` configurations, whose
//! connections do no I/O of their own.

mod clock;
pub mod extensions;
mod verifier;

use std::sync::Arc;

pub use rustls;
use rustls::client::{ResolvesClientCert, Resumption};
use rustls::crypto::CryptoProvider;
use rustls::server::{NoServerSessionStorage, ResolvesServerCert};
use rustls::{ClientConfig, ServerConfig};

pub use clock::Clock;
pub use verifier::{Verifier, quote_in, refusal_in};

const HAS_SUITES: &str = "graviola has suites for TLS 1.3 and 1.2";

/// Returns the cryptography provider that every TLS connection in Samovar uses.
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls_graviola::default_provider())
}

/// Configures a TLS client that accepts only the servers that the verifier `server` accepts at the
/// time that `clock` shows.
///
/// With `credentials`, the client attests itself too. The server's name is sent, but plays no part
/// in trust.
pub fn client_config(
    server: Verifier,
    credentials: Option<Arc<dyn ResolvesClientCert>>,
    clock: &Clock,
) -> ClientConfig {
    let builder = ClientConfig::builder_with_details(provider(), Arc::new(clock.clone()))
        .with_safe_default_protocol_versions()
        .expect(HAS_SUITES)
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(server));
    let mut config = match credentials {
        Some(credentials) => builder.with_client_cert_resolver(credentials),
        None => builder.with_no_client_auth(),
    };
    // A resumed session would outlive the evidence that it began with.
    config.resumption = Resumption::disabled();
    config
}

/// Configures a TLS server that presents `credentials`. If `clients` is given, the server admits
/// only the enclaves that this verifier accepts.
pub fn server_config(
    credentials: Arc<dyn ResolvesServerCert>,
    clients: Option<Verifier>,
    clock: &Clock,
) -> ServerConfig {
    let builder = ServerConfig::builder_with_details(provider(), Arc::new(clock.clone()))
        .with_safe_default_protocol_versions()
        .expect(HAS_SUITES);
    let builder = match clients {
        Some(verifier) => builder.with_client_cert_verifier(Arc::new(verifier)),
        None => builder.with_no_client_auth(),
    };
    let mut config = builder.with_cert_resolver(credentials);
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    config
}
