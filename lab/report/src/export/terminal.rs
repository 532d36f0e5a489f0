//! What `bench` and `report` print.

use samovar_results::Results;
use samovar_results::text::one_line;
use samovar_results::{Cause, causes};

use super::{caveats, glossary, predictions, suite_tables};

pub(super) fn summary(results: &Results) -> String {
    let mut text = String::new();
    if !results.predictions.is_empty() {
        text += &format!("== {} ==\n", predictions::HEADING);
    }
    for prediction in &results.predictions {
        text += &format!("{}\n  {}\n", prediction.subject(), prediction.sentence());
        text.extend(predictions::explanation(prediction).iter().map(|it| format!("  - {it}\n")));
        text += "\n";
    }
    for suite in results.suite_names() {
        text += &format!("== {} ==\n", one_line(suite));
        for shown in suite_tables(results, suite).iter().filter(|table| !table.is_detail) {
            text += &format!("{}\n{}\n", shown.title, shown.table);
        }
        text.extend(Cause::summary(results, &causes(results, suite)).map(|it| it + "\n\n"));
    }
    let skipped = results.skipped.iter().map(|skipped| {
        let outcome = if skipped.failed { "Failed" } else { "Skipped" };
        format!("{outcome} {}: {}", skipped.what, skipped.why)
    });
    let lines: Vec<_> = skipped
        .chain(caveats(results))
        .chain(glossary(results))
        .map(|line| one_line(&line))
        .collect();
    (text + &lines.join("\n")).trim_end().to_owned()
}
