//! Cases against what was added to them. Mitigations get four tables: cycles, microseconds and the
//! overhead of each.

use samovar_results::Results;
use samovar_results::stats::LogRatio;
use samovar_results::text::{self, Table};
use samovar_results::{CaseId, Comparison, Measurement, Verdict, distinct, grouped};

/// The comparisons of cases with others, grouped by the parameters that set them apart.
pub(crate) fn matrices<'a>(
    results: &'a Results,
    suite: &str,
) -> Vec<(String, Vec<&'a Comparison>)> {
    let cells =
        results.comparisons.iter().filter(|one| one.suite == suite && one.against.is_some());
    grouped(cells, |cell| {
        let (shared, _) = place(&cell.id(), &cell.against.clone().unwrap_or_default());
        let apart = cell.params.keys().filter(|name| !shared.params.contains_key(*name));
        apart.cloned().collect::<Vec<_>>().join("-")
    })
}

/// A case's row is what it shares with `other`, and its column what sets it apart.
pub(crate) fn place(case: &CaseId, other: &CaseId) -> (CaseId, String) {
    let mut shared = CaseId { case: other.case.clone(), params: case.params.clone() };
    let mut apart = Vec::from_iter((case.case != other.case).then(|| case.case.clone()));
    shared.params.retain(|name, value| {
        let same = other.params.get(name) == Some(value);
        apart.extend((!same).then(|| text::value(value)));
        same
    });
    (shared, apart.join(", "))
}

/// One figure in a matrix, and what it is set against unless it is the baseline.
struct Cell<'a> {
    row: (String, &'a str),
    column: String,
    figure: &'a Measurement,
    against: Option<(&'a Measurement, &'a Comparison)>,
}

/// The four tables of a suite's mitigations, with their titles. They have no rows if it has none.
pub(super) fn tables(results: &Results, suite: &str) -> [(&'static str, Table); 4] {
    let matrix = matrices(results, suite).into_iter().filter(|(name, _)| name == "mitigation");
    let timed = matrix.flat_map(|(_, cells)| cells).filter(|one| one.metric == "seconds");
    let cells: Vec<_> = timed.filter_map(|one| cells(results, one)).flatten().collect();
    let medians = |metric, scale: f64| {
        let median = |cell: &Cell<'_>| Some(results.sibling(cell.figure, metric)?.median);
        table(&cells, |cell| median(cell).map(|median| text::significant(median * scale)))
    };
    let overheads = |metric| table(&cells, |cell| overhead(results, cell, metric));
    [
        ("Cycles for each operation", medians("cycles", 1.0)),
        ("Microseconds for each operation", medians("seconds", 1e6)),
        ("Overhead in cycles (? is inconclusive)", overheads("cycles")),
        ("Overhead in microseconds (? is inconclusive)", overheads("seconds")),
    ]
}

/// Both sides of a comparison.
fn cells<'a>(results: &'a Results, comparison: &'a Comparison) -> Option<[Cell<'a>; 2]> {
    let figure = results.numerator(comparison)?;
    let (id, other) = (comparison.id(), comparison.against.as_ref()?);
    let baseline = results
        .metric(&figure.suite, &figure.metric)
        .find(|one| one.variant == figure.variant && one.id() == *other)?;
    let (shared, column) = place(&id, other);
    let row = (shared.to_string(), figure.variant.as_str());
    Some([
        Cell { row: row.clone(), column: place(other, &id).1, figure: baseline, against: None },
        Cell { row, column, figure, against: Some((baseline, comparison)) },
    ])
}

fn overhead(results: &Results, cell: &Cell<'_>, metric: &str) -> Option<String> {
    let (baseline, comparison) = cell.against?;
    let estimate = match cell.figure.imported_from {
        Some(_) => LogRatio::unpaired,
        None => LogRatio::paired,
    };
    let samples = |figure| results.sibling(figure, metric).map(|found| &found.samples);
    let change = text::change(estimate(samples(cell.figure)?, samples(baseline)?)?.ratio());
    let is_open = comparison.verdict == Verdict::Inconclusive && !comparison.control;
    Some(if is_open { change + "?" } else { change })
}

/// One row for each case and variant, the variants apart. `modelled` is the baseline's share.
fn table(cells: &[Cell<'_>], value: impl Fn(&Cell<'_>) -> Option<String>) -> Table {
    let columns = distinct(cells.iter().map(|cell| cell.column.as_str()));
    let mut table = Table::new([&["case", "variant"], &columns[..], &["modelled"]].concat());
    for (_, of_variant) in grouped(cells, |cell| cell.row.1) {
        for ((case, variant), row) in grouped(of_variant, |cell| &cell.row) {
            let shown = |column: &&str| {
                let cell = row.iter().find(|cell| cell.column == *column)?;
                let is_control = cell.against.is_some_and(|(_, comparison)| comparison.control);
                Some(value(cell)? + if is_control { " control" } else { "" })
            };
            let values = columns.iter().map(|column| shown(column).unwrap_or_default());
            let headings = [case.clone(), (*variant).to_owned()].into_iter();
            table.row(headings.chain(values).chain([super::tables::modelled(row[0].figure)]));
        }
    }
    table
}
