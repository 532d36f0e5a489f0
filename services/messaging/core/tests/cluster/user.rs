//! An account on the testbed's connections.

use std::io::{Read, Write};
use std::net::Ipv4Addr;

use samovar_attest::tls::rustls::ClientConnection;
use samovar_attest::tls::{Clock, Verifier, client_config};
use samovar_messaging_client::network::add_frame;
use samovar_messaging_client::{Account, Keys};
use samovar_messaging_protocol::control::{Answer, Registered, Request};
use samovar_messaging_protocol::data::{Mail, ToClient, ToServer};
use samovar_messaging_protocol::routing::Shape;
use samovar_messaging_protocol::{Challenge, Login, Manifest, Port, SessionId, read, write};
use samovar_service::Time;
use samovar_testbed::{Client, Testbed};

use crate::TICK;

/// Makes an upload in place of the account, from the epoch and the account's.
pub type Script = Box<dyn FnMut(u64, Vec<u8>) -> Vec<u8>>;

pub struct User {
    pub account: Account,
    pub wants_to_be_online: bool,
    pub confirms: bool,
    pub is_impersonated: bool,
    pub script: Option<Script>,
    /// Every mailbox that it has had.
    pub mail: Vec<(Mail, Vec<u8>)>,
    /// Every frame of uploads that it has sent.
    pub uploads: Vec<Vec<u8>>,
    pub online: Option<Online>,
    manifest: Manifest,
    shape: Shape,
    next_try: Time,
}

pub struct Online {
    pub home: Client,
    storage: Client,
    buffers: [Vec<u8>; 2],
    session: SessionId,
    login: Login,
    challenge: Challenge,
    since: u64,
    next_upload: u64,
    last_mail: Time,
}

fn take_frame(buffer: &mut Vec<u8>) -> Option<Vec<u8>> {
    let end = 4 + u32::from_le_bytes(*buffer.first_chunk()?) as usize;
    (buffer.len() >= end).then(|| buffer.drain(..end).skip(4).collect())
}

/// One request over attested TLS. Time passes meanwhile.
pub fn ask(
    bed: &mut Testbed,
    manifest: &Manifest,
    server: usize,
    request: &Request,
) -> Option<Answer> {
    let clock = Clock::at(samovar_attest::Time(bed.now().seconds()));
    let config = client_config(Verifier::new(manifest.policy_for_clients()).unwrap(), None, &clock);
    let mut tls = ClientConnection::new(config.into(), Ipv4Addr::UNSPECIFIED.into()).unwrap();
    let (client, mut frame, mut plain) =
        (bed.connect(&manifest.address(server, Port::Control).unwrap()), Vec::new(), Vec::new());
    add_frame(&mut frame, |frame| write(request, frame));
    tls.writer().write_all(&frame).unwrap();
    for _ in 0..50 {
        let mut wire = Vec::new();
        while tls.write_tls(&mut wire).unwrap() > 0 {}
        bed.send(client, &wire);
        bed.run_for(TICK / 10);
        let mut received = &bed.received(client)[..];
        while !received.is_empty() {
            tls.read_tls(&mut received).ok()?;
            tls.process_new_packets().ok()?;
            let _ = tls.reader().read_to_end(&mut plain);
        }
        if let Some(frame) = take_frame(&mut plain) {
            bed.close(client);
            return Some(read(&frame).unwrap().0);
        }
        (!bed.is_closed(client)).then_some(())?;
    }
    None
}

fn send_proven(
    bed: &mut Testbed,
    client: Client,
    message: ToServer,
    login: &Login,
    challenge: &Challenge,
) {
    send(bed, client, message, |frame| login.prove(&message.question(challenge), frame));
}

fn send(
    bed: &mut Testbed,
    client: Client,
    message: ToServer,
    fill: impl FnOnce(&mut Vec<u8>),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    add_frame(&mut bytes, |frame| {
        write(&message, frame);
        fill(frame);
    });
    bed.send(client, &bytes);
    bytes
}

impl User {
    pub fn register(
        bed: &mut Testbed,
        manifest: &Manifest,
        number: usize,
        code: Option<&str>,
    ) -> Option<Self> {
        let (shape, keys) = (manifest.shape().unwrap(), Keys::generate());
        let server = shape.storage_servers()[number % shape.storage_servers().len()];
        let request =
            Request::Register { code: code.map(String::from), accounts: vec![keys.login.clone()] };
        let Answer::Registered(Registered { users, tag, epoch }) =
            ask(bed, manifest, server, &request).unwrap()
        else {
            return None;
        };
        Some(Self {
            account: Account::new(keys, users[0], tag, epoch),
            wants_to_be_online: true,
            confirms: true,
            is_impersonated: false,
            script: None,
            mail: Vec::new(),
            uploads: Vec::new(),
            online: None,
            manifest: manifest.clone(),
            shape,
            next_try: Time(0),
        })
    }

    pub fn poll(&mut self, bed: &mut Testbed) {
        if let Some(mut online) = self.online.take() {
            if self.wants_to_be_online && self.exchange(bed, &mut online).is_some() {
                self.online = Some(online);
            } else {
                [online.home, online.storage].into_iter().for_each(|client| bed.close(client));
            }
        } else if self.wants_to_be_online && bed.now() >= self.next_try {
            self.online = self.log_in(bed);
            self.next_try = bed.now() + 10 * TICK;
        }
    }

    fn log_in(&mut self, bed: &mut Testbed) -> Option<Online> {
        let user = self.account.address().user;
        let request = Request::LogIn(vec![(user, self.account.keys().login.clone())]);
        let answer = ask(bed, &self.manifest, self.shape.storage(user), &request)?;
        let Answer::LoggedIn { session, oldest, next, directory, mut logins } = answer else {
            return None;
        };
        let servers = [self.shape.home(user), self.shape.storage(user)];
        let [home, storage] =
            servers.map(|it| bed.connect(&self.manifest.address(it, Port::Data).unwrap()));
        let (since, login) = (self.account.resume(oldest, next, directory), logins.remove(0));
        Some(Online {
            home,
            storage,
            buffers: Default::default(),
            session,
            login,
            challenge: Challenge::default(),
            since,
            next_upload: next,
            last_mail: bed.now(),
        })
    }

    /// Nothing, if the connections are of no more use.
    fn exchange(&mut self, bed: &mut Testbed, online: &mut Online) -> Option<()> {
        let login = &online.login;
        for (client, buffer) in [online.storage, online.home].into_iter().zip(&mut online.buffers) {
            buffer.extend(bed.received(client));
            while let Some(frame) = take_frame(buffer) {
                match read(&frame)? {
                    (ToClient::Hello { challenge, .. }, _) if client == online.home => {
                        send_proven(bed, client, ToServer::Watch, login, &challenge);
                    }
                    (ToClient::Hello { challenge, .. }, _) => {
                        online.challenge = challenge;
                        let attach = ToServer::Attach { since: online.since, speaker: login.pass };
                        send_proven(bed, client, attach, login, &challenge);
                        send(bed, client, ToServer::Follow { since: online.since }, |_| {});
                    }
                    (ToClient::Open { epoch }, _) if epoch >= online.next_upload => {
                        online.next_upload = epoch + 1;
                        let mut upload =
                            self.account.upload(&self.shape, online.session, epoch).unwrap();
                        if let Some(script) = &mut self.script {
                            upload = script(epoch, upload);
                        }
                        self.uploads.push(send(bed, client, ToServer::Uploads { epoch }, |it| {
                            login.seal_upload(epoch, &upload, it)
                        }));
                    }
                    (ToClient::Mail(mail), entry) => {
                        let mailbox = login.open_mailbox(&mail, &mut entry.to_vec())?.to_vec();
                        let was_in = self
                            .account
                            .receive(&self.shape, self.manifest.keep_epochs, &mail, &mailbox)
                            .unwrap();
                        self.mail.push((mail, mailbox));
                        if was_in || !mail.is_live || self.script.is_some() {
                            online.last_mail = bed.now();
                        }
                        if mail.is_live && self.confirms {
                            send_proven(
                                bed,
                                client,
                                ToServer::Received { epoch: mail.epoch },
                                login,
                                &online.challenge,
                            );
                        } else if mail.is_live && self.is_impersonated {
                            // All that the network can have seen is a proof for another epoch.
                            let seen = ToServer::Received { epoch: mail.epoch - 1 }
                                .question(&online.challenge);
                            send(bed, client, ToServer::Received { epoch: mail.epoch }, |frame| {
                                login.prove(&seen, frame)
                            });
                        }
                    }
                    _ => {}
                }
            }
            (!bed.is_closed(client)).then_some(())?;
        }
        (bed.now() - online.last_mail < 120 * TICK).then_some(())
    }
}
