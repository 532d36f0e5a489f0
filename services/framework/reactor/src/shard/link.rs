//! One socket.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::time::Instant;

use mio::net::TcpStream;
use samovar_abi::batch::Standing;

use super::queue::{Pool, Queue};
use crate::Settings;
use crate::network::Admission;

/// A client with this much unread is not read from.
const BACK_PRESSURE: usize = 64 << 10;

/// A client with more input than one read keeps its turn for this many.
const LONGEST_STREAK: u32 = 40;

pub(super) struct Link {
    pub socket: TcpStream,
    pub queue: Queue,
    pub standing: Standing,
    /// When its handshake began, or else when a byte last moved.
    pub since: Instant,
    /// Whether a read might give something.
    pub readable: bool,
    /// Whether the other end has hung up, after which a short read is not the last.
    pub hung_up: bool,
    /// Whether a read has met the end.
    pub ended: bool,
    /// Whether it is in the shard's list of those to read.
    pub listed: bool,
    /// How many reads in a row a client has filled.
    pub streak: u32,
    /// How often it has been read.
    pub reads: u32,
    /// Whether a reset could still cost it replies, once it is closing.
    pub is_mid_talk: bool,
    pub wants_drained: bool,
    /// Whether the service has closed it. It stays until its last bytes have left and the other
    /// end hangs up, since closing over unread input would reset it and lose them.
    pub closing: bool,
    is_shut: bool,
    _admission: Option<Admission>,
}

/// Turns "try later" into `None`.
fn attempt(mut io: impl FnMut() -> io::Result<usize>) -> io::Result<Option<usize>> {
    loop {
        return match io() {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => Ok(None),
            other => other.map(Some),
        };
    }
}

impl Link {
    pub fn new(
        socket: std::net::TcpStream,
        admission: Option<Admission>,
        now: Instant,
    ) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        socket.set_nodelay(true)?;
        Ok(Self {
            socket: TcpStream::from_std(socket),
            queue: Queue::default(),
            standing: Standing::Client,
            since: now,
            readable: false,
            hung_up: false,
            ended: false,
            listed: false,
            streak: 0,
            reads: 0,
            is_mid_talk: false,
            wants_drained: false,
            closing: false,
            is_shut: false,
            _admission: admission,
        })
    }

    pub fn may_read(&self) -> bool {
        let is_held = self.standing != Standing::Peer && self.queue.memory() > BACK_PRESSURE;
        self.readable && !self.ended && (!is_held || self.closing)
    }

    pub fn deadline(&self, settings: &Settings) -> Option<Instant> {
        let patience = match self.standing {
            _ if self.closing => Some(settings.handshake_timeout),
            Standing::Handshake => Some(settings.handshake_timeout),
            Standing::Client | Standing::Bulk => settings.idle_timeout,
            Standing::Peer => None,
        };
        self.since.checked_add(patience?)
    }

    /// Reads once. `Some(0)` is the end.
    pub fn read(&mut self, buffer: &mut [u8], now: Instant) -> io::Result<Option<usize>> {
        let read = attempt(|| self.socket.read(buffer))?;
        // A short read has emptied the socket, which saves the call that would say so.
        self.readable = read.is_some_and(|len| len == buffer.len() || self.hung_up);
        self.ended = read == Some(0);
        self.reads = self.reads.saturating_add(1);
        let is_full = read == Some(buffer.len()) && self.standing == Standing::Client;
        self.streak = if is_full { self.streak % LONGEST_STREAK + 1 } else { 0 };
        if read.is_some() && !self.closing {
            self.moved(now);
        }
        Ok(read)
    }

    /// Returns how much left at once.
    pub fn send(&mut self, bytes: &[u8], pool: &mut Pool, now: Instant) -> io::Result<usize> {
        let mut sent = 0;
        if self.queue.is_empty() {
            sent = attempt(|| self.socket.write(bytes))?.unwrap_or(0);
            self.moved(now);
        }
        self.queue.push(&bytes[sent..], pool);
        Ok(sent)
    }

    /// Writes what waits, and returns how much left.
    pub fn flush(&mut self, pool: &mut Pool, now: Instant) -> io::Result<usize> {
        let mut sent = 0;
        while !self.queue.is_empty()
            && let Some(taken) = attempt(|| self.queue.write_to(&self.socket, pool))?
        {
            sent += taken;
            self.moved(now);
        }
        // Only once, as each call wakes the poll.
        if self.closing && self.queue.is_empty() && !std::mem::replace(&mut self.is_shut, true) {
            self.socket.shutdown(Shutdown::Write)?;
        }
        Ok(sent)
    }

    fn moved(&mut self, now: Instant) {
        if self.standing != Standing::Handshake {
            self.since = now;
        }
    }
}
