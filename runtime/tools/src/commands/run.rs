//! `samovar run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use samovar_command::input::in_file;
use samovar_command::{Error, Result};
use samovar_host::observe::Watch;
use samovar_host::{Enclave, Outcome};

use super::image_options::{ImageOptions, check_fits};
use super::provision_options::ProvisionOptions;
use samovar_options::Where;

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    image: ImageOptions,
    #[command(flatten)]
    place: Where,
    #[command(flatten)]
    provisions: ProvisionOptions,
    /// Run an ELF as a production image, whose panics print nothing
    #[arg(long)]
    no_debug: bool,
    /// For `bench crate`: write the run's time to this file, also when a signal ends it
    #[arg(long, hide = true)]
    timing: Option<PathBuf>,
    /// The program's arguments
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl RunArgs {
    pub fn run(self) -> Result<()> {
        let (image, _) = self.image.open(|settings| {
            settings.debug &= !self.no_debug;
            check_fits(settings, self.place.on)
        })?;
        let enclave = self.place.load(image)?.with_provisions(self.provisions.provisions());
        let Some(timing) = &self.timing else {
            return to_the_end(enclave, &self.image.path, self.args);
        };
        let seen = enclave
            .observe(&with_name(&self.image.path, self.args), Watch::Time)
            .map_err(Error::failed)?;
        let times = format!(
            "seconds {}\0processor_seconds {}\0injected_seconds {}\0queued_seconds {}\0",
            seen.elapsed.as_secs_f64(),
            seen.processor_time.as_secs_f64(),
            seen.injected.as_secs_f64(),
            seen.queued.as_secs_f64()
        );
        fs::write(timing, times).map_err(in_file(timing))?;
        seen.outcome.map_or(Ok(()), to_result)
    }
}

/// Runs a loaded enclave. Its failure is the command's.
pub fn to_the_end(enclave: Enclave, program: &Path, args: Vec<OsString>) -> Result<()> {
    to_result(enclave.run(&with_name(program, args)).map_err(Error::failed)?)
}

pub fn to_result(outcome: Outcome) -> Result<()> {
    match outcome {
        Outcome::Success => Ok(()),
        Outcome::Failure(crash) => Err(Error::failed(crash)),
    }
}

/// A program's first argument is its own name.
pub fn with_name(program: &Path, args: Vec<OsString>) -> Vec<OsString> {
    iter::once(program.into()).chain(args).collect()
}
