//! Another project's sort, in a program that the user has built.

use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;

use samovar_command::{Error, text};
use samovar_lab::{Metric, Sample, Variant};
use samovar_oblivious_core::RECORD_SIZE;

#[derive(Clone)]
pub(crate) struct Outsider {
    name: String,
    program: PathBuf,
}

impl FromStr for Outsider {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').filter(|it| !it.0.is_empty());
        let (name, program) = parts.ok_or("give NAME=PROGRAM, such as oblsort=./sort")?;
        let program = std::fs::canonicalize(program)
            .map_err(|it| format!("cannot find the program: {it}"))?;
        Ok(Self { name: name.into(), program })
    }
}

impl Outsider {
    pub fn variant(&self, records: u64) -> Variant {
        let program = self.program.clone();
        let variant = Variant::from_fn(&self.name, move |runner| {
            let mut command = Command::new(&program);
            command.args([records.to_string(), RECORD_SIZE.to_string()]);
            let output = String::from_utf8_lossy(&runner.run(command)?.stdout).into_owned();
            let last = output.split_whitespace().last().unwrap_or_default();
            let seconds = last.parse().ok().filter(|it: &f64| it.is_normal() && *it > 0.0);
            let seconds = seconds.ok_or_else(|| {
                Error::failed(format!(
                    "its output ends in {:?}; make it print the seconds of one sort last",
                    text::one_line(last)
                ))
            })?;
            Ok(Sample::new().with(Metric::seconds(), seconds))
        });
        variant.note("another project's sort, which times and checks itself, on plain Linux")
    }
}
