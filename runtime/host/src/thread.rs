//! A host thread's life: enter, serve the usercall, enter again.

use std::io::{self, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;

use samovar_abi::usercall::Usercall;

use crate::cost::Padding;
use crate::crash::{Autopsy, PanicBuffer};
use crate::enclave::Running;
use crate::observe::excerpts::Stepper;
use crate::observe::{Recorder, StackSampler, Watch};
use crate::sim::{Probe, sampled};
use crate::usercalls::{Server, Violation};
use crate::{Error, Gate, Outcome, Registers, os};

/// Starts the host thread that serves the image's thread number `index` from now on.
pub(crate) fn start(enclave: &Arc<Running>, index: usize, arguments: Registers) -> io::Result<()> {
    let enclave = Arc::clone(enclave);
    let body = move || {
        // A host function that panics must end the run, not leave it waiting.
        let ending = panic::catch_unwind(AssertUnwindSafe(|| serve(&enclave, index, arguments)));
        let panicked = |_| Ok(Outcome::Failure(Autopsy::new(&enclave, index).host_panic()));
        enclave.ledger.queued();
        enclave.ending.report(ending.unwrap_or_else(panicked));
    };
    thread::Builder::new().name(format!("enclave-{index}")).spawn(body).map(drop)
}

/// The `launch_thread` usercall.
pub(crate) fn launch(enclave: &Arc<Running>, caller: Option<usize>) -> io::Result<()> {
    let Some(claim) = enclave.threads.claim(caller, |index| enclave.events[index].clear()) else {
        enclave.out_of_threads.call_once(|| {
            crate::warn(format_args!(
                "the enclave cannot start another thread: all its TCSs are in use (threads = {}); \
                 raise `threads` in [package.metadata.fortanix-sgx], or --threads",
                enclave.events.len()
            ));
        });
        return Err(ErrorKind::WouldBlock.into());
    };
    if claim.needs_host_thread {
        start(enclave, claim.thread, [0; 5])
            .inspect_err(|_| enclave.threads.abandon(claim.thread))?;
    }
    Ok(())
}

/// Returns when the whole enclave ends.
fn serve(enclave: &Arc<Running>, index: usize, registers: Registers) -> Result<Outcome, Error> {
    os::block_asynchronous_signals();
    if enclave.cost_model.store_bypass_mitigation {
        // `CostModel::shortfall` is how users hear of a failure.
        let _ = os::disable_store_bypass();
    }
    let padding = *enclave.padding.get_or_init(|| Padding::calibrate(&enclave.cost_model));
    let mut gate = enclave.platform.gate(index)?;
    let is_profiled = enclave.ledger.watch == Watch::Profile && enclave.platform.is_transparent();
    let sampler = is_profiled.then(|| StackSampler::new(enclave, index));
    let stepper = Stepper::new(enclave).filter(|_| !is_profiled);
    let mut work = || run(enclave, index, &mut *gate, registers, padding, stepper.as_ref());
    let probe: &dyn Probe = match (&sampler, &stepper) {
        (Some(sampler), _) => sampler,
        (_, Some(stepper)) => stepper,
        _ => return work(),
    };
    sampled(probe, work).map_err(Error::os("start a timer for sampling"))?
}

fn run(
    enclave: &Arc<Running>,
    index: usize,
    gate: &mut dyn Gate,
    mut registers: Registers,
    padding: Option<Padding>,
    stepper: Option<&Stepper>,
) -> Result<Outcome, Error> {
    let mut server = Server { enclave, thread: Some(index), functions: (enclave.functions)() };
    let mut panics = PanicBuffer::new(enclave, index).map_err(Error::os("allocate user memory"))?;
    let autopsy = Autopsy::new(enclave, index);
    let whereabouts = enclave.ending.register(index);
    let refuse = |usercall: &str, violation| {
        whereabouts.left(true);
        autopsy.violation(usercall, violation)
    };
    let mut recorder = Recorder::new(enclave, index);

    enclave.ledger.start();
    let crash = loop {
        enclave.queues.get().inspect(|queues| queues.entering());
        whereabouts.entering();
        let exit = gate.enter(registers, &mut panics);
        whereabouts.left(match exit {
            Ok([number, failed, ..]) => number == Usercall::Exit as u64 && failed != 0,
            Err(_) => true,
        });
        panics.relay();
        let [number, arguments @ ..] = match exit {
            Ok(exit) => exit,
            Err(fault) => break autopsy.fault(fault),
        };
        let usercall = Usercall::from_number(number);
        recorder.iter_mut().for_each(|recorder| recorder.left(usercall, arguments));
        stepper.iter().for_each(|stepper| stepper.left(usercall, arguments));
        enclave.ledger.note_exit(index, padding.map(Padding::inject));
        enclave.queues.get().inspect(|queues| queues.take_calls(enclave));
        registers = match usercall {
            Some(Usercall::Exit) if arguments[0] == 0 => return Ok(Outcome::Success),
            Some(Usercall::Exit) => break autopsy.failure(panics.last_message()),
            Some(call) => match server.serve(call, arguments) {
                Ok(results) => {
                    recorder.iter().for_each(|recorder| recorder.served(arguments, results));
                    [0, results.0, results.1, 0, 0]
                }
                Err(violation) => break refuse(call.name(), violation),
            },
            None if number != 0 => {
                break refuse(&format!("{number:#x}"), Violation::Unknown);
            }
            None if index == 0 => break autopsy.main_returned(),
            None => {
                enclave.threads.idle(index);
                [0; 5]
            }
        };
    };
    Ok(Outcome::Failure(crash))
}
