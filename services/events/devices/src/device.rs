//! A running board.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_events_protocol::device::Kind;
use samovar_events_protocol::manage::Probe;
use zeroize::Zeroizing;

use crate::queue::Queue;
use crate::{Board, Error, Message, sancus, trustzone};

/// How to start one.
pub struct Options {
    /// Of [`Board::key_len`] bytes.
    pub node_key: Zeroizing<Vec<u8>>,
    /// A file to keep the normal world's memory in, on TrustZone.
    pub normal_memory: Option<PathBuf>,
}

/// Takes what a board says, on a thread of the board's.
pub(crate) struct Listener(pub Box<dyn FnMut(Message) + Send>);

impl Listener {
    /// All that the board held is gone.
    pub fn lose_all(&mut self, why: &str) {
        self.0(Message { kind: Kind::Ready, slot: 0, bytes: why.into() });
    }
}

/// An emulator. Dropping it stops it.
pub(crate) trait Emulator {
    /// Starts or stops taking times, and gives those so far, on this machine's clock.
    fn probe(&mut self, on: bool) -> Vec<Probe>;
}

/// Dropping it turns the board off.
pub struct Device {
    /// The way to it.
    pub sender: Sender,
    emulator: Box<dyn Emulator>,
}

/// The way to a board.
#[derive(Clone)]
pub struct Sender {
    board: Board,
    pub(crate) queue: Arc<Queue>,
}

impl Device {
    /// Turns one on, and waits for its event manager. If the board later fails, `listener` gets
    /// [`Kind::Ready`] with the reason, and all that the board held is gone.
    pub fn start(
        board: Board,
        options: &Options,
        listener: impl FnMut(Message) + Send + 'static,
    ) -> Result<Self, Error> {
        board.check()?;
        let (sender, listener) =
            (Sender { board, queue: Arc::default() }, Listener(Box::new(listener)));
        let emulator: Box<dyn Emulator> = match board {
            Board::TrustZone => {
                Box::new(trustzone::Guest::start(options, sender.clone(), listener)?)
            }
            Board::Sancus => Box::new(sancus::Chip::start(options, sender.clone(), listener)?),
        };
        Ok(Self { sender, emulator })
    }

    /// Starts or stops taking times, and gives those so far, in nanoseconds since 1970.
    pub fn probe(&mut self, on: bool) -> Vec<Probe> {
        self.emulator.probe(on)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.sender.queue.close();
    }
}

impl Sender {
    /// Queues a message, unless it is too long for the board or the board has stopped.
    pub fn send(&self, kind: Kind, slot: u8, bytes: &[u8]) -> bool {
        let board = self.board;
        let longest =
            if kind == Kind::Load { board.longest_program() } else { board.longest_request() };
        // On Sancus, a tenth of a second of the line.
        let most = if board == Board::Sancus { 16 } else { 512 };
        bytes.len() <= longest
            && self.queue.push(Message { kind, slot, bytes: bytes.into() }, most).is_ok()
    }
}

/// Nanoseconds since 1970, as probes have them.
pub fn clock() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |it| it.as_nanos().try_into().unwrap_or(0))
}

/// The probe at the point with this number.
pub(crate) fn probe(point: u32, connection: u16, counter: u64, nanoseconds: u64) -> Option<Probe> {
    use samovar_events_protocol::Point::*;
    let point = *[Sealing, Sealed, Left, Arrived, Entered, Opened].get(point as usize)?;
    Some(Probe { point, connection, counter, nanoseconds })
}
