//! SVG elements. Each `x` is a share of the drawing's width, and each `y` is in pixels.

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::frame::Key;
use samovar_command::text::one_line;

/// The width of a digit in the widest common font, DejaVu Sans.
const CHARACTER_WIDTH: f64 = 8.0;
/// The least width of an axis on any screen, and on one that is not narrow.
const AXIS_WIDTHS: [f64; 2] = [170.0, 320.0];
/// Series differ in shape as well as in colour, for grey print and for the colour-blind.
const MARKERS: [&str; 4] = [
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.6-3.6h7.2v7.2h-7.2z",
    "M0-4.8L4.6 3.6H-4.6z",
    "M0-5L5 0L0 5L-5 0z",
];
/// The number of series that can have a colour of their own.
pub const COLOURS: usize = 6;

fn across(x: f64) -> String {
    format!("{:.2}%", x * 100.0)
}

fn down(y: f64) -> String {
    format!("{y:.1}")
}

/// Estimates the width of a text in pixels.
pub fn text_width(text: &str) -> f64 {
    (text.width() as f64 * CHARACTER_WIDTH).ceil()
}

/// At most `length` characters of it.
pub fn shortened(text: &str, length: usize) -> String {
    match text.chars().count() > length {
        true => text.chars().take(length - 1).chain(['…']).collect(),
        false => text.to_owned(),
    }
}

/// As much of it as fits in `width` pixels.
pub fn fitted(text: &str, width: f64) -> String {
    let lengths = (2..=text.chars().count()).take_while(|it| *it as f64 * CHARACTER_WIDTH <= width);
    shortened(text, lengths.last().unwrap_or(1))
}

/// Labels a horizontal axis at `y`. A label that would touch an earlier one is left out, and one
/// that would do so only on a narrow screen is hidden there.
pub fn axis_labels(marks: &[(f64, String)], y: f64) -> Markup {
    let mut shown: Vec<(&(f64, String), &str)> = Vec::new();
    for (width, class) in AXIS_WIDTHS.into_iter().zip(["", " minor"]) {
        for mark @ (x, label) in marks {
            let is_clear = |((other_x, other), _): &(&(f64, String), _)| {
                (x - other_x).abs() * width >= (text_width(label) + text_width(other)) / 2.0
            };
            if shown.iter().all(is_clear) {
                shown.push((mark, class));
            }
        }
    }
    html! { @for ((x, label), class) in shown { (text(*x, y, &format!("small muted middle{class}"), label)) } }
}

/// Draws one line of text.
pub fn text(x: f64, y: f64, class: &str, content: &str) -> Markup {
    nudged_text(x, 0.0, y, class, content)
}

/// Text `nudge` pixels to the right of `x`.
pub fn nudged_text(x: f64, nudge: f64, y: f64, class: &str, content: &str) -> Markup {
    html! { text class=(class) x=(across(x)) dx=(nudge) y=(down(y)) { (one_line(content)) } }
}

/// Draws a straight line.
pub fn line(from: (f64, f64), to: (f64, f64), class: &str) -> Markup {
    let ((x1, y1), (x2, y2)) = (from, to);
    html! { line class=(class) x1=(across(x1)) y1=(down(y1)) x2=(across(x2)) y2=(down(y2)) {} }
}

/// A rectangle between two `x`, in either order, centred on `y`.
pub fn bar(one: f64, other: f64, y: f64, height: f64, class: &str) -> Markup {
    html! {
        rect class=(class) x=(across(one.min(other))) y=(down(y - height / 2.0))
            width=(across((one - other).abs())) height=(height) {}
    }
}

/// A striped bar, which is how modelled time looks everywhere.
pub fn modelled_bar(one: f64, other: f64, y: f64, height: f64) -> Markup {
    html! {
        line.modelled x1=(across(one)) x2=(across(other)) y1=(down(y)) y2=(down(y))
            stroke-width=(height) {}
    }
}

/// A bar from `start` to `end`, of which the last `share` is striped as modelled.
pub fn shared_bar([start, end]: [f64; 2], share: f64, y: f64, height: f64, class: &str) -> Markup {
    let measured = end - (end - start) * share;
    html! {
        (bar(start, measured, y, height, class))
        @if share > 0.0 { (modelled_bar(measured, end, y, height)) }
    }
}

/// A line with a tick at each end.
pub fn whisker(low: f64, high: f64, y: f64) -> Markup {
    html! {
        (line((low, y), (high, y), "whisker"))
        @for end in [low, high] { (line((end, y - 5.0), (end, y + 5.0), "whisker")) }
    }
}

/// Draws a circle.
pub fn dot(x: f64, y: f64, radius: f64, class: &str) -> Markup {
    html! { circle class=(class) cx=(across(x)) cy=(down(y)) r=(radius) {} }
}

/// The class that colours a series.
pub fn colour(series: usize) -> String {
    format!("series{}", series % COLOURS)
}

/// A series's symbol, at the origin.
pub fn symbol(series: usize) -> Markup {
    html! { path class={ "solid " (colour(series)) } d=(MARKERS[series % MARKERS.len()]) {} }
}

/// Draws a series's symbol at a point.
pub fn marker(x: f64, y: f64, series: usize) -> Markup {
    html! { svg x=(across(x)) y=(down(y)) overflow="visible" { (symbol(series)) } }
}

/// Shows `hint` under the pointer.
pub fn hinted(hint: &str, content: Markup) -> Markup {
    html! { g { title { (one_line(hint)) } (content) } }
}

impl Key {
    /// Makes an entry with any symbol.
    pub fn new(symbol: Markup, label: impl ToString) -> Self {
        Self { symbol, label: label.to_string() }
    }

    /// Makes an entry for a filled area.
    pub fn block(class: &str, label: impl ToString) -> Self {
        Self::new(html! { rect class=(class) x="-9" y="-5" width="18" height="10" {} }, label)
    }

    /// Makes an entry for a line.
    pub fn stroke(class: &str, label: impl ToString) -> Self {
        Self::new(html! { line class=(class) x1="-9" x2="9" {} }, label)
    }

    /// Makes the entry for modelled time.
    pub fn modelled() -> Self {
        Self::new(
            html! { line.modelled x1="-9" x2="9" stroke-width="10" {} },
            "modelled, not measured",
        )
    }
}
