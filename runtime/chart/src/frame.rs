//! What surrounds a drawing: its title, its key and its margins.

use maud::{Markup, PreEscaped, html};

use super::STYLE;
use super::shapes::{self, text_width};
use samovar_command::text::one_line;

const FILE_WIDTH: f64 = 760.0;
const FILE_PADDING: f64 = 20.0;
const LINE_HEIGHT: f64 = 19.0;

/// An entry in a plot's key.
pub struct Key {
    /// Drawn around the origin.
    pub symbol: Markup,
    /// The words beside the symbol.
    pub label: String,
}

/// A slice of a drawing. A printed page may end between two of them.
pub enum Strip {
    /// SVG elements, and their height in pixels.
    Drawing(Markup, f64),
    /// The same with a label, which stands in the left margin, or above it on a narrow screen.
    Labelled(String, Markup, f64),
    /// Text across the whole width, and its class. A page wraps it.
    Words(String, &'static str),
}

impl Strip {
    fn inline(&self) -> Markup {
        let svg = |drawing, height| html! { svg.plot width="100%" height=(height) { (drawing) } };
        match self {
            Self::Drawing(drawing, height) => svg(drawing, height),
            Self::Labelled(label, drawing, height) => {
                html! { .labelled { span { (one_line(label)) } (svg(drawing, height)) } }
            }
            Self::Words(words, class) => {
                html! { div class={ "words " (class) } { (one_line(words)) } }
            }
        }
    }

    /// Its elements in a file whose left margin is `left` of `width`, and their height.
    fn in_file(&self, left: f64, width: f64) -> (Markup, f64) {
        let text = |words: &str, class, y, room| {
            shapes::nudged_text(0.0, -left, y, class, &shapes::fitted(words, room))
        };
        match self {
            Self::Drawing(drawing, height) => (drawing.clone(), *height),
            Self::Labelled(label, drawing, height) => {
                (html! { (text(label, "", height / 2.0 + 4.0, left)) (drawing) }, *height)
            }
            Self::Words(words, class) => {
                let height = if class.is_empty() { LINE_HEIGHT } else { 1.5 * LINE_HEIGHT };
                (text(words, class, height - 5.0, width), height)
            }
        }
    }
}

/// The room that a drawing needs, in pixels. Labels hang out into the margins.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// The margin on the left.
    pub left: f64,
    /// The margin on the right.
    pub right: f64,
    /// On a narrower screen it scrolls.
    pub least_width: f64,
}

/// A drawing with its title, caption and key.
pub struct Plot {
    /// The name of its file, before that is made safe.
    pub name: String,
    /// The heading above it.
    pub title: String,
    /// How to read it, and where its figures come from.
    pub caption: Vec<String>,
    /// The entries of its key.
    pub keys: Vec<Key>,
    /// The room that it needs.
    pub extent: Extent,
    /// Whether it takes a whole row of the page.
    pub wide: bool,
    /// The slices of its drawing, from the top down.
    pub strips: Vec<Strip>,
}

impl Plot {
    /// As a figure in the page.
    pub fn inline(&self) -> Markup {
        let Extent { left, right, least_width } = self.extent;
        let style = format!("--right:{right}px;--margin:{left}px;min-width:{least_width}px");
        let title = one_line(&self.title);
        html! {
            figure.wide[self.wide] {
                figcaption { b { (title) } span.muted { (one_line(&self.caption.join(" "))) } }
                ul.keys {
                    @for key in &self.keys {
                        li {
                            svg.plot width="20" height="14" viewBox="-10 -7 20 14"
                                aria-hidden="true" { (key.symbol) }
                            (one_line(&key.label))
                        }
                    }
                }
                .drawing.scroll[least_width > 0.0] {
                    .strips style=(style) role="group" aria-label=(title) {
                        @for strip in &self.strips { (strip.inline()) }
                    }
                }
            }
        }
    }

    /// As a figure that the reader may open.
    pub fn folded(&self) -> Markup {
        html! { details.folded { summary { (one_line(&self.title)) } (self.inline()) } }
    }

    /// As a file of its own.
    pub fn standalone(&self) -> Markup {
        let Extent { left, right, least_width } = self.extent;
        let inner = least_width.max(FILE_WIDTH - 2.0 * FILE_PADDING);
        let (heading, mut y) = self.heading(inner);
        let mut strips = Vec::new();
        for strip in &self.strips {
            let (drawing, height) = strip.in_file(left, inner);
            strips.push((y, drawing, height));
            y += height;
        }
        let (width, height) = (inner + 2.0 * FILE_PADDING, y + FILE_PADDING);
        html! {
            svg.plot xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ "0 0 " (width) " " (height) } role="img" {
                title { (one_line(&self.title)) }
                style { (PreEscaped(STYLE)) }
                rect.paper width="100%" height="100%" {}
                g transform={ "translate(" (FILE_PADDING) ")" } { (heading) }
                @for (top, drawing, height) in strips {
                    svg x=(FILE_PADDING + left) y=(top) width=(inner - left - right)
                        height=(height) overflow="visible" { (drawing) }
                }
            }
        }
    }

    /// The title, the caption and the keys, flowed to `width`; and where they end.
    fn heading(&self, width: f64) -> (Markup, f64) {
        let mut y = FILE_PADDING + 12.0;
        let mut parts = vec![shapes::text(0.0, y, "title", &self.title)];
        let mut lines = vec![String::new()];
        for word in self.caption.join(" ").split(' ') {
            match lines.last_mut() {
                Some(line) if text_width(line) + text_width(word) < width => {
                    *line += &format!("{word} ")
                }
                _ => lines.push(format!("{word} ")),
            }
        }
        for line in lines {
            y += LINE_HEIGHT;
            parts.push(shapes::text(0.0, y, "muted", &line));
        }
        let mut x = width;
        for key in &self.keys {
            let needed = text_width(&key.label) + 40.0;
            if x + needed > width {
                (x, y) = (0.0, y + LINE_HEIGHT + 2.0);
            }
            parts.push(html! {
                g transform={ "translate(" (x + 10.0) " " (y - 4.0) ")" } {
                    (key.symbol) text x="15" y="4" { (one_line(&key.label)) }
                }
            });
            x += needed;
        }
        (html! { @for part in parts { (part) } }, y + 14.0)
    }
}
