//! `samovar aggregate read`, `list` and `close`.

use std::io;
use std::path::PathBuf;

use samovar_aggregate_client::{Client, Name, Series, Stream};
use samovar_aggregate_mechanism::Answer;
use samovar_aggregate_mechanism::series::Live;
use samovar_command::files::OutputFile;
use samovar_command::text::{Table, count, one_line};
use samovar_command::{Error, Result, print, tell};

use super::options::{Named, Server, failed, written};
use super::owner;
use crate::sheet::{Sheet, Showing, guarantee, published};
use crate::{Answers, describe};

#[derive(clap::Args)]
pub struct ReadArgs {
    /// The series or the stream
    name: Name,
    #[command(flatten)]
    showing: Showing,
    #[command(flatten)]
    server: Server,
}

impl ReadArgs {
    pub fn run(self) -> Result<()> {
        let (plot, mut client) = (self.showing.plot_file(&[])?, self.server.connect()?);
        match Named::find(&mut client, &self.name)? {
            Named::Series(series) => show_history(&mut client, &series, &self.showing, plot),
            Named::Stream(_) if plot.is_some() || self.showing.whole => Err(Error::usage(
                "a stream keeps only its latest total; leave out --plot and --whole",
            )),
            Named::Stream(stream) => {
                show(&self.server.counts().check(&mut client, stream)?, self.showing.json)
            }
        }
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
        for name in client.list_series().map_err(failed)? {
            let series = client.series(&name).map_err(failed)?;
            let state = if series.closed { "closed" } else { "open" };
            let periods = count(
                usize::try_from(series.published).unwrap_or(usize::MAX),
                &series.design.every().to_string(),
            );
            table.row([
                name.to_string(),
                state.into(),
                "private".into(),
                "-".into(),
                "-".into(),
                format!("a series with {periods} published"),
            ]);
        }
        print(table.unwrapped().to_string().trim_end());
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct CloseArgs {
    /// The series or the stream
    name: Name,
    /// Also forget it and its figures, which frees its name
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
        match Named::find(&mut client, &self.name)? {
            Named::Stream(stream) => {
                let stream = self.server.counts().check(&mut client, stream)?;
                show(&client.close(&owner, &stream, self.remove).map_err(failed)?, false)
            }
            Named::Series(series) => {
                let series = client.close_series(&owner, &series, false).map_err(failed)?;
                show_history(
                    &mut client,
                    &series,
                    &Showing { whole: false, json: false, plot: None },
                    None,
                )?;
                self.remove
                    .then(|| client.close_series(&owner, &series, true))
                    .transpose()
                    .map(drop)
                    .map_err(failed)
            }
        }
    }
}

/// What a series publishes, and what it protects.
pub fn about(Series { name, design, closed, .. }: &Series) -> [String; 2] {
    let keys = (!design.keys().is_empty())
        .then(|| one_line(&format!("of the keys {}", design.keys().join(", "))));
    let what = published(design.plan(), "values", Some(design.every()), keys.as_deref());
    let cost = Live::cost(design.plan()).expect("a design is valid");
    let state = if *closed { " (closed)" } else { "" };
    [
        format!("{name}{state}: {what}"),
        guarantee(design.plan(), cost, "a contributor's identity, or a user that it names"),
    ]
}

fn show_history(
    client: &mut Client,
    series: &Series,
    showing: &Showing,
    plot: Option<OutputFile>,
) -> Result<()> {
    let (design, every) = (&series.design, series.design.every());
    let history = client.history(series).map_err(failed)?;
    let periods = Some(history.iter().map(|it| every.label(every.period(it.start))).collect());
    let keys = Some(design.keys().to_vec()).filter(|it| !it.is_empty());
    let sheet = Sheet { plan: *design.plan(), periods, keys, about: about(series) };
    sheet.show(showing, plot, |key| {
        history.iter().map_while(|it| it.lines.get(key).copied()).collect()
    })?;
    if history.is_empty() {
        tell(format_args!(
            "Nothing is published until the first {every} ends or the series is closed."
        ));
    }
    Ok(())
}

pub fn heading(stream: &Stream) -> String {
    let state = if stream.closed { " (closed)" } else { "" };
    format!("{}{state}: {}", stream.name, describe(&stream.parameters))
}

fn show(stream: &Stream, as_json: bool) -> Result<()> {
    tell(heading(stream));
    if as_json {
        let Answer { count, sum, std_error } = stream.last;
        let row = serde_json::json!({"index": count, "noisy_sum": sum, "std_error": std_error});
        print(serde_json::json!({"published": heading(stream), "rows": [row]}));
        return Ok(());
    }
    let mut answers = Answers::new(io::stdout());
    answers.push(stream.last);
    written(answers.finish())
}
