//! `samovar compare`.

use std::path::PathBuf;

use samovar_command::{Error, Result, print, tell};
use samovar_results::stats::{Criteria, LogRatio, judge};
use samovar_results::text::{self, Table};
use samovar_results::{Comparison, Cost, Gate, Measurement, Results, differences};

use super::options::{level, percentage};
use super::threshold;
use crate::import::Importer;
use crate::{export, import};

/// Judge new results against old ones; exit with 1 on a regression, and with 2 if that cannot be told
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
    /// Compare even if the machines, the cost models or the pinning differ
    #[arg(long)]
    pub allow_different_setups: bool,
    /// Pass over figures that only the old results have
    #[arg(long)]
    pub allow_missing: bool,
    /// Print the table as Markdown
    #[arg(long)]
    pub markdown: bool,
}

/// A figure that both files hold.
struct Change<'a> {
    old: &'a Measurement,
    new: &'a Measurement,
    cost: Cost,
}

impl CompareArgs {
    /// Prints every change. It succeeds only if every old figure was judged, and none has regressed.
    pub fn run(&self, importers: &[Importer]) -> Result<()> {
        let (old, new) = (import::read(&self.old, importers)?, import::read(&self.new, importers)?);
        if let Some(failure) = new.skipped.iter().find(|skipped| skipped.failed) {
            let message = format!("{} failed in the new results: {}", failure.what, failure.why);
            // The other figures are still shown, if they can be.
            let _ = self.judge(&old, &new);
            return Err(Error::failed(text::one_line(&message)));
        }
        self.judge(&old, &new)?;
        print(format!("No regression beyond {} was shown.", text::percent(self.threshold)));
        Ok(())
    }

    fn judge(&self, old: &Results, new: &Results) -> Result<()> {
        let changes = changes(old, new, Criteria { level: self.level, margin: self.threshold });
        let missing = missing(old, new, &changes);
        if changes.is_empty() {
            return Err(Error::usage(format!(
                "{:?} and {:?} have no figure in common; compare runs of the same cases",
                self.old, self.new
            )));
        }
        let differences = differences(old, new);
        if let Some(it) =
            differences.iter().find(|it| it.is_decisive && !self.allow_different_setups)
        {
            return Err(Error::usage(text::one_line(&format!(
                "nothing can be judged, as {}; run both the same way on one machine, or give \
                 --allow-different-setups",
                it.clause
            ))));
        }
        let table = self.table(&changes, new);
        print(if self.markdown { export::markdown_table(&table) } else { table.to_string() });
        for difference in differences {
            tell(format!("warning: {}, which may explain a change", difference.clause));
        }
        for (side, results) in [("old", old), ("new", new)] {
            results.warnings.iter().for_each(|it| tell(format!("warning: {side} results: {it}")));
        }
        for figure in missing.iter().filter(|_| self.allow_missing) {
            tell(text::one_line(&format!(
                "warning: the new results lack {} ({})",
                figure.label(),
                figure.metric
            )));
        }
        let costs =
            changes.iter().map(|it| (format!("{} ({})", it.new.label(), it.new.metric), it.cost));
        let outcome = threshold::hold(costs, self.threshold);
        match (&outcome, missing.first().filter(|_| !self.allow_missing)) {
            (Err(Error::Failed(_)), _) | (_, None) => outcome,
            (_, Some(first)) => Err(Error::usage(text::one_line(&format!(
                "{} of the old results cannot be judged, as the new have nothing to compare, such \
                 as {} ({}); run the same cases on both sides, or give --allow-missing",
                text::count(missing.len(), "figure"),
                first.label(),
                first.metric
            )))),
        }
    }

    fn table(&self, changes: &[Change<'_>], results: &Results) -> Table {
        let mut table = Table::new([
            "case",
            "variant",
            "metric",
            "old",
            "new",
            "modelled",
            "cost ratio",
            "interval",
            "verdict",
        ]);
        for Change { old, new, cost } in changes {
            let is_regression = cost.gate(self.threshold) == Gate::Regression;
            let [before, after] = [old, new].map(|it| text::percent(it.modelled_share));
            table.row([
                format!("{} {}", new.suite, new.id()),
                results.with_note(&new.variant),
                new.metric.clone(),
                text::quantity(old.median, &old.unit),
                text::quantity(new.median, &new.unit),
                match (before == after, new.modelled_share > 0.0) {
                    (true, true) => after,
                    (true, false) => String::new(),
                    (false, _) => format!("{before} to {after}"),
                },
                text::times(cost.ratio),
                text::range(cost.interval, ""),
                cost.verdict_in_words() + if is_regression { ": regression" } else { "" },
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
        cost: Cost::new(&Comparison::new(new, old, ratio, judgement, criteria), new),
    };
    pairs.into_iter().zip(judge(&ratios, criteria)).map(change).collect()
}

/// The old figures that have no ratio. One that is zero on both sides needs none, and neither does
/// one that the new results have but do not compare.
fn missing<'a>(old: &'a Results, new: &Results, changes: &[Change<'_>]) -> Vec<&'a Measurement> {
    let is_accounted_for = |figure: &Measurement| {
        let needs_none = |it: &Measurement| it.auxiliary || it.median + figure.median == 0.0;
        figure.auxiliary
            || changes.iter().any(|it| it.old.is_same_figure(figure))
            || new.measurements.iter().any(|it| it.is_same_figure(figure) && needs_none(it))
    };
    old.measurements.iter().filter(|it| !is_accounted_for(it)).collect()
}
