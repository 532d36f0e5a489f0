//! The summary with which the page opens, and what must be known to believe it.

use maud::{Markup, html};
use samovar_results::Results;
use samovar_results::text::{count, one_line};

use super::prose::{marked, prose};
use super::section::Section;
use crate::export;
use crate::summary::{PEERS, introduction};

/// A longer list of warnings would push the chart off the first screens.
const MOST_OPEN_WARNINGS: usize = 4;

pub(super) fn render(results: &Results, sections: &[Section<'_>]) -> Markup {
    html! {
        @if let Some(sentence) = introduction(results) { p.introduction.muted { (prose(&sentence)) } }
        @if results.measurements.is_empty() { p.finding { "No run gave a figure." } }
        @for Section { summary, anchor, .. } in sections {
            .finding {
                h2 { (one_line(summary.suite)) }
                div {
                    p.headline { (prose(&summary.headline)) " " (link(anchor)) }
                    @for sentence in &summary.support { p.aside.muted[summary.advice.is_some()] { (prose(sentence)) } }
                    @if let Some(advice) = &summary.advice { p.aside { b { "What to do: " } (prose(advice)) } }
                }
            }
        }
        @if sections.iter().any(|it| !it.summary.peers.is_empty()) {
            .finding #peers {
                h2 { "peers" }
                div {
                    p.aside.muted { (PEERS) "." }
                    @for Section { summary, anchor, .. } in sections {
                        @for sentence in &summary.peers { p.aside { (prose(sentence)) " " (link(anchor)) } }
                    }
                }
            }
        }
        (caveats(results))
    }
}

fn link(anchor: &str) -> Markup {
    html! { a.more href={ "#" (anchor) } { "Details" } }
}

fn caveats(results: &Results) -> Markup {
    let failures = results.skipped.iter().filter(|skipped| skipped.failed);
    let caveats = export::caveats(results);
    html! {
        @for failure in failures {
            p.note.failure { b { "Failed: " } (one_line(&failure.what)) ": " (marked(&failure.why)) }
        }
        @if !caveats.is_empty() { .note { @for caveat in &caveats { div { (marked(caveat)) } } } }
        @if !results.warnings.is_empty() {
            details.note.warning open[results.warnings.len() <= MOST_OPEN_WARNINGS] {
                summary { (count(results.warnings.len(), "warning")) }
                ul { @for warning in &results.warnings { li { (marked(warning)) } } }
            }
        }
    }
}
