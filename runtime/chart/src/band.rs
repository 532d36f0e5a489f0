//! Lines within bands, on linear scales.

use maud::html;

use super::axis::{Axis, tick_label};
use super::frame::{Extent, Key, Plot, Strip};
use super::shapes::{colour, dot, line, nudged_text, text, text_width};

const TOP: f64 = 10.0;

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
    /// Places from left to right and their names. Without any, round numbers stand there.
    pub x_labels: Vec<(f64, String)>,
    /// How far to the right it reaches at least.
    pub x_end: f64,
    /// From the top down.
    pub panels: Vec<Panel>,
}

/// One line of a [`Band`], with its own vertical scale.
pub struct Panel {
    /// What stands above it, if anything.
    pub title: String,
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
        let all = self.panels.iter().flat_map(|it| &it.points);
        let across = Axis::linear(all.map(|at| at.x).chain([self.x_end.max(1.0)]));
        let round = across
            .ticks()
            .into_iter()
            .filter(|tick| tick.fract() == 0.0 && self.x_labels.is_empty());
        let x_labels: Vec<_> =
            round.map(|it| (it, tick_label(it, ""))).chain(self.x_labels.clone()).collect();
        let (mut strips, mut left) =
            (Vec::new(), x_labels.first().map_or(0.0, |it| text_width(&it.1) / 2.0));
        for Panel { title, points } in &self.panels {
            let (drawing, margin) = self.draw(points, &across, &x_labels);
            strips.extend((!title.is_empty()).then(|| Strip::Words(title.clone(), "title")));
            strips.push(drawing);
            left = left.max(margin);
        }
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
            strips,
        };
        plot.standalone().into_string()
    }

    /// One panel, and the margin that its labels need.
    fn draw(
        &self,
        points: &[BandPoint],
        across: &Axis,
        x_labels: &[(f64, String)],
    ) -> (Strip, f64) {
        let bottom = if self.panels.len() > 1 { 170.0 } else { 320.0 };
        let up = Axis::around(points.iter().flat_map(|at| [at.low, at.high]));
        let height = |y| bottom - up.position(y) * (bottom - TOP);
        let corner = |x, y| format!("{:.1},{:.1} ", across.position(x) * 1000.0, height(y));
        let upper = points.iter().map(|at| corner(at.x, at.high));
        let edge: String =
            upper.chain(points.iter().rev().map(|at| corner(at.x, at.low))).collect();
        let middle: String = points.iter().map(|at| corner(at.x, at.y)).collect();
        let labels: Vec<_> = up.ticks().into_iter().map(|at| (at, tick_label(at, ""))).collect();
        let drawing = html! {
            @for (tick, label) in &labels {
                (line((0.0, height(*tick)), (1.0, height(*tick)), "grid"))
                (nudged_text(0.0, -6.0, height(*tick) + 4.0, "small muted end", label))
            }
            (line((0.0, bottom), (1.0, bottom), "unity"))
            @for (tick, label) in x_labels {
                @let x = across.position(*tick);
                (line((x, bottom), (x, bottom + 4.0), "unity"))
                (text(x, bottom + 17.0, "small muted middle", label))
            }
            (text(0.5, bottom + 33.0, "small muted middle", &self.x_title))
            g class=(colour(0)) {
                // The corners of a polygon cannot be percentages.
                svg width="100%" height=(bottom) viewBox={ "0 0 1000 " (bottom) }
                    preserveAspectRatio="none" {
                    polygon.band points=(edge) {}
                    polyline.curve.thin points=(middle) {}
                }
                @if let [only] = points[..] {
                    @let x = across.position(only.x);
                    (line((x, height(only.low)), (x, height(only.high)), "curve"))
                    (dot(x, height(only.y), 3.5, "solid"))
                }
            }
        };
        let left = labels.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max) + 8.0;
        (Strip::Drawing(drawing, bottom + 38.0), left)
    }
}
