//! Uploads and mailboxes, over plain TCP.

use std::io::{BufReader, Write};
use std::net::{Shutdown, TcpStream};

use samovar_messaging_protocol::data::{PROOF, ToClient, ToServer, longest_frame, per_frame};
use samovar_messaging_protocol::{Challenge, Login, Manifest, Port, SessionId, read, write};

use super::{add_frame, connect, failed, not_the_protocol, read_frame};
use crate::Error;

/// A connection to a server's data port.
pub struct DataLink {
    reader: BufReader<TcpStream>,
    address: String,
    longest: usize,
    challenge: Challenge,
    /// Who confirms mail on this link.
    speaker: Option<Login>,
    /// Whether the folder of the server keeps an image of release 0.1.0.
    is_first_release: bool,
}

impl DataLink {
    /// Connects to the home server of `login`'s user. The link receives `Open` messages, and can
    /// carry the uploads of any user whose home is that server.
    pub fn watch(
        manifest: &Manifest,
        server: usize,
        session: SessionId,
        login: &Login,
    ) -> Result<Self, Error> {
        let link = Self::connect(manifest, server, session)?;
        link.send_proven(ToServer::Watch, std::slice::from_ref(login)).map(|()| link)
    }

    /// Connects to the storage server of these users. The link receives their `Mail` from epoch
    /// `since` on.
    pub fn follow(
        manifest: &Manifest,
        server: usize,
        session: SessionId,
        logins: &[Login],
        since: u64,
    ) -> Result<Self, Error> {
        let mut link = Self::connect(manifest, server, session)?;
        link.speaker = logins.first().filter(|_| !link.is_first_release).cloned();
        for part in logins.chunks(per_frame(PROOF)) {
            let attach = ToServer::Attach { since, speaker: logins[0].pass };
            link.send_proven(
                if link.is_first_release { ToServer::AttachWithoutTerms } else { attach },
                part,
            )?;
        }
        link.send(ToServer::Follow { since }, |_| {})?;
        match link.receive(&mut Vec::new())? {
            (ToClient::Following, _) => Ok(link),
            _ => Err(failed(&link.address, &not_the_protocol())),
        }
    }

    fn connect(manifest: &Manifest, server: usize, session: SessionId) -> Result<Self, Error> {
        let longest = longest_frame(&manifest.shape().map_err(Error::usage)?);
        let (socket, address) = connect(manifest, server, Port::Data)?;
        let mut link = Self {
            reader: BufReader::new(socket),
            address,
            longest,
            challenge: Challenge::default(),
            speaker: None,
            is_first_release: false,
        };
        let mut frame = Vec::new();
        match link.receive(&mut frame)? {
            (ToClient::Hello { session: theirs, challenge }, end) if theirs == session => {
                (link.challenge, link.is_first_release) = (challenge, end == frame.len());
                Ok(link)
            }
            (ToClient::Hello { .. }, _) => Err(Error::unreachable("a server has restarted")),
            _ => Err(failed(&link.address, &not_the_protocol())),
        }
    }

    /// Tells the storage server that the mail of `epoch` is safe with all of this link's users.
    pub fn confirm(&self, epoch: u64) -> Result<(), Error> {
        self.send_proven(ToServer::Received { epoch }, self.speaker.as_slice())
    }

    fn send_proven(&self, message: ToServer, logins: &[Login]) -> Result<(), Error> {
        let question =
            if self.is_first_release { self.challenge } else { message.question(&self.challenge) };
        self.send(message, |frame| logins.iter().for_each(|it| it.prove(&question, frame)))
    }

    /// Sends a message, and the entries that `fill` adds.
    pub fn send(&self, message: ToServer, fill: impl FnOnce(&mut Vec<u8>)) -> Result<(), Error> {
        let mut bytes = Vec::new();
        add_frame(&mut bytes, |frame| {
            write(&message, frame);
            fill(frame);
        });
        self.send_frames(&bytes)
    }

    /// Sends frames that [`add_frame`] has written to `bytes`.
    pub fn send_frames(&self, bytes: &[u8]) -> Result<(), Error> {
        self.reader.get_ref().write_all(bytes).map_err(|cause| failed(&self.address, &cause))
    }

    /// Waits for a frame, and returns its message and where in `frame` its entries start.
    pub fn receive(&mut self, frame: &mut Vec<u8>) -> Result<(ToClient, usize), Error> {
        read_frame(&mut self.reader, self.longest, frame)
            .and_then(|()| read(frame).ok_or_else(not_the_protocol))
            .map(|(message, entries)| (message, frame.len() - entries.len()))
            .map_err(|cause| failed(&self.address, &cause))
    }

    /// Splits off a handle that only sends. Dropping either closes the connection.
    pub fn sender(&self) -> Result<Self, Error> {
        let socket =
            self.reader.get_ref().try_clone().map_err(|cause| failed(&self.address, &cause))?;
        Ok(Self {
            reader: BufReader::with_capacity(0, socket),
            address: self.address.clone(),
            longest: 0,
            challenge: self.challenge,
            speaker: self.speaker.clone(),
            is_first_release: self.is_first_release,
        })
    }
}

impl Drop for DataLink {
    fn drop(&mut self) {
        let _ = self.reader.get_ref().shutdown(Shutdown::Both);
    }
}
