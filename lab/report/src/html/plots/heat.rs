//! A matrix of cases against what was added to them.

use maud::{Markup, html};
use samovar_chart::frame::{Extent, Key, Plot, Strip};
use samovar_chart::shapes::{bar, hinted, nudged_text, shortened, text, text_width};
use samovar_results::{Comparison, Verdict, distinct, grouped};
use samovar_results::{Results, text as words};

use crate::export::{self, matrices, provenance, verdict};

const HEADER_HEIGHT: f64 = 24.0;
const CELL_HEIGHT: f64 = 42.0;
const LEAST_CELL_WIDTH: f64 = 66.0;
const LONGEST_LABEL: usize = 32;
/// The ratio at which a cell's colour is deepest.
const SATURATION: f64 = 2.0;

/// One map for each matrix, variant and metric.
pub(super) fn maps(results: &Results, suite: &str) -> Vec<Plot> {
    let mut plots = Vec::new();
    for (index, (parameters, cells)) in matrices(results, suite).into_iter().enumerate() {
        let name = if index == 0 { "matrix".into() } else { format!("matrix-{parameters}") };
        let maps = grouped(cells, |cell| (&cell.variant, &cell.metric));
        plots.extend(maps.iter().map(|(_, cells)| map(results, &name, cells)));
    }
    plots
}

fn place(cell: &Comparison) -> (String, String) {
    let (row, column) = export::place(&cell.id(), &cell.against.clone().unwrap_or_default());
    (shortened(&row.to_string(), LONGEST_LABEL), shortened(&column, LONGEST_LABEL))
}

fn map(results: &Results, name: &str, cells: &[&Comparison]) -> Plot {
    let (rows, columns): (Vec<_>, Vec<_>) = cells.iter().map(|cell| place(cell)).unzip();
    let (rows, columns) = (distinct(rows), distinct(columns));
    let widest =
        |labels: &[String]| labels.iter().map(|label| text_width(label)).fold(0.0, f64::max);
    let (left, width) = (widest(&rows) + 10.0, 1.0 / columns.len() as f64);
    let middle = |row: usize| HEADER_HEIGHT + (row as f64 + 0.5) * CELL_HEIGHT;
    let index = |labels: &[String], label| labels.iter().position(|at| *at == label).unwrap_or(0);
    let drawing = html! {
        @for (column, label) in columns.iter().enumerate() {
            (text((column as f64 + 0.5) * width, HEADER_HEIGHT - 8.0, "middle", label))
        }
        @for (row, label) in rows.iter().enumerate() {
            (nudged_text(0.0, -left, middle(row) + 4.0, "", label))
        }
        @for comparison in cells {
            @let (row, column) = place(comparison);
            @let x = index(&columns, column) as f64 * width;
            (cell(results, comparison, x, width, middle(index(&rows, row))))
        }
    };
    let Comparison { suite, variant, metric, .. } = cells[0];
    let baselines = distinct(cells.iter().map(|cell| cell.baseline_label())).join(" or ");
    let mut caption = vec![format!("The added cost against {baselines}, by {metric}.")];
    if cells.iter().any(|cell| cell.control) {
        caption.push("A control runs the same code, so its change is noise.".into());
    }
    let figures: Vec<_> = cells.iter().filter_map(|cell| results.numerator(cell)).collect();
    caption.extend(provenance(results, figures.iter().copied()));
    let least_width = left + widest(&columns).max(LEAST_CELL_WIDTH) * columns.len() as f64;
    Plot {
        name: format!("{suite}-{name}-{variant}-{metric}"),
        title: format!("Overhead: {variant}"),
        caption,
        keys: vec![
            Key::block("fill worse", "worse"),
            Key::block("fill better", "better"),
            Key::block("unproven", "unclear (inconclusive)"),
        ],
        extent: Extent { left, right: 0.0, least_width },
        wide: least_width > 460.0,
        strips: vec![Strip::Drawing(drawing, middle(rows.len()) - CELL_HEIGHT / 2.0)],
    }
}

fn cell(results: &Results, cell: &Comparison, x: f64, width: f64, y: f64) -> Markup {
    let cost = results.cost(cell);
    let leaning = if cost.ratio > 1.0 { "worse" } else { "better" };
    let depth = (cost.ratio.ln().abs() / SATURATION.ln()).min(1.0).sqrt();
    let (colour, opacity) = match cell.verdict {
        Verdict::Worse | Verdict::Better => (leaning, 0.12 + 0.43 * depth),
        Verdict::Inconclusive => (leaning, 0.22 * depth),
        Verdict::Same => ("inconclusive", 0.12),
    };
    let word = match cell.verdict {
        _ if cell.control => "control",
        Verdict::Inconclusive if cell.interval().is_none() => "no interval",
        Verdict::Inconclusive => "unclear",
        verdict => verdict.name(),
    };
    let change =
        if cost.ratio >= 10.0 { words::times(cost.ratio) } else { words::change(cost.ratio) };
    let interval = words::range(cost.interval, "");
    let outline = |class| bar(x + width * 0.02, x + width * 0.98, y, CELL_HEIGHT - 3.0, class);
    hinted(
        &format!(
            "{}: {} ({interval}), {}",
            cell.id(),
            words::times(cost.ratio),
            verdict(results, cell)
        ),
        html! {
            g class=(colour) opacity=(format!("{opacity:.2}")) { (outline("solid")) }
            @if cell.verdict == Verdict::Inconclusive { (outline("unproven")) }
            (text(x + width / 2.0, y - 2.0, "heading middle", &change))
            (text(x + width / 2.0, y + 13.0, "tiny middle", word))
        },
    )
}
