//! Filling a reply with what has happened.

use std::io;

use mio::{Interest, Token};
use samovar_abi::batch::{Batch, Connection, Event, ROOM, Reason, Standing};

use super::Shard;
use super::link::Link;
use crate::network::Admission;
use crate::shared::{Message, lock};

/// The most that a client is read in one batch, which bounds what its replies can take.
const CLIENT_READ: usize = 32 << 10;
const BULK_READ: usize = 256 << 10;

/// When more than a crowd have input, each is first read only this much.
const SIP: usize = 2 << 10;
const CROWD: usize = 16;

/// Busy clients in one batch. The others get as many bytes together.
const BUSY_AT_ONCE: usize = 4;

/// Each port's handshakes that are read in one batch: when others have input too, and when not.
const HANDSHAKES_BESIDE_OTHERS: usize = 2;
const HANDSHAKES_ALONE: usize = 8;

struct Reply<'a> {
    room: &'a mut [u8],
    len: usize,
}

impl Reply<'_> {
    fn free(&self) -> usize {
        self.room.len() - self.len
    }

    fn put(&mut self, batch: &Batch) {
        let bytes = batch.as_bytes();
        self.room[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }
}

impl Shard {
    /// Returns the length of the events.
    pub(super) fn gather(&mut self, room: &mut [u8]) -> usize {
        let mut reply = Reply { room, len: 0 };
        // A connection's `Opened` is among those that are due, and must precede its data.
        self.put_due(&mut reply);
        if self.due.is_empty() {
            self.read(&mut reply);
        }
        self.take_messages(&mut reply);
        self.put_due(&mut reply);
        reply.len
    }

    fn put_due(&mut self, reply: &mut Reply) {
        let mut batch = Batch::default();
        let fitting = self.due.len().min(reply.free() / Batch::HEADER);
        self.due.drain(..fitting).for_each(|event| event.write(&mut batch));
        reply.put(&batch);
    }

    fn take_messages(&mut self, reply: &mut Reply) {
        loop {
            let fits = |message: &mut Message| match message {
                Message::Event(batch) => batch.as_bytes().len() <= reply.free(),
                _ => true,
            };
            let message = lock(&self.shared.inboxes[self.thread].messages).pop_front_if(fits);
            match message {
                None => break,
                Some(Message::Event(batch)) => reply.put(&batch),
                Some(Message::Accepted(kind, socket, admission)) => {
                    self.lobby.arrive(kind, socket, admission);
                }
                Some(Message::Connected(connection, made)) => {
                    if self.connecting.remove(&connection)
                        && made.and_then(|socket| self.open(connection, socket, None)).is_err()
                    {
                        self.due.push_back(Event::Closed { connection, reason: Reason::Failed });
                    }
                }
            }
        }
        for (kind, socket, admission) in self.lobby.take_arrivals() {
            self.accepted += 1;
            let _ = self.open(Connection::accepted(kind, self.accepted), socket, Some(admission));
        }
    }

    fn open(
        &mut self,
        connection: Connection,
        socket: std::net::TcpStream,
        admission: Option<Admission>,
    ) -> io::Result<()> {
        let mut link = Link::new(socket, admission, self.now)?;
        let token = Token(usize::try_from(connection.0).map_err(io::Error::other)?);
        let interest = Interest::READABLE | Interest::WRITABLE;
        self.poll.registry().register(&mut link.socket, token, interest)?;
        self.links.insert(connection, link);
        self.due.push_back(Event::Opened { connection });
        self.tend(connection);
        Ok(())
    }

    /// Reads straight into the reply. It leaves room for the inbox's first message, so that busy
    /// sockets cannot starve storage.
    fn read(&mut self, reply: &mut Reply) {
        let reserved = match lock(&self.shared.inboxes[self.thread].messages).front() {
            Some(Message::Event(batch)) => batch.as_bytes().len(),
            _ => 0,
        };
        let room = |reply: &Reply| reply.free().saturating_sub(reserved + Batch::HEADER);
        // These come first only so that bulk input cannot take all of their room.
        let is_alone = self.busy.is_empty() && self.to_read.is_empty();
        let each = if is_alone { HANDSHAKES_ALONE } else { HANDSHAKES_BESIDE_OTHERS };
        for connection in self.lobby.take_turns(each) {
            self.read_one(connection, CLIENT_READ, room(reply), reply);
        }
        let busy: Vec<_> = self.busy.drain(..self.busy.len().min(BUSY_AT_ONCE)).collect();
        for connection in busy {
            self.read_one(connection, CLIENT_READ, room(reply), reply);
        }
        let most = if self.to_read.len() > CROWD { SIP } else { CLIENT_READ };
        let mut from_clients = 0;
        for _ in 0..self.to_read.len() {
            let has_room = room(reply) >= CLIENT_READ && from_clients < BUSY_AT_ONCE * CLIENT_READ;
            let Some(connection) = self.to_read.pop_front_if(|_| has_room) else { break };
            from_clients += self.read_one(connection, most, room(reply), reply);
        }
    }

    /// `most` holds for a client, and what was read from one is returned.
    fn read_one(
        &mut self,
        connection: Connection,
        most: usize,
        room: usize,
        reply: &mut Reply,
    ) -> usize {
        let Some(link) = self.links.get_mut(&connection) else { return 0 };
        let (is_client, before) = (link.standing == Standing::Client, reply.len);
        let most = match link.standing {
            Standing::Client => most,
            Standing::Handshake => CLIENT_READ,
            Standing::Peer | Standing::Bulk => BULK_READ,
        };
        link.listed = false;
        if link.may_read() && room > 0 {
            let (header, buffer) = reply.room[reply.len..].split_at_mut(Batch::HEADER);
            match link.read(&mut buffer[..room.min(most)], self.now) {
                Err(_) => self.lose(connection, Reason::Failed),
                Ok(None) => {}
                Ok(_) if link.closing => {}
                Ok(Some(0)) => {
                    self.due.push_back(Event::Closed { connection, reason: Reason::Ended })
                }
                Ok(Some(len)) => {
                    header.copy_from_slice(&Event::data_header(connection, len));
                    reply.len += Batch::HEADER + len;
                    self.shared.metrics.received.add(len);
                }
            }
        }
        self.tend(connection);
        if is_client { reply.len - before } else { 0 }
    }

    /// For when all connections are closing.
    pub(super) fn discard_input(&mut self) {
        self.read(&mut Reply { room: &mut vec![0; ROOM], len: 0 });
    }
}
