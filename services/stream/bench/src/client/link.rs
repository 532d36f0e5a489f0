//! TLS over one socket that never blocks.

use std::io::{self, BufRead, ErrorKind, Read, Write};

use mio::event::Event;
use mio::net::TcpStream;
use rustls::ClientConnection;

pub(super) struct Link {
    pub(super) socket: TcpStream,
    pub(super) tls: ClientConnection,
}

impl Link {
    /// Reads what `event` announced, through `buffer`, and appends its plain text to `plain`.
    /// What came before an error is appended too.
    pub(super) fn receive(
        &mut self,
        event: &Event,
        buffer: &mut [u8],
        plain: &mut Vec<u8>,
    ) -> io::Result<()> {
        let is_last = event.is_read_closed() || event.is_error();
        if !event.is_readable() && !is_last {
            return Ok(());
        }
        loop {
            let length = match self.socket.read(buffer) {
                Ok(0) => return Err(closed()),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                length => length?,
            };
            self.decrypt(&buffer[..length], plain)?;
            // A short read emptied the socket, and whatever comes next brings a new event.
            if length < buffer.len() && !is_last {
                return Ok(());
            }
        }
    }

    fn decrypt(&mut self, mut records: &[u8], plain: &mut Vec<u8>) -> io::Result<()> {
        while !records.is_empty() {
            self.tls.read_tls(&mut records)?;
            let state = self.tls.process_new_packets().map_err(io::Error::other)?;
            let mut reader = self.tls.reader();
            while let Ok(text @ [_, ..]) = reader.fill_buf() {
                plain.extend_from_slice(text);
                let length = text.len();
                reader.consume(length);
            }
            if state.peer_has_closed() {
                return Err(closed());
            }
        }
        Ok(())
    }

    /// Queues `plain`, and writes as much as the socket takes.
    pub(super) fn send(&mut self, plain: &[u8]) -> io::Result<()> {
        if !plain.is_empty() {
            self.tls.writer().write_all(plain)?;
        }
        while self.tls.wants_write() {
            match self.tls.write_tls(&mut self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                written => written?,
            };
        }
        Ok(())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.tls.send_close_notify();
        let _ = self.send(&[]);
    }
}

fn closed() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "the server closed the connection")
}
