//! The deployer's connection to one node.

use std::io;
use std::net::TcpStream;

use graviola::signing::eddsa::Ed25519SigningKey;
use samovar_client::{connect, not_the_protocol, read_frame, write_frame};
use samovar_events_node::PATIENCE;
use samovar_events_protocol::node::{LONGEST_FRAME, Order, Outcome, ToNode, signed};
use samovar_events_protocol::{decode, encode};

/// A connection on which a node takes the deployer's orders.
pub struct NodeLink {
    socket: TcpStream,
    challenge: [u8; 16],
    orders: u64,
}

impl NodeLink {
    /// Connects, and shows that it is the deployer.
    pub fn open(address: &str, key: &Ed25519SigningKey) -> io::Result<Self> {
        let mut link = Self { socket: connect(address, PATIENCE)?, challenge: [0; 16], orders: 0 };
        let (Outcome::Challenge(challenge), _) = link.ask(&ToNode::Greet, &[])? else {
            return Err(not_the_protocol());
        };
        link.challenge = challenge;
        link.order(key, &Order::List, &[]).map(|_| link)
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
