//! The options with which a command takes keys and certificates.

use std::path::{Path, PathBuf};

use samovar_command::input::{self, in_file};
use samovar_command::{Error, Result, text};
use zeroize::Zeroizing;

use crate::{Contents, KeyPair};

/// The options that give a server a certificate of the user's.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct KeyOptions {
    /// Show this certificate and its chain, in PEM or DER, and no attested one
    #[arg(long, value_name = "FILE")]
    cert: Option<PathBuf>,
    /// Its key, unless that is in the same file
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Both, in PKCS#12
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["cert", "key"])]
    keystore: Option<PathBuf>,
    #[command(flatten)]
    password: Password,
}

impl KeyOptions {
    /// The names of the options that give a file, for those that conflict with them.
    pub const FILES: [&str; 3] = ["cert", "key", "keystore"];

    fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.cert, &self.key, &self.keystore].into_iter().flatten().map(PathBuf::as_path)
    }

    /// Whether the user named any file.
    pub fn is_given(&self) -> bool {
        self.paths().next().is_some()
    }

    /// The certificate and the key that the user gave, if any.
    pub fn key_pair(&self) -> Result<Option<KeyPair>> {
        if !self.is_given() {
            return Ok(None);
        }
        self.password.open(self.paths())?.into_key_pair().map(Some).map_err(|why| {
            let names: Vec<_> = self.paths().map(|path| path.display().to_string()).collect();
            Error::usage(text::one_line(&format!("{}: {why}", names.join(" and "))))
        })
    }
}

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
    /// The password itself.
    pub fn read(&self) -> Result<Zeroizing<String>> {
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
pub fn host_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim().trim_matches(['[', ']']);
    let parsed = samovar_attest::tls::rustls::pki_types::ServerName::try_from(
        name.strip_prefix("*.").unwrap_or(name),
    );
    parsed.map(|_| name.into()).or(Err("give a host name in ASCII or an address, with no port"))
}
