//! One thread's connections, and its side of each trade.

mod actions;
mod events;
mod link;
mod lobby;
mod queue;

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::{Events, Poll};
use samovar_abi::batch::{Connection, Event, Reason, Standing, Time};

use crate::shared::{Shared, date, lock};
use link::Link;
use lobby::{FAVOURED_READS, Lobby};
use queue::Pool;

/// Time-outs are looked for at most this often, as that visits every connection.
const SWEEP_GAP: Duration = Duration::from_millis(100);

/// How long the last replies may hold up a stop.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// The clock has been set if it moves this much more or less than the steady time does.
const CLOCK_STEP: Duration = Duration::from_secs(2);

pub(crate) struct Shard {
    shared: Arc<Shared>,
    thread: usize,
    poll: Poll,
    polled: Events,
    links: HashMap<Connection, Link>,
    connecting: HashSet<Connection>,
    /// Those that may have input, each of which gets one read in its turn.
    to_read: VecDeque<Connection>,
    /// Clients whose last read was full. The first few are read on, since every one that is left
    /// in mid-record holds memory in the enclave; and only those, so that others need not wait long.
    busy: VecDeque<Connection>,
    lobby: Lobby,
    /// Events that wait for room in a reply.
    due: VecDeque<Event<'static>>,
    pool: Pool,
    accepted: u64,
    now: Instant,
    next_sweep: Option<Instant>,
    wake: Option<Time>,
    /// The date that the service was last given, and when.
    dated: (Time, Instant),
    /// The service's phase, and this thread's processor time when it began.
    phase: Option<(String, Duration)>,
}

impl Shard {
    /// Nothing if there is no such thread, or it has joined already.
    pub fn join(shared: &Arc<Shared>, thread: usize) -> Option<Self> {
        let now = Instant::now();
        Some(Self {
            poll: lock(&shared.inboxes.get(thread)?.poll).take()?,
            shared: Arc::clone(shared),
            thread,
            polled: Events::with_capacity(1024),
            links: HashMap::new(),
            connecting: HashSet::new(),
            to_read: VecDeque::new(),
            busy: VecDeque::new(),
            lobby: Lobby::default(),
            due: VecDeque::new(),
            pool: Pool::default(),
            accepted: 0,
            now,
            dated: (shared.time(now), now),
            next_sweep: None,
            wake: None,
            phase: None,
        })
    }

    pub fn trade(&mut self, actions: &[u8], reply: &mut [u8]) -> io::Result<usize> {
        self.perform(actions)?;
        let wake = self.wake.take();
        let (time, room) = reply.split_first_chunk_mut().expect("the reply has room");
        loop {
            let until_wake = wake.map(|at| at - self.shared.time(self.now));
            let until_sweep = self.next_sweep.map(|at| at.saturating_duration_since(self.now));
            let has_work = !self.to_read.is_empty()
                || !self.busy.is_empty()
                || !self.lobby.is_empty()
                || !self.due.is_empty()
                || !lock(&self.shared.inboxes[self.thread].messages).is_empty();
            let waits = [has_work.then_some(Duration::ZERO), until_wake, until_sweep];
            self.wait(waits.into_iter().flatten().min())?;
            self.watch_clock();
            let len = self.gather(room);
            self.sweep();
            let now = self.shared.time(Instant::now());
            if len > 0 || wake.is_some_and(|at| at <= now) {
                *time = now.0.to_le_bytes();
                return Ok(time.len() + len);
            }
        }
    }

    /// The last push of a service that stops waits a little for those that are in mid-talk to hang
    /// up, and discards what they still send.
    pub fn push(&mut self, actions: &[u8]) -> io::Result<()> {
        self.perform(actions)?;
        let deadline = self.now + LAST_WORDS;
        let is_last = self.shared.is_stopping() && self.links.values().all(|link| link.closing);
        while is_last && self.links.values().any(|link| link.is_mid_talk) && self.now < deadline {
            let has_input = !self.to_read.is_empty() || !self.busy.is_empty();
            self.wait(Some(if has_input { Duration::ZERO } else { deadline - self.now }))?;
            self.discard_input();
        }
        Ok(())
    }

    fn watch_clock(&mut self) {
        let (date, expected) = (date(), self.dated.0 + (self.now - self.dated.1));
        let was_set = (date - expected).max(expected - date) > CLOCK_STEP;
        if was_set && self.shared.settings.batch_version >= 2 {
            self.dated = (date, self.now);
            self.due.push_front(Event::ClockSet { date });
        }
    }

    /// Sleeps until a socket is ready, and writes to those that can take more.
    fn wait(&mut self, longest: Option<Duration>) -> io::Result<()> {
        match self.poll.poll(&mut self.polled, longest) {
            Err(cause) if cause.kind() != ErrorKind::Interrupted => return Err(cause),
            _ => self.now = Instant::now(),
        }
        let polled = std::mem::replace(&mut self.polled, Events::with_capacity(0));
        for event in &polled {
            let connection = Connection(event.token().0 as u64);
            if let Some(link) = self.links.get_mut(&connection) {
                link.hung_up |= event.is_read_closed() || event.is_error();
                link.readable |= event.is_readable() || link.hung_up;
                self.tend(connection);
            }
        }
        self.polled = polled;
        Ok(())
    }

    /// Does whatever a connection's state now calls for.
    fn tend(&mut self, connection: Connection) {
        let Some(link) = self.links.get_mut(&connection) else { return };
        match link.flush(&mut self.pool, self.now) {
            Ok(0) => {}
            Ok(sent) => self.shared.metrics.sent.add(sent),
            Err(_) => return self.lose(connection, Reason::Failed),
        }
        if link.queue.is_empty() && link.closing && link.ended {
            return self.lose(connection, Reason::Ended);
        }
        if link.queue.is_empty() && std::mem::take(&mut link.wants_drained) {
            self.due.push_back(Event::Drained { connection });
        }
        if link.may_read() && !std::mem::replace(&mut link.listed, true) {
            match link.streak {
                _ if link.standing == Standing::Handshake && !link.closing => {
                    self.lobby.list(connection, link.reads);
                }
                0 => self.to_read.push_back(connection),
                1 => self.busy.push_back(connection),
                _ => self.busy.push_front(connection),
            }
        }
        link.is_mid_talk |= link.closing && (link.readable || !link.queue.is_empty());
        let deadline = link.deadline(&self.shared.settings);
        self.next_sweep = self.next_sweep.into_iter().chain(deadline).min();
    }

    /// Closes the socket now, and tells the service unless it knows.
    fn lose(&mut self, connection: Connection, reason: Reason) {
        if let Some(link) = self.links.remove(&connection) {
            if !link.closing && !link.ended {
                self.due.push_back(Event::Closed { connection, reason });
            }
            link.queue.discard(&mut self.pool);
        }
    }

    fn sweep(&mut self) {
        if self.next_sweep.is_none_or(|at| self.now < at) {
            return;
        }
        let settings = &self.shared.settings;
        // One with unread input is waiting for us, unless it is only drawing its handshake out.
        let deadline = |link: &Link| {
            let at = link.deadline(settings)?;
            let is_stalling = link.standing == Standing::Handshake && link.reads >= FAVOURED_READS;
            Some(if link.listed && !link.closing && !is_stalling {
                at.max(self.now + SWEEP_GAP)
            } else {
                at
            })
        };
        let deadlines = self.links.iter().filter_map(|(name, link)| Some((deadline(link)?, *name)));
        let (late, timely): (Vec<_>, Vec<_>) = deadlines.partition(|(at, _)| *at <= self.now);
        self.next_sweep = timely.into_iter().min().map(|(at, _)| at.max(self.now + SWEEP_GAP));
        self.shared.metrics.timed_out.add(late.len());
        late.into_iter().for_each(|(_, connection)| self.lose(connection, Reason::TimedOut));
    }
}
