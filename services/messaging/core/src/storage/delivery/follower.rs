//! A connection that takes mail, and the frames that it gets.

use samovar_messaging_protocol::data::{Mail, ToClient, mailbox_entry, per_frame};
use samovar_messaging_protocol::routing::Shape;
use samovar_messaging_protocol::{Login, TAG, write};
use samovar_service::{Connection, Outbox};

#[derive(Default)]
pub(super) struct Follower {
    /// Each account's index and login, in order once it follows.
    pub users: Vec<(usize, Login)>,
    /// The epoch that it gets next, once it follows.
    pub next: Option<u64>,
    /// How many of its users have had that epoch from the disk.
    pub served: usize,
    /// While its users get their backlogs in place of that epoch, the last epoch that those stand for.
    pub backlog_through: Option<u64>,
    /// Whether it waits for the disk, or for what came from there to leave.
    pub is_busy: bool,
    /// Whether it is to get the present epoch without the disk.
    pub is_live: bool,
    pub unconfirmed: Option<u64>,
}

pub(super) struct Sealer {
    entry: usize,
    serial: u64,
    frame: Vec<u8>,
}

impl Sealer {
    pub fn new(shape: &Shape) -> Self {
        Self { entry: mailbox_entry(shape), serial: 0, frame: Vec::new() }
    }

    /// `read` fills in the mailbox of the user at a place in `users`.
    pub fn send(
        &mut self,
        connection: Connection,
        (epoch, online, is_live): (u64, u32, bool),
        users: &[(usize, Login)],
        mut read: impl FnMut(usize, &mut [u8]),
        out: &mut Outbox,
    ) {
        let mut places = 0..;
        for users in users.chunks(per_frame(self.entry)) {
            self.serial += 1;
            let mail = Mail { serial: self.serial, epoch, online, is_live };
            self.frame.clear();
            write(&ToClient::Mail(mail), &mut self.frame);
            let start = self.frame.len();
            self.frame.resize(start + users.len() * self.entry, 0);
            let entries = self.frame[start..].chunks_exact_mut(self.entry);
            for ((entry, (_, login)), place) in entries.zip(users).zip(&mut places) {
                read(place, &mut entry[..self.entry - TAG]);
                login.seal_mailbox(&mail, entry);
            }
            out.send(connection, &self.frame);
        }
    }
}
