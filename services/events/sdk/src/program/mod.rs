//! A module as a whole program, on the interface of all services.

mod attestation;
mod keeper;
mod shell;

use std::process::ExitCode;

use samovar_events_protocol::manage::Phase;
use samovar_events_protocol::node::Placement;
use samovar_events_protocol::{Endpoint, Names, Stamp, decode};
use samovar_service::{Event, Failure, Outbox, Runtime, Service};

use crate::{Application, Module, Outputs};
use shell::Shell;

/// Returns the stamp that the deployer wrote into this program, which is part of its measurement.
pub fn stamp() -> Result<Stamp<'static>, Failure> {
    Ok(crate::stamp::read().ok_or("this is a module; start it with `samovar events deploy`")?)
}

/// Returns where this program runs, according to its node. Nothing vouches for the answer.
pub fn placement(runtime: &Runtime) -> Result<Placement, Failure> {
    Ok(decode(runtime.input()).ok_or("the node did not say where it is")?.0)
}

/// A module with sockets of its own, such as a web server. It must not use `Kind(0)` or timer 0,
/// which are taken.
pub trait Hosted {
    /// Returns the module.
    fn application(&self) -> &dyn Application;
    /// Returns the module mutably.
    fn application_mut(&mut self) -> &mut dyn Application;
    /// Handles an event that is not meant for the connection to the node. The module may change its
    /// state only if it is given `outputs`.
    fn on(&mut self, _event: Event<'_>, _out: &mut Outbox, _outputs: Option<&mut Outputs>) {}
    /// Runs after everything that may have run the module. It may listen on a port only in
    /// [`Phase::Running`].
    fn flush(&mut self, _phase: Phase, _out: &mut Outbox) {}
}

/// A wrapper that makes a module with no sockets of its own [`Hosted`].
#[derive(Default)]
pub struct Plain<M>(M);

impl<M: Module> Hosted for Plain<M> {
    fn application(&self) -> &dyn Application {
        &self.0
    }

    fn application_mut(&mut self) -> &mut dyn Application {
        &mut self.0
    }
}

impl Application for dyn Hosted {
    fn names(&self) -> Names {
        self.application().names()
    }

    fn is_exclusive(&self, endpoint: Endpoint) -> bool {
        self.application().is_exclusive(endpoint)
    }

    fn run(&mut self, endpoint: Endpoint, bytes: &[u8], out: &mut Outputs) -> Vec<u8> {
        self.application_mut().run(endpoint, bytes, out)
    }

    fn save(&self) -> Vec<u8> {
        self.application().save()
    }

    fn take_over(&mut self, state: &[u8]) -> Option<()> {
        self.application_mut().take_over(state)
    }
}

/// Returns the service that runs `module`, for a program that adds adapters of its own.
pub fn serve(runtime: &Runtime, module: Box<dyn Hosted>) -> Result<impl Service + use<>, Failure> {
    std::panic::set_hook(Box::new(report_panic));
    Shell::service(runtime, stamp()?, module)
}

/// The host reads what this prints. A panic's message may hold a secret, and its place may show
/// which way a secret has led, so a release build tells neither.
fn report_panic(panic: &std::panic::PanicHookInfo) {
    match panic.location().filter(|_| cfg!(debug_assertions)) {
        Some(place) => eprintln!("panicked at {place}: {}", panic.payload_as_str().unwrap_or("")),
        None => eprintln!("samovar: it panicked; `--mode debug` makes it say where and why"),
    }
}

/// Runs module `M` as a whole program. The macro [`program!`](crate::program!) calls this function.
pub fn main<M: Module>() -> ExitCode {
    if cfg!(feature = "legacy") {
        return crate::legacy::main(|_| Some(Box::new(M::default())));
    }
    samovar_service::run(samovar_service::hosts!(), |runtime| {
        let service = serve(&runtime, Box::new(Plain::<M>::default()))?;
        runtime.serve_one(service)
    })
}
