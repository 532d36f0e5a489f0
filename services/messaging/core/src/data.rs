//! The data port, where anyone may connect and only what opens under a login counts.

use samovar_messaging_protocol::data::{PROOF, ToClient, ToServer, upload_entry};
use samovar_messaging_protocol::routing::UserId;
use samovar_messaging_protocol::{Challenge, PASS, Pass, encode, read};
use samovar_service::{Connection, Event, Outbox, Standing, random};

use crate::epoch::Phase;
use crate::server::Server;
use crate::session::Holder;

#[derive(Clone, Copy)]
pub(crate) struct Visitor {
    challenge: Challenge,
    watches_for: Option<UserId>,
    /// The first epoch and the speaker that every attached user has agreed to.
    terms: Option<(u64, Pass)>,
}

impl Server {
    pub fn on_data(&mut self, connection: Connection, event: Event, out: &mut Outbox) {
        match (event, self.live_session()) {
            (Event::Opened { .. }, Some(session)) => {
                let challenge = random();
                out.treat(connection, Standing::Handshake);
                out.send(
                    connection,
                    &[encode(&ToClient::Hello { session: session.id, challenge }), vec![1]]
                        .concat(),
                );
                self.visitors
                    .insert(connection, Visitor { challenge, watches_for: None, terms: None });
            }
            (Event::Opened { .. }, None) => out.close(connection),
            (Event::Data { bytes, .. }, _) => {
                if self.take_frame(connection, bytes, out).is_none() {
                    out.count("frames_refused", 1);
                    out.close(connection);
                }
            }
            (Event::Drained { .. }, _) => self.delivery.on_drained(connection, out),
            _ => {
                let user = self.visitors.remove(&connection).and_then(|it| it.watches_for);
                if let Some(user) = user.filter(|it| self.watchers.get(it) == Some(&connection)) {
                    self.watchers.remove(&user);
                }
                self.delivery.on_closed(connection);
                self.pace.on_confirmed(self, out);
            }
        }
    }

    fn take_frame(&mut self, connection: Connection, frame: &[u8], out: &mut Outbox) -> Option<()> {
        let visitor = *self.visitors.get(&connection)?;
        let (is_watching, (message, entries)) =
            (visitor.watches_for.is_some(), read::<ToServer>(frame)?);
        let question = || message.question(&visitor.challenge);
        match (message, entries) {
            (ToServer::Uploads { epoch }, entries) if is_watching => {
                self.take_uploads(epoch, entries, out)?
            }
            (ToServer::Watch, proof) if !is_watching => {
                let Holder { user, .. } = self
                    .prove(&question(), proof)
                    .filter(|it| self.shape.home(it.user) == self.me)?;
                self.watchers
                    .insert(user, connection)
                    .into_iter()
                    .for_each(|earlier| out.close(earlier));
                self.visitors.insert(connection, Visitor { watches_for: Some(user), ..visitor });
                out.treat(connection, Standing::Bulk);
                if matches!(self.phase, Phase::Open) {
                    out.send(connection, &encode(&ToClient::Open { epoch: self.epoch }));
                }
            }
            (ToServer::Attach { since, speaker }, proofs) => {
                let (terms, question) =
                    (&mut self.visitors.get_mut(&connection)?.terms, question());
                (*terms.get_or_insert((since, speaker)) == (since, speaker)).then_some(())?;
                for proof in proofs.chunks(PROOF) {
                    let Holder { user, login, .. } = self.prove(&question, proof)?;
                    (self.shape.storage(user) == self.me).then_some(())?;
                    self.delivery.attach(connection, self.shape.index(user), login, out)?;
                }
            }
            (ToServer::Follow { since }, []) if since == visitor.terms?.0 => {
                self.delivery.follow(connection, since, out)?;
                out.treat(connection, Standing::Bulk);
            }
            (ToServer::Received { epoch }, proof) => {
                (self.prove(&question(), proof)?.login.pass == visitor.terms?.1).then_some(())?;
                self.delivery.confirm(connection, epoch);
                self.pace.on_confirmed(self, out);
            }
            _ => return None,
        }
        Some(())
    }

    fn prove(&self, challenge: &Challenge, proof: &[u8]) -> Option<Holder> {
        let (pass, tag) = proof.split_first_chunk()?;
        let holder = self.session.as_ref()?.holder(pass);
        holder.login.is_proven_by(challenge, tag.try_into().ok()?).then_some(holder)
    }

    /// Uploads that come too late are dropped, and their senders learn that from their mailboxes.
    fn take_uploads(&mut self, epoch: u64, entries: &[u8], out: &mut Outbox) -> Option<()> {
        let (session, entry) = (self.session.as_ref()?, upload_entry(&self.shape));
        if epoch != self.epoch || !matches!(self.phase, Phase::Open) {
            out.count("uploads_late", (entries.len() / entry) as u64);
            return Some(());
        }
        entries.len().is_multiple_of(entry).then_some(())?;
        self.frame.clear();
        self.frame.extend_from_slice(entries);
        for entry in self.frame.chunks_exact_mut(entry) {
            let (pass, sealed) = entry.split_first_chunk_mut::<PASS>()?;
            let Holder { user, priority, login } = session.holder(pass);
            // It refuses a user's second upload, and one that is not at home here.
            self.node.upload(user, priority, login.open_upload(epoch, sealed)?).ok()?;
        }
        self.pace.on_uploads(self, out);
        Some(())
    }

    pub fn announce_uploads(&self, out: &mut Outbox) {
        let frame = encode(&ToClient::Open { epoch: self.epoch });
        self.watchers.values().for_each(|connection| out.send(*connection, &frame));
    }
}
