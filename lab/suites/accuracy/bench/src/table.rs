//! Predictions beside what hardware took.

use samovar_command::text::{Table, change, percent, range, times};
use samovar_lab::Results;
use samovar_lab::stats::median;

use crate::SUITE;
use crate::workloads::{Kind, Workload};

pub(crate) struct Row {
    name: String,
    kind: Kind,
    hardware: f64,
    /// The prediction, and the two ends of its range.
    predicted: [f64; 3],
}

impl Row {
    fn error(&self) -> f64 {
        (self.predicted[0] / self.hardware - 1.0).abs()
    }

    fn is_covered(&self) -> bool {
        (self.predicted[1]..=self.predicted[2]).contains(&self.hardware)
    }
}

/// A row for each workload that has a prediction.
pub(crate) fn rows(workloads: &[Workload], results: &Results) -> Vec<Row> {
    let predicted = |workload: &Workload| {
        let mut all = results.predictions.iter();
        let found =
            all.find(|it| it.comparison.suite == SUITE && it.comparison.id() == workload.id)?;
        Some(match workload.kind {
            Kind::Paging { rows } => {
                let each = found.details.seconds? / rows as f64;
                found.slowdown().map(|it| it / found.comparison.ratio * each)
            }
            _ => found.slowdown(),
        })
    };
    let first_join = workloads.iter().find(|it| matches!(it.kind, Kind::Paging { .. }));
    let row = |workload: &Workload| {
        let unit = match workload.kind {
            Kind::Paging { .. } => predicted(first_join.filter(|it| it.id != workload.id)?)?[0],
            _ => 1.0,
        };
        let (name, predicted) = (workload.id.to_string(), predicted(workload)?.map(|it| it / unit));
        Some(Row { name, kind: workload.kind, hardware: workload.hardware, predicted })
    };
    workloads.iter().filter_map(row).collect()
}

pub(crate) fn text(rows: &[Row]) -> String {
    let mut table = Table::new(["workload", "hardware", "predicted", "range", "error", "in range"]);
    for row in rows {
        let [value, low, high] = row.predicted;
        table.row([
            row.name.clone(),
            times(row.hardware),
            times(value),
            range(Some((low, high)), ""),
            change(value / row.hardware),
            if row.is_covered() { "yes" } else { "NO" }.into(),
        ]);
    }
    type Group = (&'static str, fn(Kind) -> bool);
    let groups: [Group; 3] = [
        ("Reads, scans and computation", |it| it == Kind::Plain),
        ("Histograms and hash tables", |it| it == Kind::StoreBypass),
        ("Joins that page", |it| matches!(it, Kind::Paging { .. })),
    ];
    let summaries = groups.into_iter().filter_map(|(name, is_member)| {
        let rows: Vec<_> = rows.iter().filter(|it| is_member(it.kind)).collect();
        let errors: Vec<_> = rows.iter().map(|it| it.error()).collect();
        let widest = rows.iter().map(|it| it.predicted[2] / it.predicted[1]).reduce(f64::max)?;
        Some(format!(
            "{name}: the median error is {} and the largest {}. {} of {} are in range, and the widest range spans {}.\n",
            percent(median(&errors)),
            percent(errors.iter().copied().fold(0.0, f64::max)),
            rows.iter().filter(|it| it.is_covered()).count(),
            rows.len(),
            times(widest),
        ))
    });
    format!(
        "Accuracy\n{table}\n{}Hardware is published, and predicted is modelled. A join is set against the one of 64 MiB, and all else \
         against native.\nThe model was fitted to these figures, so expect larger errors on other programs.",
        summaries.collect::<String>()
    )
}
