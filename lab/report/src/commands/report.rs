//! `samovar report`.

use std::path::PathBuf;

use samovar_command::{Output, Result};

use super::options::command_line;
use crate::import::Importer;
use crate::{export, import};

/// Draw a report from result files
#[derive(Clone, Debug, clap::Args)]
pub struct ReportArgs {
    /// Samovar's results.json or its folder, or files of the original benchmarks
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The folder for the report [default: samovar-results/<date-time>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

impl ReportArgs {
    /// Reads every file, and only then writes the report and the exports.
    pub fn run(&self, importers: &[Importer]) -> Result<()> {
        let mut results = import::read_all(&self.files, importers)?;
        results.settings.entry("command".into()).or_insert_with(|| command_line().into());
        export::publish(&results, &Output::create(self.out.as_deref())?)
    }
}
