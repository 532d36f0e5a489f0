//! `samovar messaging relay`.

use std::net::SocketAddr;

use samovar_command::{Error, Result};
use samovar_launch::ServeOptions;
use samovar_messaging_protocol::Port;

#[derive(clap::Args)]
#[command(mut_args(hide_if_for_enclaves))]
pub struct RelayArgs {
    /// Where users reach it; it uses the next port as well
    #[arg(long, value_name = "IP:PORT", value_parser = listen)]
    listen: SocketAddr,
    /// The server's --relays-at
    #[arg(long, value_name = "HOST:PORT", value_parser = host_and_port)]
    server: String,
    #[command(flatten)]
    serve: ServeOptions,
}

fn hide_if_for_enclaves(option: clap::Arg) -> clap::Arg {
    let is_for_enclaves =
        matches!(option.get_long(), Some("on" | "allow-unhardened" | "cost-model" | "epc-size"));
    if is_for_enclaves { option.hide(true) } else { option }
}

fn listen(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.parse().ok().filter(|_| Port::Data.of(text).is_ok());
    address.ok_or("give an address and a port, such as 0.0.0.0:7700")
}

pub(super) fn host_and_port(text: &str) -> Result<String, &'static str> {
    Port::Control.of(text).or(Err("give a host and a port, such as 10.0.0.1:7800"))
}

impl RelayArgs {
    pub fn run(self) -> Result<()> {
        let input =
            serde_json::to_vec(&[self.listen.to_string(), self.server]).map_err(Error::failed)?;
        self.serve.run_here(&input, samovar_messaging_core::relay_main).map(drop)
    }
}
