//! Stores a module's state before anything that follows from it reaches another module or the deployer.
//!
//! What the module says to its node is held until the end of a batch of events. Then the sealed
//! state goes first, and the node writes it before it passes the rest on. So no peer ever sees an
//! event or an acknowledgement that a crash could take back.

use samovar_events_protocol::manage::Snapshot;
use samovar_events_protocol::node::ToNode;
use samovar_events_protocol::{Key, encode, kept};
use samovar_service::{Time, random};
use zeroize::Zeroizing;

#[derive(Default)]
pub(super) struct Keeper {
    /// The messages for the node, in order.
    pub held: Vec<Vec<u8>>,
    /// The time of the first batch that may have changed the state since it was stored.
    pub since: Option<Time>,
    stored: Zeroizing<Vec<u8>>,
}

impl Keeper {
    /// Returns the messages that may now go. The state is the first, if it has changed.
    pub fn release(
        &mut self,
        state: Option<(&Key, Zeroizing<Vec<u8>>)>,
    ) -> Result<Vec<Vec<u8>>, &'static str> {
        self.since = None;
        match state {
            Some((_, state)) if state.len() > Snapshot::LONGEST => {
                return Err("its state and waiting events are over 4 MiB; keep less");
            }
            Some((key, state)) if state != self.stored => {
                self.held.insert(0, encode(&ToNode::Keep, &kept::seal(key, random(), &state)));
                self.stored = state;
            }
            Some(_) => {}
            None => self.stored = Zeroizing::default(),
        }
        Ok(std::mem::take(&mut self.held))
    }
}
