//! What several of the commands share.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use samovar_aggregate_client::{
    Budget, Client, Mechanism, Name, Parameters, Series, Status, Stream,
};
use samovar_aggregate_mechanism::series::{Plan, Statistics};
use samovar_command::cells::split;
use samovar_command::text::one_line;
use samovar_command::{Context, Error, Result};

use samovar_options::PolicyOptions;

use super::counts::Counts;

/// The bounds, the budget and the mechanism.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
#[command(group = clap::ArgGroup::new("budget").args(["epsilon", "rho"]).required(true))]
pub struct Privacy {
    /// Values are clipped to these. Choose them without looking at the data
    #[arg(long, value_name = "LO,HI", allow_hyphen_values = true, value_parser = bounds)]
    bounds: Option<[f64; 2]>,
    /// The budget for each person, or in a plain running total for each value, with --delta
    #[arg(long, value_name = "E", requires = "delta", allow_negative_numbers = true)]
    epsilon: Option<f64>,
    /// Such as 1e-9
    #[arg(long, value_name = "D", conflicts_with = "rho", allow_negative_numbers = true)]
    delta: Option<f64>,
    /// The same budget as zero-concentrated differential privacy
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    rho: Option<f64>,
    /// For a plain running total: blt, honaker or tree
    #[arg(long, value_name = "M", default_value_t)]
    mechanism: Mechanism,
}

impl Privacy {
    pub fn parameters(&self, capacity: u64) -> Result<Parameters> {
        let bounds = self.bounds.ok_or_else(no_bounds)?;
        Parameters::new(self.mechanism, capacity, bounds, self.budget()).map_err(Error::usage)
    }

    pub fn plan(&self, statistics: Statistics, max_rows: u32) -> Result<Plan> {
        match (statistics.sum || statistics.mean, self.bounds) {
            _ if self.mechanism != Mechanism::Blt => Err(Error::usage(
                "a series always uses blt, which has the least error; leave out --mechanism",
            )),
            (true, None) => Err(no_bounds()),
            (false, Some(_)) => Err(Error::usage(
                "a count needs no bounds; leave out --bounds, or ask for a sum too",
            )),
            _ => Plan::new(statistics, self.bounds, max_rows, self.budget()).map_err(Error::usage),
        }
    }

    fn budget(&self) -> Budget {
        budget(self.epsilon, self.delta, self.rho).expect("clap demands one")
    }
}

fn no_bounds() -> Error {
    Error::usage("values need bounds; give --bounds LO,HI, chosen without looking at the data")
}

/// The keys that the values of `--keys` name, each of which is a line of CSV.
pub fn keys(lists: &[String]) -> Result<Vec<String>> {
    let keys: Vec<_> =
        lists.iter().flat_map(|it| split(it, b',')).map(|it| it.trim().to_owned()).collect();
    let different: BTreeSet<_> = keys.iter().filter(|it| !it.is_empty()).collect();
    match different.len() == keys.len() && keys.is_empty() == lists.is_empty() {
        true => Ok(keys),
        false => Err(Error::usage("a key is empty or named twice; give --keys as A,B,C")),
    }
}

pub fn budget(epsilon: Option<f64>, delta: Option<f64>, rho: Option<f64>) -> Option<Budget> {
    let approximate =
        epsilon.zip(delta).map(|(epsilon, delta)| Budget::Approximate { epsilon, delta });
    approximate.or(rho.map(Budget::Rho))
}

fn bounds(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok());
    let pair = numbers.collect::<Option<Vec<f64>>>().and_then(|all| all.try_into().ok());
    pair.ok_or("give two numbers with decimal points, such as 0,99.5")
}

/// A server, and what it is trusted by.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Server {
    /// The server
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8443", value_parser = address)]
    #[arg(env = "SAMOVAR_AGGREGATE_SERVER")]
    connect: String,
    /// How long it may keep silent
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = samovar_command::text::time)]
    timeout: Duration,
    /// Go on with a stream that has fewer values than you have seen in it, and remember that count
    #[arg(long)]
    accept_rollback: bool,
    #[command(flatten)]
    policy: PolicyOptions,
}

impl Server {
    pub fn address(&self) -> &str {
        &self.connect
    }

    pub fn counts(&self) -> Counts {
        Counts { accepts_rollback: self.accept_rollback }
    }

    pub fn connect(&self) -> Result<Client> {
        let policy = self.policy.policy()?;
        let client = Client::connect_with_patience(&self.connect, policy.clone(), self.timeout);
        let client = client.map_err(failed)?;
        samovar_options::policy::warn_about(client.evidence(), &policy);
        Ok(client)
    }
}

fn address(text: &str) -> Result<String, &'static str> {
    let has_port = text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if has_port { Ok(text.into()) } else { Err("write it as HOST:PORT, or [IPv6]:PORT") }
}

/// A name that is wrong or taken is bad usage. The text may be the server's.
pub fn failed(error: samovar_aggregate_client::Error) -> Error {
    let is_usage = matches!(&error, samovar_aggregate_client::Error::Rejected(it)
        if [Status::Invalid, Status::NoStream, Status::Exists].contains(&it.status));
    (if is_usage { Error::usage } else { Error::failed })(one_line(&error.to_string()))
}

/// What a server has under a name.
pub enum Named {
    Stream(Stream),
    Series(Series),
}

impl Named {
    pub fn find(client: &mut Client, name: &Name) -> Result<Self> {
        match client.read(name) {
            Err(samovar_aggregate_client::Error::Rejected(it)) if it.status == Status::NoStream => {
                client.series(name).map(Self::Series)
            }
            other => other.map(Self::Stream),
        }
        .map_err(failed)
    }
}

/// A reader that has gone away, such as `head`, is no error.
pub fn written(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(Context::aside("cannot write the answers", cause)))
        }
        _ => Ok(()),
    }
}
