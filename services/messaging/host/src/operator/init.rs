//! `samovar messaging init`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use samovar_attest::Policy;
use samovar_command::text::time;
use samovar_command::{Error, Result, print, print_or_fail};
use samovar_launch::{Place, Program, UPGRADE_KEY_FILE, is_loopback, upgrade_key};
use samovar_messaging_client::{Account, random};
use samovar_messaging_protocol::routing::Limits;
use samovar_messaging_protocol::{Code, Manifest, Role, Server};
use samovar_options::TcbOptions;

use super::read_manifest;

const KEEP: Duration = Duration::from_hours(30 * 24);

const HEADING: &str = "# A Samovar messaging cluster. Give this file to every server and every user.\n\
    # Addresses may be edited. After any other change, run `samovar messaging init --from` on it.\n\n";

#[derive(clap::Args)]
pub struct InitArgs {
    /// Where it goes
    #[arg(short, long, alias = "out", value_name = "FILE", default_value = "cluster.toml")]
    output: PathBuf,
    /// The back end that the servers will run on: native or sim, which protect nothing, or sgx
    /// [default: that of --from, or else sim, unless the machine has SGX]
    #[arg(long, value_name = "BACKEND")]
    on: Option<Place>,
    /// Take all settings from this manifest, and pin this release's image for them
    #[arg(long, value_name = "FILE", conflicts_with = "Settings")]
    from: Option<PathBuf>,
    #[command(flatten)]
    tcb: TcbOptions,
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
    /// How long mail waits for a user who is offline [default: as many as make 30 days]
    #[arg(long, value_name = "EPOCHS")]
    keep: Option<u32>,
    /// How long a contact's slot is granted for
    #[arg(long, value_name = "EPOCHS", default_value = "86400")]
    grant: u32,
    /// Messages to contacts in an epoch, and slots for them
    #[arg(long, value_name = "SEND,RECEIVE", default_value = "2,8", value_parser = limits)]
    token_limits: Limits,
    /// Messages to anyone in an epoch, and slots for them, which is how many strangers can write at once
    #[arg(long, value_name = "SEND,RECEIVE", default_value = "1,24", value_parser = limits)]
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
    /// Let nobody register without a code, as is the default unless all servers are on loopback
    #[arg(long)]
    closed: bool,
    /// Let anyone register, from any machine
    #[arg(long, conflicts_with = "closed")]
    open: bool,
    /// The key that may approve a later release: its public half, or its file, which is made if it
    /// is missing [default: upgrade.pem, beside the manifest]
    #[arg(long, value_name = "HEX|FILE")]
    upgrade_key: Option<PathBuf>,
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
            Some(path) => {
                let mut manifest = read_manifest(path)?;
                manifest.policy = self.tcb.over(manifest.policy);
                let on = self.on.unwrap_or(super::place_of(&manifest));
                write(&pinned(manifest, on, program)?, on, &self.output, program)
            }
            None => self.settings.write(Place::chosen(self.on)?, &self.tcb, &self.output, program),
        }
    }
}

impl Settings {
    pub fn write(&self, on: Place, tcb: &TcbOptions, path: &Path, program: Program) -> Result<()> {
        let is_reachable = self.server.iter().any(|it| !is_loopback(&it.address));
        let is_closed = self.closed || is_reachable && !self.open;
        let priorities = if is_closed && self.code.is_empty() { &[1] } else { &self.code[..] };
        let codes: Vec<_> =
            priorities.iter().map(|priority| (hex::encode(random::<16>()), *priority)).collect();
        let local = |number: u16| Server {
            address: format!("127.0.0.1:{}", u32::from(self.port) + 3 * u32::from(number)),
            roles: Role::ALL.into(),
        };
        let manifest = Manifest {
            format: Manifest::FORMAT,
            name: hex::encode(random::<8>()),
            users: self.users,
            message_bytes: self.bytes,
            threads: self.threads,
            epoch_milliseconds: self.epoch.as_millis().try_into().unwrap_or(u32::MAX),
            keep_epochs: self.keep.unwrap_or_else(|| {
                (KEEP.as_millis() / self.epoch.as_millis().max(1)).try_into().unwrap_or(u32::MAX)
            }),
            grant_epochs: self.grant,
            patience_seconds: self
                .patience
                .as_millis()
                .div_ceil(1000)
                .try_into()
                .unwrap_or(u32::MAX),
            precompute: self.precompute,
            close_at_uploads: None,
            open_priority: (!is_closed).then_some(1),
            open_to_all: self.open,
            token: self.token_limits,
            id: self.id_limits,
            policy: tcb.over(Policy::default()),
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
        let mut manifest = pinned(manifest, on, program)?;
        if path.symlink_metadata().is_ok() {
            return Err(unwritable(path, &std::io::ErrorKind::AlreadyExists.into()));
        }
        let key = self.upgrade_key.clone().unwrap_or(path.with_file_name(UPGRADE_KEY_FILE));
        manifest.policy.upgrade_key = Some(upgrade_key(&key)?);
        write(&manifest, on, path, program)?;
        // The manifest holds only their hashes, so it is of no use if they cannot be shown.
        let show = |(code, priority): &(String, u8)| {
            print_or_fail(format_args!(
                "registration code for priority {priority}, shown only now: {code}"
            ))
        };
        codes.iter().try_for_each(show).inspect_err(|_| _ = std::fs::remove_file(path))
    }
}

fn pinned(mut manifest: Manifest, on: Place, program: Program) -> Result<Manifest> {
    Account::check(&manifest.shape().map_err(Error::usage)?).map_err(Error::usage)?;
    super::pin(&mut manifest, program, on).map(|()| manifest)
}

fn unwritable(path: &Path, cause: &std::io::Error) -> Error {
    Error::usage(format!("cannot make {} ({cause}); choose another --output", path.display()))
}

/// A manifest as its file has it.
pub(super) fn text_of(manifest: &Manifest) -> String {
    HEADING.to_owned() + &manifest.to_toml()
}

fn write(manifest: &Manifest, on: Place, path: &Path, program: Program) -> Result<()> {
    samovar_durable::create(path, text_of(manifest).as_bytes(), samovar_durable::Readers::Any)
        .map_err(|cause| unwritable(path, &cause))?;
    let heap = samovar_image::Size(super::launch(program, manifest)?.heap_size);
    let servers = samovar_command::text::count(manifest.servers.len(), "server");
    print(format_args!("wrote {}: {servers} on {on}, each with a heap of {heap}", path.display()));
    if on == Place::SGX && !manifest.policy.allow_tcb.contains(&samovar_attest::TcbStatus::UpToDate)
    {
        let advisories = samovar_attest::MITIGATED_ADVISORIES.join(", ");
        samovar_command::tell(format_args!(
            "servers may be SWHardeningNeeded for {advisories}, which this image mitigates"
        ));
    }
    Ok(())
}
