//! What a command gives the enclave that it runs.

use std::path::PathBuf;

use clap::Args;
use samovar_host::{NamedStream, Provisions};

pub const STREAMS_VARIABLE: &str = "SAMOVAR_STREAMS";
pub const SEALED_VARIABLE: &str = "SAMOVAR_SEALED_DIR";

#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct ProvisionOptions {
    /// Serve a stream that the program opens by name: NAME=HOST:PORT, NAME=unix:PATH or NAME=exec:COMMAND
    #[arg(long, value_name = "NAME=TARGET", env = STREAMS_VARIABLE, hide_env = true, value_delimiter = '\n')]
    pub stream: Vec<NamedStream>,
    /// Where sealed folders are kept [default: samovar-sealed]
    #[arg(long, value_name = "DIR", env = SEALED_VARIABLE, hide_env_values = true)]
    pub sealed_dir: Option<PathBuf>,
}

impl ProvisionOptions {
    pub fn provisions(self) -> Provisions {
        let usual = Provisions::default();
        Provisions {
            streams: self.stream,
            sealed: self.sealed_dir.unwrap_or(usual.sealed),
            package: None,
        }
    }
}
