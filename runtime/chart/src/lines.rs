//! A line chart.

use maud::{Markup, html};

use super::axis::{Axis, tick_label};
use super::frame::{Extent, Key, Plot, Strip};
use super::shapes::{
    axis_labels, colour, hinted, line, marker, nudged_text, symbol, text, text_width,
};
use samovar_command::text::{quantity, range};

const TOP: f64 = 10.0;
const BOTTOM: f64 = 200.0;

/// The sentence that begins the caption of a chart with two logarithmic scales.
pub const LOGARITHMIC: &str = "Both scales are logarithmic.";

/// One point of a series.
pub struct Point {
    /// Positive, as the horizontal scale is logarithmic.
    pub x: f64,
    /// The value at `x`.
    pub y: f64,
    /// The lowest and highest plausible values, if they are known.
    pub interval: Option<(f64, f64)>,
}

/// One line of a chart.
pub struct Series {
    /// Its name in the key.
    pub label: String,
    /// By rising `x`.
    pub points: Vec<Point>,
}

/// Lines over a logarithmic horizontal scale.
#[derive(Default)]
pub struct Chart {
    /// The lines to draw.
    pub series: Vec<Series>,
    /// The corners of a dashed line, if there is an ideal.
    pub ideal: Vec<(f64, f64)>,
    /// The title of the horizontal axis.
    pub x_title: String,
    /// Labelled places on the horizontal axis, from left to right.
    pub x_marks: Vec<(f64, String)>,
    /// The unit of the vertical axis.
    pub unit: String,
}

impl Chart {
    /// Draws the chart as a plot whose file is called `name`.
    pub fn plot(&self, name: String, title: String, mut caption: Vec<String>) -> Plot {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let heights = points().flat_map(|at| [at.y, at.interval.map_or(at.y, |(_, high)| high)]);
        let heights: Vec<_> = heights.chain(self.ideal.iter().map(|&(_, y)| y)).collect();
        let across = Axis::logarithmic(points().map(|at| at.x));
        // A rising ideal is a straight line only on two like scales.
        let rises = self.ideal.iter().any(|&(_, y)| y > 1.0);
        let up = if rises { Axis::logarithmic(heights) } else { Axis::fitting(&heights) };
        let place = |x, y| (across.position(x), BOTTOM - up.position(y) * (BOTTOM - TOP));
        let labels: Vec<_> =
            up.ticks().into_iter().map(|at| (at, tick_label(at, &self.unit))).collect();
        let drawing = html! {
            @for (tick, label) in &labels {
                @let y = place(1.0, *tick).1;
                (line((0.0, y), (1.0, y), "grid"))
                (nudged_text(0.0, -6.0, y + 4.0, "small muted end", label))
            }
            (self.horizontal_axis(across))
            @for pair in self.ideal.windows(2) {
                (line(place(pair[0].0, pair[0].1), place(pair[1].0, pair[1].1), "ideal"))
            }
            @for (index, series) in self.series.iter().enumerate() {
                (self.draw(series, index, place))
            }
        };
        let keys = self.series.iter().enumerate().map(|(at, one)| Key::new(symbol(at), &one.label));
        let ideal = (!self.ideal.is_empty()).then(|| Key::stroke("ideal", "ideal"));
        if up.is_logarithmic() {
            caption.insert(0, LOGARITHMIC.into());
        }
        let left = labels.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max) + 8.0;
        let extent = Extent { left, right: 22.0, least_width: 0.0 };
        Plot {
            name,
            title,
            caption,
            keys: keys.chain(ideal).collect(),
            extent,
            wide: false,
            strips: vec![Strip::Drawing(drawing, BOTTOM + 38.0)],
        }
    }

    fn horizontal_axis(&self, axis: Axis) -> Markup {
        let marks: Vec<_> =
            self.x_marks.iter().map(|(x, label)| (axis.position(*x), label.clone())).collect();
        html! {
            (line((0.0, BOTTOM), (1.0, BOTTOM), "unity"))
            @for (x, _) in &marks { (line((*x, BOTTOM), (*x, BOTTOM + 4.0), "unity")) }
            (axis_labels(&marks, BOTTOM + 17.0))
            (text(0.5, BOTTOM + 33.0, "small muted middle", &self.x_title))
        }
    }

    fn draw(
        &self,
        series: &Series,
        index: usize,
        place: impl Fn(f64, f64) -> (f64, f64),
    ) -> Markup {
        html! {
            g class=(colour(index)) {
                @for pair in series.points.windows(2) {
                    (line(place(pair[0].x, pair[0].y), place(pair[1].x, pair[1].y), "curve"))
                }
                @for point in &series.points {
                    @if let Some((low, high)) = point.interval {
                        (line(place(point.x, low), place(point.x, high), "curve"))
                    }
                    @let (x, y) = place(point.x, point.y);
                    @let value = quantity(point.y, &self.unit);
                    @let interval = range(point.interval, &self.unit);
                    @let hint = format!("{}: {value} ({interval})", series.label);
                    (hinted(&hint, marker(x, y, index)))
                }
            }
        }
    }
}
