//! One server's share of an epoch: its state, and the order in which it may be called.

mod accounts;
mod compute;
mod exchange;
mod ingest;
mod memory;
mod prepare;
mod sender;

use samovar_oblivious::Engine;

use crate::buffers::Buffers;
use crate::keys::Keys;
use crate::plan::Plan;
use crate::rounds::Round;
use crate::steps::admit::Admission;
use crate::{Error, Shape};
use exchange::Link;
use prepare::Networks;

/// One server's share of the computation, in whichever roles it has.
///
/// After [`set_key`](Self::set_key), every server of a cluster goes through each epoch like this:
///
/// 1. [`begin`](Self::begin), and an [`upload`](Self::upload) for each user who is online.
/// 2. [`close`](Self::close), with the [`census`](Self::census) of every server.
/// 3. For each round in turn: [`compute`](Self::compute), send the [`outgoing`](Self::outgoing)
///    bytes, and [`receive`](Self::receive) until it [`has_received`](Self::has_received) all.
/// 4. [`finish`](Self::finish), and then the [`mailbox`](Self::mailbox) of each account.
///
/// Between epochs it may [`prepare`](Self::prepare) for the next.
///
/// Every length, branch and address depends only on the shape, the censuses, who uploaded and, in a
/// prepared epoch, chance. The bytes that it takes and gives are secret: the caller must encrypt and
/// authenticate them.
pub struct Node {
    shape: Shape,
    me: usize,
    rounds: Vec<Round>,
    buffers: Buffers,
    networks: Networks,
    keys: Option<Keys>,
    accounts: u32,
    epoch: u64,
    uploads: u32,
    /// The bytes of requests that have been written since the epoch began.
    requests_used: usize,
    stage: Stage,
}

enum Stage {
    Idle,
    Open(Admission),
    Closed(Closed),
}

struct Closed {
    plan: Plan,
    /// For each round, the link with each server.
    links: Vec<Vec<Link>>,
    /// The rounds that have been computed.
    computed: usize,
    finished: bool,
}

impl Node {
    /// Allocates all that server `me` will ever need: see [`memory`](Self::memory).
    ///
    /// It works on the calling thread and, while it sorts, on up to `threads - 1` that it starts.
    pub fn new(shape: &Shape, me: usize, threads: usize) -> Result<Self, Error> {
        if me >= shape.servers() {
            return Err(Error::NoSuchServer { server: me, servers: shape.servers() });
        }
        let plan = Plan::largest(shape);
        let bytes = |name| memory::bytes(shape, &plan, me, name);
        let buffers = Buffers::new(bytes, Engine::Fastest { threads })
            .ok_or_else(|| Error::OutOfMemory(Self::memory(shape, me)))?;
        Ok(Self {
            shape: shape.clone(),
            me,
            rounds: Round::all(shape),
            buffers,
            networks: Networks::new(shape.home_capacity(me), Engine::Fastest { threads }),
            keys: None,
            accounts: 0,
            epoch: 0,
            uploads: 0,
            requests_used: 0,
            stage: Stage::Idle,
        })
    }

    /// Takes the cluster's key, and abandons any epoch. Tokens of other keys are void from now on.
    ///
    /// All servers need the same key. It must be new whenever any of them has started afresh, as
    /// one that has forgotten a grant could otherwise give out a second token for its slot.
    pub fn set_key(&mut self, key: &[u8; 32]) {
        self.keys = Some(Keys::new(key));
        (self.stage, self.uploads) = (Stage::Idle, 0);
    }

    /// The cluster's shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }
}

impl Stage {
    fn closed(&self) -> Option<&Closed> {
        if let Self::Closed(closed) = self { Some(closed) } else { None }
    }

    fn closed_mut(&mut self, what: &'static str) -> Result<&mut Closed, Error> {
        match self {
            Self::Closed(closed) => Ok(closed),
            _ => Err(Error::OutOfOrder { what, why: "no epoch has been closed" }),
        }
    }
}

/// The place of a server among those of a role.
fn place(among: &[usize], server: usize) -> Option<usize> {
    among.binary_search(&server).ok()
}
