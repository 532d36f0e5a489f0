//! `results.md`, for a pull request or a job summary.

use samovar_results::Results;
use samovar_results::text::{Table, one_line};

use super::{caveats, glossary, predictions, suite_tables};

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

pub(super) fn document(results: &Results) -> String {
    let mut text = "# Benchmark results\n\n".to_owned();
    if !results.predictions.is_empty() {
        text += &format!("## {}\n\n", predictions::HEADING);
        for it in &results.predictions {
            text += &format!("- {}: {}\n", escape(&it.subject()), escape(&it.sentence()));
            text.extend(
                predictions::explanation(it).iter().map(|line| format!("  - {}\n", escape(line))),
            );
        }
        text += "\n## About the figures\n\n";
    }
    let warnings = results.warnings.iter().map(|warning| format!("Warning: {warning}"));
    let skipped =
        results.skipped.iter().map(|one| format!("No figure for {}: {}", one.what, one.why));
    for line in caveats(results).into_iter().chain(glossary(results)).chain(warnings).chain(skipped)
    {
        text += &format!("- {}\n", escape(&line));
    }
    for suite in results.suite_names() {
        text += &format!("\n## {}\n", escape(suite));
        for shown in suite_tables(results, suite) {
            text += &format!("\n### {}\n\n{}", shown.title, table(&shown.table));
        }
    }
    text
}
