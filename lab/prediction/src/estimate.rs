//! A figure with its range.

use samovar_host::cost::Term;

/// A best estimate, and the ends of the range in which the truth is thought to lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// The ends are moved out to `value` if they do not hold it.
    pub fn new(value: f64, low: f64, high: f64) -> Self {
        Self { value, low: low.min(value), high: high.max(value) }
    }

    pub fn exact(value: f64) -> Self {
        Self::new(value, value, value)
    }

    /// Applies a rising function.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::new(function(self.value), function(self.low), function(self.high))
    }

    /// The product of two independent estimates that are not negative. Their errors rarely both
    /// reach an end, so they add as squares.
    pub fn times(self, other: Self) -> Self {
        let value = self.value * other.value;
        if value == 0.0 {
            return Self::new(0.0, 0.0, self.high * other.high);
        }
        let reach =
            |one: f64, two: f64| (one / self.value).ln().hypot((two / other.value).ln()).exp();
        Self::new(value, value / reach(self.low, other.low), value * reach(self.high, other.high))
    }

    /// The sum of two independent estimates.
    pub fn plus(self, other: Self) -> Self {
        let value = self.value + other.value;
        let reach = |one: f64, two: f64| (one - self.value).hypot(two - other.value);
        Self::new(value, value - reach(self.low, other.low), value + reach(self.high, other.high))
    }

    /// 1, which may be off by `factor` either way.
    pub fn error(factor: f64) -> Self {
        Self::new(1.0, factor.recip(), factor)
    }

    /// For a slowdown: multiplies what it adds by `factor`.
    pub fn excess_times(self, factor: Self) -> Self {
        self.map(|it| (it - 1.0).max(0.0)).times(factor).map(|it| it + 1.0)
    }
}

impl From<&Term> for Estimate {
    fn from(term: &Term) -> Self {
        Self::new(term.value, term.low, term.high)
    }
}
