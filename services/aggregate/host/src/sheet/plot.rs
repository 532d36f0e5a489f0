//! A panel for each key and statistic.

use samovar_aggregate_mechanism::series::{Figures, Line};
use samovar_chart::Panel;

use super::Sheet;
use crate::totals::{Trace, band};

/// The most periods that are named along the axis.
const NAMED: usize = 5;

impl Sheet {
    pub(super) fn panels(&self, key: usize, lines: &[Line]) -> Vec<Panel> {
        let panel = |statistic: usize| {
            let mut trace = Trace::default();
            for (period, line) in (1..).zip(lines) {
                line.running.all()[statistic]
                    .into_iter()
                    .for_each(|it| trace.push(period, it.value, it.std_error));
            }
            let of = self.keys.as_ref().map_or(String::new(), |keys| format!("{}: ", keys[key]));
            Panel {
                title: format!("{of}running {}", Figures::NAMES[statistic]),
                points: trace.points,
            }
        };
        self.statistics().map(panel).collect()
    }

    pub(super) fn plot(&self, panels: Vec<Panel>) -> String {
        let periods = self.periods.as_deref().unwrap_or_default();
        let named = (1..)
            .map(f64::from)
            .zip(periods.iter().cloned())
            .step_by(periods.len().div_ceil(NAMED).max(1));
        let mut band = band("Running figures", self.about.join(" "), panels);
        (band.x_labels, band.x_end) = (named.collect(), periods.len() as f64);
        band.to_svg()
    }
}
