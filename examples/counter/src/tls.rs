//! Serving over attested TLS.

use std::error::Error;

use axum_server::tls_rustls::RustlsConfig;
use samovar_trust::attest::tls::{self, Clock};
use samovar_trust::attest::{Policy, Time};
use samovar_trust::{Credentials, Enclave};
use tokio::net::TcpListener;

pub async fn serve(listener: TcpListener, app: axum::Router) -> Result<(), Box<dyn Error>> {
    let enclave = Enclave::new(Policy::default(), b"")?;
    let credentials = Credentials::new(&enclave, &["localhost", "127.0.0.1"], Time::now())?;
    let config = tls::server_config(credentials.clone(), None, &Clock::system());
    // Collateral expires after 30 days, and clients would then refuse the quote.
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Credentials::REFRESH_INTERVAL);
            if let Err(error) = credentials.refresh(Time::now()) {
                eprintln!("counter: {error}");
            }
        }
    });
    let config = RustlsConfig::from_config(config.into());
    let server = axum_server::from_tcp_rustls(listener.into_std()?, config)?;
    Ok(server.serve(app.into_make_service()).await?)
}
