//! The options that several of the commands share.

use std::path::{Path, PathBuf};

use samovar_command::Result;
use samovar_command::input::{self, in_file};
use zeroize::Zeroizing;

use crate::certificates::Contents;

/// The option that unlocks files of keys and certificates.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Password {
    /// The password of a PKCS#12 file or an encrypted key; the variable hides it from other users
    #[arg(long, value_name = "TEXT", default_value = "changeit", value_parser = secret)]
    #[arg(env = "SAMOVAR_KEYSTORE_PASSWORD", hide_env_values = true)]
    password: Zeroizing<String>,
    /// Read the password from this file, which hides it too; - is standard input
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
}

fn secret(text: &str) -> Result<Zeroizing<String>, std::convert::Infallible> {
    Ok(text.to_owned().into())
}

impl Password {
    pub(crate) fn read(&self) -> Result<Zeroizing<String>> {
        self.password_file.as_deref().map_or_else(|| Ok(self.password.clone()), input::read_secret)
    }

    /// The keys and certificates in these files.
    pub fn open<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<Contents> {
        let (mut contents, password) = (Contents::default(), self.read()?);
        for path in paths {
            let bytes = input::read(path)?;
            let text = Zeroizing::new(input::decode(&bytes));
            contents.add(&bytes, &text, &password).map_err(in_file(path))?;
        }
        Ok(contents)
    }
}

/// Reads a host name or an address for a certificate.
pub(crate) fn host_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim().trim_matches(['[', ']']);
    let parsed = samovar_attest::tls::rustls::pki_types::ServerName::try_from(
        name.strip_prefix("*.").unwrap_or(name),
    );
    parsed.map(|_| name.into()).or(Err("give a host name in ASCII or an address, with no port"))
}
