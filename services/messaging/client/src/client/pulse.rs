//! A user's presence on the network, on a thread that never looks at an account.
//!
//! It answers each frame an eighth of an epoch after it came, uploads silence if no draft is ready,
//! and leaves after a number of epochs that was set beforehand. Mailboxes go unread to the spool and
//! to the account's thread. So nothing that it does depends on what is sent or received.

use std::collections::VecDeque;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use samovar_messaging_protocol::data::{Mail, ToClient, ToServer};
use samovar_messaging_protocol::routing::{GrantReply, Mailbox, Shape, UserId};
use samovar_messaging_protocol::{Directory, Key, SessionId, encode};
use zeroize::Zeroizing;

use super::RETRY;
use crate::account::silence;
use crate::network::{Control, DataLink, Logins};
use crate::profile::Log;
use crate::{Error, Manifest};

/// After this many epochs without its upload, the connection to its home is taken for broken.
const MOST_MISSED: u32 = 4;

/// Far more than a backlog and its unfolded epochs have, so that fetching those never waits.
const MOST_WAITING: usize = 4096;

pub(super) enum Event {
    LoggedIn { session: SessionId, oldest: u64, next: u64, directory: Directory },
    Mail(Mail, Zeroizing<Vec<u8>>),
    Ended(Result<(), Error>),
}

/// What the two threads share.
pub(super) struct State {
    pub events: VecDeque<Event>,
    /// It holds every mailbox that is among the events, or is not yet in the stored account.
    pub spool: Log,
    /// What the next upload will be for.
    pub next_upload: Option<(SessionId, u64)>,
    /// Its plaintext.
    pub draft: Option<Zeroizing<Vec<u8>>>,
    /// How many more epochs to take part in.
    pub epochs_left: Option<u32>,
    pub is_stopped: bool,
}

pub(super) struct Shared {
    state: Mutex<State>,
    news: Condvar,
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn next_event(&self, wait: Duration) -> Option<Event> {
        let waited = self.news.wait_timeout_while(self.state(), wait, |it| it.events.is_empty());
        waited.unwrap_or_else(PoisonError::into_inner).0.events.pop_front()
    }

    fn tell(&self, event: Event) -> Result<(), Error> {
        while Some(self.state()).is_some_and(|it| it.events.len() >= MOST_WAITING && !it.is_stopped)
        {
            sleep(RETRY);
        }
        let mut state = self.state();
        if state.is_stopped {
            return Err(Error::Refused("it has gone offline"));
        }
        if let Event::Mail(mail, mailbox) = &event {
            state.spool.append(&Zeroizing::new([&encode(mail)[..], mailbox].concat()))?;
            mail.is_live.then(|| state.spool.sync()).transpose()?;
        }
        state.events.push_back(event);
        self.news.notify_one();
        Ok(())
    }
}

impl State {
    fn await_upload(&mut self, session: SessionId, epoch: u64) {
        if self.next_upload.is_none_or(|it| it.0 != session || it.1 < epoch) {
            (self.next_upload, self.draft) = (Some((session, epoch)), None);
        }
    }
}

pub(super) struct Pulse {
    pub manifest: Manifest,
    pub shape: Shape,
    pub user: (UserId, Key),
    /// The first epoch whose mailbox has not come.
    pub next_mail: u64,
    pub patience: Duration,
}

type Arrival = Result<(Instant, ToClient, Vec<u8>), Error>;

/// Reads on a thread of its own, and returns the sending half.
fn listen(mut link: DataLink, arrivals: SyncSender<Arrival>) -> Result<DataLink, Error> {
    let sender = link.sender()?;
    let read = move || loop {
        let mut frame = Vec::new();
        let arrival = link
            .receive(&mut frame)
            .map(|(message, at)| (Instant::now(), message, frame.split_off(at)));
        let has_failed = arrival.is_err();
        if arrivals.send(arrival).is_err() || has_failed {
            break;
        }
    };
    thread::Builder::new().spawn(read).map(|_| sender).map_err(Error::unreachable)
}

pub(super) fn not_taken() -> Error {
    Error::unreachable("no epoch took this user's upload")
}

/// Counted from the last answer if the frame had to wait for that. Work that overruns, as on a slow
/// disk, shows only in whole steps.
fn pause(last_answer: &mut Instant, came: Instant, step: Duration) {
    *last_answer = came.max(*last_answer) + step;
    while *last_answer < Instant::now() {
        *last_answer += step;
    }
    sleep(last_answer.saturating_duration_since(Instant::now()));
}

impl Pulse {
    pub fn start(mut self, spool: Log, epochs_left: Option<u32>) -> Result<Arc<Shared>, Error> {
        let state = State {
            events: VecDeque::new(),
            spool,
            next_upload: None,
            draft: None,
            epochs_left,
            is_stopped: false,
        };
        let shared = Arc::new(Shared { state: state.into(), news: Condvar::new() });
        let own = shared.clone();
        let run = move || {
            let mut last_success = Instant::now();
            let outcome = loop {
                match self.stay(&own, &mut last_success) {
                    Err(Error::Unreachable(_))
                        if last_success.elapsed() + RETRY < self.patience
                            && !own.state().is_stopped =>
                    {
                        sleep(RETRY)
                    }
                    outcome => break outcome,
                }
            };
            _ = own.tell(Event::Ended(outcome));
        };
        thread::Builder::new().spawn(run).map(|_| shared).map_err(Error::unreachable)
    }

    /// One login, for as long as its connections last.
    fn stay(&mut self, shared: &Shared, last_success: &mut Instant) -> Result<(), Error> {
        let (manifest, shape, user, period) =
            (&self.manifest, &self.shape, self.user.0, self.manifest.epoch());
        let Logins { session, oldest, next, directory, logins } =
            Control::connect(manifest, shape.storage(user))?.log_in(vec![self.user.clone()])?;
        self.next_mail = self.next_mail.max(oldest).min(next);
        // An opening is not authenticated, so a forged one may have set this too high.
        shared.state().next_upload = None;
        shared.state().await_upload(session, next);
        shared.tell(Event::LoggedIn { session, oldest, next, directory })?;
        let storage =
            DataLink::follow(manifest, shape.storage(user), session, &logins, self.next_mail)?;
        let (login, (sender, arrivals)) = (&logins[0], sync_channel(64));
        let home = DataLink::watch(manifest, shape.home(user), session, login)?;
        let (home, storage) = (listen(home, sender.clone())?, listen(storage, sender)?);
        // An epoch is the nonce of its upload, so each is used once.
        let (mut unused, mut missed, mut last_answer) = (next, 0, Instant::now());
        let mut uploaded = VecDeque::new();
        while missed < MOST_MISSED && last_success.elapsed() < self.patience {
            if Some(shared.state()).is_some_and(|it| it.is_stopped || it.epochs_left == Some(0)) {
                return Ok(());
            }
            let Ok(arrival) = arrivals.recv_timeout(period / 8) else { continue };
            match arrival? {
                (came, ToClient::Open { epoch }, _)
                    if epoch >= unused && came.elapsed() < period / 2 =>
                {
                    unused = epoch
                        .checked_add(1)
                        .ok_or_else(|| Error::unreachable("it has no such epoch"))?;
                    shared.state().await_upload(session, epoch);
                    pause(&mut last_answer, came, period / 8);
                    let mut state = shared.state();
                    let draft =
                        state.draft.take().filter(|_| state.next_upload == Some((session, epoch)));
                    state.await_upload(session, unused);
                    drop(state);
                    let upload = draft.unwrap_or(silence(shape)?.into());
                    home.send(ToServer::Uploads { epoch }, |frame| {
                        login.seal_upload(epoch, &upload, frame)
                    })?;
                    uploaded.push_back(epoch);
                }
                (came, ToClient::Mail(mail), entry) => {
                    let mut entry = Zeroizing::new(entry);
                    let altered = || Error::unreachable("a mailbox was altered on its way");
                    let mailbox = login.open_mailbox(&mail, &mut entry).ok_or_else(altered)?;
                    // Every upload asks something, so an answer shows only that it was in time.
                    let was_in = Mailbox::new(shape, mailbox).map_err(|_| altered())?.reply()
                        != GrantReply::Nothing
                        && uploaded.contains(&mail.epoch);
                    uploaded.retain(|it| *it > mail.epoch);
                    self.next_mail = self.next_mail.max(mail.epoch.saturating_add(1));
                    shared.state().await_upload(session, self.next_mail);
                    shared.tell(Event::Mail(mail, mailbox.to_vec().into()))?;
                    if mail.is_live {
                        missed += 1;
                        pause(&mut last_answer, came, period / 8);
                        storage.confirm(mail.epoch)?;
                    }
                    if was_in || !mail.is_live {
                        *last_success = Instant::now();
                    }
                    if was_in {
                        missed = 0;
                        shared
                            .state()
                            .epochs_left
                            .iter_mut()
                            .for_each(|it| *it = it.saturating_sub(1));
                    }
                }
                _ => {}
            }
        }
        Err(not_taken())
    }
}
