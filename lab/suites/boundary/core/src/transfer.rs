//! `payload`: one round trip that carries bytes out and back.

use samovar_enclave::Host;
use samovar_enclave::timing::{Failure, Workload};

use crate::protocol::ECHO;

pub(crate) struct Transfer {
    request: Vec<u8>,
    reply: Vec<u8>,
}

impl Transfer {
    pub(crate) fn new(bytes: usize) -> Result<Self, Failure> {
        if bytes == 0 {
            return Err("a payload has at least one byte".into());
        }
        Ok(Self { request: (1..=251).cycle().take(bytes).collect(), reply: vec![0; bytes] })
    }
}

impl Workload for Transfer {
    fn prepare(&mut self) {
        self.reply.fill(0);
    }

    /// The first byte counts the calls, so that an old reply does not pass for a new one.
    fn run(&mut self, host: &mut dyn Host, iterations: u64) -> Result<(), Failure> {
        for _ in 0..iterations {
            self.request[0] = self.request[0].wrapping_add(1);
            let len = host.exchange(ECHO, &self.request, &mut self.reply)?;
            if (len, self.reply[0]) != (self.request.len(), self.request[0]) {
                return Err("the host's echo is short or stale".into());
            }
        }
        Ok(())
    }

    fn check(&mut self, _: &mut dyn Host) -> Result<(), Failure> {
        if self.reply == self.request { Ok(()) } else { Err("the host's echo is wrong".into()) }
    }
}
