//! The lab's data: samples, their statistics, and [`Results`], the content of `results.json`.
//!
//! Every table and plot is drawn from the results alone.

mod analysis;
mod causes;
mod comparison;
mod cost;
mod distribution;
pub mod histogram;
mod machine;
mod measurement;
mod phases;
mod prediction;
mod published;
mod sample;
pub mod scaling;
mod stages;
pub mod stats;
mod terms;
pub mod text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use analysis::{compare_variants, doubts};
pub use causes::{Cause, causes};
pub use comparison::{Comparison, Verdict};
pub use cost::{Cost, Gate};
pub use distribution::Distribution;
pub use machine::{Difference, differences, this_machine};
pub use measurement::{Addition, Better, CaseId, Measurement};
pub use phases::{PHASE_AFFIXES, Phases, phases};
pub use prediction::{Details, PREDICTED, PredictedCause, Prediction};
pub use published::Published;
pub use sample::{Metric, Observation, Sample};
pub use stages::{STAGE_PREFIXES, Stage, Stages, stages};
pub use terms::{Role, Term};

use crate::stats::Criteria;
use crate::text::Table;

/// The version of the format that this build reads and writes.
pub const FORMAT: u32 = 1;

/// Named values: a case's parameters, the settings or the machine.
pub type Params = BTreeMap<String, Value>;

/// Everything that a run of the lab found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, remote = "Self")]
pub struct Results {
    /// Always [`FORMAT`].
    pub format: u32,
    /// The machine that ran it.
    pub machine: Params,
    /// How it was run; `command` reproduces it.
    pub settings: Params,
    /// What a reader must know to understand the figures.
    pub notes: Vec<String>,
    /// A few words that go with a variant's name.
    pub variant_notes: BTreeMap<String, String>,
    /// One line about each suite.
    pub suites: BTreeMap<String, String>,
    /// What the suites' cases and metrics mean.
    #[serde(skip_serializing_if = "is_default")]
    pub terms: Vec<Term>,
    /// Reasons for doubt, each with its remedy.
    pub warnings: Vec<String>,
    /// What has no figure, and why.
    pub skipped: Vec<Skipped>,
    /// The figures.
    pub measurements: Vec<Measurement>,
    /// The ratios of measurements.
    pub comparisons: Vec<Comparison>,
    /// The ratios that a model gives for hardware. A file has them among its comparisons.
    #[serde(skip)]
    pub predictions: Vec<Prediction>,
    /// The shapes of latencies.
    pub distributions: Vec<Distribution>,
    /// Figures from other hardware.
    pub published: Vec<Published>,
}

impl Serialize for Results {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut file = self.clone();
        file.comparisons.extend(self.predictions.iter().map(Comparison::from));
        Self::serialize(&file, serializer)
    }
}

impl<'de> Deserialize<'de> for Results {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut results = Self::deserialize(deserializer)?;
        results.predictions = prediction::take_from(&mut results.comparisons);
        Ok(results)
    }
}

/// Something that has no figure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    /// What it is.
    pub what: String,
    /// The cause.
    pub why: String,
    /// Whether it was tried and failed.
    #[serde(default)]
    pub failed: bool,
}

impl Skipped {
    /// Something that was not tried.
    pub fn new(what: impl ToString, why: impl ToString) -> Self {
        Self { what: what.to_string(), why: why.to_string(), failed: false }
    }
}

impl Results {
    /// Results that hold nothing yet.
    pub fn new() -> Self {
        Self { format: FORMAT, ..Self::default() }
    }

    /// The measurements of one metric in one suite.
    pub fn metric<'a>(
        &'a self,
        suite: &'a str,
        metric: &'a str,
    ) -> impl Iterator<Item = &'a Measurement> {
        self.suite(suite).filter(move |found| found.metric == metric)
    }

    /// The level and margin that the verdicts were held to.
    pub fn criteria(&self) -> Criteria {
        let setting = |name: &str| self.settings.get(name).and_then(Value::as_f64);
        let usual = Criteria::default();
        Criteria {
            level: setting("level").unwrap_or(usual.level),
            margin: setting("margin").unwrap_or(usual.margin),
        }
    }

    /// The numerator of a comparison.
    pub fn numerator(&self, comparison: &Comparison) -> Option<&Measurement> {
        self.measurements.iter().find(|measurement| comparison.is_about(measurement))
    }

    /// The denominator of a comparison.
    pub fn denominator(&self, comparison: &Comparison) -> Option<&Measurement> {
        let id = comparison.against.clone().unwrap_or_else(|| comparison.id());
        self.measurements.iter().find(|it| {
            (&it.variant, &it.metric, &it.suite)
                == (&comparison.baseline, &comparison.metric, &comparison.suite)
                && it.id() == id
        })
    }

    /// A comparison in the one direction in which all are shown.
    pub fn cost(&self, comparison: &Comparison) -> Cost {
        Cost::new(comparison, self.numerator(comparison).unwrap_or(&Measurement::default()))
    }

    /// Another metric of the same variant and case.
    pub fn sibling(&self, of: &Measurement, metric: &str) -> Option<&Measurement> {
        self.measurements.iter().find(|other| {
            (other.metric.as_str(), &other.case, &other.variant, &other.suite, &other.params)
                == (metric, &of.case, &of.variant, &of.suite, &of.params)
        })
    }

    /// A variant's name, with the words that go wherever it is named.
    pub fn with_note(&self, variant: &str) -> String {
        let note = self.variant_notes.get(variant);
        note.map_or_else(|| variant.into(), |note| format!("{variant} ({note})"))
    }

    /// A table of targets, each with a variant, its figure and whether it holds; none if empty.
    pub fn target_table(&self, rows: Vec<(String, &String, String, bool)>) -> Option<Table> {
        let mut table = Table::new(["target", "variant", "figure", ""]);
        for (target, variant, figure, holds) in &rows {
            let verdict = if *holds { "holds" } else { "MISSED" };
            table.row([target.as_str(), &self.with_note(variant), figure, verdict]);
        }
        (!rows.is_empty()).then_some(table)
    }

    /// The measurements of one suite.
    pub fn suite<'a>(&'a self, suite: &'a str) -> impl Iterator<Item = &'a Measurement> {
        self.measurements.iter().filter(move |found| found.suite == suite)
    }

    /// Adds a warning unless it is there already.
    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// The suites that have measurements, in the order in which they were planned.
    pub fn suite_names(&self) -> Vec<&str> {
        distinct(self.measurements.iter().map(|measurement| measurement.suite.as_str()))
    }
}

/// The items without repeats, in the order in which they first appear.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut found = Vec::new();
    for item in items {
        if !found.contains(&item) {
            found.push(item);
        }
    }
    found
}

/// The items grouped by a key, in the order in which the keys first appear.
pub fn grouped<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().rev().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}

/// Says whether a field may be left out of the file.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
