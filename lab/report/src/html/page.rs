//! The page around the suites: the answer first, the small print last.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use samovar_results::Params;
use samovar_results::Results;
use samovar_results::text::{self, one_line};

use super::opening;
use super::plots::{self, Plot};
use super::prose::marked;
use super::section::Section;
use crate::export;

const STYLE: &str = include_str!("page.css");
/// Even a name that slipped past the escaping could neither run nor fetch anything.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn render(results: &Results, overview: &[Plot], sections: &[Section<'_>]) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "Samovar report: " (one_line(&results.suite_names().join(", "))) }
                style { (PreEscaped(plots::STYLE)) (PreEscaped(STYLE)) }
            }
            body {
                (header(results, sections))
                main {
                    section #answer { (opening::render(results, sections)) }
                    @if !overview.is_empty() {
                        section #ratios {
                            h2 { "All ratios" }
                            @for (index, plot) in overview.iter().enumerate() {
                                @if index == 0 { (plot.inline()) } @else { (plot.folded()) }
                            }
                        }
                    }
                    @for section in sections {
                        section id=(section.anchor) { (section.render()) }
                    }
                    (setup(results))
                }
            }
        }
    }
}

fn header(results: &Results, sections: &[Section<'_>]) -> Markup {
    let started = results.settings.get("started").map(text::value);
    let facts = [
        started.map(|time| time.replace('T', " ").replace('Z', " UTC")),
        results.machine.get("cpu").map(text::value),
        results.machine.get("cores").map(|cores| format!("cores: {}", text::value(cores))),
    ];
    html! {
        header {
            h1 { "Samovar " span { "benchmark report" } }
            p.muted { (one_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))) }
            nav {
                @for section in sections {
                    a href={ "#" (section.anchor) } { (one_line(section.summary.suite)) }
                }
                a href="#setup" { "how it was run" }
            }
        }
    }
}

fn setup(results: &Results) -> Markup {
    let mut settings = results.settings.clone();
    let [command, reproduce] = ["command", "reproduce"].map(|key| settings.remove(key));
    html! {
        section #setup {
            h2 { "How it was run" }
            @if let Some(command) = reproduce.or(command) {
                h3 { "To reproduce" }
                pre { code { (text::value(&command)) } }
            }
            .grid { (facts("Machine", &results.machine)) (facts("Settings", &settings)) }
            h3 { "Reading the tables" }
            ul {
                li { "A figure is the median of its runs." }
                @for line in export::glossary(results) { li { (line) } }
                @for skipped in results.skipped.iter().filter(|skipped| !skipped.failed) {
                    li { "Not run: " (one_line(&skipped.what)) ": " (marked(&skipped.why)) }
                }
                li { "Every sample is in results.json, and every plot is in plots/ as SVG." }
            }
        }
    }
}

fn facts(title: &str, facts: &Params) -> Markup {
    html! {
        @if !facts.is_empty() {
            div {
                h3 { (title) }
                dl {
                    @for (name, value) in facts {
                        dt { (one_line(&name.replace('_', " "))) }
                        dd { (marked(&text::value(value))) }
                    }
                }
            }
        }
    }
}
