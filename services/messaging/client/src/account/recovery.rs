//! After a loss or a theft.

use zeroize::Zeroizing;

use super::message::Body;
use super::{Account, Notice};

impl Account {
    /// A copy without the ratchets' keys, so that a backup opens no message between contacts. It
    /// asks each of them for a new session when it is first online.
    pub(crate) fn without_sessions(&self) -> Self {
        let bytes = Zeroizing::new(serde_json::to_vec(self).expect("its keys are text"));
        let mut copy: Self = serde_json::from_slice(&bytes).expect("it was just written");
        for peer in copy.peers.values_mut() {
            peer.ratchet.forget_keys();
            peer.outgoing.drop_where(Body::is_offer);
        }
        copy
    }

    pub(crate) fn ask_for_sessions(&mut self) {
        self.peers.values_mut().for_each(|it| it.ask_for_session());
    }

    /// Tells every user who has been invited, accepted or written to that this account is not to be
    /// trusted any more. They then ignore it for good, and it can send nothing else.
    pub fn retire(&mut self) {
        self.is_retired = true;
        let known = self.peers.iter().filter(|(_, it)| it.is_written_to && !it.is_retired);
        for to in known.map(|it| *it.0).collect::<Vec<_>>() {
            self.fail_files(to);
            self.slots.take_back(to);
            let peer = self.peers.entry(to).or_default();
            // A thief can keep receipts from coming, and can have its token revoked.
            (peer.is_welcome, peer.is_owed_a_receipt, peer.token) = (false, false, None);
            let failed = peer.outgoing.take_all();
            peer.queue(None, Body::Retired);
            self.report(failed, |id, text| Notice::Failed { to, id, text });
        }
    }
}
