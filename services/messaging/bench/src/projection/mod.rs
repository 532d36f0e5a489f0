//! `samovar messaging project`: the epoch of a cluster that is too large to run here.

mod model;
mod run;

use std::collections::BTreeMap;
use std::path::PathBuf;

use samovar_command::text::{Table, count, one_line, percent, quantity, significant};
use samovar_command::{Error, Result, print};
use samovar_image::Size;
use samovar_lab::Results;
use samovar_lab::import::{self, Importer};

use super::{cases, cluster};
use model::{Growth, Scale};
use run::Run;

const ASSUMPTIONS: &str = "\
These are projections, not measurements. Each server has a machine like the measured one, and uses one
thread. Transfer does not overlap with computing. Left out are the network's latency, waiting for the
slowest server, and all that the measured back end lacks.";

/// A relay takes 16,384 connections by default, and a user has two.
const USERS_ON_A_RELAY: u32 = 8192;

#[derive(clap::Args)]
pub struct ProjectArgs {
    /// The results.json of `samovar bench messaging`, or its folder
    results: PathBuf,
    /// How many users
    #[arg(long, value_name = "N", default_value = "100000000", value_parser = cases::clients)]
    users: u32,
    /// How many servers, each with all roles
    #[arg(long, value_name = "M", default_value = "72")]
    #[arg(value_parser = clap::value_parser!(u16).range(2..=1024))]
    servers: u16,
    /// The speed of each server's link, in Gbit/s
    #[arg(long, value_name = "N", default_value = "13")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    gbits: u32,
}

impl ProjectArgs {
    pub fn run(self, importers: &[Importer]) -> Result<()> {
        let results = import::read(&self.results, importers)?;
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        Run::all(&results)
            .into_iter()
            .for_each(|run| kinds.entry(run.kind()).or_default().push(run));
        if kinds.is_empty() {
            return Err(Error::usage(format!(
                "{:?} has no phases of servers with one thread; give the results of `samovar bench \
                 messaging` with at least 2 servers",
                self.results
            )));
        }
        for mut runs in kinds.into_values() {
            runs.sort_by_key(|it| it.scale);
            print(self.project(&results, &runs)?);
        }
        print(ASSUMPTIONS);
        Ok(())
    }

    /// From the last of `runs`, which is the largest.
    fn project(&self, results: &Results, runs: &[Run<'_>]) -> Result<String> {
        let (run, to) = (&runs[runs.len() - 1], Scale { users: self.users, servers: self.servers });
        let (heap, traffic) = cluster::heap_and_traffic(run.experiment_at(to))?;
        let traffic =
            traffic.iter().sum::<usize>() as f64 * f64::from(to.users) / f64::from(to.servers);
        let seconds = |it| quantity(it, "s");
        let mut table = Table::new(["one server's epoch", "measured", "projected", "grows as"]);
        for (name, time) in &run.phases {
            let growth = Growth::of(name);
            let grown = time * growth.factor(run.scale, to);
            table.row([&name.replace('_', " "), &seconds(*time), &seconds(grown), growth.name()]);
        }
        let (work, sent) = (run.seconds_at(to), run.sent * Growth::Sent.factor(run.scale, to));
        table.row(["processor time", &seconds(run.seconds_at(run.scale)), &seconds(work)]);
        let [transfer, with_users] = [sent, traffic].map(|it| 8e-9 * it / f64::from(self.gbits));
        let relays = to.users.div_ceil(USERS_ON_A_RELAY).max(to.servers.into());
        let relaying = run.relaying.map(|it| it * f64::from(to.users) / f64::from(relays));
        let slots = if run.has_default_limits() { "the default limits" } else { "one slot a user" };
        let [from_name, to_name] = [run.scale, to].map(name);
        let title = format!(
            "{} channel with {slots}, on {}",
            run.figure.case,
            results.with_note(&run.figure.variant)
        );
        let mut lines = vec![
            format!("Projected: {to_name}, {}", one_line(&title)),
            format!(
                "From {from_name}; {} of that time was modelled\n",
                percent(run.figure.modelled_share)
            ),
            table.to_string(),
            format!(
                "Projected epoch: {}",
                seconds(work + transfer + with_users + relaying.unwrap_or(0.0))
            ),
            format!(
                "Of that, modelled transfer between servers: {} for {} at {} Gbit/s",
                seconds(transfer),
                quantity(sent, "B"),
                self.gbits
            ),
            format!(
                "Of that, modelled transfer with users: {} for {}",
                seconds(with_users),
                quantity(traffic, "B")
            ),
            match relaying {
                Some(time) => format!("Of that, each of {relays} relays: {}", seconds(time)),
                None => format!(
                    "It needs {relays} relays, whose time is left out; measure it with --relays"
                ),
            },
            format!("Each server's heap, computed: {}", Size(heap)),
        ];
        lines.extend(runs[..runs.len() - 1].iter().map(|smaller| {
            let ratio = significant(smaller.seconds_at(run.scale) / run.seconds_at(run.scale));
            format!(
                "Check: from {}, the model gives {ratio} times the measured time",
                name(smaller.scale)
            )
        }));
        Ok(lines.join("\n") + "\n")
    }
}

fn name(scale: Scale) -> String {
    format!("{} on {} servers", count(scale.users as usize, "user"), scale.servers)
}
