//! `samovar aggregate run` with a budget for each person.

use std::collections::HashMap;
use std::path::PathBuf;

use samovar_aggregate_mechanism::series::{Batch, Every, Keys, Plan, Row, Statistics};
use samovar_command::{Error, Result, tell};

use super::options::{budget, keys};
use super::run::RunArgs;
use crate::column::{Notes, not_private};
use crate::dates::{Dates, Order, Span, ambiguous};
use crate::ledger::Ledger;
use crate::secrets::fresh_seed;
use crate::sheet::{Sheet, guarantee, published};
use crate::{Columns, Source};

#[derive(clap::Args, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct ReleaseArgs {
    /// Publish the number of rows
    #[arg(long)]
    count: bool,
    /// Publish the mean of --column too
    #[arg(long, requires = "column")]
    mean: bool,
    /// The heading of the column that tells one person from another
    #[arg(long, value_name = "COLUMN", requires = "max_rows")]
    user: Option<String>,
    /// The most rows of one person that count. The noise grows with it
    #[arg(long, value_name = "K", requires = "user")]
    max_rows: Option<u32>,
    /// Promise instead that nobody has more than one row
    #[arg(long, conflicts_with_all = ["user", "max_rows"])]
    one_row_each: bool,
    /// The heading of each row's date or time
    #[arg(long, value_name = "COLUMN", requires_all = ["every", "from", "to"])]
    time: Option<String>,
    /// The length of a period: minute, hour, day, week or month
    #[arg(long, value_name = "PERIOD", requires = "time")]
    every: Option<Every>,
    /// The first day, such as 2026-01-01. Choose it without looking at the data
    #[arg(long, value_name = "DATE", requires = "time", value_parser = date)]
    from: Option<Span>,
    /// The last day, which is included
    #[arg(long, value_name = "DATE", requires = "time", value_parser = date)]
    to: Option<Span>,
    /// The order of day, month and year, where a date such as 1/2/2026 leaves it open
    #[arg(long, value_name = "ORDER", requires = "time")]
    date_order: Option<Order>,
    /// Publish figures for each key under this heading
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// The keys, known without looking at the data [default: those that enough people have]
    #[arg(long, value_name = "A,B,…", requires = "by", allow_hyphen_values = true)]
    keys: Vec<String>,
    /// Record what this run spends, and refuse it if that is more than is left
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// For a new ledger: what all runs together may spend
    #[arg(long, value_name = "R", requires = "ledger", conflicts_with = "total_epsilon")]
    total_rho: Option<f64>,
    /// The same, with --total-delta
    #[arg(long, value_name = "E", requires_all = ["ledger", "total_delta"])]
    total_epsilon: Option<f64>,
    /// Such as 1e-6
    #[arg(long, value_name = "D", requires = "total_epsilon")]
    total_delta: Option<f64>,
}

fn date(text: &str) -> Result<Span, String> {
    Dates::new(None)
        .read(text.trim())?
        .ok_or_else(|| "it is ambiguous; write it as 2026-03-31".into())
}

/// Gives each different text a number, in the order in which they come.
#[derive(Clone, Default)]
struct Numbers(HashMap<Box<str>, u32>);

impl Numbers {
    fn of(&mut self, text: &str) -> Result<u32, &'static str> {
        if let Some(number) = self.0.get(text) {
            return Ok(*number);
        }
        let number = self
            .0
            .len()
            .try_into()
            .map_err(|_| "it has over four billion people or keys; split it")?;
        self.0.insert(text.into(), number);
        Ok(number)
    }
}

/// The public periods.
struct Calendar {
    every: Every,
    span: Span,
    first: i64,
    periods: i64,
}

impl Calendar {
    fn new(args: &ReleaseArgs) -> Result<Option<Self>> {
        let (Some(every), Some(from), Some(to)) = (args.every, &args.from, &args.to) else {
            return Ok(None);
        };
        if to.end <= from.start {
            return Err(Error::usage("--to is before --from; swap them"));
        }
        let first = every.period(from.start);
        Ok(Some(Self {
            every,
            span: from.start..to.end,
            first,
            periods: every.period(to.end - 1) - first + 1,
        }))
    }

    /// The period of a cell that covers `span`, if it lies between the first day and the last.
    fn period(&self, span: &Span) -> Result<Option<u32>, &'static str> {
        let period = self.every.period(span.start);
        if self.every.period(span.end - 1) != period {
            return Err("its date covers more than one period; give a longer --every");
        }
        Ok((period - self.first).try_into().ok().filter(|_| self.span.contains(&span.start)))
    }
}

/// One run's public choices.
struct Job<'a> {
    args: &'a ReleaseArgs,
    plan: Plan,
    calendar: Option<Calendar>,
    declared: Vec<String>,
    columns: Columns,
}

impl Job<'_> {
    fn batch(&self) -> Result<Batch> {
        let keys = match u32::try_from(self.declared.len()).map_err(Error::usage)? {
            0 if self.args.by.is_some() => Keys::Selected,
            keys => Keys::Declared(keys.max(1)),
        };
        Batch::new(
            self.plan,
            self.calendar.as_ref().map_or(1, |it| it.periods),
            keys,
            fresh_seed()?,
        )
        .map_err(Error::usage)
    }

    /// Reads the file. If a date is ambiguous when it comes, it reads again, knowing all the others.
    fn collect(&self, source: &mut Source) -> Result<(Batch, Numbers, Notes)> {
        let (mut dates, mut is_again) = (Dates::new(self.args.date_order), false);
        loop {
            let (mut batch, mut people, mut was_open) = (self.batch()?, Numbers::default(), false);
            let mut keys =
                Numbers(self.declared.iter().map(|it| it.as_str().into()).zip(0..).collect());
            let mut is_seen = vec![false; self.declared.len()];
            let notes = source.scan(&self.columns, |row| {
                let [time, user, key] = row.texts;
                let period = match &self.calendar {
                    None => Some(0),
                    Some(calendar) => match dates.read(time)? {
                        Some(span) => calendar.period(&span)?,
                        None if is_again => return Err(ambiguous(time).into()),
                        None => {
                            was_open = true;
                            None
                        }
                    },
                };
                let key = if self.declared.is_empty() {
                    Some(keys.of(key)?)
                } else {
                    keys.0.get(key).copied()
                };
                match (period, key) {
                    (None, _) => {
                        row.notes.add("passed over as outside --from and --to", row.line, 1)
                    }
                    (_, None) => {
                        row.notes.add("passed over for a key that is not in --keys", row.line, 1)
                    }
                    (Some(period), Some(key)) => {
                        let person =
                            self.args.user.as_ref().map(|_| people.of(user)).transpose()?;
                        is_seen.get_mut(key as usize).into_iter().for_each(|it| *it = true);
                        batch.add(person, Row { key, period, value: row.value });
                    }
                }
                Ok(())
            })?;
            if !was_open {
                for (key, _) in self.declared.iter().zip(is_seen).filter(|it| !it.1) {
                    tell(format_args!("not private: no row has the key {key:?}"));
                }
                return Ok((batch, keys, notes));
            }
            is_again = true;
        }
    }

    fn about(&self, batch: &Batch) -> [String; 2] {
        let keys = self.args.by.as_ref().map(|by| match batch.threshold() {
            Some(least) => format!("{by:?} that about {least:.0} people or more have"),
            None => format!("{by:?}"),
        });
        let values = format!("{:?}", self.columns.value.as_deref().unwrap_or_default());
        let person =
            self.args.user.as_ref().map_or("a row, as --one-row-each promises".into(), |it| {
                format!("a value of {it:?}")
            });
        [
            published(&self.plan, &values, self.args.every, keys.as_deref()),
            guarantee(&self.plan, batch.cost(), &person),
        ]
    }
}

impl RunArgs {
    fn job(&self) -> Result<Job<'_>> {
        let args = &self.release;
        let max_rows = args.max_rows.or(args.one_row_each.then_some(1)).ok_or_else(|| {
            Error::usage("the budget is for a person, who may have many rows; give --user COLUMN --max-rows K, or --one-row-each if nobody has two")
        })?;
        if self.showing.plot.is_some() && args.time.is_none() {
            return Err(Error::usage(
                "the plot shows figures over time; give --time, or leave out --plot",
            ));
        }
        if self.showing.whole && !args.count {
            return Err(Error::usage("--whole is for counts; give --count"));
        }
        let plan = self.privacy.plan(
            Statistics { count: args.count, sum: self.column.is_some(), mean: args.mean },
            max_rows,
        )?;
        let columns = Columns {
            texts: [&args.time, &args.user, &args.by].map(Clone::clone),
            value: self.column.clone(),
            reading: self.reading,
            is_about_people: true,
        };
        Ok(Job { args, plan, calendar: Calendar::new(args)?, declared: keys(&args.keys)?, columns })
    }

    fn ledger(&self) -> Result<Option<Ledger>> {
        let args = &self.release;
        let total = budget(args.total_epsilon, args.total_delta, args.total_rho);
        total
            .map(|it| Plan::new(Statistics::COUNT, None, 1, it))
            .transpose()
            .map_err(Error::usage)?;
        args.ledger.as_ref().map(|path| Ledger::open(path, total)).transpose()
    }

    pub(super) fn publish(&self) -> Result<()> {
        // Bad options and a spent ledger are refused before any input is waited for.
        let job = self.job()?;
        let (cost, mut source) = (job.batch()?.cost(), Source::open(&self.file)?);
        let plot = self.showing.plot_file(&[Some(&self.file), job.args.ledger.as_deref()])?;
        let ledger = self.ledger()?;
        ledger.iter().try_for_each(|it| it.check(cost))?;

        let (batch, Numbers(numbers), notes) = job.collect(&mut source)?;
        notes.tell();
        if batch.rows_over_the_cap() > 0 {
            not_private(batch.rows_over_the_cap(), "left out at random by --max-rows");
        }
        let about = job.about(&batch);
        ledger.map_or(Ok(()), |it| it.debit(cost, about.join(" ")))?;

        let mut release = batch.release();
        let mut keys: Vec<_> = job.declared.iter().cloned().zip(0..).collect();
        if job.args.by.is_some() && keys.is_empty() {
            let selected =
                numbers.into_iter().filter(|it| release.keys().binary_search(&it.1).is_ok());
            keys.extend(selected.map(|(name, number)| (name.into(), number)));
            // Their numbers follow the order of the rows, which is private.
            keys.sort_unstable();
            if keys.is_empty() {
                tell(
                    "No key has enough people to be shown. Name them with --keys, if they are public.",
                );
            }
        }
        let sheet = Sheet {
            plan: job.plan,
            periods: job.calendar.as_ref().map(|it| {
                (it.first..it.first + it.periods).map(|period| it.every.label(period)).collect()
            }),
            keys: job.args.by.as_ref().map(|_| keys.iter().map(|it| it.0.clone()).collect()),
            about,
        };
        sheet.show(&self.showing, plot, |place| {
            release.lines(keys.get(place).map_or(0, |it| it.1)).collect()
        })
    }
}
