//! The clients, and what each sends. They stand in a random ring, and each has one friend.

use std::ops::Range;

use samovar_command::Result;
use samovar_messaging_client::network::Control;
use samovar_messaging_client::random;
use samovar_messaging_protocol::control::MOST_AT_ONCE;
use samovar_messaging_protocol::routing::{GrantRequest, Mailbox, Shape, Token, Upload, UserId};
use samovar_messaging_protocol::{Key, Login, Manifest, SessionId};

use super::{failed, in_parallel};
use crate::{Channel, Experiment};

pub(super) struct Crowd {
    pub session: SessionId,
    channel: Channel,
    /// By server.
    tags: Vec<u64>,
    /// By user.
    logins: Vec<Login>,
    places: Vec<u32>,
    tokens: Vec<Option<Token>>,
    ring: Vec<UserId>,
    /// The first so many in the ring are online in measured epochs.
    online: usize,
    is_sending: bool,
}

fn fill(body: &mut [u8], sender: UserId, epoch: u64) {
    fastrand::Rng::with_seed(epoch << 32 | u64::from(sender.0)).fill(body);
}

impl Crowd {
    pub fn register(
        manifest: &Manifest,
        shape: &Shape,
        experiment: Experiment,
        seed: u64,
    ) -> Result<Self> {
        let by_server = in_parallel(0..shape.servers(), |server| {
            let users: Vec<_> = (0..).map_while(|index| shape.user(server, index)).collect();
            let (mut control, mut all) =
                (Control::connect(manifest, server).map_err(failed)?, Vec::new());
            for users in users.chunks(MOST_AT_ONCE) {
                let secrets = random::<{ 16 * MOST_AT_ONCE }>();
                let secrets = || {
                    users.iter().copied().zip(secrets.as_chunks().0.iter().map(|it| Key::from(*it)))
                };
                let made = control
                    .register(None, secrets().map(|(_, key)| key).collect())
                    .map_err(failed)?;
                let made = made.filter(|made| made.users == users);
                let tag =
                    made.ok_or_else(|| failed("a server gave other accounts than were due"))?.tag;
                let logins = control.log_in(secrets().collect()).map_err(failed)?;
                all.extend(logins.logins.into_iter().map(|login| (logins.session, login, tag)));
            }
            Ok(all)
        })?;
        let mut ring: Vec<_> = (0..experiment.clients).map(UserId).collect();
        let logins = ring
            .iter()
            .map(|user| by_server[shape.storage(*user)][shape.index(*user)].1.clone())
            .collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut ring);
        let mut places = vec![0; ring.len()];
        ring.iter().zip(0..).for_each(|(user, place)| places[user.0 as usize] = place);
        let (tokens, online) = (vec![None; ring.len()], experiment.online as usize);
        Ok(Self {
            session: by_server[0][0].0,
            channel: experiment.channel,
            tags: by_server.iter().map(|all| all.first().map_or(0, |it| it.2)).collect(),
            logins,
            places,
            tokens,
            ring,
            online,
            is_sending: false,
        })
    }

    pub fn login(&self, user: UserId) -> &Login {
        &self.logins[user.0 as usize]
    }

    pub fn place(&self, user: UserId) -> usize {
        self.places[user.0 as usize] as usize
    }

    pub fn offline(&self) -> Range<usize> {
        self.online..self.ring.len()
    }

    /// A quarter of the way round, so that with half offline, half of the mail is for those.
    fn neighbour(&self, user: UserId, is_next: bool) -> (usize, UserId) {
        let (len, place) = (self.ring.len(), self.places[user.0 as usize] as usize);
        let stride = (len / 4).max(1);
        let place = (place + if is_next { stride } else { len - stride }) % len;
        (place, self.ring[place])
    }

    /// Takes each user's token to the friend that it is for.
    pub fn hand_out(&mut self, tokens: impl Iterator<Item = (UserId, Token)>) {
        for (user, token) in tokens {
            let (_, friend) = self.neighbour(user, false);
            self.tokens[friend.0 as usize] = Some(token);
        }
    }

    pub fn start_sending(&mut self) {
        self.is_sending = true;
    }

    pub fn write(
        &self,
        shape: &Shape,
        user: UserId,
        epoch: u64,
        body: &mut [u8],
        upload: &mut [u8],
    ) -> Result<()> {
        let mut upload = Upload::new(shape, upload).map_err(failed)?;
        if !self.is_sending {
            let (_, friend) = self.neighbour(user, false);
            upload.request(GrantRequest::Grant { slot: 0, friend, epochs: shape.longest_grant() });
            return Ok(());
        }
        fill(body, user, epoch);
        let (_, to) = self.neighbour(user, true);
        match (self.channel, &self.tokens[user.0 as usize]) {
            (Channel::Id, _) => {
                upload.send_id(to, self.tags[shape.storage(to)], 1, body).map_err(failed)
            }
            (Channel::Token, Some(token)) => upload.send_token(token, body).map_err(failed),
            (Channel::Token, None) => Err(failed(format!("user {to} was refused a grant"))),
        }
    }

    pub fn check(&self, user: UserId, epoch: u64, mailbox: Mailbox, body: &mut [u8]) -> Result<()> {
        let (place, sender) = self.neighbour(user, false);
        fill(body, sender, epoch);
        let expected = (place < self.online).then_some(&*body);
        if mailbox.token_slots().chain(mailbox.id_slots()).flatten().eq(expected) {
            return Ok(());
        }
        Err(failed(format!("in epoch {epoch}, user {user} did not get what user {sender} sent")))
    }
}
