//! `samovar stream cert`.

use std::path::{Path, PathBuf};

use samovar_command::input::in_file;
use samovar_command::{Result, files, print};
use samovar_keys::{Password, SelfSigned, host_name};
use zeroize::Zeroizing;

/// Make a key and a self-signed certificate
#[derive(clap::Args)]
pub struct CertArgs {
    /// Where the certificate goes, as PEM
    #[arg(long, value_name = "FILE", default_value = "server.crt")]
    cert: PathBuf,
    /// Where the key goes, as PEM
    #[arg(long, value_name = "FILE", default_value = "server.key")]
    key: PathBuf,
    /// Also write both as PKCS#12
    #[arg(short, long, value_name = "FILE")]
    keystore: Option<PathBuf>,
    /// Also write the certificate as PKCS#12, for Java clients
    #[arg(short, long, value_name = "FILE")]
    truststore: Option<PathBuf>,
    #[command(flatten)]
    password: Password,
    /// A host name or address that it holds for; may be repeated
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = host_name)]
    #[arg(default_value = "localhost,127.0.0.1,::1")]
    name: Vec<String>,
    /// How long it holds
    #[arg(long, value_name = "N", default_value = "365")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
}

impl CertArgs {
    /// Writes the files.
    pub fn run(self) -> Result<()> {
        let (made, password) = (SelfSigned::new(&self.name, self.days)?, &self.password.read()?);
        let public =
            |path, content: Vec<u8>| Output { path, content: content.into(), secret: false };
        let secret = |path, content| Output { secret: true, ..public(path, content) };
        let mut outputs = vec![
            secret(&self.key, made.key_pem().as_bytes().to_vec()),
            public(&self.cert, made.certificate_pem().into()),
        ];
        if let Some(path) = &self.keystore {
            outputs.push(secret(path, made.key_store(password)?));
        }
        if let Some(path) = &self.truststore {
            outputs.push(public(path, made.trust_store(password)?));
        }
        // Half a set of files would only be in the way of the next try.
        for (index, output) in outputs.iter().enumerate() {
            output.write().inspect_err(|_| {
                outputs[..index].iter().for_each(|it| _ = std::fs::remove_file(it.path));
            })?;
        }
        outputs.iter().for_each(|it| print(format_args!("wrote {}", it.path.display())));
        print(format_args!("SHA-256 fingerprint {}", made.fingerprint()));
        Ok(())
    }
}

struct Output<'a> {
    path: &'a Path,
    content: Zeroizing<Vec<u8>>,
    secret: bool,
}

impl Output<'_> {
    fn write(&self) -> Result<()> {
        if self.path.symlink_metadata().is_ok() {
            return Err(in_file(self.path)("it exists; remove it, or choose another path"));
        }
        let write = if self.secret { files::write_secret } else { files::write };
        write(self.path, &self.content)
    }
}
