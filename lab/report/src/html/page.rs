//! The page around the suites: the answer first, the small print last.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use samovar_results::Params;
use samovar_results::Results;
use samovar_results::text::{self, one_line};

use super::answer;
use super::plots::{self, Plot};
use super::section::Section;
use crate::export;

const STYLE: &str = include_str!("page.css");
/// Even a name that slipped past the escaping could neither run nor fetch anything.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// A longer list of warnings would push the chart off the first screens.
const MOST_OPEN_WARNINGS: usize = 4;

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
                    (predictions(results))
                    section #answer {
                        (answer::render(results))
                        (caveats(results))
                    }
                    @if !overview.is_empty() {
                        section #ratios {
                            h2 { "All ratios" }
                            @for (index, plot) in overview.iter().enumerate() {
                                @if index == 0 { (plot.inline()) } @else { (plot.folded()) }
                            }
                        }
                    }
                    @for (index, section) in sections.iter().enumerate() {
                        section id={ "suite-" (index) } { (section.render()) }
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
                @for (index, section) in sections.iter().enumerate() {
                    a href={ "#suite-" (index) } { (one_line(section.name)) }
                }
                a href="#setup" { "how it was run" }
            }
        }
    }
}

fn predictions(results: &Results) -> Markup {
    html! {
        @if !results.predictions.is_empty() {
            section #predicted {
                p.tag { (export::predictions::HEADING) }
                @for prediction in &results.predictions {
                    .finding {
                        h2 { (one_line(&prediction.comparison.suite)) }
                        div {
                            p { b { (prediction.sentence()) } }
                            p.muted { "Case: " (one_line(&prediction.comparison.id().to_string())) }
                            ul {
                                @for line in export::predictions::explanation(prediction) {
                                    li { (prose(&line)) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn caveats(results: &Results) -> Markup {
    let failures = results.skipped.iter().filter(|skipped| skipped.failed);
    let caveats = export::caveats(results);
    html! {
        @for failure in failures {
            p.note.failure {
                b { "Failed: " } (one_line(&failure.what)) ": " (one_line(&failure.why))
            }
        }
        @if !caveats.is_empty() { .note { @for caveat in &caveats { div { (prose(caveat)) } } } }
        @if !results.warnings.is_empty() {
            details.note.warning open[results.warnings.len() <= MOST_OPEN_WARNINGS] {
                summary { (text::count(results.warnings.len(), "warning")) }
                ul { @for warning in &results.warnings { li { (prose(warning)) } } }
            }
        }
    }
}

/// A sentence, with what stands between backticks set as code.
fn prose(sentence: &str) -> Markup {
    let sentence = one_line(sentence);
    let is_paired = sentence.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired {
            @for (index, part) in sentence.split('`').enumerate() {
                @if index % 2 == 1 { code { (part) } } @else { (part) }
            }
        } @else { (sentence) }
    }
}

fn setup(results: &Results) -> Markup {
    let mut settings = results.settings.clone();
    let command = settings.remove("command");
    html! {
        section #setup {
            h2 { "How it was run" }
            @if let Some(command) = command {
                h3 { "To reproduce" }
                pre { code { (text::value(&command)) } }
            }
            .grid { (facts("Machine", &results.machine)) (facts("Settings", &settings)) }
            h3 { "Reading the tables" }
            ul {
                li { "A figure is the median of its runs." }
                li { "A ratio is the variant over the baseline." }
                @for line in export::glossary(results) { li { (line) } }
                @for skipped in results.skipped.iter().filter(|skipped| !skipped.failed) {
                    li { "Not run: " (one_line(&skipped.what)) ": " (one_line(&skipped.why)) }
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
                        dd { (one_line(&text::value(value))) }
                    }
                }
            }
        }
    }
}
