//! Prose that the terminal, Markdown and the page each set in their own way.

use std::fmt;

use samovar_results::text::one_line;

/// How a part of a sentence is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Code,
    Strong,
}

/// Parts of text, none of which holds markup. It prints as plain text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sentence(pub(crate) Vec<(Style, String)>);

impl Sentence {
    /// Reads a note or a warning, in which backticks surround code. An error's number is left out.
    pub(crate) fn marked(text: &str) -> Self {
        let mut parts = text.split(" (os error ");
        let mut text = parts.next().unwrap_or_default().to_owned();
        text.extend(parts.map(|rest| rest.split_once(')').map_or(rest, |it| it.1)));
        if !text.matches('`').count().is_multiple_of(2) {
            return Self::from(text);
        }
        let parts = text.split('`').zip([Style::Plain, Style::Code].into_iter().cycle());
        parts.fold(Self::default(), |all, (part, style)| all.with(style, part))
    }

    fn with(mut self, style: Style, text: impl AsRef<str>) -> Self {
        self.0.push((style, one_line(text.as_ref())));
        self
    }

    pub(crate) fn code(self, text: impl AsRef<str>) -> Self {
        self.with(Style::Code, text)
    }

    pub(crate) fn strong(self, text: impl AsRef<str>) -> Self {
        self.with(Style::Strong, text)
    }

    pub(crate) fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl From<&str> for Sentence {
    fn from(text: &str) -> Self {
        Self::default().with(Style::Plain, text)
    }
}

impl From<String> for Sentence {
    fn from(text: String) -> Self {
        Self::from(&*text)
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(_, text)| out.write_str(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_loses_its_backticks_and_error_numbers() {
        let note = Sentence::marked("No such file (os error 2); run `samovar doctor`");
        assert_eq!(note.to_string(), "No such file; run samovar doctor");
        assert!(note.0.contains(&(Style::Code, "samovar doctor".into())));
        assert_eq!(Sentence::marked("a lone ` stays").to_string(), "a lone ` stays");
    }
}
