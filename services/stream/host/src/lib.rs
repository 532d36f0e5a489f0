//! The untrusted side of the stream server: starting it, and making a certificate for it.

mod cert;
mod serve;

pub use cert::CertArgs;
pub use serve::ServerOptions;
