//! The figures of a series as CSV, as JSON and as a plot. All that is here is public.

mod plot;
mod words;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use samovar_aggregate_mechanism::series::{Estimate, Figures, Line, Plan, Rising};
use samovar_command::cells::inert;
use samovar_command::files::{self, OutputFile};
use samovar_command::input::in_file;
use samovar_command::{Result, tell};
use serde_json::Value;

use crate::commands::written;
pub use words::{guarantee, published};

/// How figures are shown.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Showing {
    /// Give counts as whole numbers that never fall or go below zero
    #[arg(long)]
    pub whole: bool,
    /// Print JSON instead of CSV
    #[arg(long)]
    pub json: bool,
    /// Also draw the running figures with their bands, as SVG
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
}

impl Showing {
    /// Checks, before any budget is spent, that the plot can be written.
    pub fn plot_file(&self, inputs: &[Option<&Path>]) -> Result<Option<OutputFile>> {
        let Some(path) = &self.plot else { return Ok(None) };
        if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg")) {
            return Err(in_file(path)("the plot is SVG; give a name that ends in .svg"));
        }
        files::check_not_an_input(path, inputs.iter().copied())?;
        OutputFile::new(path).map(Some)
    }
}

/// What a series' figures are of.
pub struct Sheet {
    pub plan: Plan,
    /// The label of each period, if there are periods.
    pub periods: Option<Vec<String>>,
    /// The keys, if there are keys.
    pub keys: Option<Vec<String>>,
    /// What is published, and what is protected, as sentences.
    pub about: [String; 2],
}

enum Cell<'a> {
    Text(&'a str),
    /// Written out, or empty if there is none.
    Number(String),
}

impl Sheet {
    /// Prints a row for each key and period. `lines` gives those of the key at a place.
    pub fn show(
        &self,
        showing: &Showing,
        plot: Option<OutputFile>,
        mut lines: impl FnMut(usize) -> Vec<Line>,
    ) -> Result<()> {
        self.about.iter().for_each(tell);
        let (mut out, headings) =
            (BufWriter::with_capacity(64 << 10, io::stdout().lock()), self.headings());
        let mut outcome = match showing.json {
            true => write!(
                out,
                "{{\"published\":{},\"guarantee\":{},\"rows\":[",
                Value::from(&*self.about[0]),
                Value::from(&*self.about[1])
            ),
            false => writeln!(out, "{}", headings.join(",")),
        };
        let (mut panels, mut comma) = (Vec::new(), "");
        for key in 0..self.keys.as_ref().map_or(1, Vec::len) {
            let (mut lines, mut rising) = (lines(key), Rising::default());
            lines.iter_mut().filter(|_| showing.whole).for_each(|it| *it = rising.line(*it));
            panels.extend(plot.iter().flat_map(|_| self.panels(key, &lines)));
            for (period, line) in lines.iter().enumerate() {
                let cells = self.cells(key, period, line, showing.whole);
                let row = match showing.json {
                    true => format!(
                        "{}\n{{{}}}",
                        std::mem::replace(&mut comma, ","),
                        as_json(&headings, cells)
                    ),
                    false => as_csv(cells),
                };
                outcome = outcome.and_then(|()| out.write_all(row.as_bytes()));
            }
        }
        let end: &[u8] = if showing.json { b"\n]}\n" } else { b"" };
        let outcome = outcome.and_then(|()| out.write_all(end)).and_then(|()| out.flush());
        plot.map_or(Ok(()), |file| file.write(self.plot(panels)))?;
        written(outcome)
    }

    /// The places in [`Figures::all`] of the statistics that are published.
    fn statistics(&self) -> impl Iterator<Item = usize> {
        let wanted = self.plan.statistics();
        (0..3).filter(move |it| [wanted.count, wanted.sum, wanted.mean][*it])
    }

    /// Without periods, a running figure would only repeat the other.
    fn prefixes(&self) -> &[&str] {
        if self.periods.is_some() { &["", "running_"] } else { &[""] }
    }

    fn headings(&self) -> Vec<String> {
        let labels = [
            self.periods.as_ref().map(|_| "period".into()),
            self.keys.as_ref().map(|_| "key".into()),
        ];
        let names = self.statistics().flat_map(|it| {
            self.prefixes().iter().map(move |prefix| format!("{prefix}{}", Figures::NAMES[it]))
        });
        labels
            .into_iter()
            .flatten()
            .chain(names.flat_map(|name| [name.clone(), name + "_std_error"]))
            .collect()
    }

    fn cells(&self, key: usize, period: usize, line: &Line, is_whole: bool) -> Vec<Cell<'_>> {
        let labels =
            [self.periods.as_ref().map(|it| &it[period]), self.keys.as_ref().map(|it| &it[key])];
        let mut cells: Vec<_> = labels.into_iter().flatten().map(|it| Cell::Text(it)).collect();
        for statistic in self.statistics() {
            for figures in &[line.own, line.running][..self.prefixes().len()] {
                let pair =
                    figures.all()[statistic].map(|it| digits(it, is_whole && statistic == 0));
                cells.extend(pair.unwrap_or_default().map(Cell::Number));
            }
        }
        cells
    }
}

/// A figure and its standard error, both as fine as the error's third digit.
fn digits(Estimate { value, std_error }: Estimate, is_whole: bool) -> [String; 2] {
    let places = (0_u8..=254)
        .find(|it| std_error * 10_f64.powi((*it).into()) >= 100.0)
        .map_or(0, usize::from);
    [format!("{value:.*}", if is_whole { 0 } else { places }), format!("{std_error:.places$}")]
}

fn as_csv(cells: Vec<Cell>) -> String {
    let written = |cell| match cell {
        Cell::Text(text) if text.contains([',', '"', ';']) => {
            format!("\"{}\"", inert(text).replace('"', "\"\""))
        }
        Cell::Text(text) => inert(text),
        Cell::Number(digits) => digits,
    };
    cells.into_iter().map(written).collect::<Vec<_>>().join(",") + "\n"
}

fn as_json(headings: &[String], cells: Vec<Cell>) -> String {
    let member = |(name, cell): (&String, _)| match cell {
        Cell::Text(text) => {
            format!("\"{name}\":{}", Value::from(samovar_command::text::one_line(text)))
        }
        Cell::Number(digits) if digits.is_empty() => format!("\"{name}\":null"),
        Cell::Number(digits) => format!("\"{name}\":{digits}"),
    };
    headings.iter().zip(cells).map(member).collect::<Vec<_>>().join(",")
}
