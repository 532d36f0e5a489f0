//! Any number of real clients, each with its own account and keys, on two sockets for each server or for
//! each client.
//!
//! Uploads are sealed before the clock starts, and mailboxes opened after it stops. Bodies are
//! pseudo-random bytes, as ciphertext is; and tokens pass from friend to friend within this process.

mod crowd;
mod port;

use std::thread;
use std::time::{Duration, Instant};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use samovar_command::{Error, Result};
use samovar_messaging_protocol::Manifest;
use samovar_messaging_protocol::routing::{Backlog, Shape};

use super::Experiment;
use crowd::Crowd;
use port::Port;

const THREADS: usize = 8;

pub(super) struct Simulator<'a> {
    manifest: &'a Manifest,
    shape: Shape,
    crowd: Crowd,
    ports: Vec<Port>,
    /// The epoch that is open.
    epoch: u64,
    first_measured: u64,
}

fn failed(cause: impl Into<samovar_command::Cause>) -> Error {
    Error::failed(cause)
}

/// Does the same for each item, on a few threads.
fn in_parallel<I: IntoIterator<Item: Send>, T: Send>(
    items: I,
    work: impl Fn(I::Item) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let items = Vec::from_iter(items);
    let (each, mut items) = (items.len().div_ceil(THREADS), items.into_iter());
    thread::scope(|scope| {
        let shares = (0..THREADS)
            .map(|_| Vec::from_iter(items.by_ref().take(each)))
            .filter(|it| !it.is_empty());
        let threads: Vec<_> = shares
            .map(|it| scope.spawn(|| it.into_iter().map(&work).collect::<Result<Vec<_>>>()))
            .collect();
        let done = threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|_| Err(failed("a client broke"))));
        Ok(done.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    })
}

/// Each client takes two of this process's descriptors.
fn make_room_for_sockets(clients: u32) -> Result<()> {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).map_err(failed)?;
    let needed = 2 * u64::from(clients) + 200;
    if needed > most {
        return Err(Error::usage(format!(
            "it needs {needed} descriptors and may have {most}; raise `ulimit -Hn`, or lower --clients"
        )));
    }
    setrlimit(Resource::RLIMIT_NOFILE, most, most).map_err(failed)
}

impl<'a> Simulator<'a> {
    /// Registers everyone, and has each grant its slot in an epoch that is not measured.
    pub fn set_up(manifest: &'a Manifest, experiment: Experiment, seed: u64) -> Result<Self> {
        let shape = manifest.shape().map_err(Error::usage)?;
        if experiment.relayed {
            make_room_for_sockets(experiment.clients)?;
        }
        let crowd = Crowd::register(manifest, &shape, experiment, seed)?;
        let at = |server| Vec::from_iter((0..).map_while(|index| shape.user(server, index)));
        let all: Vec<_> = (0..shape.servers()).map(at).collect();
        let groups =
            all.iter().flat_map(|it| it.chunks(if experiment.relayed { 1 } else { usize::MAX }));
        let ports = in_parallel(groups, |members| Port::open(manifest, &shape, members, &crowd))?;
        let mut simulator = Self { manifest, shape, crowd, ports, epoch: 0, first_measured: 0 };
        simulator.await_uploads()?;
        // Each epoch closes at the same number of uploads.
        let (all, online) = (experiment.clients as usize, experiment.online as usize);
        for group in [all - online..all, 0..online].into_iter().skip((all == online).into()) {
            simulator.follow(group, simulator.epoch)?;
            simulator.seal()?;
            simulator.exchange()?;
            let replies = in_parallel(&mut simulator.ports, |port| {
                port.tokens(&simulator.shape, &simulator.crowd)
            })?;
            simulator.crowd.hand_out(replies.into_iter().flatten());
        }
        simulator.crowd.start_sending();
        simulator.first_measured = simulator.epoch;
        Ok(simulator)
    }

    /// Puts those at these places in the crowd online, and all others offline.
    fn follow(&mut self, places: std::ops::Range<usize>, since: u64) -> Result<()> {
        let Self { manifest, crowd, ports, .. } = self;
        in_parallel(ports, |port| port.follow(manifest, crowd, places.clone(), since)).map(drop)
    }

    fn await_uploads(&mut self) -> Result<()> {
        let epochs = self.ports.iter_mut().map(Port::await_open).collect::<Result<Vec<_>>>()?;
        let is_next =
            |epoch: &u64| *epoch == epochs[0] && (self.epoch == 0 || *epoch == self.epoch + 1);
        if !epochs.iter().all(is_next) {
            return Err(failed("an epoch was aborted"));
        }
        self.epoch = epochs[0];
        Ok(())
    }

    pub fn seal(&mut self) -> Result<()> {
        in_parallel(&mut self.ports, |port| port.seal(&self.shape, &self.crowd, self.epoch))
            .map(drop)
    }

    /// Runs the epoch until the next is open. Returns the time from the first upload to the last
    /// mailbox, and from then to the next epoch.
    pub fn exchange(&mut self) -> Result<(Duration, Duration)> {
        let started = Instant::now();
        in_parallel(&mut self.ports, |port| port.upload())?;
        let ends = in_parallel(&mut self.ports, |port| {
            port.download(&self.shape, self.epoch).map(|()| Instant::now())
        })?;
        self.ports.iter().try_for_each(|port| port.confirm(self.epoch))?;
        self.await_uploads()?;
        let end = ends.into_iter().max().unwrap_or(started);
        Ok((end - started, end.elapsed()))
    }

    /// Opens the last epoch's mailboxes, each of which must hold exactly what was sent to it.
    pub fn check(&mut self) -> Result<()> {
        in_parallel(&mut self.ports, |port| port.check(&self.shape, &self.crowd)).map(drop)
    }

    /// Has those who were offline fetch and check their mail of all measured epochs.
    pub fn catch_up(&mut self) -> Result<()> {
        let offline = self.crowd.offline();
        if offline.is_empty() {
            return Ok(());
        }
        self.follow(offline, self.first_measured)?;
        let at_once = Backlog::of(&self.shape).epochs as u64;
        let folded = self.first_measured
            ..(1 + (self.epoch - 1) / at_once * at_once).max(self.first_measured);
        if !folded.is_empty() {
            in_parallel(&mut self.ports, |port| {
                port.check_backlogs(&self.shape, &self.crowd, folded.clone())
            })?;
        }
        (folded.end..self.epoch).try_for_each(|epoch| {
            in_parallel(&mut self.ports, |port| port.download(&self.shape, epoch))?;
            self.check()
        })
    }
}
