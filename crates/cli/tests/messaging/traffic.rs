//! What the network sees of whole commands, through a relay on the data port.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{fs, thread};

use samovar_messaging_client::{Client, Notice, Passphrase};
use samovar_messaging_protocol::data::ToServer;

use super::cluster::{Cluster, ports};
use crate::support::{PASSPHRASE, Run};

/// The kind and the length of each frame that a client has sent on one connection.
type Trace = Vec<(std::mem::Discriminant<ToServer>, usize)>;

fn relay(from: u16, to: u16, traces: Sender<Trace>) {
    let listener = TcpListener::bind(("127.0.0.1", from)).unwrap();
    let pass = move |mut client: TcpStream| {
        let (mut server, traces) = (TcpStream::connect(("127.0.0.1", to)).unwrap(), traces.clone());
        let [mut down_from, mut down_to] = [&server, &client].map(|it| it.try_clone().unwrap());
        [&server, &client].iter().for_each(|it| it.set_nodelay(true).unwrap());
        thread::spawn(move || io::copy(&mut down_from, &mut down_to));
        thread::spawn(move || {
            let (mut all, mut buffer) = (Vec::new(), [0; 4096]);
            while let Ok(len @ 1..) = client.read(&mut buffer) {
                all.extend(&buffer[..len]);
                _ = server.write_all(&buffer[..len]);
            }
            _ = server.shutdown(Shutdown::Both);
            let (mut rest, mut frame, mut trace) = (&all[..], Vec::new(), Trace::new());
            while samovar_client::read_frame(&mut rest, 1 << 20, &mut frame).is_ok() {
                // The epoch's number, whose length varies, is left out.
                let (message, entries) =
                    samovar_messaging_protocol::read::<ToServer>(&frame).unwrap();
                trace.push((std::mem::discriminant(&message), entries.len()));
            }
            traces.send(trace)
        });
    };
    thread::spawn(move || listener.incoming().flatten().for_each(pass));
}

/// The uploads of the one connection that had any.
fn uploads(traces: &Receiver<Trace>) -> Trace {
    let kind = std::mem::discriminant(&ToServer::Uploads { epoch: 0 });
    let both = [(); 2].map(|()| traces.recv_timeout(Duration::from_secs(60)).unwrap());
    both.into_iter()
        .flatten()
        .chain(traces.try_iter().flatten())
        .filter(|it| it.0 == kind)
        .collect()
}

#[test]
fn every_command_uploads_the_same_whatever_is_said_and_one_that_awaits_its_receipt_is_caught() {
    let cluster = Cluster::start("sim", 1, &[]);
    cluster.introduce();
    let carol = cluster.register("carol");
    let [real, relayed] = [
        cluster
            .read("cluster.toml")
            .split_once("127.0.0.1:")
            .unwrap()
            .1
            .split('"')
            .next()
            .unwrap()
            .to_owned(),
        ports().replace("--port=", ""),
    ]
    .map(|it| it.parse::<u16>().unwrap());
    let (sender, traces) = mpsc::channel();
    relay(relayed + 1, real + 1, sender);
    let control = TcpListener::bind(("127.0.0.1", relayed)).unwrap();
    thread::spawn(move || {
        for client in control.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", real)).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let [mut from, mut to] = [from, to].map(|it| it.try_clone().unwrap());
                thread::spawn(move || {
                    io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Both))
                });
            }
        }
    });
    let manifest =
        cluster.read("alice/manifest.toml").replace(&format!(":{real}"), &format!(":{relayed}"));
    fs::write(cluster.path().join("alice/manifest.toml"), manifest).unwrap();

    // On a busy machine an upload may be late, and is then made up for. So the shortest try counts.
    let shortest = |act: &dyn Fn()| {
        let mut tries = (0..5).map(|_| (act(), uploads(&traces)).1);
        let first = tries.next().unwrap();
        if first.len() <= 8 { first } else { tries.find(|it| it.len() <= 8).unwrap_or(first) }
    };
    let command = |args: &[&str]| shortest(&|| _ = cluster.run("alice", args).succeeded());
    let (idle, long) = (command(&["inbox"]), "long ".repeat(400));
    assert_eq!(idle.len(), 8);
    assert_eq!(command(&["send", "bob", "to one who is away"]), idle);
    assert_eq!(command(&["send", &carol, &long]), idle);
    assert_eq!(command(&["invite", &carol]), idle);
    let _bob = cluster.agent("bob");
    cluster.run("bob", &["send", "alice", &long]).succeeded();
    assert_eq!(command(&["send", "bob", "to one who is there"]), idle);
    assert_eq!(
        shortest(
            &|| _ = cluster.as_user("alice", &["chat", "bob"]).fed(long.as_bytes()).succeeded()
        ),
        idle
    );

    let leaky = |text: &str| {
        let passphrase = Passphrase::new(PASSPHRASE.to_owned()).unwrap();
        let mut client = Client::open_with(&cluster.path().join("alice"), &passphrase).unwrap();
        let id = client.account.send(client.account.find("bob").unwrap(), text).unwrap();
        while !client.account.unread().iter().map(Notice::id).any(|it| it == Some(id)) {
            client.next_epoch(Duration::from_secs(60)).unwrap();
        }
        drop(client);
        uploads(&traces)
    };
    assert!(leaky("short").len() < leaky(&long.repeat(3)).len());
}

#[test]
fn a_draft_that_was_too_late_does_not_count_as_sent() {
    let cluster = Cluster::start("sim", 1, &[]);
    let [_, bob] = ["alice", "bob"].map(|it| cluster.register(it));
    let passphrase = Passphrase::new(PASSPHRASE.to_owned()).unwrap();
    let mut client = Client::open_with(&cluster.path().join("alice"), &passphrase).unwrap();
    client.account.send(client.account.find(&bob).unwrap(), "late").unwrap();
    let mut delays = [Duration::from_secs(1); 2].into_iter();
    client
        .next_epoch_with(Duration::from_secs(60), |_| {
            thread::sleep(delays.next().unwrap_or_default())
        })
        .unwrap();
    assert!(matches!(client.account.unread(), [Notice::Sent { .. }]));
    drop(client);
    assert!(cluster.run("bob", &["inbox"]).succeeded().ends_with(": late\n"));
}
