//! What `bench` and `report` print.

use samovar_results::Results;
use samovar_results::text::{one_line, paragraph};

use super::{caveats, glossary, suite_tables, terms};
use crate::summary::{self, PEERS, PREDICTED, Sentence, Summary, summaries};

fn line(lead: &str, sentence: &Sentence) -> String {
    paragraph(lead, &sentence.to_string()) + "\n"
}

pub(super) fn summary(results: &Results) -> String {
    let all = summaries(results);
    let mut text = String::new();
    for Summary { suite, headline, support, advice, .. } in &all {
        text += &format!("{}\n{}", paragraph("", &format!("{suite}:")), line("  ", headline));
        text.extend(support.iter().map(|it| line("  ", it)));
        text.extend(advice.iter().map(|it| line("  What to do: ", it)));
        text += "\n";
    }
    text.extend(summary::introduction(results).map(|it| line("", &it) + "\n"));
    if all.iter().any(|it| !it.peers.is_empty()) {
        text += &format!("{PEERS}:\n");
        text.extend(all.iter().flat_map(|it| &it.peers).map(|it| line("  - ", it)));
        text += "\n";
    }
    text.extend(all.iter().map(|it| details(results, it)));
    let skipped = results.skipped.iter().map(|skipped| {
        let outcome = if skipped.failed { "Failed" } else { "Skipped" };
        format!("{outcome} {}: {}", skipped.what, skipped.why)
    });
    let small_print = skipped.chain(caveats(results)).chain(glossary(results));
    text.extend(small_print.map(|it| line("", &Sentence::marked(&it))));
    text.trim_end().to_owned()
}

fn details(results: &Results, Summary { suite, further, .. }: &Summary<'_>) -> String {
    let mut parts = vec![further.iter().map(|it| line("", it)).collect::<String>()];
    for (index, (head, lines)) in summary::predictions(results, suite).iter().enumerate() {
        let title = if index == 0 { format!("{PREDICTED}\n") } else { String::new() };
        parts.push(
            title + &line("", head) + &lines.iter().map(|it| line("  - ", it)).collect::<String>(),
        );
    }
    for shown in suite_tables(results, suite).iter().filter(|table| !table.is_detail) {
        let notes: String = shown.notes.iter().map(|it| paragraph("", it) + "\n").collect();
        parts.push(format!("{}\n{}{notes}", paragraph("", &shown.title), shown.table));
    }
    let meaning = |(name, meaning)| {
        line("", &Sentence::from(format!("{name}: ")).then(Sentence::marked(meaning)))
    };
    parts.push(terms(results, suite).into_iter().map(meaning).collect());
    parts.retain(|it| !it.is_empty());
    format!("== {} ==\n{}\n", one_line(suite), parts.join("\n"))
}
