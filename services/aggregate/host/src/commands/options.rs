//! What several of the commands share.

use std::io;
use std::time::Duration;

use samovar_aggregate_client::{Budget, Client, Mechanism, Parameters, Status};
use samovar_command::text::one_line;
use samovar_command::{Context, Error, Result};

use samovar_options::PolicyOptions;

use super::counts::Counts;

/// All of a stream's parameters but its capacity.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
#[command(group = clap::ArgGroup::new("budget").args(["epsilon", "rho"]).required(true))]
pub struct Privacy {
    /// Values are clipped to these. Choose them without looking at the data
    #[arg(long, value_name = "LO,HI", allow_hyphen_values = true, value_parser = bounds)]
    bounds: [f64; 2],
    /// The budget for each value, with --delta
    #[arg(long, value_name = "E", requires = "delta", allow_negative_numbers = true)]
    epsilon: Option<f64>,
    /// Such as 1e-9
    #[arg(long, value_name = "D", conflicts_with = "rho", allow_negative_numbers = true)]
    delta: Option<f64>,
    /// The budget for each value, as zero-concentrated differential privacy
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    rho: Option<f64>,
    /// blt, honaker or tree
    #[arg(long, value_name = "M", default_value_t)]
    mechanism: Mechanism,
}

impl Privacy {
    pub fn parameters(&self, capacity: u64) -> Result<Parameters> {
        let budget = budget(self.epsilon, self.delta, self.rho).expect("clap demands one");
        Parameters::new(self.mechanism, capacity, self.bounds, budget).map_err(Error::usage)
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

/// Reads the value of `--decimal`.
pub fn decimal(text: &str) -> Result<char, &'static str> {
    match text {
        "point" | "." => Ok('.'),
        "comma" | "," => Ok(','),
        _ => Err("choose point or comma"),
    }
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

/// A reader that has gone away, such as `head`, is no error.
pub fn written(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(Context::aside("cannot write the answers", cause)))
        }
        _ => Ok(()),
    }
}
