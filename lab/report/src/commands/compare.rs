//! `samovar compare`.

use std::path::PathBuf;

use samovar_command::tell;
use samovar_command::{Error, Result, print};
use samovar_results::Results;
use samovar_results::stats::{Criteria, LogRatio, MIN_RUNS, judge};
use samovar_results::text::{self, Table};
use samovar_results::{Comparison, Measurement, Verdict, differences};

use super::options::{level, percentage};
use crate::import::Importer;
use crate::{export, import};

/// Judge new results against old ones; exit with 1 on a regression
#[derive(Clone, Debug, clap::Args)]
pub struct CompareArgs {
    /// The results to compare with: results.json or its folder
    pub old: PathBuf,
    /// The results to judge
    pub new: PathBuf,
    /// A figure that is shown to be worse, and by more than this, is a regression
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = percentage)]
    pub threshold: f64,
    /// The accepted chance of any false `worse` or `better`
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = level)]
    pub level: f64,
    /// Print the table as Markdown
    #[arg(long)]
    pub markdown: bool,
}

/// A figure that both files hold.
struct Change<'a> {
    old: &'a Measurement,
    new: &'a Measurement,
    comparison: Comparison,
}

impl CompareArgs {
    /// Prints every change. A regression, or a failed run in the new results, is an error.
    pub fn run(&self, importers: &[Importer]) -> Result<()> {
        let (old, new) = (import::read(&self.old, importers)?, import::read(&self.new, importers)?);
        let changes = changes(&old, &new, Criteria { level: self.level, margin: self.threshold });
        let failure = new.skipped.iter().find(|skipped| skipped.failed);
        if changes.is_empty() && failure.is_none() {
            return Err(Error::usage(format!(
                "{:?} and {:?} have no figure in common; compare runs of the same cases",
                self.old, self.new
            )));
        }
        let table = self.table(&changes, &new);
        print(if self.markdown { export::markdown_table(&table) } else { table.to_string() });
        for warning in warnings(&old, &new, &changes) {
            tell(format!("warning: {warning}"));
        }
        if let Some(failure) = failure {
            let message = format!("{} failed in the new results: {}", failure.what, failure.why);
            return Err(Error::failed(text::one_line(&message)));
        }
        let threshold = text::percent(self.threshold);
        match changes.iter().filter(|change| self.is_regression(&change.comparison)).count() {
            0 => print(format!("No regression beyond {threshold} was shown.")),
            found => {
                let found = text::count(found, "regression");
                return Err(Error::failed(format!("{found} beyond {threshold}")));
            }
        }
        Ok(())
    }

    fn is_regression(&self, comparison: &Comparison) -> bool {
        comparison.verdict == Verdict::Worse && comparison.ratio.ln().abs() > self.threshold.ln_1p()
    }

    fn table(&self, changes: &[Change<'_>], results: &Results) -> Table {
        let mut table = Table::new([
            "suite", "case", "variant", "metric", "old", "new", "new/old", "interval", "verdict",
            "note",
        ]);
        for Change { old, new, comparison } in changes {
            let regression = if self.is_regression(comparison) { ": regression" } else { "" };
            table.row([
                new.suite.clone(),
                new.id().to_string(),
                new.variant.clone(),
                new.metric.clone(),
                text::quantity(old.median, &old.unit),
                text::quantity(new.median, &new.unit),
                text::times(comparison.ratio),
                text::range(comparison.interval(), ""),
                export::verdict(comparison) + regression,
                results.variant_notes.get(&new.variant).cloned().unwrap_or_default(),
            ]);
        }
        table.without_empty_columns()
    }
}

fn changes<'a>(old: &'a Results, new: &'a Results, criteria: Criteria) -> Vec<Change<'a>> {
    let pair = |new: &'a Measurement| {
        let old = old.measurements.iter().find(|old| old.is_same_figure(new))?;
        let comparable = !new.auxiliary && old.unit == new.unit;
        Some((old, new, LogRatio::unpaired(&new.samples, &old.samples).filter(|_| comparable)?))
    };
    let pairs: Vec<_> = new.measurements.iter().filter_map(pair).collect();
    let ratios: Vec<_> = pairs.iter().map(|(_, new, ratio)| (*ratio, new.direction())).collect();
    let change = |((old, new, ratio), judgement)| Change {
        old,
        new,
        comparison: Comparison::new(new, old, ratio, judgement, criteria),
    };
    pairs.into_iter().zip(judge(&ratios, criteria)).map(change).collect()
}

fn warnings(old: &Results, new: &Results, changes: &[Change<'_>]) -> Vec<String> {
    let remedy = |difference| format!("{difference}; run both the same way on one machine");
    let mut warnings: Vec<_> = differences(old, new).into_iter().map(remedy).collect();
    for (side, results) in [("old", old), ("new", new)] {
        let compared = |figure: &&Measurement| {
            figure.auxiliary || changes.iter().any(|change| change.new.is_same_figure(figure))
        };
        let left: Vec<_> = results.measurements.iter().filter(|one| !compared(one)).collect();
        if let Some(first) = left.first() {
            warnings.push(format!(
                "{} in the {side} results had nothing to be compared with, such as {}; \
                 run the same cases on both sides",
                text::count(left.len(), "figure"),
                first.label()
            ));
        }
        warnings.extend(results.warnings.iter().map(|text| format!("{side} results: {text}")));
    }
    if changes.iter().any(|change| change.comparison.interval().is_none()) {
        warnings.push(format!("fewer than {MIN_RUNS} runs can show no regression; raise --runs"));
    }
    warnings
}
