//! What was measured of one case, as ratios of times.

use samovar_lab::results::{Better, Measurement};
use samovar_lab::stats::{Criteria, LogRatio};

use crate::estimate::Estimate;
use crate::{BUSY_SHARE, Cause, NATIVE, SIM};

/// The noise that is assumed of one run, where there are too few for an interval.
const ASSUMED_NOISE: f64 = 0.2;

pub(crate) struct Figures<'a> {
    all: &'a [&'a Measurement],
    /// The main metric on Linux.
    pub native: &'a Measurement,
    /// The same in the simulator.
    pub sim: &'a Measurement,
}

impl<'a> Figures<'a> {
    /// `None` unless the main metric has ratios.
    pub fn new(all: &'a [&'a Measurement]) -> Option<Self> {
        let native = *all.iter().find(|it| it.variant == NATIVE)?;
        let main = || all.iter().filter(|it| it.metric == native.metric);
        let sim = *main().find(|it| it.variant == SIM)?;
        let is_positive = main().flat_map(|it| &it.samples).all(|it| *it > 0.0);
        is_positive.then_some(Self { all, native, sim })
    }

    /// The main metric of a variant.
    pub fn main(&self, variant: &str) -> Option<&'a Measurement> {
        self.metric(variant, &self.native.metric)
    }

    pub fn busy_share(&self, variant: &str) -> f64 {
        self.metric(variant, BUSY_SHARE).map_or(1.0, |it| it.median)
    }

    /// What one link of a chain of causes multiplies the time by, if the case has that link.
    pub fn step(&self, cause: Cause) -> Option<Estimate> {
        self.steps(cause).map(|steps| Noisy::of(&steps).estimate())
    }

    /// What the simulator multiplies the time by, without its padding and these links. A link that
    /// was not shown stays in, as its noise would hide a slowdown that was.
    pub fn whole_without(&self, causes: &[Cause]) -> Estimate {
        let mut whole = Noisy::of(&slowdowns(self.sim, self.native));
        let links = causes.iter().filter_map(|cause| Some(Noisy::of(&self.steps(*cause)?)));
        for link in links.filter(|it| it.shown() != 0.0) {
            whole =
                Noisy { centre: whole.centre - link.shown(), reach: whole.reach.hypot(link.reach) };
        }
        whole.estimate()
    }

    /// The cost model's padding, as a multiple of the native time.
    pub fn padding(&self) -> f64 {
        let sim = match self.sim.direction() {
            Better::Lower => self.sim.median / self.native.median,
            Better::Higher => self.native.median / self.sim.median,
        };
        sim * self.sim.modelled_share
    }

    fn metric(&self, variant: &str, metric: &str) -> Option<&'a Measurement> {
        self.all.iter().copied().find(|it| it.variant == variant && it.metric == metric)
    }

    fn steps(&self, cause: Cause) -> Option<Vec<f64>> {
        let mut main = self.all.iter().filter(|it| it.metric == self.native.metric);
        let link = main.find(|it| it.adds.as_ref().is_some_and(|it| it.cause == cause.name()))?;
        Some(slowdowns(link, self.main(&link.adds.as_ref()?.to)?))
    }
}

/// The ratio of unpadded times in each block.
fn slowdowns(variant: &Measurement, baseline: &Measurement) -> Vec<f64> {
    let time = |figure: &Measurement, sample: f64| {
        let time = if figure.direction() == Better::Lower { sample } else { sample.recip() };
        time * (1.0 - figure.modelled_share).max(1e-6)
    };
    let pairs = variant.samples.iter().zip(&baseline.samples);
    pairs.map(|(one, other)| time(variant, *one) / time(baseline, *other)).collect()
}

/// The logarithm of a measured ratio, and half the width of its interval.
struct Noisy {
    centre: f64,
    reach: f64,
}

impl Noisy {
    fn of(ratios: &[f64]) -> Self {
        let Some(ratio) = LogRatio::paired(ratios, &vec![1.0; ratios.len()]) else {
            return Self { centre: 0.0, reach: 0.0 };
        };
        let reach = ratio.reach(Criteria::default().level).unwrap_or_else(|| {
            let seen = ratios.iter().map(|it| (it.ln() - ratio.centre).abs()).fold(0.0, f64::max);
            seen.max(ASSUMED_NOISE / (ratios.len() as f64).sqrt())
        });
        Self { centre: ratio.centre, reach }
    }

    /// The centre, drawn toward 0 as far as noise could explain it. The two sides run much the same
    /// code, so no difference is the likeliest truth.
    fn shown(&self) -> f64 {
        let Self { centre, reach } = *self;
        if centre.abs() > reach { centre - reach * reach / centre } else { 0.0 }
    }

    fn estimate(&self) -> Estimate {
        Estimate::new(self.shown(), self.centre - self.reach, self.centre + self.reach)
            .map(f64::exp)
    }
}
