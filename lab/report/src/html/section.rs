//! One suite's part of the page.

use maud::{Markup, html};
use samovar_results::Published;
use samovar_results::Results;
use samovar_results::text::{Table, count, one_line};

use super::plots::{self, Plot};
use super::prose::{marked, prose};
use crate::export::{SuiteTable, suite_tables, terms};
use crate::summary::{PREDICTED, Summary, predictions};

/// Longer tables start folded.
const MOST_OPEN_ROWS: usize = 30;

pub(super) struct Section<'a> {
    results: &'a Results,
    pub(super) summary: Summary<'a>,
    /// The id of its element.
    pub(super) anchor: String,
    pub(super) plots: Vec<Plot>,
}

impl<'a> Section<'a> {
    pub(super) fn new(results: &'a Results, summary: Summary<'a>, index: usize) -> Self {
        let plots = plots::of_suite(results, summary.suite);
        Self { results, summary, anchor: format!("suite-{index}"), plots }
    }

    pub(super) fn render(&self) -> Markup {
        let (results, suite) = (self.results, self.summary.suite);
        let figures = results.published.iter().filter(|table| table.suite == suite);
        let predictions = predictions(results, suite);
        html! {
            h2 { (one_line(suite)) }
            @if let Some(about) = results.suites.get(suite) { p.muted { (marked(about)) } }
            ul { @for sentence in &self.summary.further { li { (prose(sentence)) } } }
            dl.terms {
                @for (name, meaning) in terms(results, suite) {
                    dt { code { (one_line(name)) } } dd { (marked(meaning)) }
                }
            }
            @if !predictions.is_empty() {
                aside.predicted {
                    p.tag { (PREDICTED) }
                    @for (head, lines) in &predictions {
                        p { (prose(head)) }
                        ul { @for line in lines { li { (prose(line)) } } }
                    }
                }
            }
            .grid { @for plot in &self.plots { (plot.inline()) } }
            @for SuiteTable { title, table, notes, is_detail } in suite_tables(results, suite) {
                details.table open[!is_detail && table.rows.len() <= MOST_OPEN_ROWS] {
                    summary { (title) " " span.muted { (count(table.rows.len(), "row")) } }
                    (render_table(&table))
                    @for note in notes { p.aside.muted { (one_line(&note)) } }
                }
            }
            @for table in figures { (published(table)) }
        }
    }
}

fn published(published: &Published) -> Markup {
    let mut table = Table::new(&published.columns);
    published.rows.iter().for_each(|row| table.row(row));
    html! {
        aside.published {
            p.tag { "Published, from other hardware" }
            h3 { (one_line(&published.title)) }
            p.muted { (one_line(&published.source)) " · " (one_line(&published.hardware)) }
            (render_table(&table))
            p.muted {
                (marked(&published.caveat))
                " These figures are context, and no side of any ratio."
            }
        }
    }
}

fn render_table(table: &Table) -> Markup {
    let numeric: Vec<_> = (0..table.columns.len()).map(|column| table.is_numeric(column)).collect();
    let cell = |column: usize, text: &str| match table.columns[column].as_str() {
        "verdict" => {
            let (verdict, rest) = text.split_at(text.find([' ', ',']).unwrap_or(text.len()));
            let rest = rest.trim_start_matches(',');
            html! { span class={ "badge " (verdict) } { (verdict) } span.muted { (rest) } }
        }
        "modelled" | "modelled in p50" if !text.is_empty() => {
            html! { span.swatch.modelled {} (text) }
        }
        _ => html! { (text) },
    };
    html! {
        .scroll tabindex="0" {
            table {
                thead { tr {
                    @for (column, heading) in table.columns.iter().enumerate() {
                        th.number[numeric[column]] scope="col" {
                            (heading)
                        }
                    }
                } }
                tbody {
                    @for row in &table.rows {
                        tr {
                            @for (column, text) in row.iter().enumerate() {
                                // A phone shows each row as a card, whose cells carry their headings.
                                td.number[numeric[column]] data-label=(table.columns[column]) {
                                    (cell(column, text))
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
