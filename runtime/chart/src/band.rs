//! A line within a band, on linear scales.

use maud::html;

use super::axis::{Axis, tick_label};
use super::frame::{Extent, Key, Plot, Strip};
use super::shapes::{colour, dot, line, nudged_text, text, text_width};

const TOP: f64 = 10.0;
const BOTTOM: f64 = 320.0;

/// A plot of an uncertain quantity. Its texts may be a user's.
pub struct Band {
    /// The heading.
    pub title: String,
    /// The sentences below it.
    pub caption: String,
    /// What runs from left to right.
    pub x_title: String,
    /// What the line is.
    pub line: String,
    /// What the band is.
    pub band: String,
    /// By rising `x`, which is positive.
    pub points: Vec<BandPoint>,
}

/// One place along a [`Band`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the band runs from low to high")]
pub struct BandPoint {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
}

impl Band {
    /// As an SVG file.
    pub fn to_svg(&self) -> String {
        let across = Axis::linear(self.points.iter().map(|at| at.x));
        let up = Axis::around(self.points.iter().flat_map(|at| [at.low, at.high]));
        let height = |y| BOTTOM - up.position(y) * (BOTTOM - TOP);
        let corner = |x, y| format!("{:.1},{:.1} ", across.position(x) * 1000.0, height(y));
        let upper = self.points.iter().map(|at| corner(at.x, at.high));
        let edge: String =
            upper.chain(self.points.iter().rev().map(|at| corner(at.x, at.low))).collect();
        let middle: String = self.points.iter().map(|at| corner(at.x, at.y)).collect();
        let labels: Vec<_> = up.ticks().into_iter().map(|at| (at, tick_label(at, ""))).collect();
        let drawing = html! {
            @for (tick, label) in &labels {
                (line((0.0, height(*tick)), (1.0, height(*tick)), "grid"))
                (nudged_text(0.0, -6.0, height(*tick) + 4.0, "small muted end", label))
            }
            (line((0.0, BOTTOM), (1.0, BOTTOM), "unity"))
            @for tick in across.ticks().into_iter().filter(|tick| tick.fract() == 0.0) {
                @let x = across.position(tick);
                (line((x, BOTTOM), (x, BOTTOM + 4.0), "unity"))
                (text(x, BOTTOM + 17.0, "small muted middle", &tick_label(tick, "")))
            }
            (text(0.5, BOTTOM + 33.0, "small muted middle", &self.x_title))
            g class=(colour(0)) {
                // The corners of a polygon cannot be percentages.
                svg width="100%" height=(BOTTOM) viewBox={ "0 0 1000 " (BOTTOM) }
                    preserveAspectRatio="none" {
                    polygon.band points=(edge) {}
                    polyline.curve.thin points=(middle) {}
                }
                @if let [only] = self.points[..] {
                    @let x = across.position(only.x);
                    (line((x, height(only.low)), (x, height(only.high)), "curve"))
                    (dot(x, height(only.y), 3.5, "solid"))
                }
            }
        };
        let left = labels.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max) + 8.0;
        let plot = Plot {
            name: String::new(),
            title: self.title.clone(),
            caption: vec![self.caption.clone()],
            keys: vec![
                Key::stroke(&format!("curve {}", colour(0)), &self.line),
                Key::block(&format!("band {}", colour(0)), &self.band),
            ],
            extent: Extent { left, right: 14.0, least_width: 0.0 },
            wide: true,
            strips: vec![Strip::Drawing(drawing, BOTTOM + 38.0)],
        };
        plot.standalone().into_string()
    }
}
