//! What all of a reactor's threads can reach.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Instant, SystemTime};

use mio::{Poll, Token, Waker};
use samovar_abi::batch::{Batch, Connection, Event, Kind, Level, ROOM, Start, Time};

use crate::descriptors::Descriptors;
use crate::door::Door;
use crate::metrics::Metrics;
use crate::network::{Admission, Listeners};
use crate::{Extras, Ready, Settings};

/// No connection has this name.
pub(crate) const WAKER: Token = Token(0);

pub(crate) struct Shared {
    pub settings: Settings,
    pub start: Batch,
    pub extras: Extras,
    pub inboxes: Vec<Inbox>,
    pub listeners: Listeners,
    pub descriptors: Descriptors,
    pub door: Door,
    /// Where health and metrics are served, once they are.
    pub admin: OnceLock<SocketAddr>,
    pub metrics: Metrics,
    /// Takes a thread's number and a batch of its actions on files.
    pub storage: OnceLock<SyncSender<(usize, Batch)>>,
    stopping: AtomicBool,
    printed: Once,
    announced: Once,
    line: Mutex<String>,
    began: (Instant, Time),
}

/// How other threads reach a shard.
pub(crate) struct Inbox {
    pub poll: Mutex<Option<Poll>>,
    pub messages: Mutex<VecDeque<Message>>,
    waker: Waker,
    ready: AtomicBool,
}

pub(crate) enum Message {
    Accepted(Kind, std::net::TcpStream, Admission),
    Connected(Connection, io::Result<std::net::TcpStream>),
    /// One event, already written.
    Event(Batch),
}

/// A thread that panicked has left nothing half done in any of these.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Inbox {
    fn new() -> io::Result<Self> {
        let poll = Poll::new()?;
        let waker = Waker::new(poll.registry(), WAKER)?;
        Ok(Self { poll: Some(poll).into(), messages: Mutex::default(), waker, ready: false.into() })
    }

    pub fn post(&self, message: Message) {
        let mut messages = lock(&self.messages);
        messages.push_back(message);
        // A shard does not wait while it has messages.
        if messages.len() == 1 {
            drop(messages);
            let _ = self.waker.wake();
        }
    }

    pub fn post_event(&self, event: Event) {
        let mut batch = Batch::default();
        event.write(&mut batch);
        self.post(Message::Event(batch));
    }
}

impl Shared {
    pub fn new(settings: Settings, start: &Start, extras: Extras) -> io::Result<Self> {
        let mut batch = Batch::default();
        start.write(&mut batch);
        if batch.as_bytes().len() > ROOM {
            let most = ROOM >> 10;
            return Err(io::Error::other(format!(
                "the settings are over {most} KiB; shorten them"
            )));
        }
        // Together, so that times from several processes can be compared.
        let began = (Instant::now(), date());
        let threads = usize::try_from(start.threads).map_err(io::Error::other)?;
        let descriptors = Descriptors::claim(settings.max_connections, threads);
        Ok(Self {
            door: Door::new(descriptors.connections, settings.max_per_address),
            descriptors,
            settings,
            start: batch,
            extras,
            inboxes: (0..start.threads).map(|_| Inbox::new()).collect::<Result<_, _>>()?,
            listeners: Listeners::default(),
            admin: OnceLock::new(),
            metrics: Metrics::default(),
            storage: OnceLock::new(),
            stopping: false.into(),
            printed: Once::new(),
            announced: Once::new(),
            line: Mutex::default(),
            began,
        })
    }

    /// The time of day as it was at the start, and steady since.
    pub fn time(&self, instant: Instant) -> Time {
        self.began.1 + (instant - self.began.0)
    }

    pub fn stop(&self) {
        if !self.stopping.swap(true, Ordering::AcqRel) {
            self.log(Level::Info, "stopping", &[]);
            self.inboxes.iter().for_each(|inbox| inbox.post_event(Event::Stop));
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Acquire)
    }

    pub fn is_healthy(&self) -> bool {
        !self.is_stopping() && self.inboxes.iter().all(|it| it.ready.load(Ordering::Acquire))
    }

    pub fn set_ready(&self, thread: usize, ready: bool, line: &str) {
        let mut kept = lock(&self.line);
        if kept.is_empty() {
            *kept = line.replace(char::is_control, " ");
        }
        self.inboxes[thread].ready.store(ready, Ordering::Release);
        if !self.is_healthy() {
            return;
        }
        if !kept.is_empty() {
            self.printed.call_once(|| _ = writeln!(io::stdout(), "{kept}"));
        }
        if let Some(on) = self.settings.announce {
            self.announced.call_once(|| {
                let (address, admin) = (self.listeners.first_address(), self.admin.get().copied());
                Ready { address, admin }.announce(on);
            });
        }
    }

    pub fn log(&self, level: Level, message: &str, fields: &[(&str, &str)]) {
        if level as u8 >= self.settings.log_level {
            crate::log::write(date(), level, message, fields);
        }
    }
}

/// What the system's clock shows.
pub(crate) fn date() -> Time {
    Time(0) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Ends the process. No write has been acknowledged that is not on disk.
pub(crate) fn fatal(cause: impl std::fmt::Display) -> ! {
    let _ = writeln!(io::stderr(), "samovar: {cause}");
    std::process::exit(1)
}

/// Starts one of the reactor's own threads.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name(name.into()).spawn(work).map(drop)
}
