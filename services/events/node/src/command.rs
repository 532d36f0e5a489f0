//! `samovar events node`.

use std::fs::File;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::boards::HasBoard;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use samovar_attest::Digest;
use samovar_command::input::{in_file, read_secret};
use samovar_command::{Error, Result};
use samovar_events_protocol::node::LONGEST_FRAME;
use samovar_launch::{Announce, Place, ServeOptions, SupervisedOption};
use samovar_service::Frames;
use serde::{Deserialize, Serialize};

use super::lockers::Lockers;
use super::{LINKS, Node};
use crate::boards;
use samovar_events_descriptor::{Kind, Secret, secret};

/// What comes before its address in the line that a node prints when it is ready.
pub const READY: &str = "node listening on ";

/// The arguments of `samovar events node`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct NodeArgs {
    /// The address at which the deployer and other nodes reach it
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:5000")]
    listen: SocketAddr,
    /// The public key whose orders it obeys, from `samovar events key`
    #[arg(long, value_name = "HEX", required_unless_present = "legacy", conflicts_with = "legacy")]
    deployer: Option<Digest>,
    /// The folder for the sealed state of modules that have `keep_state`
    #[arg(long, value_name = "DIR", conflicts_with_all = ["legacy", "board"])]
    data: Option<PathBuf>,
    /// Speak the original's protocol, which is not secure, on loopback only
    #[arg(long)]
    legacy: bool,
    /// Run the modules on an emulated board, which protects nothing, and not on --on
    #[arg(long, value_name = "TYPE", conflicts_with = "legacy")]
    #[arg(value_parser = PossibleValuesParser::new(["trustzone", "sancus"]).map(board))]
    board: Option<Kind>,
    /// The board's key, which other users of this machine can see here [default: a public test key]
    #[arg(long, value_name = "HEX", requires = "board", value_parser = secret)]
    node_key: Option<Secret>,
    /// Read the board's key, in hex, from this file; - is standard input
    #[arg(long, value_name = "FILE", requires = "board", conflicts_with = "node_key")]
    node_key_file: Option<PathBuf>,
    /// On trustzone: keep the normal world's memory in this file, to see what it holds
    #[arg(long, value_name = "FILE", requires = "board")]
    normal_memory: Option<PathBuf>,
    #[command(flatten)]
    supervised: SupervisedOption,
    #[command(flatten)]
    serve: ServeOptions,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    pub listen: SocketAddr,
    pub deployer: [u8; 32],
    pub runs_enclaves: bool,
    pub lockers: Lockers,
    /// For `samovar events module`.
    pub module_options: Vec<String>,
    /// Its kind, its key, and the file of its normal world.
    pub board: Option<(Kind, Secret, Option<PathBuf>)>,
}

fn board(name: String) -> Kind {
    if name == Kind::Sancus.name() { Kind::Sancus } else { Kind::Trustzone }
}

impl NodeArgs {
    /// Runs the node until a signal stops it.
    pub fn run(self) -> Result<ExitCode> {
        self.supervised.apply()?;
        let Some(deployer) = self.deployer else {
            return crate::legacy::serve(self.listen, self.serve.announce)
                .map(|()| ExitCode::SUCCESS);
        };
        let ServeOptions { on, hardening, cost, admin, announce, .. } = &self.serve;
        let on = if self.board.is_some() { on.unwrap_or(Place::SIM) } else { Place::chosen(*on)? };
        let mut board = None;
        if let Some((kind, found)) = self.board.and_then(|it| Some((it, it.board()?))) {
            let read = |path: &PathBuf| secret(&read_secret(path)?).map_err(in_file(path));
            let given = self.node_key_file.as_ref().map(read).transpose()?.or(self.node_key);
            let key = boards::key_for(found, "--node-key", given.as_ref())?;
            found.check().map_err(boards::explain)?;
            if let Some(path) = &self.normal_memory {
                File::create_new(path).map_err(|cause| {
                    Error::usage(format!(
                        "cannot make {} ({cause}); name a new file",
                        path.display()
                    ))
                })?;
            }
            board = Some((kind, key, self.normal_memory));
        } else if let Place::Enclave(backend) = on {
            backend.check_available().map_err(Error::usage)?;
        }
        let mut module_options =
            vec![format!("--on={on}"), format!("--cost-model={}", cost.cost_model.to_json())];
        module_options.push(if admin.is_some() { "--admin=0" } else { "--log=error" }.into());
        module_options.extend(hardening.argument().map(String::from));
        // What modules print reaches the node's standard error, and not its standard output.
        if *announce == Some(Announce::Stderr) {
            module_options.push("--announce=stderr".into());
        }
        let runs_enclaves = on != Place::Native || board.is_some();
        let settings = Settings {
            listen: self.listen,
            deployer: deployer.0,
            runs_enclaves,
            lockers: Lockers(self.data),
            module_options,
            board,
        };
        let input = serde_json::to_vec(&settings).map_err(Error::failed)?;
        self.serve.run_here(&input, |runtime| {
            let node = Node::new(serde_json::from_slice(runtime.input())?)?;
            runtime.serve_one(Frames::new(node, LINKS, LONGEST_FRAME))
        })
    }
}
