//! Scales, and round numbers to mark on them.

/// No axis has more ticks, so that their labels fit a phone.
const MOST_TICKS: usize = 6;

/// Maps values to shares of a length.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    low: f64,
    high: f64,
    logarithmic: bool,
}

fn bounds(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let values = values.into_iter().filter(|value| (1e-30..1e30).contains(value));
    values.map(|value| (value, value)).reduce(|(low, high), (at, _)| (low.min(at), high.max(at)))
}

impl Axis {
    /// From 0 to a little past the largest value.
    pub fn linear(values: impl IntoIterator<Item = f64>) -> Self {
        let high = bounds(values).map_or(1.0, |(_, high)| high);
        Self { low: 0.0, high: high * 1.05, logarithmic: false }
    }

    /// A little past values of any sign, and 0.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let ends = |(low, high): (f64, f64), at: f64| (low.min(at), high.max(at));
        let (low, high) = values.into_iter().fold((0.0, 0.0), ends);
        Self {
            low: low * 1.05,
            high: if low < high { high * 1.05 } else { 1.0 },
            logarithmic: false,
        }
    }

    /// A little past the positive values on either side.
    pub fn logarithmic(values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = bounds(values).unwrap_or((1.0, 1.0));
        let padding = (high / low).powf(0.04).max(1.01);
        Self { low: low / padding, high: high * padding, logarithmic: true }
    }

    /// Logarithmic if the small values would otherwise lie flat on the floor.
    pub fn fitting(values: &[f64]) -> Self {
        match bounds(values.iter().copied()) {
            Some((low, high)) if high > low * 25.0 => Self::logarithmic(values.iter().copied()),
            _ => Self::linear(values.iter().copied()),
        }
    }

    /// Says whether equal distances are equal ratios.
    pub fn is_logarithmic(&self) -> bool {
        self.logarithmic
    }

    /// From 0 to 1; what lies outside stays at the edge.
    pub fn position(&self, value: f64) -> f64 {
        let value = value.max(self.low).min(self.high);
        match self.logarithmic {
            true => (value / self.low).ln() / (self.high / self.low).ln(),
            false => (value - self.low) / (self.high - self.low),
        }
    }

    /// The finest series of round numbers that is short enough.
    pub fn ticks(&self) -> Vec<f64> {
        let within = |tick: &f64| (self.low..=self.high).contains(tick);
        let round = |leads: &'static [f64], stride: usize| {
            let decades = (-30..=30).step_by(stride).map(|exponent| 10_f64.powi(exponent));
            decades.flat_map(move |decade| leads.iter().map(move |lead| lead * decade))
        };
        if self.logarithmic && self.high > self.low * 5.0 {
            let series: [(&[f64], _); 6] = [
                (&[1.0, 2.0, 5.0], 1),
                (&[1.0, 3.0], 1),
                (&[1.0], 1),
                (&[1.0], 2),
                (&[1.0], 5),
                (&[1.0], 15),
            ];
            let mut ticks =
                series.iter().map(|&(leads, stride)| round(leads, stride).filter(within).collect());
            return ticks.find(|ticks: &Vec<f64>| ticks.len() <= MOST_TICKS).unwrap_or_default();
        }
        let least_step = (self.high - self.low) / MOST_TICKS as f64;
        let step = round(&[1.0, 2.0, 5.0], 1).find(|&step| step > least_step).unwrap_or(self.high);
        let first = (self.low / step).ceil();
        (0..MOST_TICKS).map(|index| (first + index as f64) * step).filter(within).collect()
    }
}

/// A round number's label, without the zeros that end its fraction.
pub fn tick_label(value: f64, unit: &str) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let label = samovar_command::text::quantity(value, unit);
    let (number, unit) = label.split_at(label.find(' ').unwrap_or(label.len()));
    match number.contains('.') && !number.contains('e') {
        true => format!("{}{unit}", number.trim_end_matches('0').trim_end_matches('.')),
        false => label,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_values_get_a_few_ticks_and_a_place() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let low = 10_f64.powf(random.f64() * 20.0 - 10.0);
            let values = [0.0, low, low * 10_f64.powf(random.f64().powi(4) * 12.0)];
            for axis in [Axis::linear(values), Axis::logarithmic(values)] {
                assert!((1..=MOST_TICKS).contains(&axis.ticks().len()), "{axis:?}");
                assert!(values.iter().all(|&value| (0.0..=1.0).contains(&axis.position(value))));
            }
        }
    }

    #[test]
    fn ticks_are_round() {
        let labels = |axis: Axis, unit| -> Vec<_> {
            axis.ticks().into_iter().map(|tick| tick_label(tick, unit)).collect()
        };
        assert_eq!(labels(Axis::logarithmic([0.95, 3000.0]), ""), ["1", "10", "100", "1,000"]);
        assert_eq!(labels(Axis::linear([0.0015]), "s"), ["0", "500 µs", "1 ms", "1.5 ms"]);
    }
}
