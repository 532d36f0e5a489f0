//! `samovar aggregate run`.

use std::cell::RefCell;
use std::io::{self, BufWriter};
use std::path::PathBuf;

use crate::{Answers, Column, Source, describe, fresh_total};
use samovar_command::input::in_file;
use samovar_command::{Error, Result, tell};

use super::options::{Privacy, decimal, written};
use samovar_command::files::{self, OutputFile};

#[derive(clap::Args)]
pub struct RunArgs {
    /// CSV with a row of headings; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The heading of the values
    #[arg(long, value_name = "NAME")]
    column: String,
    #[command(flatten)]
    privacy: Privacy,
    /// The most values. With it, those from a pipe are answered as they arrive; without it, the
    /// pipe is first copied to a temporary file [default: as many as there are]
    #[arg(long, value_name = "N")]
    capacity: Option<u64>,
    /// The decimal mark, where a cell such as 1,234 leaves it open
    #[arg(long, value_name = "point|comma", value_parser = decimal)]
    decimal: Option<char>,
    /// Also draw the total with its band, as SVG
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl RunArgs {
    pub fn run(self) -> Result<()> {
        // Bad options are refused before any input is waited for.
        self.privacy.parameters(self.capacity.unwrap_or(1))?;
        let column = Column { name: self.column.trim().into(), decimal: self.decimal };
        let mut source = Source::open(&self.file)?;
        let plot = self.plot_file()?;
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
        for value in values {
            let mut answers = answers.borrow_mut();
            answers.push(total.add(value?).map_err(|_| too_many(&source, capacity))?);
            if answers.has_failed() && plot.is_none() {
                break;
            }
        }
        let answers = answers.into_inner();
        plot.map_or(Ok(()), |file| file.write(answers.plot(&column.name, &parameters)))?;
        written(answers.finish())
    }

    fn plot_file(&self) -> Result<Option<OutputFile>> {
        let Some(path) = &self.plot else { return Ok(None) };
        if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg")) {
            return Err(in_file(path)("the plot is SVG; give a name that ends in .svg"));
        }
        files::check_not_an_input(path, [Some(&*self.file)])?;
        OutputFile::new(path).map(Some)
    }
}

fn too_many(source: &Source, capacity: u64) -> Error {
    source.error(format!("it has over {capacity} values; raise --capacity"))
}
