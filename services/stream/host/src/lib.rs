//! The untrusted side of the stream server: its [`certificates`], and starting it.

mod cert;
pub mod certificates;
mod options;
mod serve;

pub use cert::CertArgs;
pub use options::Password;
pub use serve::ServerOptions;
