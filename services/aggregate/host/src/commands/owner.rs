//! `samovar aggregate owner`, and the files of credentials and tokens.

use std::path::{Path, PathBuf};

use samovar_aggregate_protocol::Secret;
use samovar_attest::Digest;
use samovar_command::input::{self, in_file};
use samovar_command::{Result, print, tell};
use zeroize::Zeroizing;

use samovar_command::files;

pub const DEFAULT_FILE: &str = "owner.key";
pub const DEFAULT_TOKEN_FILE: &str = "contributor.key";

#[derive(clap::Args)]
pub struct OwnerArgs {
    /// The credential's file
    #[arg(default_value = DEFAULT_FILE)]
    file: PathBuf,
}

impl OwnerArgs {
    pub fn run(self) -> Result<()> {
        read_or_make::<true>(&self.file).map(|credential| print(credential.fingerprint()))
    }
}

pub fn read<const IS_OWNERS: bool>(path: &Path) -> Result<Secret<IS_OWNERS>> {
    Secret::from_text(&Zeroizing::new(input::read_text(path)?)).map_err(in_file(path))
}

fn read_or_make<const IS_OWNERS: bool>(path: &Path) -> Result<Secret<IS_OWNERS>> {
    if path.symlink_metadata().is_err() {
        files::write_secret(path, crate::fresh_secret::<IS_OWNERS>()?.to_text().as_bytes())?;
        let right = if IS_OWNERS { "create and close streams" } else { "add values, with --token" };
        tell(format_args!("made {}; whoever has it can {right}", path.display()));
    }
    read(path)
}

/// The fingerprint that `given` stands for: its hexadecimal digits, or the secret's file.
pub fn fingerprint<const IS_OWNERS: bool>(given: &Path, may_make: bool) -> Result<Digest> {
    match given.to_string_lossy() {
        text if text.len() > 32 && text.bytes().all(|it| it.is_ascii_hexdigit()) => {
            text.parse().map_err(in_file(given))
        }
        _ if may_make => Ok(read_or_make::<IS_OWNERS>(given)?.fingerprint()),
        _ => Ok(read::<IS_OWNERS>(given)?.fingerprint()),
    }
}

/// Who may add values.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Contributors {
    /// Take values only with this token: its file, which is made if it is missing, or its fingerprint
    /// [default: contributor.key, if other machines can connect]
    #[arg(long, value_name = "FILE|HEX")]
    token: Option<PathBuf>,
    /// Take values from anyone who can connect
    #[arg(long, conflicts_with = "token")]
    open: bool,
}

impl Contributors {
    /// The file or the fingerprint of the token that adding takes, if it takes one.
    pub fn file(&self, is_loopback: bool) -> Option<&Path> {
        let usual = (!self.open && !is_loopback).then_some(Path::new(DEFAULT_TOKEN_FILE));
        self.token.as_deref().or(usual)
    }

    /// That token's fingerprint.
    pub fn token(&self, is_loopback: bool) -> Result<Option<Digest>> {
        self.file(is_loopback).map(|it| fingerprint::<false>(it, true)).transpose()
    }
}
