//! What SGX costs: the part that the simulator adds to its own times, and the [`Terms`] from which
//! the rest is predicted.

mod padding;
mod terms;

use std::io::Read;
use std::str::FromStr;
use std::time::Duration;
use std::{fs, thread};

use serde::{Deserialize, Serialize};

pub(crate) use padding::Padding;
pub use padding::{injected, unpadded_round_trip};
pub use terms::{Memory, Range, Reads, Term, Terms};

use crate::{Error, os};

/// Format 1 has no terms, and format 2 has them.
const FORMAT: u32 = 2;

/// The built-in machine profiles. The first is the default.
const PROFILES: [(&str, &str); 2] = [
    ("ice-lake", include_str!("profiles/ice-lake.json")),
    ("sgx1", include_str!("profiles/sgx1.json")),
];

/// Beyond any hardware, and surely a slip of the unit.
const LONGEST_ROUND_TRIP_NS: f64 = 1e7;

/// The costs of SGX. One with terms is a machine profile. As a file it is this structure in JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CostModel {
    /// The version of this structure.
    #[serde(default = "first_format")]
    pub format: u32,
    /// A name for reports.
    pub name: String,
    /// Where the figures come from.
    #[serde(default)]
    pub source: String,
    /// What one exit and the entry after it are padded to, in nanoseconds.
    pub round_trip_ns: f64,
    /// Whether enclave threads run with speculative store bypass disabled, as SGX forces.
    pub store_bypass_mitigation: bool,
    /// The costs that the simulator does not imitate. Nothing is predicted without them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<Box<Terms>>,
}

const fn first_format() -> u32 {
    1
}

impl Default for CostModel {
    fn default() -> Self {
        Self::from_json(PROFILES[0].1).expect("a test reads it")
    }
}

impl CostModel {
    /// Adds nothing.
    pub fn none() -> Self {
        Self::new("none", "nothing is added", 0.0, false)
    }

    /// The round trip of one published table, with no terms.
    pub fn published() -> Self {
        let source = "13,906 ticks at 2.1 GHz, published in M21121/benchmark-mitigations-SGX";
        Self::new("published", source, 13_906.0 / 2.1, true)
    }

    /// A model with the given figures and no terms.
    pub fn new(
        name: &str,
        source: &str,
        round_trip_ns: f64,
        store_bypass_mitigation: bool,
    ) -> Self {
        Self {
            format: first_format(),
            name: name.into(),
            source: source.into(),
            round_trip_ns,
            store_bypass_mitigation,
            terms: None,
        }
    }

    /// Makes it a machine profile.
    pub fn with_terms(self, terms: Terms) -> Result<Self, Error> {
        terms.check(self.round_trip_ns).map_err(Error::CostModel)?;
        Ok(Self { format: FORMAT, terms: Some(terms.into()), ..self })
    }

    /// The part that the simulator uses.
    pub fn without_terms(&self) -> Self {
        Self::new(&self.name, &self.source, self.round_trip_ns, self.store_bypass_mitigation)
    }

    /// The same, but with no padding.
    pub fn unpadded(&self) -> Self {
        Self { round_trip_ns: 0.0, ..self.without_terms() }
    }

    /// What one exit and entry are padded to.
    pub fn round_trip(&self) -> Duration {
        Duration::try_from_secs_f64(self.round_trip_ns / 1e9).unwrap_or_default()
    }

    /// The simulator's part as one line, which [`from_str`](Self::from_str) takes back.
    pub fn to_json(&self) -> String {
        self.without_terms().to_value().to_string()
    }

    /// This model, for a file of results.
    pub fn to_value(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("plain fields")
    }

    /// What it does, in a sentence.
    pub fn summary(&self) -> String {
        let Self { name, source, round_trip_ns, .. } = self;
        let padding =
            format!("pads each round trip to {:.1} µs ({source})", round_trip_ns / 1000.0);
        let mitigation = "turns the store-bypass mitigation on";
        let effect = match (*round_trip_ns > 0.0, self.store_bypass_mitigation) {
            (true, true) => format!("{padding} and {mitigation}"),
            (true, false) => padding,
            (false, true) => mitigation.into(),
            (false, false) => "adds nothing".into(),
        };
        format!(
            "The simulator's cost model, `{name}`, {effect}. Memory encryption and paging are not in its times."
        )
    }

    /// A warning if this machine cannot do all that the model asks.
    pub fn shortfall(&self) -> Option<String> {
        let refusal = || thread::spawn(os::disable_store_bypass).join().ok()?.err();
        let cause = self.store_bypass_mitigation.then(refusal)??;
        Some(format!(
            "this kernel does not let a thread choose the store-bypass mitigation ({cause}), so \
             its cost is not shown; boot with spec_store_bypass_disable=prctl"
        ))
    }

    fn from_json(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            #[serde(default = "first_format")]
            format: u32,
        }
        let invalid = |cause: serde_json::Error| {
            let cause = cause.to_string().replace('\n', " ");
            format!(
                "is not valid ({cause}); `samovar calibrate` writes one, and docs/reference/machine-profiles.md shows one"
            )
        };
        let text = text.trim_start_matches('\u{feff}');
        let Version { format } = serde_json::from_str(text).map_err(invalid)?;
        if !(1..=FORMAT).contains(&format) {
            return Err(format!("has format {format}, and this is {FORMAT}; update Samovar"));
        }
        let model: Self = serde_json::from_str(text).map_err(invalid)?;
        if model.terms.is_some() != (format == FORMAT) {
            return Err("needs format 2 if it has terms, and format 1 if it has none".into());
        }
        if !(0.0..=LONGEST_ROUND_TRIP_NS).contains(&model.round_trip_ns) {
            return Err(format!("needs a round_trip_ns from 0 to {LONGEST_ROUND_TRIP_NS}"));
        }
        model.terms.iter().try_for_each(|terms| terms.check(model.round_trip_ns))?;
        Ok(model)
    }
}

impl FromStr for CostModel {
    type Err = Error;

    /// Takes a built-in model's name, the path of a file, or a file's JSON itself.
    fn from_str(choice: &str) -> Result<Self, Error> {
        let choice = PROFILES.iter().find(|it| it.0 == choice).map_or(choice, |it| it.1);
        let model = match choice {
            "none" => Ok(Self::none()),
            "published" => Ok(Self::published()),
            "default" => Ok(Self::default()),
            json if json.starts_with('{') => Self::from_json(json),
            path => read_text(path)
                .map_err(|cause| {
                    format!("cannot be read ({cause}); give `ice-lake`, `sgx1`, `published`, `none` or a file")
                })
                .and_then(|text| Self::from_json(&text)),
        };
        model.map_err(Error::CostModel)
    }
}

/// Reads no more of a file than a cost model can fill.
fn read_text(path: &str) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(1 << 16).read_to_end(&mut bytes)?;
    Ok(samovar_command::decoding::whole(&bytes))
}

#[cfg(test)]
mod tests;
