//! `samovar events setup`.

use samovar_command::{Result, print};
use samovar_events_devices::{Board, trustzone};
use samovar_events_node::boards::explain;

#[derive(clap::Args)]
pub struct SetupArgs {
    /// The Debian archive to fetch from
    #[arg(long, value_name = "URL", default_value = trustzone::MIRROR)]
    mirror: String,
}

impl SetupArgs {
    pub fn run(self) -> Result<()> {
        eprintln!(
            "getting OP-TEE, Linux and Trusted Firmware from Debian 13, unless the cache has them"
        );
        let folder = trustzone::fetch(&self.mirror).map_err(explain)?;
        eprintln!("building the firmware and the built-in modules");
        trustzone::prepare().map_err(explain)?;
        print(format_args!("trustzone nodes are ready; their parts are in {}", folder.display()));
        Board::Sancus.check().map_err(explain).map(|()| print("sancus nodes are ready"))
    }
}
