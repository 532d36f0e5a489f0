//! The two sockets to one server, which is both home and storage to their users.

use std::ops::Range;

use samovar_command::Result;
use samovar_messaging_client::network::{DataLink, add_frame};
use samovar_messaging_protocol::data::{
    Mail, ToClient, ToServer, mailbox_entry, per_frame, upload_entry,
};
use samovar_messaging_protocol::routing::{Backlog, GrantReply, Mailbox, Shape, Token, UserId};
use samovar_messaging_protocol::{Manifest, write};

use super::crowd::Crowd;
use super::failed;

/// A frame's message, and where its entries start.
type Head = (Mail, usize);

pub(super) struct Port {
    server: usize,
    home: DataLink,
    storage: Option<DataLink>,
    members: Vec<UserId>,
    /// Those of them who are online, in order.
    users: Vec<UserId>,
    uploads: Vec<u8>,
    /// Their memory is used again.
    frames: Vec<(Option<Head>, Vec<u8>)>,
}

impl Port {
    pub fn open(
        manifest: &Manifest,
        shape: &Shape,
        members: &[UserId],
        crowd: &Crowd,
    ) -> Result<Self> {
        let (first, server) = (members[0], shape.storage(members[0]));
        let home =
            DataLink::watch(manifest, server, crowd.session, crowd.login(first)).map_err(failed)?;
        Ok(Self {
            server,
            home,
            storage: None,
            members: members.into(),
            users: Vec::new(),
            uploads: Vec::new(),
            frames: Vec::new(),
        })
    }

    pub fn follow(
        &mut self,
        manifest: &Manifest,
        crowd: &Crowd,
        places: Range<usize>,
        since: u64,
    ) -> Result<()> {
        self.storage = None;
        self.users =
            self.members.iter().copied().filter(|it| places.contains(&crowd.place(*it))).collect();
        let logins: Vec<_> = self.users.iter().map(|user| crowd.login(*user).clone()).collect();
        if !logins.is_empty() {
            self.storage = Some(
                DataLink::follow(manifest, self.server, crowd.session, &logins, since)
                    .map_err(failed)?,
            );
        }
        Ok(())
    }

    pub fn await_open(&mut self) -> Result<u64> {
        match self.home.receive(&mut Vec::new()).map_err(failed)? {
            (ToClient::Open { epoch }, _) => Ok(epoch),
            (other, _) => Err(failed(format!("a server sent {other:?} out of turn"))),
        }
    }

    pub fn seal(&mut self, shape: &Shape, crowd: &Crowd, epoch: u64) -> Result<()> {
        let (mut body, mut upload, mut outcome) =
            (vec![0; shape.message_bytes()], vec![0; shape.upload_len()], Ok(()));
        self.uploads.clear();
        for users in self.users.chunks(per_frame(upload_entry(shape))) {
            add_frame(&mut self.uploads, |frame| {
                write(&ToServer::Uploads { epoch }, frame);
                outcome = users.iter().try_for_each(|user| {
                    crowd.write(shape, *user, epoch, &mut body, &mut upload)?;
                    crowd.login(*user).seal_upload(epoch, &upload, frame);
                    Ok(())
                });
            });
            std::mem::replace(&mut outcome, Ok(()))?;
        }
        Ok(())
    }

    pub fn upload(&self) -> Result<()> {
        self.home.send_frames(&self.uploads).map_err(failed)
    }

    pub fn download(&mut self, shape: &Shape, epoch: u64) -> Result<()> {
        self.frames.iter_mut().for_each(|(head, _)| *head = None);
        let (mut due, mut number) = (self.users.len() * mailbox_entry(shape), 0);
        while let Some(storage) = self.storage.as_mut().filter(|_| due > 0) {
            if number == self.frames.len() {
                self.frames.push((None, Vec::new()));
            }
            let (head, frame) = &mut self.frames[number];
            match storage.receive(frame).map_err(failed)? {
                (ToClient::Mail(mail), at) if mail.epoch == epoch && frame.len() - at <= due => {
                    (*head, due, number) = (Some((mail, at)), due - (frame.len() - at), number + 1);
                }
                (other, _) => {
                    return Err(failed(format!("a server sent {other:?} in epoch {epoch}")));
                }
            }
        }
        Ok(())
    }

    /// Fetches and checks each user's backlog, which stands for these epochs.
    pub fn check_backlogs(
        &mut self,
        shape: &Shape,
        crowd: &Crowd,
        epochs: Range<u64>,
    ) -> Result<()> {
        let Some(storage) = &mut self.storage else { return Ok(()) };
        let (mut frame, mut body) = (Vec::new(), vec![0; shape.message_bytes()]);
        for &user in &self.users {
            for epoch in (epochs.start..).take(Backlog::of(shape).rows) {
                let (ToClient::Mail(mail @ Mail { epoch: Mail::BACKLOG, .. }), at) =
                    storage.receive(&mut frame).map_err(failed)?
                else {
                    return Err(failed(format!("the backlog of user {user} is cut short")));
                };
                let row = crowd.login(user).open_mailbox(&mail, &mut frame[at..]);
                let row =
                    row.ok_or_else(|| failed(format!("the backlog of user {user} does not open")))?;
                if epochs.contains(&epoch) {
                    crowd.check(
                        user,
                        epoch,
                        Mailbox::new(shape, row).map_err(failed)?,
                        &mut body,
                    )?;
                } else if row.iter().any(|it| *it != 0) {
                    return Err(failed(format!("the backlog of user {user} holds too much")));
                }
            }
        }
        Ok(())
    }

    pub fn confirm(&self, epoch: u64) -> Result<()> {
        self.storage.iter().try_for_each(|it| it.confirm(epoch)).map_err(failed)
    }

    fn open_each(
        &mut self,
        shape: &Shape,
        crowd: &Crowd,
        mut each: impl FnMut(UserId, u64, Mailbox) -> Result<()>,
    ) -> Result<()> {
        let frames = self.frames.iter_mut().map_while(|(head, frame)| Some(((*head)?, frame)));
        let mut entries = frames.flat_map(|((mail, at), frame)| {
            frame[at..].chunks_mut(mailbox_entry(shape)).map(move |it| (mail, it))
        });
        self.users.iter().try_for_each(|&user| {
            let opened = entries.next().and_then(|(mail, it)| {
                Some((mail.epoch, crowd.login(user).open_mailbox(&mail, it)?))
            });
            let (epoch, mailbox) = opened
                .ok_or_else(|| failed(format!("the mailbox of user {user} does not open")))?;
            each(user, epoch, Mailbox::new(shape, mailbox).map_err(failed)?)
        })
    }

    pub fn tokens(&mut self, shape: &Shape, crowd: &Crowd) -> Result<Vec<(UserId, Token)>> {
        let mut tokens = Vec::new();
        self.open_each(shape, crowd, |user, _, mailbox| {
            if let GrantReply::Token(token) = mailbox.reply() {
                tokens.push((user, token));
            }
            Ok(())
        })?;
        Ok(tokens)
    }

    pub fn check(&mut self, shape: &Shape, crowd: &Crowd) -> Result<()> {
        let mut body = vec![0; shape.message_bytes()];
        self.open_each(shape, crowd, |user, epoch, mailbox| {
            crowd.check(user, epoch, mailbox, &mut body)
        })
    }
}
