//! Each case against a host that counts its calls and answers one of them wrongly.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use samovar_abi::timing::{BEGIN, END};
use samovar_abi::{Function, Host, HostError, Shared};
use samovar_boundary_core::checksum;
use samovar_boundary_core::protocol::{FILE_BYTES, START_WORKER, YIELD};
use samovar_boundary_core::switchless::Mailbox;
use samovar_boundary_driver::Driver;

/// Asks for one batch of 10.
#[derive(Default)]
struct Watcher {
    driver: Driver,
    begun: bool,
    calls: u64,
    calls_in_batch: u64,
    spoil: Option<u64>,
    mailbox: Option<Mailbox>,
}

impl Watcher {
    /// Counts a call, and returns what to add to its answer.
    fn error(&mut self) -> u8 {
        self.calls += 1;
        (self.spoil == Some(self.calls)).into()
    }
}

impl Host for Watcher {
    fn call(&mut self, function: Function, argument: u64) -> Result<u64, HostError> {
        match function {
            BEGIN => Ok(if std::mem::replace(&mut self.begun, true) { 0 } else { 10 }),
            END => {
                self.calls_in_batch = self.calls;
                Ok(0)
            }
            // It stands in for a worker that runs only when the caller gives way.
            YIELD => {
                let error = u64::from(self.error());
                assert!(self.mailbox.unwrap().serve(|value| value + 1 + error));
                Ok(0)
            }
            _ => Ok(self.driver.call(function, argument)? + u64::from(self.error())),
        }
    }

    fn exchange(&mut self, to: Function, ask: &[u8], reply: &mut [u8]) -> Result<usize, HostError> {
        let len = self.driver.exchange(to, ask, reply)?;
        reply[0] ^= self.error();
        Ok(len)
    }

    fn share(&mut self, _: Function, words: usize) -> Result<Shared, HostError> {
        let shared: Shared = (0..words).map(|_| AtomicU64::new(0)).collect::<Vec<_>>().leak();
        self.mailbox = Some(Mailbox::new(shared)?);
        Ok(shared)
    }
}

fn run(host: &mut dyn Host, args: &[&str]) -> Result<(), String> {
    let args: Vec<_> = args.iter().map(ToString::to_string).collect();
    samovar_boundary_core::main(host, &args).map_err(|failure| failure.to_string())
}

#[test]
fn each_case_calls_as_often_as_it_says_and_notices_any_wrong_answer() {
    let (file, content) = (tempfile::NamedTempFile::new().unwrap(), [7; 3 * FILE_BYTES]);
    std::fs::write(&file, content).unwrap();
    let (path, sum) = (file.path().to_str().unwrap(), checksum(&content[..FILE_BYTES]).to_string());
    let cases: [(&[&str], u64); 8] = [
        (&["ecall"], 10),
        (&["pure_ocall", "all"], 10),
        (&["pingpong", "all"], 20),
        (&["untrusted_file", "all", path, &sum], 20),
        (&["crypto", "all"], 10),
        (&["round_trip"], 10),
        (&["switchless"], 10),
        (&["payload", "100"], 10),
    ];
    for (args, calls) in cases {
        let mut honest = Watcher::default();
        run(&mut honest, args).unwrap();
        assert_eq!(honest.calls_in_batch, calls, "{args:?}");
        for call in 1..=calls {
            let mut liar = Watcher { spoil: Some(call), ..Watcher::default() };
            assert!(run(&mut liar, args).is_err(), "{args:?} {call}");
        }
    }
}

#[test]
fn a_missing_or_short_file_is_a_failure_and_not_a_fast_success() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [0; FILE_BYTES - 1]).unwrap();
    let path = file.path().to_str().unwrap().to_owned();
    let failure = || run(&mut Watcher::default(), &["untrusted_file", "none", &path, "0"]);
    assert!(failure().unwrap_err().contains("does not hold"));
    drop(file);
    assert!(failure().unwrap_err().contains("cannot read"));
}

#[test]
fn the_worker_answers_without_a_call() {
    let mut driver = Driver::default();
    let [turn, value] = driver.share(START_WORKER, Mailbox::WORDS).unwrap() else { panic!() };
    value.store(41, Relaxed);
    turn.store(1, Release);
    while turn.load(Acquire) != 2 {
        std::thread::yield_now();
    }
    assert_eq!(value.load(Relaxed), 42);
}
