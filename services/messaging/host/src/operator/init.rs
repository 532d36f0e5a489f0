//! `samovar messaging init`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use samovar_attest::{Digest, Policy};
use samovar_command::text::time;
use samovar_command::{Error, Result, print};
use samovar_launch::{Place, Program};
use samovar_messaging_client::{Account, random};
use samovar_messaging_protocol::routing::Limits;
use samovar_messaging_protocol::{Code, Manifest, Role, Server};

use super::read_manifest;

const HEADING: &str = "# A Samovar messaging cluster. Give this file to every server and every user.\n\
    # Addresses may be edited. After any other change, run `samovar messaging init --from` on it.\n\n";

#[derive(clap::Args)]
pub struct InitArgs {
    /// Where it goes
    #[arg(short, long, alias = "out", value_name = "FILE", default_value = "cluster.toml")]
    output: PathBuf,
    /// The back end that the servers will run on: native or sim, which protect nothing, or sgx
    #[arg(long, value_name = "BACKEND", default_value = "sim")]
    on: Place,
    /// Take all settings from this manifest, and pin this release's image for them
    #[arg(long, value_name = "FILE", conflicts_with = "Settings")]
    from: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Args, Clone, Debug, PartialEq)]
#[command(next_help_heading = "A new cluster", about = None, long_about = None)]
pub(super) struct Settings {
    /// How many servers there are, on this machine, each with all roles
    #[arg(long, value_name = "M", default_value = "4", value_parser = clap::value_parser!(u16).range(1..=1024))]
    servers: u16,
    /// The first of their ports; each takes three
    #[arg(long, default_value = "7700")]
    port: u16,
    /// One server, with roles if not all: 10.0.0.1:7700=ingestion+storage; may be repeated
    #[arg(long, value_name = "HOST:PORT[=ROLES]", value_parser = server, conflicts_with_all = ["servers", "port"])]
    server: Vec<Server>,
    /// The most accounts
    #[arg(long, value_name = "N", default_value = "1000")]
    users: u32,
    /// The length of a message; longer texts span epochs
    #[arg(long, value_name = "B", default_value = "256")]
    bytes: usize,
    /// The threads with which each server sorts
    #[arg(long, value_name = "T", default_value = "1")]
    threads: u32,
    /// The time from one epoch to the next
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = time)]
    epoch: Duration,
    /// How long mail waits for a user who is offline
    #[arg(long, value_name = "EPOCHS", default_value = "86400")]
    keep: u32,
    /// How long a contact's slot is granted for
    #[arg(long, value_name = "EPOCHS", default_value = "86400")]
    grant: u32,
    /// Messages to contacts in an epoch, and slots for them
    #[arg(long, value_name = "SEND,RECEIVE", default_value = "2,8", value_parser = limits)]
    token_limits: Limits,
    /// Messages to anyone in an epoch, and slots for them
    #[arg(long, value_name = "SEND,RECEIVE", default_value = "1,2", value_parser = limits)]
    id_limits: Limits,
    /// Give up on an epoch when a server is silent for this long
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = time)]
    patience: Duration,
    /// Prepare Waksman networks between epochs, for operators with idle cores
    #[arg(long)]
    precompute: bool,
    /// Make and print a registration code whose users have this priority; others have 1
    #[arg(long, value_name = "PRIORITY")]
    code: Vec<u8>,
    /// Let nobody register without a code
    #[arg(long, requires = "code")]
    closed: bool,
    /// The key that may approve a later release, from `samovar key new upgrade`
    #[arg(long, value_name = "HEX")]
    upgrade_key: Option<Digest>,
}

fn server(text: &str) -> Result<Server, String> {
    let (address, roles) = text.split_once('=').unwrap_or((text, "ingestion+routing+storage"));
    let role = |name: &str| {
        let known =
            Role::ALL.into_iter().find(|it| format!("{it:?}").eq_ignore_ascii_case(name.trim()));
        known.ok_or(format!("{name:?} is no role; give ingestion, routing or storage, joined by +"))
    };
    Ok(Server {
        address: address.into(),
        roles: roles.split(['+', ',']).map(role).collect::<Result<_, _>>()?,
    })
}

fn limits(text: &str) -> Result<Limits, &'static str> {
    let parse = |(send, receive): (&str, &str)| {
        Some(Limits { send: send.trim().parse().ok()?, receive: receive.trim().parse().ok()? })
    };
    text.split_once(',').and_then(parse).ok_or("give two numbers up to 255, such as 2,8")
}

impl InitArgs {
    pub fn run(self, program: Program) -> Result<()> {
        match &self.from {
            Some(path) => write(read_manifest(path)?, self.on, &self.output, program),
            None => self.settings.write(self.on, &self.output, program),
        }
    }
}

impl Settings {
    pub fn write(&self, on: Place, path: &Path, program: Program) -> Result<()> {
        let codes: Vec<_> =
            self.code.iter().map(|priority| (hex::encode(random::<16>()), *priority)).collect();
        let local = |number: u16| Server {
            address: format!("127.0.0.1:{}", u32::from(self.port) + 3 * u32::from(number)),
            roles: Role::ALL.into(),
        };
        let manifest = Manifest {
            format: 1,
            name: hex::encode(random::<8>()),
            users: self.users,
            message_bytes: self.bytes,
            threads: self.threads,
            epoch_milliseconds: self.epoch.as_millis().try_into().unwrap_or(u32::MAX),
            keep_epochs: self.keep,
            grant_epochs: self.grant,
            patience_seconds: self
                .patience
                .as_millis()
                .div_ceil(1000)
                .try_into()
                .unwrap_or(u32::MAX),
            precompute: self.precompute,
            close_at_uploads: None,
            open_priority: (!self.closed).then_some(1),
            token: self.token_limits,
            id: self.id_limits,
            policy: Policy { upgrade_key: self.upgrade_key, ..Policy::default() },
            codes: codes
                .iter()
                .map(|(code, priority)| Code { hash: Code::hash_of(code), priority: *priority })
                .collect(),
            servers: if self.server.is_empty() {
                (0..self.servers).map(local).collect()
            } else {
                self.server.clone()
            },
        };
        write(manifest, on, path, program)?;
        for (code, priority) in codes {
            print(format_args!(
                "registration code for priority {priority}, shown only now: {code}"
            ));
        }
        Ok(())
    }
}

fn write(mut manifest: Manifest, on: Place, path: &Path, program: Program) -> Result<()> {
    Account::check(&manifest.shape().map_err(Error::usage)?).map_err(Error::usage)?;
    super::pin(&mut manifest, program, on)?;
    let text = HEADING.to_owned() + &manifest.to_toml();
    samovar_durable::create(path, text.as_bytes(), samovar_durable::Readers::Any).map_err(
        |cause| {
            Error::usage(format!(
                "cannot make {} ({cause}); choose another --output",
                path.display()
            ))
        },
    )?;
    let heap = samovar_image::Size(super::launch(program, &manifest)?.heap_size);
    let servers = samovar_command::text::count(manifest.servers.len(), "server");
    print(format_args!("wrote {}: {servers} on {on}, each with a heap of {heap}", path.display()));
    Ok(())
}
