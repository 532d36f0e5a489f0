//! What the simulator adds, so that its times resemble hardware's.

mod padding;

use std::io::Read;
use std::str::FromStr;
use std::time::Duration;
use std::{fs, thread};

use serde::{Deserialize, Serialize};

pub(crate) use padding::Padding;
pub use padding::{injected, unpadded_round_trip};

use crate::{Error, os};

const FORMAT: u32 = 1;

/// Beyond any hardware, and surely a slip of the unit.
const LONGEST_ROUND_TRIP_NS: f64 = 1e7;

/// The costs of SGX that the simulator imitates. As a file it is this structure in JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CostModel {
    /// The version of this structure.
    #[serde(default = "format")]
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
}

const fn format() -> u32 {
    FORMAT
}

impl CostModel {
    /// Adds nothing.
    pub fn none() -> Self {
        Self::new("none", "nothing is added", 0.0, false)
    }

    /// The default.
    pub fn published() -> Self {
        let source = "13,906 ticks at 2.1 GHz, published in M21121/benchmark-mitigations-SGX";
        Self::new("published", source, 13_906.0 / 2.1, true)
    }

    /// A model with the given figures.
    pub fn new(
        name: &str,
        source: &str,
        round_trip_ns: f64,
        store_bypass_mitigation: bool,
    ) -> Self {
        Self {
            format: FORMAT,
            name: name.into(),
            source: source.into(),
            round_trip_ns,
            store_bypass_mitigation,
        }
    }

    /// What one exit and entry are padded to.
    pub fn round_trip(&self) -> Duration {
        Duration::try_from_secs_f64(self.round_trip_ns / 1e9).unwrap_or_default()
    }

    /// This model as one line, which [`from_str`](Self::from_str) takes back.
    pub fn to_json(&self) -> String {
        self.to_value().to_string()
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
            "The simulator's cost model, `{name}`, {effect}; memory encryption and paging are absent."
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
        let model: Self = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| {
            let cause = cause.to_string().replace('\n', " ");
            format!("is not valid ({cause}); `samovar calibrate` writes one, and docs/reference/simulator.md shows one")
        })?;
        if model.format != FORMAT {
            return Err(format!(
                "has format {}, and this is {FORMAT}; update Samovar",
                model.format
            ));
        }
        if !(0.0..=LONGEST_ROUND_TRIP_NS).contains(&model.round_trip_ns) {
            return Err(format!("needs a round_trip_ns from 0 to {LONGEST_ROUND_TRIP_NS}"));
        }
        Ok(model)
    }
}

impl FromStr for CostModel {
    type Err = Error;

    /// Takes `none`, `published` (or `default`), the path of a file, or a file's JSON itself.
    fn from_str(choice: &str) -> Result<Self, Error> {
        let model = match choice {
            "none" => Ok(Self::none()),
            "published" | "default" => Ok(Self::published()),
            json if json.starts_with('{') => Self::from_json(json),
            path => read_text(path)
                .map_err(|cause| {
                    format!("cannot be read ({cause}); give `none`, `published` or a file")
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
mod tests {
    use super::*;

    #[test]
    fn the_default_is_the_published_round_trip() {
        let model: CostModel = "default".parse().unwrap();
        assert_eq!((model.round_trip().as_nanos(), model.store_bypass_mitigation), (6622, true));
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let json = serde_json::to_string_pretty(&CostModel::published()).unwrap();
        let windows = format!("\u{feff}{}\r\n", json.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in [json.into_bytes(), windows.into_bytes(), utf16] {
            fs::write(&file, bytes).unwrap();
            assert_eq!(
                file.path().to_str().unwrap().parse::<CostModel>().unwrap(),
                CostModel::published()
            );
        }
    }

    #[test]
    fn a_wrong_field_is_named() {
        for (fields, named) in [
            (r#""round_trip_us": 6"#, "round_trip_us"),
            (r#""round_trip_ns": -1"#, "round_trip_ns"),
            (r#""round_trip_ns": 1e300"#, "round_trip_ns"),
            (r#""round_trip_ns": 1, "format": 2"#, "format 2"),
        ] {
            let json = format!(r#"{{"name": "x", "store_bypass_mitigation": true, {fields}}}"#);
            assert!(json.parse::<CostModel>().unwrap_err().to_string().contains(named), "{json}");
        }
    }
}
