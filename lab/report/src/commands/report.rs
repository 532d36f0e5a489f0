//! `samovar report`.

use std::path::PathBuf;

use samovar_command::{Output, Result};

use super::options::invocation;
use crate::import::Importer;
use crate::{export, import};

/// Draw a report from result files
#[derive(Clone, Debug, clap::Args)]
pub struct ReportArgs {
    /// Result files or their folders, from Samovar or from the original benchmarks
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The folder for the report [default: samovar-results/<date-time>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The original benchmarks' files are of one run on one machine, so compare across them
    #[arg(long)]
    pub one_run: bool,
}

impl ReportArgs {
    /// Reads every file, and only then writes the report and the exports.
    pub fn run(&self, importers: &[Importer]) -> Result<()> {
        let read = if self.one_run { import::read_as_one_run } else { import::read_all };
        let mut results = read(&self.files, importers)?;
        let output = Output::create(self.out.as_deref())?;
        if !results.settings.contains_key("command") {
            results.settings.extend(invocation(&output));
        }
        export::publish(&results, &output)
    }
}
