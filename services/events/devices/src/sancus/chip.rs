//! Runs the emulator in step with this machine's clock, so that its cycles take their time.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use samovar_events_protocol::device::Kind;
use samovar_events_protocol::manage::Probe;
use samovar_sancus::{Fault, HERTZ, Machine, Mark};

use crate::device::{Emulator, Listener, clock, probe};
use crate::line::Reader;
use crate::queue::{Closed, Queue};
use crate::{Error, Options, Sender};

const CYCLE: u64 = 1_000_000_000 / HERTZ;

/// While the processor is awake, it catches up this often, and by at most this many cycles.
const STEP: Duration = Duration::from_micros(100);
const SLICE: u64 = HERTZ / 100;

/// The next message goes on the line once the board has fewer bytes than this left to read.
const BACKLOG: usize = 32;

type Probes = Arc<Mutex<Option<Vec<Probe>>>>;

pub(crate) struct Chip(Probes);

impl Chip {
    pub fn start(options: &Options, sender: Sender, mut listener: Listener) -> Result<Self, Error> {
        let (firmware, key, probes) =
            (super::firmware()?, super::key(&options.node_key), Probes::default());
        let chip = Self(probes.clone());
        std::thread::Builder::new().spawn(move || {
            loop {
                let mut machine = Machine::new(&key, random);
                machine.program(0, &firmware);
                machine.start();
                let Ok(fault) = run(&mut machine, &sender.queue, &probes, &mut listener) else {
                    break;
                };
                listener.lose_all(&format!("its board has been reset, as {fault}"));
            }
        })?;
        Ok(chip)
    }
}

impl Emulator for Chip {
    fn probe(&mut self, on: bool) -> Vec<Probe> {
        let mut probes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *probes, on.then(Vec::new)).unwrap_or_default()
    }
}

fn random() -> [u8; 2] {
    let mut bytes = [0; 2];
    graviola::random::fill(&mut bytes).expect("the system has random numbers");
    bytes
}

fn run(
    machine: &mut Machine,
    queue: &Queue,
    probes: &Probes,
    listener: &mut Listener,
) -> Result<Fault, Closed> {
    let (started, mut reader, mut next) =
        (Instant::now(), Reader::default(), None::<crate::Message>);
    let now = || u64::try_from(started.elapsed().as_nanos()).unwrap_or(u64::MAX) / CYCLE;
    loop {
        let awake_from = machine.wakes_at().unwrap_or(0).max(machine.cycles());
        if let Err(fault) = machine.run_until(now().min(awake_from + SLICE)) {
            return Ok(fault);
        }
        let cycle = machine.cycles();
        if let Some(message) = next {
            machine.serial().send(cycle, &message.kind.message(message.slot, &message.bytes));
        }
        let marks = machine.take_marks();
        if let Some(probes) = &mut *probes.lock().unwrap_or_else(PoisonError::into_inner) {
            let epoch = clock().saturating_sub(now() * CYCLE);
            let taken =
                marks.iter().filter_map(|&Mark { cycle, words: [connection, counter, point] }| {
                    probe(point.into(), connection, counter.into(), epoch + cycle * CYCLE)
                });
            probes.extend(taken.take(Probe::MOST - probes.len()));
        }
        let said = reader.read(&machine.serial().receive(cycle));
        said.into_iter().filter(|it| it.kind != Kind::Ready).for_each(&mut listener.0);

        let until = |cycle: u64| Duration::from_nanos(cycle.saturating_sub(now()) * CYCLE);
        let busy = machine.wakes_at().map_or(STEP, until);
        let patience = machine.serial().next_output().map_or(busy, |at| until(at).min(busy));
        next = queue.pop(machine.serial().unread() < BACKLOG, patience)?;
    }
}
