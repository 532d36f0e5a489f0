//! `results.md`, for a pull request or a job summary.

use samovar_results::Results;
use samovar_results::text::{Table, one_line};

use super::{caveats, glossary, suite_tables, terms};
use crate::summary::{self, PEERS, PREDICTED, Sentence, Style, Summary, summaries};

/// Text that no Markdown reader takes for markup.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => {
                escaped.extend(['\\', character]);
            }
            _ => escaped.push(character),
        }
    }
    escaped.replace("://", "\\://")
}

pub(crate) fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let escaped = |cells: &Vec<String>| line(cells.iter().map(|cell| escape(cell)).collect());
    let rule = |column| if table.is_numeric(column) { "---:" } else { "---" }.to_owned();
    escaped(&table.columns)
        + &line((0..table.columns.len()).map(rule).collect())
        + &table.rows.iter().map(escaped).collect::<String>()
}

fn prose(sentence: &Sentence) -> String {
    let part = |(style, text): &(Style, String)| match style {
        _ if text.is_empty() => String::new(),
        // Nothing can be escaped within a code span, so only harmless text goes into one.
        Style::Code if !text.contains(['`', '<', '|']) => format!("`{text}`"),
        Style::Strong => format!("**{}**", escape(text)),
        _ => escape(text),
    };
    sentence.0.iter().map(part).collect()
}

fn item(indent: &str, sentence: &Sentence) -> String {
    format!("{indent}- {}\n", prose(sentence))
}

pub(super) fn document(results: &Results) -> String {
    let (all, mut text) = (summaries(results), "# Benchmark results\n\n".to_owned());
    text.extend(summary::introduction(results).map(|it| prose(&it) + "\n\n"));
    for Summary { suite, headline, support, advice, .. } in &all {
        text += &item("", &Sentence::default().strong(suite).then(": ").then(headline.clone()));
        text.extend(support.iter().map(|it| item("  ", it)));
        text.extend(
            advice.iter().map(|it| item("  ", &Sentence::from("What to do: ").then(it.clone()))),
        );
    }
    if all.iter().any(|it| !it.peers.is_empty()) {
        text += &format!("\n{PEERS}:\n\n");
        text.extend(all.iter().flat_map(|it| &it.peers).map(|it| item("", it)));
    }
    text += "\n## About the figures\n\n";
    let warnings = results.warnings.iter().map(|warning| format!("Warning: {warning}"));
    let skipped =
        results.skipped.iter().map(|one| format!("No figure for {}: {}", one.what, one.why));
    let small_print =
        caveats(results).into_iter().chain(glossary(results)).chain(warnings).chain(skipped);
    text.extend(small_print.map(|it| item("", &Sentence::marked(&it))));
    text.extend(all.iter().map(|it| details(results, it)));
    text
}

fn details(results: &Results, Summary { suite, further, .. }: &Summary<'_>) -> String {
    let mut text = format!("\n## {}\n\n", escape(suite));
    text.extend(further.iter().map(|it| item("", it)));
    for (name, meaning) in terms(results, suite) {
        text +=
            &item("", &Sentence::default().code(name).then(": ").then(Sentence::marked(meaning)));
    }
    for (index, (head, lines)) in summary::predictions(results, suite).iter().enumerate() {
        text.extend((index == 0).then(|| format!("\n### {PREDICTED}\n\n")));
        text += &item("", head);
        text.extend(lines.iter().map(|it| item("  ", it)));
    }
    for shown in suite_tables(results, suite) {
        text += &format!("\n### {}\n\n{}", escape(&shown.title), table(&shown.table));
        text.extend(shown.notes.iter().map(|it| format!("\n{}\n", escape(it))));
    }
    text
}
