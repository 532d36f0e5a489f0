//! Connections that have yet to show who they are. Their handshakes are slow and anyone can start
//! one, so a batch has only a few, and each port has its own line.

use std::collections::{BTreeMap, VecDeque};
use std::net::TcpStream;

use samovar_abi::batch::{Connection, Kind};

use crate::network::Admission;

/// A port opens one connection at a time while this many have unread input, so that the service
/// never holds a crowd of sessions that push one another out before their turn.
const LONGEST_LINE: usize = 64;

/// A handshake that has begun goes first for this many reads in all.
pub(super) const FAVOURED_READS: u32 = 4;

#[derive(Default)]
pub(super) struct Lobby(BTreeMap<Kind, Line>);

#[derive(Default)]
struct Line {
    /// Accepted, and not yet known to the service.
    arrivals: VecDeque<(TcpStream, Admission)>,
    /// In their handshakes, and perhaps with input.
    to_read: VecDeque<Connection>,
}

impl Lobby {
    pub fn is_empty(&self) -> bool {
        self.0.values().all(|line| line.arrivals.is_empty() && line.to_read.is_empty())
    }

    pub fn arrive(&mut self, kind: Kind, socket: TcpStream, admission: Admission) {
        self.0.entry(kind).or_default().arrivals.push_back((socket, admission));
    }

    /// The connections to open in this batch.
    pub fn take_arrivals(&mut self) -> Vec<(Kind, TcpStream, Admission)> {
        let lines = self.0.iter_mut().flat_map(|(kind, line)| {
            let most =
                LONGEST_LINE.saturating_sub(line.to_read.len()).max(1).min(line.arrivals.len());
            line.arrivals.drain(..most).map(|(socket, admission)| (*kind, socket, admission))
        });
        lines.collect()
    }

    /// Notes that a connection, which has been read so many times, has input.
    pub fn list(&mut self, connection: Connection, reads: u32) {
        let to_read = &mut self.0.entry(connection.kind()).or_default().to_read;
        match reads {
            1..FAVOURED_READS => to_read.push_front(connection),
            _ => to_read.push_back(connection),
        }
    }

    /// The connections to read in this batch: up to `each` for each port.
    pub fn take_turns(&mut self, each: usize) -> Vec<Connection> {
        let lines = self.0.values_mut().map(|line| &mut line.to_read);
        lines.flat_map(|line| line.drain(..each.min(line.len()))).collect()
    }
}
