//! `samovar bench boundary`.

mod arguments;
mod cases;
mod files;
mod import;
mod legacy;
mod published;
mod sealing;

use std::rc::Rc;
use std::time::Duration;

use clap::Args;
use samovar_abi::Host;
use samovar_boundary_driver::Driver;
use samovar_command::{Output, Result};
use samovar_host::Payloads;
use samovar_lab::import::Importer;
use samovar_lab::results::Published;
use samovar_lab::{Case, Request, Results, Runner, Suite};
use samovar_meter::Meter;

use arguments::{Arguments, subject};
use cases::Planner;
use files::Files;

pub use import::IMPORTERS;

const SUITE: &str = "boundary";

/// What it costs to cross an enclave's boundary, and to defend it.
struct Boundary;

/// The suite of `samovar bench boundary`.
pub fn suite(_: Payloads) -> Box<dyn Suite> {
    Box::new(Boundary)
}

impl Suite for Boundary {
    fn name(&self) -> &'static str {
        SUITE
    }

    fn about(&self) -> &'static str {
        "The cost of crossing an enclave's boundary, and of mitigations against side channels"
    }

    fn terms(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("ecall", "one very short call into the enclave"),
            ("pure_ocall", "one very short call out of the enclave"),
            ("pingpong", "a call in that makes a call out"),
            ("untrusted_file", "a call that reads a small file through the host"),
            ("sealed_file", "a call that reads and decrypts a small file"),
            ("crypto", "a call that hashes a buffer and derives a key"),
            ("switchless", "a call through shared memory to a thread that stays inside"),
            ("round_trip", "entering and leaving with no modelled time"),
            ("payload", "a call that copies a buffer in and out"),
            ("random_access", "reading memory at random places"),
            ("store_bypass", "a loop that stores and then loads"),
        ]
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        Arguments::augment_args(command)
    }

    fn importers(&self) -> &'static [Importer] {
        IMPORTERS
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let arguments = request.arguments::<Arguments>()?;
        if arguments.setup && !request.matches.get_flag("list") {
            sealing::setup(request.launcher, &subject(request)?, arguments.file.as_deref())?;
            return Ok(Vec::new());
        }
        let planner = Planner::new(request, &arguments);
        let mut cases = planner.matrix(&Rc::new(Files::new(arguments.file.as_deref())?));
        if !arguments.chooses_cells() {
            cases.extend(planner.further_cases());
        }
        Ok(cases)
    }

    /// Nothing is calibrated, but the run is now sure to start.
    fn calibrate(&self, request: &Request<'_>, _: &Runner<'_>) -> Result<Option<Vec<Case>>> {
        legacy::check_output(&request.arguments()?).map(|()| None)
    }

    fn host(&self, payload: &str, injected: fn() -> Duration) -> Option<Box<dyn Host>> {
        let is_ours = matches!(payload, "boundary" | "boundary-lvi");
        is_ours.then(|| Box::new(Meter::new(Driver::default(), injected)) as _)
    }

    fn published(&self) -> Vec<Published> {
        published::tables()
    }

    fn finish(&self, request: &Request<'_>, results: &Results, output: &Output) -> Result<()> {
        legacy::write(request, results, output)
    }
}
