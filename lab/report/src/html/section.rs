//! One suite's part of the page.

use maud::{Markup, html};
use samovar_results::Published;
use samovar_results::Results;
use samovar_results::text::{Table, count, one_line};

use super::plots::{self, Plot};
use crate::export::{SuiteTable, suite_tables};

/// Longer tables start folded.
const MOST_OPEN_ROWS: usize = 30;

pub(super) struct Section<'a> {
    results: &'a Results,
    pub(super) name: &'a str,
    pub(super) plots: Vec<Plot>,
}

impl<'a> Section<'a> {
    pub(super) fn new(results: &'a Results, name: &'a str) -> Self {
        Self { results, name, plots: plots::of_suite(results, name) }
    }

    pub(super) fn render(&self) -> Markup {
        let figures = self.results.published.iter().filter(|table| table.suite == self.name);
        html! {
            h2 { (one_line(self.name)) }
            @if let Some(about) = self.results.suites.get(self.name) {
                p.muted { (one_line(about)) }
            }
            .grid { @for plot in &self.plots { (plot.inline()) } }
            @for SuiteTable { title, table, is_detail } in suite_tables(self.results, self.name) {
                details.table open[!is_detail && table.rows.len() <= MOST_OPEN_ROWS] {
                    summary { (title) " " span.muted { (count(table.rows.len(), "row")) } }
                    (render_table(&table))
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
                (one_line(&published.caveat))
                " These figures are context, and no side of any ratio."
            }
        }
    }
}

fn render_table(table: &Table) -> Markup {
    let numeric: Vec<_> = (0..table.columns.len()).map(|column| table.is_numeric(column)).collect();
    // A phone has no room for a column that says the same in every row.
    let repeats = |column: usize| {
        ["metric", "baseline", "runs"].contains(&table.columns[column].as_str())
            && table.rows.iter().all(|row| row[column] == table.rows[0][column])
    };
    let repeated: Vec<_> = (0..table.columns.len()).map(repeats).collect();
    let cell = |column: usize, text: &str| match table.columns[column].as_str() {
        "verdict" => {
            let (verdict, rest) = text.split_at(text.find([' ', ',']).unwrap_or(text.len()));
            let rest = rest.trim_start_matches(',');
            html! { span class={ "badge " (verdict) } { (verdict) } span.muted { (rest) } }
        }
        "modelled" if !text.is_empty() => html! { span.swatch.modelled {} (text) },
        _ => html! { (text) },
    };
    html! {
        .scroll tabindex="0" {
            table {
                thead { tr {
                    @for (column, heading) in table.columns.iter().enumerate() {
                        th.number[numeric[column]].repeated[repeated[column]] scope="col" {
                            (heading)
                        }
                    }
                } }
                tbody {
                    @for row in &table.rows {
                        tr {
                            @for (column, text) in row.iter().enumerate() {
                                td.number[numeric[column]].repeated[repeated[column]] {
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
