//! Reads results and shows them: the exports, the HTML report, and the commands `compare` and
//! `report`.
//!
//! It knows no suite. Other tools' files are read by the [`import::Importer`]s that it is given.

mod commands;
pub mod export;
mod html;
pub mod import;
mod summary;

pub use commands::{CompareArgs, ReportArgs, hold_results, options};
pub use export::with_transfer;
pub use html::sweep_plots;
