//! Keys and certificates, in the files that `openssl` and `keytool` write.

mod options;
mod pairing;
mod primes;
mod reading;
mod self_signed;

pub use options::{KeyOptions, Password, host_name};
pub use reading::Contents;
pub use samovar_key_pair::KeyPair;
pub use self_signed::SelfSigned;
