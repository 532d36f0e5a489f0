//! `samovar aggregate add`.

use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Answers, Columns, Reading, Source};
use samovar_aggregate_client::{Budget, Client, Fate, Mechanism, Name, Parameters, Series, Stream};
use samovar_command::text::count;
use samovar_command::{Context, Error, Result, tell};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::contribute::{OwnedRow, Sender};
use super::counts::Counts;
use super::options::{Named, Server, budget, failed, written};
use super::owner;
use super::streams::{about, heading};

#[derive(clap::Args)]
pub struct AddArgs {
    /// The series or the stream
    name: Name,
    /// The values. Other users of this machine can see them here, and not in a file
    #[arg(value_name = "VALUE", allow_negative_numbers = true, value_parser = finite)]
    #[arg(conflicts_with_all = ["column", "file", "by", "user", "Reading"])]
    values: Vec<f64>,
    /// Take the values under this heading of a CSV file; all are checked before any is sent
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// That file [default: standard input]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// For a series: the key of these rows
    #[arg(long, value_name = "KEY", conflicts_with = "by", allow_hyphen_values = true)]
    key: Option<String>,
    /// Or the heading of each row's key in the file
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// For a series: whose rows these are, if you send for others [default: your own]
    #[arg(long, value_name = "NAME", conflicts_with = "user")]
    person: Option<String>,
    /// Or the heading of each row's person in the file
    #[arg(long, value_name = "COLUMN")]
    user: Option<String>,
    #[command(flatten)]
    sender: Sender,
    #[command(flatten)]
    reading: Reading,
    /// Send nothing if its budget is above this, with --max-delta
    #[arg(long, value_name = "E", requires = "max_delta", conflicts_with = "max_rho")]
    max_epsilon: Option<f64>,
    /// Such as 1e-9
    #[arg(long, value_name = "D", requires = "max_epsilon", conflicts_with = "max_rho")]
    max_delta: Option<f64>,
    /// Send nothing if its budget is above this [default: 0.5]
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
        let columns = Columns {
            texts: [&self.user, &self.by, &None].map(Clone::clone),
            value: self.column.clone(),
            reading: self.reading,
            is_about_people: false,
        };
        let has_file = self.file.is_some()
            || [&self.column, &self.by, &self.user].iter().any(|it| it.is_some());
        let mut source = has_file
            .then(|| Source::open(self.file.as_deref().unwrap_or("-".as_ref())))
            .transpose()?;
        let total =
            source.as_mut().map_or(Ok(self.values.len() as u64), |it| it.count(&columns))?;
        let token = self.token.as_deref().map(owner::read).transpose()?;
        let mut client = self.server.connect()?;
        token.map_or(Ok(()), |token| client.admit(&token)).map_err(failed)?;
        if let Named::Series(series) = Named::find(&mut client, &self.name)? {
            about(&series).iter().for_each(tell);
            tell("The server's host does see that you send rows, and how many.");
            let series = client.open_series(&self.name, limit).map_err(|error| match error {
                samovar_aggregate_client::Error::SeriesOverLimit(_) => over_the_limit(error),
                _ => failed(error),
            })?;
            let rows = self.rows(&series, source, &columns)?;
            return self.sender.send(&mut client, self.server.address(), &series, &rows);
        }
        if [&self.key, &self.by, &self.person, &self.user].iter().any(|it| it.is_some())
            || self.sender.identity.is_some()
        {
            return Err(Error::usage(
                "a stream has no keys or people; give only values, or add to a series",
            ));
        }
        self.check_has_values()?;
        match source {
            Some(source) => send(self.open(client, limit)?, total, source.values(&columns, || ())?),
            None => send(self.open(client, limit)?, total, self.values.iter().copied().map(Ok)),
        }
    }

    fn check_has_values(&self) -> Result<()> {
        match self.values.is_empty() && self.column.is_none() {
            true => Err(Error::usage("there is nothing to add; give a VALUE, or --column NAME")),
            false => Ok(()),
        }
    }

    /// A series that only counts needs no values, and then gets one row unless there is a file.
    fn rows(
        &self,
        series: &Series,
        source: Option<Source>,
        columns: &Columns,
    ) -> Result<Vec<OwnedRow>> {
        series.design.plan().bounds().map_or(Ok(()), |_| self.check_has_values())?;
        let row = |user: &str, key: &str, value| {
            (
                self.person.as_deref().unwrap_or(user).trim().to_owned(),
                self.key.as_deref().unwrap_or(key).to_owned(),
                value,
            )
        };
        let mut rows: Vec<_> = self.values.iter().map(|it| row("", "", *it)).collect();
        let Some(mut source) = source else {
            return Ok(if rows.is_empty() { vec![row("", "", 0.0)] } else { rows });
        };
        source.scan(&Columns { is_about_people: true, ..columns.clone() }, |it| {
            let [user, key, _] = it.texts;
            rows.push(row(user, key, it.value));
            Ok(())
        })?;
        Ok(rows)
    }

    fn open(&self, mut client: Client, limit: Budget) -> Result<(Client, Stream)> {
        let stream = client.open(&self.name, limit).map_err(|error| match &error {
            samovar_aggregate_client::Error::OverLimit(stream) => {
                tell(heading(stream));
                over_the_limit(error)
            }
            _ => failed(error),
        })?;
        tell(heading(&stream));
        self.server.counts().check(&mut client, stream).map(|stream| (client, stream))
    }
}

fn over_the_limit(error: samovar_aggregate_client::Error) -> Error {
    Error::failed(Context::of(error).remedy(
        "the larger a budget, the more a total tells of your value; the limit is rho 0.5 unless you give --max-rho",
    ))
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
