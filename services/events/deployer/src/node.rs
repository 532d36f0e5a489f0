//! The deployer's connection to one node.

use std::io;
use std::net::TcpStream;
use std::time::Duration;

use graviola::signing::eddsa::Ed25519SigningKey;
use samovar_client::{connect, not_the_protocol, read_frame, write_frame};
use samovar_events_protocol::node::{LONGEST_FRAME, Order, Outcome, ToNode, signed};
use samovar_events_protocol::{decode, encode};

/// A node that works answers a greeting at once, whatever its modules do.
pub(crate) const GREETING: Duration = Duration::from_secs(15);

pub(crate) fn is_silence(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}

/// A connection on which a node takes the deployer's orders.
pub struct NodeLink {
    socket: TcpStream,
    challenge: [u8; 16],
    orders: u64,
}

impl NodeLink {
    /// Connects, and shows that it is the deployer. It waits for up to `patience` for each answer.
    pub fn open(address: &str, key: &Ed25519SigningKey, patience: Duration) -> io::Result<Self> {
        let socket = connect(address, patience.min(GREETING))?;
        let mut link = Self { socket, challenge: [0; 16], orders: 0 };
        let (Outcome::Challenge(challenge), _) = link.ask(&ToNode::Greet, &[])? else {
            return Err(not_the_protocol());
        };
        link.challenge = challenge;
        link.order(key, &Order::List, &[])?;
        link.socket.set_read_timeout(Some(patience))?;
        link.socket.set_write_timeout(Some(patience)).map(|()| link)
    }

    /// Signs and sends an order, with `rest` after it, and returns the outcome.
    pub fn order(
        &mut self,
        key: &Ed25519SigningKey,
        order: &Order,
        rest: &[u8],
    ) -> io::Result<Outcome> {
        let order = encode(order, rest);
        let signature = key.sign(&signed(&self.challenge, self.orders, &order));
        self.orders += 1;
        Ok(self.ask(&ToNode::Signed, &[&signature, &order[..]].concat())?.0)
    }

    /// Sends a message with `rest` after it, and returns the outcome and the bytes after that.
    pub fn ask(&mut self, message: &ToNode, rest: &[u8]) -> io::Result<(Outcome, Vec<u8>)> {
        let mut frame = encode(message, rest);
        write_frame(&self.socket, &frame)?;
        read_frame(&self.socket, LONGEST_FRAME, &mut frame)?;
        match decode(&frame).ok_or_else(not_the_protocol)? {
            (Outcome::Refused(why), _) => {
                Err(io::Error::other(samovar_command::text::one_line(&why)))
            }
            (outcome, rest) => Ok((outcome, rest.into())),
        }
    }
}
