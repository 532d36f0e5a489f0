//! `samovar aggregate owner`, and the credential's file.

use std::path::{Path, PathBuf};

use samovar_aggregate_client::Credential;
use samovar_command::input::{self, in_file};
use samovar_command::{Result, print, tell};
use zeroize::Zeroizing;

use samovar_command::files;

pub const DEFAULT_FILE: &str = "owner.key";

#[derive(clap::Args)]
pub struct OwnerArgs {
    /// The credential's file
    #[arg(default_value = DEFAULT_FILE)]
    file: PathBuf,
}

impl OwnerArgs {
    pub fn run(self) -> Result<()> {
        read_or_make(&self.file).map(|credential| print(credential.fingerprint()))
    }
}

pub fn read(path: &Path) -> Result<Credential> {
    Credential::from_text(&Zeroizing::new(input::read_text(path)?)).map_err(in_file(path))
}

pub fn read_or_make(path: &Path) -> Result<Credential> {
    if path.symlink_metadata().is_err() {
        files::write_secret(path, crate::fresh_credential()?.to_text().as_bytes())?;
        tell(format_args!("made {}; whoever has it can create and close streams", path.display()));
    }
    read(path)
}
