//! `samovar aggregate create`.

use std::path::PathBuf;

use samovar_aggregate_client::{Design, Name};
use samovar_aggregate_mechanism::series::{Every, Statistics};
use samovar_command::{Error, Result, print};

use super::options::{Privacy, Server, failed, keys};
use super::owner;
use super::streams::{about, heading};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("kind").args(["every", "capacity"]).required(true))]
#[command(group = clap::ArgGroup::new("statistics").args(["count", "sum", "mean"]).multiple(true).conflicts_with("capacity"))]
pub struct CreateArgs {
    /// Up to 64 ASCII letters, digits, -, _ and .
    name: Name,
    /// Make a series, which publishes after each minute, hour, day, week or month
    #[arg(long, value_name = "PERIOD", requires_all = ["max_rows", "statistics"])]
    every: Option<Every>,
    /// Publish the number of rows
    #[arg(long)]
    count: bool,
    /// Publish the sum of their values, which takes --bounds
    #[arg(long)]
    sum: bool,
    /// Publish their mean, which takes --bounds
    #[arg(long)]
    mean: bool,
    /// The most rows that one person may ever add. The noise grows with it
    #[arg(long, value_name = "K", conflicts_with = "capacity")]
    max_rows: Option<u32>,
    /// Publish figures for each of these keys
    #[arg(long, value_name = "A,B,…", conflicts_with = "capacity", allow_hyphen_values = true)]
    keys: Vec<String>,
    /// Make a stream instead, which takes so many values and gives their total after each
    #[arg(long, value_name = "N")]
    capacity: Option<u64>,
    #[command(flatten)]
    privacy: Privacy,
    /// The owner's credential
    #[arg(long, value_name = "FILE", default_value = owner::DEFAULT_FILE)]
    owner: PathBuf,
    #[command(flatten)]
    server: Server,
}

impl CreateArgs {
    pub fn run(self) -> Result<()> {
        let Some((every, max_rows)) = self.every.zip(self.max_rows) else {
            let (parameters, owner) =
                (self.privacy.parameters(self.capacity.unwrap_or(0))?, owner::read(&self.owner)?);
            let stream = self.server.connect()?.create(&owner, &self.name, parameters);
            return stream.map(|stream| print(heading(&stream))).map_err(failed);
        };
        let plan = self
            .privacy
            .plan(Statistics { count: self.count, sum: self.sum, mean: self.mean }, max_rows)?;
        let (design, owner) = (
            Design::new(plan, every, keys(&self.keys)?).map_err(Error::usage)?,
            owner::read(&self.owner)?,
        );
        let series = self.server.connect()?.create_series(&owner, &self.name, design);
        series.map(|it| print(about(&it).join("\n"))).map_err(failed)
    }
}
