//! The open part of an epoch, from its beginning to its census.

use super::exchange::Link;
use super::{Closed, Node, Stage};
use crate::buffers::Name;
use crate::layout::Span;
use crate::plan::{Channel, Plan};
use crate::steps::admit::{Admission, Part};
use crate::{Census, Error, GrantRequest, LayoutError, UserId};

/// For each user at home: 1 if it has uploaded, which is public, and its request.
pub(super) const REQUEST_ENTRY: usize = 1 + GrantRequest::LEN;

impl Node {
    /// Opens `epoch`, and abandons any other. All servers must give the same number, below 2^43.
    ///
    /// Numbers should rise, also after an abort: tokens expire by them.
    pub fn begin(&mut self, epoch: u64) -> Result<(), Error> {
        if self.keys.is_none() {
            return Err(Error::OutOfOrder { what: "begin an epoch", why: "no key has been set" });
        }
        if epoch > Span::LAST_EPOCH {
            return Err(Error::EpochTooHigh(epoch));
        }
        let [requests] = self.buffers.take([Name::Requests]);
        requests.bytes_mut(0..self.requests_used).fill(0);
        self.stage = Stage::Open(Admission::new(&self.shape, epoch));
        (self.epoch, self.uploads, self.requests_used) = (epoch, 0, 0);
        Ok(())
    }

    /// Admits the one upload of `sender`, whom the caller has authenticated. No ID message in it
    /// gets a higher priority than `ceiling`. Whether it is admitted never depends on its content.
    pub fn upload(&mut self, sender: UserId, ceiling: u8, plaintext: &[u8]) -> Result<(), Error> {
        let (Stage::Open(admission), Some(keys)) = (&mut self.stage, &self.keys) else {
            return Err(Error::OutOfOrder { what: "take an upload", why: "no epoch is open" });
        };
        let (shape, layout) = (&self.shape, self.shape.layout());
        LayoutError::check("an upload", layout.upload_len(), plaintext.len())?;
        if sender.0 >= shape.users() || shape.home(sender) != self.me {
            return Err(Error::NotHome(sender));
        }
        let names = [Name::Requests, Name::Batch(Channel::Token), Name::Batch(Channel::Id)];
        let [requests, token_batch, id_batch] = self.buffers.take(names);
        let start = sender.0 as usize / shape.ingestion_servers().len() * REQUEST_ENTRY;
        let entry = requests.bytes_mut(start..start + REQUEST_ENTRY);
        // Who has uploaded is public.
        if entry[0] == 1 {
            return Err(Error::Repeated(sender));
        }
        let [tokens, ids] = layout.upload_parts();
        let (tokens, rest) = plaintext.split_at(tokens);
        let (ids, request) = rest.split_at(ids);
        entry[0] = 1;
        entry[1..].copy_from_slice(request);
        let earlier = self.uploads as usize;
        admission.tokens(shape, keys, Part { sender, bytes: tokens, batch: token_batch, earlier });
        admission.ids(shape, ceiling, Part { sender, bytes: ids, batch: id_batch, earlier });
        self.requests_used = self.requests_used.max(start + REQUEST_ENTRY);
        self.uploads += 1;
        Ok(())
    }

    /// The number of uploads admitted in this epoch.
    pub fn uploads(&self) -> u32 {
        self.uploads
    }

    /// What to tell the other servers. Admit no upload between this and [`close`](Self::close).
    pub fn census(&self) -> Census {
        Census { uploads: self.uploads, accounts: self.accounts }
    }

    /// Ends the uploads, and fixes every length of the epoch. All servers must give the same
    /// `census`, which has an entry for each.
    pub fn close(&mut self, census: &[Census]) -> Result<(), Error> {
        if !matches!(self.stage, Stage::Open(_)) {
            return Err(Error::OutOfOrder { what: "close an epoch", why: "none is open" });
        }
        let shape = &self.shape;
        if census.len() != shape.servers() {
            return Err(Error::CensusCount { servers: shape.servers(), got: census.len() });
        }
        for (server, &Census { uploads, accounts }) in census.iter().enumerate() {
            if uploads as usize > shape.home_capacity(server)
                || accounts as usize > shape.capacity(server)
                || (server == self.me && (uploads != self.uploads || accounts > self.accounts))
            {
                return Err(Error::Census(server));
            }
        }
        self.networks.expect(self.uploads as usize);
        let plan = Plan::new(shape, census);
        let links = self.rounds.iter().map(|&round| Link::all(shape, &plan, round, self.me));
        self.stage =
            Stage::Closed(Closed { links: links.collect(), plan, computed: 0, finished: false });
        Ok(())
    }
}
