//! The account's side of being online: it reads what the [pulse](super::pulse) has fetched, and
//! leaves it a draft for each epoch.

use std::sync::Arc;
use std::time::{Duration, Instant};

use samovar_messaging_protocol::data::Mail;
use samovar_messaging_protocol::{SessionId, read};

use super::Client;
use super::pulse::{Event, Pulse, Shared, not_taken};
use crate::{Account, Error};

pub(super) struct Online {
    shared: Arc<Shared>,
    session: Option<SessionId>,
    /// The epoch of the draft whose mailbox has yet to come.
    drafted: Option<u64>,
}

impl Drop for Online {
    fn drop(&mut self) {
        self.shared.state().is_stopped = true;
    }
}

/// An epoch that a client has taken part in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Epoch {
    /// The number of the epoch.
    pub number: u64,
    /// The number of users who uploaded in the epoch, by the enclaves' count. The operator may run
    /// some of them.
    pub online: u32,
}

impl Client {
    /// Goes online, unless it is already, for that many epochs or until it is told otherwise. It logs
    /// in again after a fault, and gives up when `patience` passes with no mail.
    ///
    /// A thread of its own keeps the rhythm, which servers and the network see. Call
    /// [`poll`](Self::poll) for as long as the client [is online](Self::is_online).
    pub fn go_online(&mut self, epochs: Option<u32>, patience: Duration) -> Result<(), Error> {
        if self.online.is_none() && epochs != Some(0) {
            let (manifest, shape) = (self.manifest.clone(), self.shape.clone());
            let user = (self.account.address().user, self.account.keys().login.clone());
            let pulse =
                Pulse { manifest, shape, user, next_mail: self.account.next_epoch, patience };
            self.online = Some(Online {
                shared: pulse.start(self.profile.spool()?, epochs)?,
                session: None,
                drafted: None,
            });
        }
        Ok(())
    }

    /// Returns whether the client is online, or is trying to be.
    pub fn is_online(&self) -> bool {
        self.online.is_some()
    }

    /// Has the client go offline by itself after at most this many more epochs.
    pub fn leave_after(&mut self, epochs: u32) {
        if let Some(online) = &self.online {
            let left = &mut online.shared.state().epochs_left;
            *left = Some(left.map_or(epochs, |it| it.min(epochs)));
        }
    }

    /// Closes the connections. Choose the time without regard to what was sent or received.
    pub fn go_offline(&mut self) {
        let Some(online) = self.online.take() else { return };
        online.shared.state().is_stopped = true;
        while let Some(event) = online.shared.next_event(Duration::ZERO) {
            _ = self.on_event(event);
        }
    }

    /// Prepares the next upload, and waits up to `wait` for mail. It returns an epoch once that has
    /// carried what the account had to send. After an error the client is offline.
    pub fn poll(&mut self, wait: Duration) -> Result<Option<Epoch>, Error> {
        self.poll_with(wait, &mut |_| {}).inspect_err(|_| self.go_offline())
    }

    fn poll_with(
        &mut self,
        wait: Duration,
        last_call: &mut dyn FnMut(&mut Account),
    ) -> Result<Option<Epoch>, Error> {
        let Some(shared) = self.online.as_ref().map(|it| it.shared.clone()) else {
            return Ok(None);
        };
        let event = match shared.next_event(Duration::ZERO) {
            None => {
                self.draft(&shared, last_call)?;
                // One that came too late is made again at once, in time for the next epoch.
                self.draft(&shared, last_call).map(|()| shared.next_event(wait))?
            }
            waiting => waiting,
        };
        event.map_or(Ok(None), |it| self.on_event(it))
    }

    fn draft(
        &mut self,
        shared: &Shared,
        last_call: &mut dyn FnMut(&mut Account),
    ) -> Result<(), Error> {
        let next = shared.state().next_upload;
        let is_due = |it: &Online| it.drafted.is_none() && it.session == next.map(|it| it.0);
        let Some((session, epoch)) = next.filter(|_| self.online.as_ref().is_some_and(is_due))
        else {
            return Ok(());
        };
        last_call(&mut self.account);
        let upload = self.account.upload(&self.shape, session, epoch)?.into();
        // Nothing leaves before the keys that it has used up, and what its receipts cover, are stored.
        self.save()?;
        let mut state = shared.state();
        if let Some(online) = self.online.as_mut().filter(|_| state.next_upload == next) {
            (state.draft, online.drafted) = (Some(upload), Some(epoch));
        } else {
            self.account.discard_draft();
        }
        if state.events.is_empty() { state.spool.clear() } else { Ok(()) }
    }

    fn on_event(&mut self, event: Event) -> Result<Option<Epoch>, Error> {
        match event {
            Event::LoggedIn { session, oldest, next, directory } => {
                self.account.resume(oldest, next, directory);
                self.account.discard_draft();
                if let Some(online) = &mut self.online {
                    online.shared.state().draft = None;
                    (online.session, online.drafted) = (Some(session), None);
                }
                Ok(None)
            }
            Event::Mail(mail, mailbox) => {
                self.online
                    .iter_mut()
                    .for_each(|it| _ = it.drafted.take_if(|it| *it <= mail.epoch));
                let was_in = self.account.receive(
                    &self.shape,
                    self.manifest.keep_epochs,
                    &mail,
                    &mailbox,
                )?;
                Ok(was_in.then_some(Epoch { number: mail.epoch, online: mail.online }))
            }
            Event::Ended(outcome) => {
                self.online = None;
                self.save().and_then(|()| self.profile.spool()?.clear()).and(outcome).map(|()| None)
            }
        }
    }

    /// Reads the mail that a killed client had fetched, which the server no longer has.
    pub(super) fn read_spool(&mut self) -> Result<(), Error> {
        let spool = self.profile.spool()?;
        let records = spool.records()?;
        for (mail, mailbox) in records.iter().filter_map(|it| read::<Mail>(it)) {
            self.account.receive(&self.shape, self.manifest.keep_epochs, &mail, mailbox)?;
        }
        if records.is_empty() { Ok(()) } else { self.save().and_then(|()| spool.clear()) }
    }

    /// Takes part in one epoch: it fetches missed mail, uploads, and returns once that epoch's mail
    /// is stored. It [goes online](Self::go_online) when needed, and stays so.
    ///
    /// Servers and the network see when a user is online and nothing else, so being online should
    /// not depend on what the user has to say.
    pub fn next_epoch(&mut self, patience: Duration) -> Result<Epoch, Error> {
        self.next_epoch_with(patience, |_| {})
    }

    /// Takes part in one epoch as [`next_epoch`](Self::next_epoch) does, and calls `last_call` just
    /// before each upload is made.
    pub fn next_epoch_with(
        &mut self,
        patience: Duration,
        mut last_call: impl FnMut(&mut Account),
    ) -> Result<Epoch, Error> {
        self.go_online(None, patience)?;
        let start = Instant::now();
        // The pulse gives up first, and knows why, unless it is the disk that is too slow.
        while self.is_online() && start.elapsed() < patience.saturating_mul(4) {
            if let Some(epoch) =
                self.poll_with(super::RETRY, &mut last_call).inspect_err(|_| self.go_offline())?
            {
                return self.save().map(|()| epoch);
            }
        }
        Err(not_taken())
    }
}
