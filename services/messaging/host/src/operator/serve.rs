//! `samovar messaging serve`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use samovar_command::{Error, Result};
use samovar_launch::{Launch, Program, ServeOptions, SupervisedOption};
use samovar_messaging_protocol::{Manifest, Placement, Port};

use super::read_manifest;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct Which {
    /// The cluster's manifest
    #[arg(short, long, value_name = "FILE", default_value = "cluster.toml")]
    pub manifest: PathBuf,
    /// This server's number in it, from 0
    #[arg(long, value_name = "N")]
    server: usize,
    /// Its folder [default: server-N, beside the manifest]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Which {
    pub fn launch(&self, program: Program, manifest: &Manifest) -> Result<Launch> {
        manifest.address(self.server, Port::Control).map_err(Error::usage)?;
        let beside = || self.manifest.with_file_name(format!("server-{}", self.server));
        let data = Some(self.data.clone().unwrap_or_else(beside));
        Ok(Launch { data, ..super::launch(program, manifest)? })
    }
}

#[derive(clap::Args)]
pub struct ServeArgs {
    #[command(flatten)]
    which: Which,
    /// The address to listen at, such as 0.0.0.0 [default: the manifest's]
    #[arg(long, value_name = "IP")]
    bind: Option<IpAddr>,
    /// Take relays at this address, which only they should be able to reach
    #[arg(long, value_name = "HOST:PORT", value_parser = super::relay::host_and_port)]
    relays_at: Option<String>,
    /// For `samovar bench messaging`: run the image that takes close-at-uploads
    #[arg(long, hide = true)]
    pub benchmark: bool,
    #[command(flatten)]
    supervised: SupervisedOption,
    #[command(flatten)]
    serve: ServeOptions,
}

impl ServeArgs {
    pub fn run(mut self, program: Program) -> Result<()> {
        self.supervised.apply()?;
        let read = if self.benchmark { crate::read_manifest } else { read_manifest };
        let manifest = read(&self.which.manifest)?;
        let launch = self.which.launch(program, &manifest)?;
        let addresses: Vec<_> = manifest.servers.iter().map(|it| it.address.clone()).collect();
        let own = &addresses[self.which.server];
        let port = super::port_of(own);
        let listen = self.bind.map_or(own.clone(), |ip| SocketAddr::new(ip, port).to_string());
        super::check_may_listen_at(&listen, &manifest)?;
        // A relay can bring users from anywhere.
        if self.relays_at.is_some() {
            super::check_may_listen_at("0.0.0.0:0", &manifest)?;
        }
        self.serve.on = super::asked_for(self.serve.on, &manifest);
        let placement =
            Placement { me: self.which.server, listen, addresses, relays_at: self.relays_at };
        let input = serde_json::to_vec(&placement).map_err(Error::failed)?;
        Launch { input, ..launch }.run(&self.serve)
    }
}
