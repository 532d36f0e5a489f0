//! `samovar aggregate add`.

use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Answers, Column, Source};
use samovar_aggregate_client::{Budget, Client, Fate, Mechanism, Name, Parameters, Stream};
use samovar_command::text::count;
use samovar_command::{Context, Error, Result, tell};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::counts::Counts;
use super::options::{Server, budget, decimal, failed, written};
use super::owner;
use super::streams::heading;

#[derive(clap::Args)]
pub struct AddArgs {
    /// The stream
    name: Name,
    /// The values. Other users of this machine can see them here, and not in a file
    #[arg(value_name = "VALUE", allow_negative_numbers = true, value_parser = finite)]
    #[arg(required_unless_present = "column", conflicts_with_all = ["column", "file", "decimal"])]
    values: Vec<f64>,
    /// Take the values under this heading of a CSV file; all are checked before any is sent
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// That file; - is standard input
    #[arg(long, value_name = "FILE", default_value = "-")]
    file: PathBuf,
    /// Its decimal mark, where a cell such as 1,234 leaves it open
    #[arg(long, value_name = "point|comma", value_parser = decimal)]
    decimal: Option<char>,
    /// Send nothing if the stream's budget is above this, with --max-delta
    #[arg(long, value_name = "E", requires = "max_delta", conflicts_with = "max_rho")]
    max_epsilon: Option<f64>,
    /// Such as 1e-9
    #[arg(long, value_name = "D", requires = "max_epsilon", conflicts_with = "max_rho")]
    max_delta: Option<f64>,
    /// Send nothing if the stream's budget is above this [default: 0.5]
    #[arg(long, value_name = "R")]
    max_rho: Option<f64>,
    /// The contributors' token, for a server that wants one
    #[arg(long, value_name = "FILE", env = "SAMOVAR_AGGREGATE_TOKEN_FILE")]
    token: Option<PathBuf>,
    #[command(flatten)]
    server: Server,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|it: &f64| it.is_finite());
    number.ok_or("give a finite number, with a decimal point")
}

impl AddArgs {
    pub fn run(self) -> Result<()> {
        let limit = budget(self.max_epsilon, self.max_delta, self.max_rho);
        let limit = limit.unwrap_or(Client::DEFAULT_LIMIT);
        Parameters::new(Mechanism::default(), 1, [0.0, 1.0], limit).map_err(Error::usage)?;
        let Some(name) = &self.column else {
            let values = self.values.iter().copied().map(Ok);
            return send(self.open(limit)?, self.values.len() as u64, values);
        };
        let column = Column { name: name.trim().into(), decimal: self.decimal };
        let mut source = Source::open(&self.file)?;
        let count = source.count(&column)?;
        send(self.open(limit)?, count, source.values(&column, || ())?)
    }

    fn open(&self, limit: Budget) -> Result<(Client, Stream)> {
        let token = self.token.as_deref().map(owner::read).transpose()?;
        let mut client = self.server.connect()?;
        token.map_or(Ok(()), |token| client.admit(&token)).map_err(failed)?;
        let stream = client.open(&self.name, limit).map_err(|error| match &error {
            samovar_aggregate_client::Error::OverLimit(stream) => {
                tell(heading(stream));
                Error::failed(Context::of(error).remedy(
                    "the larger a budget, the more a total tells of your value; the limit is rho \
                     0.5 unless you give --max-rho",
                ))
            }
            _ => failed(error),
        })?;
        tell(heading(&stream));
        self.server.counts().check(&mut client, stream).map(|stream| (client, stream))
    }
}

/// Returns what the first SIGINT or SIGTERM sets. A second one ends the process.
fn catch_interrupts() -> io::Result<Arc<AtomicBool>> {
    let is_interrupted = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, 130, Arc::clone(&is_interrupted))?;
        flag::register(signal, Arc::clone(&is_interrupted))?;
    }
    Ok(is_interrupted)
}

/// After a failure or Ctrl-C, says what became of each value by its place in the input.
fn send(
    (mut client, stream): (Client, Stream),
    total: u64,
    values: impl Iterator<Item = Result<f64>>,
) -> Result<()> {
    let is_interrupted = catch_interrupts().map_err(Error::failed)?;
    let values = values.take_while(|_| !is_interrupted.load(Ordering::Relaxed));
    let mut answers = Answers::new(BufWriter::new(io::stdout().lock()));
    let (mut unreadable, mut runs) = (None, Vec::<(&str, u64)>::new());
    let values = values.map_while(|value| value.map_err(|why| unreadable = Some(why)).ok());
    let mut note = |what, more| match runs.last_mut() {
        Some((last, length)) if *last == what => *length += more,
        _ => runs.push((what, more)),
    };
    let (mut taken, mut last_count) = (0, 0);
    let sent = client.add_all(&stream, values, |fate| {
        taken += 1;
        match fate {
            Fate::Added(answer) => {
                answers.push(answer);
                last_count = answer.count;
                note("added", 1);
            }
            Fate::Refused(_) | Fate::Rejected => note("not added", 1),
            Fate::Unknown => note("unknown, and may count twice if sent again", 1),
        }
    });
    if total > taken {
        note("not added", total - taken);
    }
    Counts::note(&stream, last_count);
    let shown = written(answers.finish());
    let error = sent.map_err(failed).err().or(unreadable).or(shown.err());
    if error.is_none() && taken >= total {
        return Ok(());
    }
    let run = |(what, length): &(&str, u64)| {
        format!("{} {what}", count(usize::try_from(*length).unwrap_or(usize::MAX), "value"))
    };
    let runs: Vec<_> = runs.iter().map(run).collect();
    let account = format!("in order: {}", runs.join("; "));
    Err(match error {
        Some(error) => Error::failed(Context::of(error).remedy(account)),
        None => Error::InterruptedAfter(Arc::new(Context::of("interrupted").remedy(account))),
    })
}
