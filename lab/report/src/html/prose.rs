//! Sentences as HTML.

use maud::{Markup, html};

use crate::summary::{Sentence, Style};

pub(super) fn prose(sentence: &Sentence) -> Markup {
    html! {
        @for (style, text) in &sentence.0 {
            @match style {
                Style::Plain => (text),
                Style::Code => code { (text) },
                Style::Strong => strong { (text) },
            }
        }
    }
}

/// A note, with what stands between backticks set as code.
pub(super) fn marked(text: &str) -> Markup {
    prose(&Sentence::marked(text))
}
