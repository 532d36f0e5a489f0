//! The servers of one run, started as an operator would.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::time::Duration;

use nix::time::ClockId;
use nix::unistd::Pid;
use samovar_command::{Error, Result};
use samovar_lab::{Process, Runner};
use samovar_launch::Program;
use samovar_messaging_protocol::data::{mailbox_entry, upload_entry};
use samovar_messaging_protocol::routing::Limits;
use samovar_messaging_protocol::{Manifest, Role, Server};
use samovar_service_bench::{Admin, Server as Running};
use tempfile::TempDir;

use super::{Channel, Experiment};

/// What the simulator keeps for each client, beside its upload and its mailbox.
const CLIENT_MEMORY: usize = 128;

pub(super) struct Cluster {
    pub processes: Vec<Process>,
    pub probes: Probes,
    pub manifest: Manifest,
}

/// Looks at the servers from outside.
pub(super) struct Probes {
    clocks: Vec<ClockId>,
    relays: Vec<ClockId>,
    admins: Vec<Admin>,
    folder: TempDir,
}

fn manifest(experiment: Experiment, port: u32) -> Manifest {
    let limits = |channel| match channel {
        Channel::Token if experiment.default_limits => Limits { send: 2, receive: 8 },
        Channel::Id if experiment.default_limits => Limits { send: 1, receive: 24 },
        _ if experiment.channel == channel => Limits { send: 1, receive: 1 },
        _ => Limits::OFF,
    };
    let server = |number: u32| Server {
        address: format!("127.0.0.1:{}", port + 3 * number),
        roles: Role::ALL.into(),
    };
    Manifest {
        format: Manifest::FORMAT,
        name: "benchmark".into(),
        users: experiment.clients,
        message_bytes: experiment.bytes,
        threads: experiment.threads,
        epoch_milliseconds: 1000,
        keep_epochs: experiment.epochs + 4,
        grant_epochs: experiment.epochs + 2,
        patience_seconds: 600,
        precompute: experiment.precompute,
        close_at_uploads: Some(experiment.online),
        open_priority: Some(1),
        open_to_all: experiment.relayed,
        token: limits(Channel::Token),
        id: limits(Channel::Id),
        // A benchmark has no secret, and runs on whatever machine there is.
        policy: samovar_attest::Policy {
            allow_tcb: samovar_attest::TcbStatus::ALL.into(),
            ..Default::default()
        },
        codes: Vec::new(),
        servers: (0..experiment.servers.into()).map(server).collect(),
    }
}

/// The heap of each server of a real cluster, and the bytes that one user sends and receives in an epoch.
pub(super) fn heap_and_traffic(experiment: Experiment) -> Result<(u64, [usize; 2])> {
    let manifest = Manifest { close_at_uploads: None, ..manifest(experiment, 1) };
    let shape = manifest.shape().map_err(Error::usage)?;
    Ok((
        samovar_messaging_core::heap_size(&manifest, &shape),
        [upload_entry(&shape), mailbox_entry(&shape)],
    ))
}

/// The bytes that the servers and the simulator need together.
pub(super) fn memory(experiment: Experiment) -> Result<u64> {
    let manifest = manifest(experiment, 1);
    let shape = manifest.shape().map_err(Error::usage)?;
    let per_client = upload_entry(&shape) + 2 * mailbox_entry(&shape) + CLIENT_MEMORY;
    let heaps =
        samovar_messaging_core::heap_size(&manifest, &shape) * u64::from(experiment.servers);
    Ok(heaps + per_client as u64 * u64::from(experiment.clients))
}

/// A run of free ports, below those that the kernel hands out by itself.
fn free_ports(count: u16) -> Result<u16> {
    let is_free = |first: &u16| {
        (*first..first + count).all(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
    };
    let found = (0..100).map(|_| fastrand::u16(10_000..29_000)).find(is_free);
    found.ok_or_else(|| Error::failed("there is no run of free ports; stop other servers"))
}

impl Cluster {
    pub fn start(
        runner: &Runner<'_>,
        backend: &str,
        program: Program,
        experiment: Experiment,
    ) -> Result<Self> {
        // Each server has three ports, and as many for its relay.
        let first = free_ports(6 * experiment.servers)?;
        let of_relay = |number: u16, offset| {
            format!("127.0.0.1:{}", first + 3 * (experiment.servers + number) + offset)
        };
        let mut manifest = manifest(experiment, first.into());
        samovar_messaging_host::pin(
            &mut manifest,
            program,
            backend.parse().map_err(Error::usage)?,
        )?;
        // Beside the results, as the system's temporary folder may be in memory.
        let folder = tempfile::Builder::new().prefix(".cluster").tempdir_in(runner.output().path());
        let folder = folder.map_err(Error::failed)?;
        let path = folder.path().join("cluster.toml");
        std::fs::write(&path, manifest.to_toml()).map_err(Error::failed)?;
        let machine = folder.path().join("machine.json");
        let command = |number: u16| {
            let arguments = [
                "messaging",
                "serve",
                "--benchmark",
                "--idle-timeout=0",
                "--handshake-timeout=600",
            ];
            let mut arguments = arguments.map(String::from).to_vec();
            arguments
                .extend([format!("--server={number}"), format!("--manifest={}", path.display())]);
            arguments
                .extend(experiment.relayed.then(|| format!("--relays-at={}", of_relay(number, 2))));
            Running::command(runner, backend, &machine, &arguments)
        };
        let commands = (0..experiment.servers).map(command).collect::<Result<_>>()?;
        let servers = Running::start_together(runner, commands)?;
        let (mut processes, admins): (Vec<_>, _) =
            servers.into_iter().map(|it| (it.process, it.admin)).unzip();
        let clock = |process: &Process| {
            let id = Pid::from_raw(process.id().try_into().map_err(Error::failed)?);
            ClockId::pid_cpu_clock_id(id).map_err(Error::failed)
        };
        let clocks = processes.iter().map(clock).collect::<Result<_>>()?;
        let mut relays = Vec::new();
        for (number, server) in (0..).zip(&mut manifest.servers).filter(|_| experiment.relayed) {
            server.address = of_relay(number, 0);
            let [listen, to] = [
                format!("--listen={}", server.address),
                format!("--server={}", of_relay(number, 2)),
            ];
            let arguments =
                ["messaging", "relay", &listen, &to, "--idle-timeout=0", "--handshake-timeout=600"];
            let command =
                Running::command(runner, "native", &machine, &arguments.map(String::from))?;
            let relay = Running::start(runner, command)?.process;
            relays.push(clock(&relay)?);
            processes.push(relay);
        }
        Ok(Self { processes, probes: Probes { clocks, relays, admins, folder }, manifest })
    }
}

impl Probes {
    /// The processor time, user and system, of all servers and of all relays.
    pub fn cpu(&self) -> Result<[Duration; 2]> {
        let read = |clock: &ClockId| clock.now().map(Duration::from).map_err(Error::failed);
        let [servers, relays] =
            [&self.clocks, &self.relays].map(|it| it.iter().map(read).sum::<Result<_>>());
        Ok([servers?, relays?])
    }

    /// Each server's metrics.
    pub fn metrics(&self) -> Result<Vec<samovar_service_bench::Metrics>> {
        self.admins.iter().map(Admin::metrics).collect()
    }

    /// The bytes in all servers' folders.
    pub fn disk(&self) -> u64 {
        fn size(path: &Path) -> u64 {
            match std::fs::read_dir(path) {
                Ok(entries) => entries.flatten().map(|it| size(&it.path())).sum(),
                Err(_) => path.metadata().map_or(0, |it| it.len()),
            }
        }
        size(self.folder.path())
    }
}
