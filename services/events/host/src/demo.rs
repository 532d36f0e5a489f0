//! `samovar events demo`.

use std::path::PathBuf;

use samovar_attest::Policy;
use samovar_command::text::shell_word;
use samovar_command::{Error, Result};
use samovar_launch::Place;

use super::up::{NodeOptions, up};
use samovar_events_deployer::{Context, Deployer, Nodes, Purpose, Target, home};
use samovar_events_descriptor::Kind;
use samovar_events_node::boards;

#[derive(clap::Args)]
pub struct DemoArgs {
    /// The folder for its descriptor, its state and its certificate
    #[arg(value_name = "DIR", default_value = "samovar-home")]
    folder: PathBuf,
    /// The port of its page, at 127.0.0.1; 0 takes any
    #[arg(long, default_value = "48879")]
    port: u16,
    /// The back end: native or sim, which protect nothing, or sgx [default: sim, unless the machine has SGX]
    #[arg(long, value_name = "BACKEND")]
    on: Option<Kind>,
    /// With mixed, the gateway runs on TrustZone and the devices on Sancus, both emulated
    #[arg(long, value_name = "WHICH", default_value = "alike")]
    nodes: Nodes,
    #[command(flatten)]
    options: NodeOptions,
}

impl DemoArgs {
    pub fn run(self, context: Context, policy: Policy) -> Result<()> {
        let unusable = |cause| {
            Error::usage(format!("cannot use {} ({cause}); choose another", self.folder.display()))
        };
        let on = self.on.map_or_else(|| Place::chosen(None).map(|_| Kind::Sim), Ok)?;
        let is_mixed = self.nodes == Nodes::Mixed;
        if is_mixed {
            boards::check()?;
        }
        let (path, certificate) =
            (self.folder.join("home.yaml"), self.folder.join("certificate.pem"));
        if !path.exists() {
            std::fs::create_dir_all(&self.folder)
                .and_then(|()| std::fs::write(&path, home::DESCRIPTOR))
                .map_err(unusable)?;
        }
        std::net::TcpListener::bind(("127.0.0.1", self.port)).map_err(|cause| {
            Error::failed(format!(
                "cannot listen on port {} ({cause}); choose another --port",
                self.port
            ))
        })?;
        let (nodes, purpose) = (self.nodes, Purpose::Restart);
        let target =
            Target { path: path.clone(), on: Some(on), nodes, purpose, ..Target::default() };
        let mut deployer = Deployer::open(&target, context)?;
        (deployer.is_quiet, deployer.policy) = (true, policy);
        deployer.set_workspace(&self.folder)?;
        let keep =
            |site: &home::Site| std::fs::write(&certificate, &site.certificate).map_err(unusable);
        up(deployer, &self.options, |deployer| {
            let site = home::open(deployer, self.port)?;
            keep(&site)?;
            let (port, token) = (site.port, &site.token);
            on.name().parse().into_iter().for_each(Place::warn_if_unprotected);
            if is_mixed {
                samovar_host::warn(format_args!("the boards are emulated, and protect nothing"));
            }
            let [path, certificate] =
                [&path, &certificate].map(|it| shell_word(&it.to_string_lossy()));
            let summary = format!(
                "address: https://127.0.0.1:{port}/#{token}\ntoken: {token}\n\
                 certificate: {certificate}, which the enclave signed itself, so a browser asks first\n\
                 to look inside: samovar events status {path}\n"
            );
            Ok((summary, Box::new(move |deployer| keep(&home::reopen(deployer, &site)?))))
        })
    }
}
