//! `samovar key`.

use std::path::{Path, PathBuf};

use samovar_attest::{Digest, UpgradeKey, check_cpu};
use samovar_command::input::{self, in_file};
use samovar_command::{Error, Result, print};
use samovar_image::{Signer, SigningKey, pem_block};

use samovar_command::files;

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Make a private key, and print its line for a policy
    New {
        /// What it is for
        kind: Kind,
        /// The PEM file to write, which must not exist
        #[arg(short, long, alias = "out", value_name = "PEM")]
        output: PathBuf,
    },
    /// Print a key's line for a policy
    Show {
        /// A signing key, its public half, or an upgrade key
        key: PathBuf,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    /// Signs images: RSA-3072 with exponent 3
    Signing,
    /// Approves upgrades: Ed25519
    Upgrade,
}

impl KeyCommand {
    pub fn run(self) -> Result<()> {
        let (kind, output) = match self {
            Self::Show { key } => return show(&key),
            Self::New { kind, output } => (kind, output),
        };
        if output.symlink_metadata().is_ok() {
            return Err(in_file(&output)("it exists, and may be a key in use; choose another -o"));
        }
        let pem = match kind {
            Kind::Signing => {
                SigningKey::generate().and_then(|it| it.to_pem()).map_err(Error::failed)
            }
            Kind::Upgrade => {
                check_cpu().map_err(Error::usage)?;
                UpgradeKey::generate().map(|it| it.to_pem()).map_err(Error::failed)
            }
        };
        files::write_secret(&output, pem?.as_bytes())?;
        show(&output)
    }
}

fn show(path: &Path) -> Result<()> {
    let file = input::read(path)?;
    match (upgrade_key(&file), Signer::from_pem(&file)) {
        (Ok(key), _) => print(format_args!("upgrade-key = \"{}\"", key.public())),
        (_, Ok(signer)) => print(format_args!("mrsigner = \"{}\"", Digest(signer.mrsigner()))),
        (_, Err(cause)) => return Err(in_file(path)(format!("it is no upgrade key, and {cause}"))),
    }
    Ok(())
}

pub fn upgrade_key(file: &[u8]) -> Result<UpgradeKey, samovar_attest::Invalid> {
    check_cpu()?;
    UpgradeKey::from_pem(&pem_block(file, "PRIVATE KEY"))
}
