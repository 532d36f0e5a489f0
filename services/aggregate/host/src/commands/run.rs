//! `samovar aggregate run`.

use std::cell::RefCell;
use std::io::{self, BufWriter};
use std::path::PathBuf;

use samovar_aggregate_mechanism::series::Rising;
use samovar_command::{Error, Result, tell};

use super::options::{Privacy, written};
use super::release::ReleaseArgs;
use crate::sheet::Showing;
use crate::{Answers, Columns, Reading, Source, describe, fresh_total};

const WHAT_IS_PROTECTED: &str = "This protects only the value of each row. The number of rows is \
    exact, as index, and a person with k rows gets k² times this rho. To count, or to protect people, \
    add --user COLUMN --max-rows K or --one-row-each.";

#[derive(clap::Args)]
pub struct RunArgs {
    /// CSV with a row of headings; - is standard input
    #[arg(default_value = "-")]
    pub(super) file: PathBuf,
    /// Publish the sum of the values under this heading, which takes --bounds
    #[arg(long, value_name = "NAME", required_unless_present = "count")]
    pub(super) column: Option<String>,
    #[command(flatten)]
    pub(super) release: ReleaseArgs,
    #[command(flatten, next_help_heading = "Privacy")]
    pub(super) privacy: Privacy,
    #[command(flatten, next_help_heading = "Output")]
    pub(super) showing: Showing,
    #[command(flatten, next_help_heading = "Reading the file")]
    pub(super) reading: Reading,
    /// For a plain running total: the most values. With it, those from a pipe are answered as they
    /// arrive; without it, the pipe is first copied to a temporary file [default: as many as there are]
    #[arg(long, value_name = "N", conflicts_with_all = ["ReleaseArgs", "json"])]
    capacity: Option<u64>,
}

impl RunArgs {
    pub fn run(self) -> Result<()> {
        match &self.column {
            Some(name) if self.release == ReleaseArgs::default() && !self.showing.json => {
                self.total(name.trim())
            }
            _ => self.publish(),
        }
    }

    /// A running total with a step for each row.
    fn total(&self, name: &str) -> Result<()> {
        // Bad options are refused before any input is waited for.
        let [low, _] = self.privacy.parameters(self.capacity.unwrap_or(1))?.bounds();
        if self.showing.whole && low < 0.0 {
            return Err(Error::usage("a total of negative values can fall; leave out --whole"));
        }
        let column = Columns::of_values(name, self.reading);
        let mut source = Source::open(&self.file)?;
        let plot = self.showing.plot_file(&[Some(&self.file)])?;
        let capacity = match self.capacity {
            Some(capacity) if source.is_live() => capacity,
            given => match (source.count(&column)?, given) {
                (0, _) => return Err(source.error("it has headings and no values; add some")),
                (count, Some(most)) if count > most => return Err(too_many(&source, most)),
                (count, _) => given.unwrap_or(count),
            },
        };
        let parameters = self.privacy.parameters(capacity)?;
        let mut total = fresh_total(&parameters)?;
        let answers = Answers::new(BufWriter::with_capacity(64 << 10, io::stdout().lock()));
        let answers = RefCell::new(answers);
        let values = source.values(&column, || answers.borrow_mut().flush())?;
        tell(describe(&parameters));
        tell(WHAT_IS_PROTECTED);
        let mut rising = Rising::default();
        for value in values {
            let mut answers = answers.borrow_mut();
            let mut answer = total.add(value?).map_err(|_| too_many(&source, capacity))?;
            if self.showing.whole {
                answer.sum = rising.total(answer.sum);
            }
            answers.push(answer);
            if answers.has_failed() && plot.is_none() {
                break;
            }
        }
        let answers = answers.into_inner();
        plot.map_or(Ok(()), |file| file.write(answers.plot(name, &parameters)))?;
        written(answers.finish())
    }
}

fn too_many(source: &Source, capacity: u64) -> Error {
    source.error(format!("it has over {capacity} values; raise --capacity"))
}
