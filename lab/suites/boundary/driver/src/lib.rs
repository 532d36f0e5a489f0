//! The untrusted half of the `boundary` benchmark. It is linked into the native payload and into
//! the process that hosts the enclave, so it stays apart from the lab.

mod worker;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;

use samovar_abi::{Function, Host, HostError, Shared};
use samovar_boundary_core::protocol::{
    ECHO, INCREMENT, NEXT_REQUEST, READ_FILE, START_WORKER, WORK, WORK_ADDS, YIELD, work,
};
use samovar_boundary_core::switchless::Mailbox;

use worker::Worker;

/// Serves the benchmark's host functions.
#[derive(Debug, Default)]
pub struct Driver {
    expected_answer: u64,
    worker: Option<Worker>,
}

impl Host for Driver {
    #[inline]
    fn call(&mut self, function: Function, argument: u64) -> Result<u64, HostError> {
        match function {
            NEXT_REQUEST if argument == self.expected_answer => {
                let request = argument.wrapping_add(1);
                self.expected_answer = request.wrapping_add(WORK_ADDS);
                Ok(request)
            }
            NEXT_REQUEST => Err(HostError::Failed),
            WORK => Ok(work(argument)),
            INCREMENT => Ok(increment(argument)),
            YIELD => {
                std::thread::yield_now();
                Ok(0)
            }
            _ => Err(HostError::Unknown),
        }
    }

    fn exchange(
        &mut self,
        function: Function,
        request: &[u8],
        reply: &mut [u8],
    ) -> Result<usize, HostError> {
        match function {
            READ_FILE => read_start(OsStr::from_bytes(request), reply).or(Err(HostError::Failed)),
            ECHO => {
                let room = reply.get_mut(..request.len()).ok_or(HostError::ReplyTooLong)?;
                room.copy_from_slice(request);
                Ok(request.len())
            }
            _ => Err(HostError::Unknown),
        }
    }

    fn share(&mut self, function: Function, words: usize) -> Result<Shared, HostError> {
        match (function, words) {
            (START_WORKER, Mailbox::WORDS) => {
                Ok(self.worker.insert(Worker::start(increment)?).words)
            }
            _ => Err(HostError::Unknown),
        }
    }
}

fn increment(value: u64) -> u64 {
    value.wrapping_add(1)
}

/// One `read`, as a regular file gives all that it has at once.
fn read_start(path: &OsStr, buffer: &mut [u8]) -> io::Result<usize> {
    File::open(path)?.read(buffer)
}
