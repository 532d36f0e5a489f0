//! Which experiments are run.

use std::path::PathBuf;

use samovar_command::{Error, Result, text};
use samovar_image::Size;
use samovar_lab::{Case, Metric, Request, Sample, Variant};
use samovar_launch::Program;

use super::{Channel, Experiment, cluster, sparta, trial};

const DEFAULT_CLIENTS: u32 = 1 << 15;
/// In a bare `bench`, which has other suites to run.
const HEADLINE_CLIENTS: u32 = 1 << 12;
const MOST_CLIENTS: u32 = 1 << 20;
const SERVER_SWEEP: [u16; 13] = [4, 6, 8, 16, 20, 24, 32, 36, 40, 44, 48, 64, 72];

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct Arguments {
    /// How many clients; a list gives a sweep [default: 32768]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clients)]
    clients: Vec<u32>,
    /// How many servers, each with all roles; a list gives a sweep [default: 4]
    #[arg(long, value_name = "M", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..=1024))]
    servers: Vec<u16>,
    /// The threads of each [default: 1; in the sweep over clients of --full, 4]
    #[arg(long, value_name = "T")]
    threads: Option<u32>,
    /// The length of a message
    #[arg(long, value_name = "B", default_value = "256")]
    bytes: usize,
    /// The measured epochs in each run, after one that sets up
    #[arg(long, value_name = "E", default_value = "2", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    epochs: u32,
    /// Only this channel, and not the case with half the users offline
    #[arg(long)]
    channel: Option<Channel>,
    /// Also run each channel with Waksman networks that are prepared between epochs
    #[arg(long)]
    precompute: bool,
    /// Make the baseline one of rostl's sorts, of as many records as there are clients
    #[arg(long)]
    in_sorts: bool,
    /// Give each user the slots that `init` does by default, and not one
    #[arg(long)]
    default_limits: bool,
    /// Give each client its own two sockets, through a relay for each server
    #[arg(long)]
    relays: bool,
    /// Also run Sparta's sort-based system on sim, from this build of its crate `sparta`
    #[arg(long, value_name = "ELF")]
    sparta: Option<PathBuf>,
    /// The test with 128 clients
    #[arg(long, conflicts_with_all = ["clients", "servers", "full"])]
    short: bool,
}

pub(super) fn clients(text: &str) -> Result<u32, &'static str> {
    text::whole(text).and_then(|it| if it > 0 { Ok(it) } else { Err("give a number above 0") })
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|it| !it.is_empty() && it != "0")
}

impl Arguments {
    /// Clients, servers and threads.
    fn sizes(&self, request: &Request<'_>) -> Vec<(u32, u16, u32)> {
        let threads = |default| self.threads.unwrap_or(default);
        let clients = |default: &[u32]| {
            if self.clients.is_empty() { default.into() } else { self.clients.clone() }
        };
        let servers = |default: &[u16]| {
            if self.servers.is_empty() { default.into() } else { self.servers.clone() }
        };
        if request.full {
            let (clients, servers) =
                (clients(&[15, 16, 17, 18, 19, 20].map(|it| 1 << it)), servers(&SERVER_SWEEP));
            let most = clients.iter().copied().max().unwrap_or(MOST_CLIENTS);
            let over_clients = clients.iter().map(|it| (*it, servers[0], threads(4)));
            return over_clients.chain(servers.iter().map(|it| (most, *it, threads(1)))).collect();
        }
        let default = if request.named { DEFAULT_CLIENTS } else { HEADLINE_CLIENTS };
        let (clients, servers) =
            (clients(&[if self.short { 128 } else { default }]), servers(&[4]));
        clients
            .iter()
            .flat_map(|clients| servers.iter().map(|it| (*clients, *it, threads(1))))
            .collect()
    }

    pub fn cases(&self, request: &Request<'_>, program: Program) -> Result<Vec<Case>> {
        let experiment = |channel, (clients, servers, threads)| Experiment {
            channel,
            clients,
            online: clients,
            servers,
            threads,
            bytes: self.bytes,
            epochs: self.epochs,
            precompute: false,
            default_limits: self.default_limits,
            relayed: self.relays,
        };
        let (sizes, mut wanted) = (self.sizes(request), Vec::new());
        for (name, channel) in [("token", Channel::Token), ("id", Channel::Id)] {
            let sizes = sizes.iter().filter(|_| self.channel.is_none_or(|it| it == channel));
            for plain in sizes.map(|size| experiment(channel, *size)) {
                wanted.push((name, plain));
                wanted.extend(
                    self.precompute.then_some((name, Experiment { precompute: true, ..plain })),
                );
            }
        }
        let largest = sizes.iter().max_by_key(|(clients, servers, threads)| {
            (clients, std::cmp::Reverse((servers, threads)))
        });
        if let Some(size) = largest.filter(|_| self.channel.is_none() && !self.short) {
            wanted.push((
                "offline",
                Experiment { online: size.0.div_ceil(2), ..experiment(Channel::Token, *size) },
            ));
        }
        let mut cases: Vec<Case> = Vec::new();
        for (name, experiment) in wanted {
            let case = case(name, experiment, self.in_sorts, request, program)?;
            let sparta =
                self.sparta.as_deref().filter(|_| name != "offline" && !experiment.precompute);
            let case = case
                .variants(sparta.map(|it| sparta::variant(it, experiment.clients)).transpose()?);
            if cases.iter().all(|other| other.id() != case.id()) {
                cases.push(case);
            }
        }
        Ok(cases)
    }
}

/// It has one thread, so its time is also its processor time.
fn yardstick(clients: u32) -> Result<Variant> {
    let sort = samovar_oblivious_bench::peer_sort(clients.into())?.metrics(|reading| {
        Sample::new().with(Metric::lower_is_better("server_cpu_seconds", "s"), reading.seconds)
    });
    Ok(Variant::new("rostl_sort", sort).note(samovar_oblivious_bench::PEER_NOTE))
}

/// Where threads take turns, wall time mostly measures the scheduler.
fn by_processor_time(mut sample: Sample) -> Sample {
    let walls = sample.observations.iter_mut().filter(|it| it.metric.name.starts_with("epoch_"));
    walls.for_each(|it| it.metric.compared = false);
    sample.observations.sort_by_key(|it| it.metric.name != "server_cpu_seconds");
    sample
}

fn case(
    name: &str,
    wanted: Experiment,
    in_sorts: bool,
    request: &Request<'_>,
    program: Program,
) -> Result<Case> {
    let free = samovar_host::available_memory().unwrap_or(u64::MAX);
    let (mut experiment, mut warnings) = (wanted, Vec::new());
    while is_set("SHRINK_TO_MEM") && experiment.clients > 1 && cluster::memory(experiment)? > free {
        (experiment.clients, experiment.online) =
            (experiment.clients / 2, (experiment.online / 2).max(1));
    }
    if experiment != wanted {
        warnings.push(format!(
            "SHRINK_TO_MEM chose {} clients in place of {}",
            experiment.clients, wanted.clients
        ));
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let is_crowded = usize::from(experiment.servers) * experiment.threads as usize > cores
        && !is_set("OVERLOAD_CORES");
    if is_crowded && (request.named || request.full) {
        warnings.push(format!(
            "the servers have more threads than this machine's {cores} cores, so only their \
             processor time is compared; OVERLOAD_CORES=1 compares oversubscribed wall time too"
        ));
    }
    let needed = cluster::memory(experiment)?;
    let variant = |backend: String| {
        Variant::from_fn(backend.clone(), move |runner| {
            if needed > free {
                let (needed, free) = (Size(needed), Size(free));
                return Err(Error::usage(format!(
                    "it needs {needed} of memory and {free} is free; set SHRINK_TO_MEM=1"
                )));
            }
            let sample = trial::run(runner, &backend, program, experiment)?;
            Ok(if is_crowded { by_processor_time(sample) } else { sample })
        })
    };
    let case =
        Case::new(name).param("clients", experiment.clients).param("servers", experiment.servers);
    let case =
        case.param("threads", experiment.threads).param("bytes", experiment.bytes).warn(warnings);
    let flags = [("default_limits", experiment.default_limits), ("relays", experiment.relayed)];
    let case = flags.into_iter().filter(|it| it.1).fold(case, |case, it| case.param(it.0, true));
    let plain = case.id();
    let case =
        if experiment.precompute { case.param("precompute", true).against(plain) } else { case };
    Ok(case
        .variants(in_sorts.then(|| yardstick(experiment.clients)).transpose()?)
        .variants(request.launcher.backends().into_iter().map(variant))
        .headline(name == "token")
        .predicted_by(request.launcher.predictor().filter(|_| name == "token"))
        .without_noise_floor())
}
