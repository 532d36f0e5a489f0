//! `samovar aggregate create`, `read`, `list` and `close`.

use std::io;
use std::path::PathBuf;

use crate::{Answers, describe};
use samovar_aggregate_client::{Name, Stream};
use samovar_command::text::Table;
use samovar_command::{Result, print, tell};

use super::options::{Privacy, Server, failed, written};
use super::owner;

#[derive(clap::Args)]
pub struct CreateArgs {
    /// Up to 64 ASCII letters, digits, -, _ and .
    name: Name,
    /// The most values that it takes
    #[arg(long, value_name = "N")]
    capacity: u64,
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
        let (parameters, owner) =
            (self.privacy.parameters(self.capacity)?, owner::read(&self.owner)?);
        let stream = self.server.connect()?.create(&owner, &self.name, parameters);
        stream.map(|stream| print(heading(&stream))).map_err(failed)
    }
}

#[derive(clap::Args)]
pub struct ReadArgs {
    /// The stream
    name: Name,
    #[command(flatten)]
    server: Server,
}

impl ReadArgs {
    pub fn run(self) -> Result<()> {
        let mut client = self.server.connect()?;
        let stream = client.read(&self.name).map_err(failed)?;
        show(&self.server.counts().check(&mut client, stream)?)
    }
}

#[derive(clap::Args)]
pub struct ListArgs {
    #[command(flatten)]
    server: Server,
}

impl ListArgs {
    pub fn run(self) -> Result<()> {
        let mut table =
            Table::new(["name", "state", "values", "noisy sum", "std error", "parameters"]);
        let mut client = self.server.connect()?;
        for stream in client.list().map_err(failed)? {
            let Stream { name, parameters, closed, last, .. } =
                self.server.counts().check(&mut client, stream)?;
            let state = if closed { "closed" } else { "open" };
            let [sum, error] = [last.sum, last.std_error].map(samovar_command::text::significant);
            let count = last.count.to_string();
            table.row([name.to_string(), state.into(), count, sum, error, describe(&parameters)]);
        }
        print(table.unwrapped().to_string().trim_end());
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct CloseArgs {
    /// The stream
    name: Name,
    /// Also forget it and its total, which frees its name
    #[arg(long)]
    remove: bool,
    /// The owner's credential
    #[arg(long, value_name = "FILE", default_value = owner::DEFAULT_FILE)]
    owner: PathBuf,
    #[command(flatten)]
    server: Server,
}

impl CloseArgs {
    pub fn run(self) -> Result<()> {
        let (owner, mut client) = (owner::read(&self.owner)?, self.server.connect()?);
        let stream = client.read(&self.name).map_err(failed)?;
        let stream = self.server.counts().check(&mut client, stream)?;
        show(&client.close(&owner, &stream, self.remove).map_err(failed)?)
    }
}

pub fn heading(stream: &Stream) -> String {
    let state = if stream.closed { " (closed)" } else { "" };
    format!("{}{state}: {}", stream.name, describe(&stream.parameters))
}

fn show(stream: &Stream) -> Result<()> {
    tell(heading(stream));
    let mut answers = Answers::new(io::stdout());
    answers.push(stream.last);
    written(answers.finish())
}
