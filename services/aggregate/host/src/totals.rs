//! A series of answers, as CSV and as a plot.

use std::io::{self, Write};

use samovar_aggregate_mechanism::{Answer, Budget, Parameters};
use samovar_chart::{Band, BandPoint, Panel};
use samovar_command::text::significant;

/// A plot has between half this many points and this many, once there are enough answers.
const MOST_POINTS: usize = 1024;

/// The band reaches this many standard errors to either side.
const REACH: f64 = 1.96;

/// All of a stream's parameters, in a line.
pub fn describe(parameters: &Parameters) -> String {
    let (mechanism, capacity, [low, high]) =
        (parameters.mechanism(), parameters.capacity(), parameters.bounds());
    let budget = match parameters.budget() {
        Budget::Approximate { epsilon, delta } => {
            format!("epsilon {epsilon} and delta {delta:e} (rho {})", significant(parameters.rho()))
        }
        Budget::Rho(rho) => format!("rho {rho} and delta {:.1e}", parameters.sampling_delta()),
    };
    format!("{mechanism}, capacity {capacity}, values clipped to [{low}, {high}], {budget}")
}

/// Writes answers as rows, and keeps enough of them for a plot. After a write has failed it writes
/// no more, and [`finish`](Self::finish) says why.
pub struct Answers<W: Write> {
    rows: io::Result<W>,
    trace: Trace,
    written: u64,
}

impl<W: Write> Answers<W> {
    /// Writes nothing yet.
    pub fn new(rows: W) -> Self {
        Self { rows: Ok(rows), trace: Trace::default(), written: 0 }
    }

    /// Adds a row.
    pub fn push(&mut self, Answer { count, sum, std_error }: Answer) {
        self.trace.push(count, sum, std_error);
        self.begin();
        self.written += 1;
        self.write(|rows| writeln!(rows, "{count},{sum},{std_error}"));
    }

    /// Passes on the rows so far.
    pub fn flush(&mut self) {
        self.write(W::flush);
    }

    /// Whether rows are being lost.
    pub fn has_failed(&self) -> bool {
        self.rows.is_err()
    }

    /// Passes on the last rows.
    pub fn finish(mut self) -> io::Result<()> {
        self.begin();
        self.rows?.flush()
    }

    fn begin(&mut self) {
        if self.written == 0 {
            self.write(|rows| writeln!(rows, "index,noisy_sum,std_error"));
        }
    }

    fn write(&mut self, write: impl FnOnce(&mut W) -> io::Result<()>) {
        if let Ok(Err(cause)) = self.rows.as_mut().map(write) {
            self.rows = Err(cause);
        }
    }

    /// An SVG file. It shows nothing but the answers and the parameters.
    pub fn plot(&self, column: &str, parameters: &Parameters) -> String {
        let caption = format!("Differentially private for each value: {}.", describe(parameters));
        let panel = Panel { title: String::new(), points: self.trace.points.clone() };
        Band {
            x_title: "values".into(),
            ..band(&format!("Running total of {column}"), caption, vec![panel])
        }
        .to_svg()
    }
}

/// A plot of [`Trace`]s.
pub fn band(title: &str, caption: String, panels: Vec<Panel>) -> Band {
    let (title, line, band) = (
        title.into(),
        "noisy figure".into(),
        format!("± {REACH} standard errors: 95% at each step"),
    );
    Band {
        title,
        caption,
        x_title: String::new(),
        line,
        band,
        x_labels: Vec::new(),
        x_end: 0.0,
        panels,
    }
}

/// Enough points of a noisy line to draw it.
#[derive(Default)]
pub struct Trace {
    /// Each stands for 2^`halvings` figures, the last one perhaps for fewer. Its band is their widest.
    pub points: Vec<BandPoint>,
    halvings: u32,
    figures: u64,
}

impl Trace {
    pub fn push(&mut self, x: u64, y: f64, std_error: f64) {
        let reach = REACH * std_error;
        let point = BandPoint { x: x as f64, y, low: y - reach, high: y + reach };
        match self.points.last_mut() {
            Some(last) if self.figures.trailing_zeros() < self.halvings => {
                *last = merged(*last, point)
            }
            _ => {
                if self.points.len() == MOST_POINTS {
                    let pairs = self.points.as_chunks().0.iter();
                    self.points = pairs.map(|&[first, second]| merged(first, second)).collect();
                    self.halvings += 1;
                }
                self.points.push(point);
            }
        }
        self.figures += 1;
    }
}

/// The later point, with the wider band of the two.
fn merged(earlier: BandPoint, later: BandPoint) -> BandPoint {
    let reach = (earlier.high - earlier.y).max(later.high - later.y);
    BandPoint { low: later.y - reach, high: later.y + reach, ..later }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plot_keeps_few_points_evenly_spaced_up_to_the_last_answer() {
        let mut answers = Answers::new(io::sink());
        for count in 1..=10_001 {
            answers.push(Answer { count, sum: -(count as f64), std_error: 1.0 });
        }
        let (last, others) = answers.trace.points.split_last().unwrap();
        assert_eq!((last.x, last.y, others.len()), (10_001.0, -10_001.0, 625));
        assert!((1..).zip(others).all(|(place, point)| point.x == f64::from(16 * place)));
    }
}
