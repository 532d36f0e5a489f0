//! From noisy sums to what is published. Nothing here is secret.

use super::Plan;

/// A mean is given only if its count is this many standard errors above zero.
const LEAST_COUNT: f64 = 3.0;

/// A count of rows and a sum of centred values, or their variances.
pub type Sums = [f64; 2];

/// Noisy sums for each key. All keys have the same variances.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "their names say it")]
pub struct Noisy {
    pub sums: Vec<Sums>,
    pub variances: Sums,
}

impl Noisy {
    /// Zeros, with no noise.
    pub fn zero(keys: usize) -> Self {
        Self { sums: vec![[0.0; 2]; keys], variances: [0.0; 2] }
    }

    /// Adds the sums and the variances.
    pub fn add(&mut self, other: &Self) {
        let pairs =
            self.sums.iter_mut().zip(&other.sums).chain([(&mut self.variances, &other.variances)]);
        pairs.for_each(|(own, other)| *own = [own[0] + other[0], own[1] + other[1]]);
    }
}

/// A noisy figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// The standard deviation of its noise. For a mean it is a first-order estimate.
    pub std_error: f64,
}

/// The statistics that a plan asks for. A mean is absent where its count cannot be told from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "their names say it")]
pub struct Figures {
    pub count: Option<Estimate>,
    pub sum: Option<Estimate>,
    pub mean: Option<Estimate>,
}

impl Figures {
    /// The names of [`all`](Self::all).
    pub const NAMES: [&str; 3] = ["count", "sum", "mean"];

    /// The figures of one key.
    pub fn new(plan: &Plan, noisy: &Noisy, key: usize) -> Self {
        let ([count, centred], [of_count, of_centred]) = (noisy.sums[key], noisy.variances);
        let (wanted, centre) = (plan.statistics(), plan.centre());
        let estimate = |value, variance: f64| Estimate { value, std_error: variance.sqrt() };
        let mean = plan
            .bounds()
            .filter(|_| wanted.mean && count > LEAST_COUNT * of_count.sqrt())
            .map(|[low, high]| {
                let mean = (centre + centred / count).clamp(low, high);
                estimate(mean, (of_centred + (mean - centre).powi(2) * of_count) / count.powi(2))
            });
        Self {
            count: wanted.count.then(|| estimate(count, of_count)),
            sum: wanted.sum.then(|| {
                estimate(centred + centre * count, of_centred + centre.powi(2) * of_count)
            }),
            mean,
        }
    }

    /// The count, the sum and the mean.
    pub fn all(&self) -> [Option<Estimate>; 3] {
        [self.count, self.sum, self.mean]
    }
}

/// One key in one period.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Line {
    /// Of this period alone.
    pub own: Figures,
    /// Of all periods up to its end.
    pub running: Figures,
}

/// Makes running totals whole numbers that never fall or go below zero. Where the true total stands
/// still, they end up to about two standard errors too high.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rising(f64);

impl Rising {
    /// The next total.
    pub fn total(&mut self, noisy: f64) -> f64 {
        if noisy.round() > self.0 {
            self.0 = noisy.round();
        }
        self.0
    }

    /// The next line of a key, whose own count becomes the rise of its running count.
    pub fn line(&mut self, mut line: Line) -> Line {
        if let (Some(own), Some(running)) = (&mut line.own.count, &mut line.running.count) {
            let before = self.0;
            running.value = self.total(running.value);
            own.value = running.value - before;
        }
        line
    }
}
