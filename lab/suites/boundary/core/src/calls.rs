//! The cases that only cross the boundary. Each call's argument is the last one's result, so a
//! call that was skipped or answered wrongly spoils the check.

use samovar_enclave::Host;
use samovar_enclave::timing::{Failure, Workload};

use crate::Mitigations;
use crate::protocol::{INCREMENT, NEXT_REQUEST, WORK, WORK_ADDS, work};

/// `pure_ocall` has one barrier for this many calls.
const OCALLS_PER_BARRIER: u64 = 100;

/// The body of an ECALL.
pub(crate) trait Handler {
    /// Does the work. The host expects `request` plus [`WORK_ADDS`].
    fn handle(&mut self, host: &mut dyn Host, request: u64) -> Result<u64, Failure>;
}

/// Serves the host's requests: one round trip for each, besides any that the handler makes.
pub(crate) struct Served<H> {
    handler: H,
    answer: u64,
}

impl<H> Served<H> {
    pub(crate) fn new(handler: H) -> Self {
        Self { handler, answer: 0 }
    }
}

impl<H: Handler> Workload for Served<H> {
    fn run(&mut self, host: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        for _ in 0..iterations {
            let request = host.call(NEXT_REQUEST, self.answer)?;
            self.answer = self.handler.handle(host, request)?;
        }
        Ok(())
    }

    /// The host checks an answer when it is asked for the next request.
    fn check(&mut self, host: &mut dyn Host) -> Result<(), Failure> {
        self.run(host, 1)
    }
}

/// The enclave does the work.
pub(crate) struct Ecall(pub(crate) Mitigations);

impl Handler for Ecall {
    fn handle(&mut self, _: &mut dyn Host, request: u64) -> Result<u64, Failure> {
        self.0.stop_speculation();
        let answer = work(request);
        self.0.order_memory();
        Ok(answer)
    }
}

/// The enclave has the host do the work.
pub(crate) struct PingPong(pub(crate) Mitigations);

impl Handler for PingPong {
    fn handle(&mut self, host: &mut dyn Host, request: u64) -> Result<u64, Failure> {
        self.0.stop_speculation();
        Ok(host.call(WORK, request)?)
    }
}

/// The value that is handed from call to call, when each adds `ADDS`.
#[derive(Default)]
pub(crate) struct Chain<const ADDS: u64> {
    value: u64,
    calls: u64,
}

impl<const ADDS: u64> Chain<ADDS> {
    /// Makes `calls` more calls. Each is given its index and the value so far.
    pub(crate) fn extend(
        &mut self,
        calls: u64,
        mut call: impl FnMut(u64, u64) -> Result<u64, samovar_enclave::HostError>,
    ) -> Result<(), Failure> {
        self.value = (0..calls).try_fold(self.value, |value, index| call(index, value))?;
        self.calls += calls;
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<(), Failure> {
        let right = self.value == self.calls.wrapping_mul(ADDS);
        if right { Ok(()) } else { Err("the host's answers do not add up".into()) }
    }
}

/// The host works for the enclave: one round trip.
pub(crate) struct Ocall(Chain<WORK_ADDS>, Mitigations);

impl Ocall {
    pub(crate) fn new(mitigations: Mitigations) -> Self {
        Self(Chain::default(), mitigations)
    }
}

impl Workload for Ocall {
    fn run(&mut self, host: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        self.0.extend(iterations, |index, value| {
            if index.is_multiple_of(OCALLS_PER_BARRIER) {
                self.1.stop_speculation();
            }
            host.call(WORK, value)
        })
    }

    fn check(&mut self, _: &mut dyn Host) -> Result<(), Failure> {
        self.0.check()
    }
}

/// One round trip with no work on either side.
#[derive(Default)]
pub(crate) struct Empty(Chain<1>);

impl Workload for Empty {
    fn run(&mut self, host: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        self.0.extend(iterations, |_, value| host.call(INCREMENT, value))
    }

    fn check(&mut self, _: &mut dyn Host) -> Result<(), Failure> {
        self.0.check()
    }
}
