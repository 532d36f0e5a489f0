//! `samovar policy`.

use std::path::PathBuf;

use samovar_command::{Result, input, print};

#[derive(clap::Subcommand)]
pub enum PolicyCommand {
    /// Print the settings hash of a service that runs with this policy and manifest
    Hash {
        /// The service's own policy [default: an empty one]
        policy: Option<PathBuf>,
        /// Its other settings, which count byte for byte [default: none]
        #[arg(long, value_name = "FILE")]
        manifest: Option<PathBuf>,
    },
}

impl PolicyCommand {
    pub fn run(self) -> Result<()> {
        let Self::Hash { policy, manifest } = self;
        let policy =
            policy.as_deref().map(samovar_options::policy::read).transpose()?.unwrap_or_default();
        let manifest = manifest.as_deref().map(input::read).transpose()?.unwrap_or_default();
        print(policy.settings_hash_with(&manifest));
        Ok(())
    }
}
