//! Services on the real reactor, with real sockets and files.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Barrier, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use samovar_abi::batch::{self, Duty, Start};
use samovar_reactor::{Extras, Reactor, Settings};
use samovar_service::{
    Connection, Driver, Event, Kind, Lines, Outbox, Service, Standing, Ticket, Time,
};

const KIND: Kind = Kind(0);
const PATIENCE: Duration = Duration::from_secs(60);

/// Holds a service within its batch.
static PAUSE: Barrier = Barrier::new(2);

/// Obeys each line, and otherwise echoes it.
struct Puppet {
    thread: u64,
    ports: mpsc::Sender<u16>,
    storing: Vec<(Ticket, Connection)>,
    greetings: usize,
}

impl Service for Puppet {
    fn on(&mut self, _: Time, event: Event<'_>, out: &mut Outbox) {
        match event {
            Event::Started => out.listen(KIND, "127.0.0.1:0"),
            Event::Listening { port, .. } => self.ports.send(port).unwrap(),
            Event::Data { connection, bytes } => match bytes {
                b"thread" => out.send(connection, format!("{}\n", self.thread).as_bytes()),
                b"shake" => out.treat(connection, Standing::Handshake),
                b"stranger" => {
                    out.treat(connection, Standing::Handshake);
                    out.send(connection, b"noted\n");
                }
                b"greeting" => self.greetings += 1,
                b"greetings" => out.send(connection, format!("{}\n", self.greetings).as_bytes()),
                b"pause" => {
                    self.ports.send(0).unwrap();
                    PAUSE.wait();
                }
                b"flood" => (0..1024).for_each(|_| out.send(connection, &[b'x'; 64 << 10])),
                b"bye" => {
                    out.send(connection, b"last words\n");
                    out.close(connection);
                }
                b"store" => self.storing.push((out.append("log", b"record"), connection)),
                b"count" => self.storing.push((out.load("log", 0..0), connection)),
                _ => out.send(connection, &[bytes, b"\n"].concat()),
            },
            Event::Durable { ticket } => {
                let done = self.storing.extract_if(.., |(it, _)| *it <= ticket);
                done.for_each(|(_, connection)| out.send(connection, b"stored\n"));
            }
            Event::LoadEnded { records, .. } => {
                out.send(self.storing.remove(0).1, format!("{records}\n").as_bytes());
            }
            _ => {}
        }
    }
}

struct Server {
    reactor: Reactor,
    port: u16,
    heard: mpsc::Receiver<u16>,
    threads: Vec<JoinHandle<()>>,
}

impl Server {
    fn start(threads: u64, settings: Settings) -> Self {
        let (policy, manifest, input, sealed_key) = Default::default();
        let start = Start { duty: Duty::Serve, threads, policy, manifest, input, sealed_key };
        let reactor = Reactor::start(settings, &start, Extras::default()).unwrap();
        let (ports, heard) = mpsc::channel();
        let spawn = |thread| {
            let (reactor, puppet) = (
                reactor.clone(),
                Puppet { thread, ports: ports.clone(), storing: Vec::new(), greetings: 0 },
            );
            thread::spawn(move || {
                let (mut host, mut reply) = (reactor.host(), vec![0; batch::ROOM]);
                let mut driver = Driver::new(Lines::new(puppet, KIND, 1 << 20));
                host.call(batch::JOIN, thread).unwrap();
                while !driver.is_done() {
                    let len = host.exchange(batch::TRADE, driver.actions(), &mut reply).unwrap();
                    let mut push = |it: &[u8]| _ = host.exchange(batch::PUSH, it, &mut []).unwrap();
                    driver.handle(&reply[..len], &mut push).unwrap();
                }
                host.exchange(batch::PUSH, driver.actions(), &mut []).unwrap();
            })
        };
        let threads: Vec<_> = (0..threads).map(spawn).collect();
        let port = heard.iter().take(threads.len()).last().unwrap();
        Self { reactor, port, heard, threads }
    }

    fn connect(&self) -> TcpStream {
        let socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    }

    fn metric(&self, name: &str) -> u64 {
        let (text, name) = (self.reactor.metrics(), format!("samovar_{name} "));
        text.lines().find_map(|line| line.strip_prefix(&name)).unwrap().parse().unwrap()
    }
}

fn ask(mut socket: &TcpStream, line: &str) -> String {
    socket.write_all(format!("{line}\n").as_bytes()).unwrap();
    BufReader::new(socket).lines().next().unwrap().unwrap()
}

fn rest(mut socket: &TcpStream) -> Vec<u8> {
    let mut bytes = Vec::new();
    let ended = socket.read_to_end(&mut bytes).map_err(|cause| cause.kind());
    assert!(matches!(ended, Ok(_) | Err(ErrorKind::ConnectionReset)), "{ended:?}");
    bytes
}

#[test]
fn threads_share_the_connections_and_an_idle_service_makes_no_exchange() {
    let server = Server::start(3, Settings::default());
    let sockets: Vec<_> = (0..6).map(|_| server.connect()).collect();
    let mut threads: Vec<_> = sockets.iter().map(|socket| ask(socket, "thread")).collect();
    threads.sort();
    assert_eq!(threads, ["0", "0", "1", "1", "2", "2"]);
    let before = server.metric("exchanges_total");
    (0..100).for_each(|_| assert_eq!(ask(&sockets[0], "ping"), "ping"));
    thread::sleep(Duration::from_millis(300));
    assert_eq!(server.metric("exchanges_total") - before, 100);

    server.reactor.stop();
    server.threads.into_iter().for_each(|thread| thread.join().unwrap());
    assert!(sockets.iter().all(|socket| rest(socket).is_empty()));
}

#[test]
fn a_client_that_does_not_read_is_not_read_and_loses_nothing() {
    let server = Server::start(1, Settings::default());
    let (mut socket, line, mut sent) =
        (server.connect(), [&[b'a'; 999][..], b"\n"].concat().repeat(64), 0);
    socket.set_write_timeout(Some(Duration::from_millis(500))).unwrap();
    while let Ok(len) = socket.write(&line[sent % line.len()..]) {
        sent += len;
        assert!(sent < 100 << 20, "the server reads on");
    }
    assert_eq!(ask(&server.connect(), "ping"), "ping");
    socket.shutdown(Shutdown::Write).unwrap();
    assert_eq!(rest(&socket).len(), sent + usize::from(sent % 1000 != 0));
}

#[test]
fn beyond_the_queue_limit_the_longest_queue_goes() {
    let server = Server::start(1, Settings { queue_limit: 1 << 20, ..Settings::default() });
    let (mut greedy, modest) = (server.connect(), server.connect());
    greedy.write_all(b"flood\n").unwrap();
    while server.metric("connections_overloaded_total") == 0 {
        assert_eq!(ask(&modest, "ping"), "ping");
    }
    assert!(rest(&greedy).len() < 64 << 20);
    assert_eq!(ask(&modest, "ping"), "ping");
}

#[test]
fn a_handshake_times_out_however_it_trickles_and_a_client_only_when_idle() {
    let short = Duration::from_millis(200);
    let server = Server::start(1, Settings { handshake_timeout: short, ..Settings::default() });
    let (mut trickling, quiet) = (server.connect(), server.connect());
    trickling.write_all(b"shake\n").unwrap();
    let writes = (0..6000).take_while(|_| {
        thread::sleep(Duration::from_millis(10));
        trickling.write_all(b".").is_ok()
    });
    assert!(writes.count() < 6000);
    assert_eq!((server.metric("connections_timed_out_total"), &*ask(&quiet, "ping")), (1, "ping"));

    let server = Server::start(1, Settings { idle_timeout: Some(short), ..Settings::default() });
    assert!(rest(&server.connect()).is_empty());
    assert_eq!(server.metric("connections_timed_out_total"), 1);
}

#[test]
fn last_words_arrive_although_input_is_unread() {
    let server = Server::start(1, Settings::default());
    let mut socket = server.connect();
    socket.write_all(&[&b"bye\n"[..], &[b'x'; 4 << 20]].concat()).unwrap();
    assert_eq!(rest(&socket), b"last words\n");
}

#[test]
fn connections_beyond_the_limit_are_turned_away() {
    let server = Server::start(1, Settings { max_connections: 1, ..Settings::default() });
    let first = server.connect();
    assert!(rest(&server.connect()).is_empty());
    assert_eq!((&*ask(&first, "ping"), server.metric("connections")), ("ping", 1));
}

#[test]
fn writes_that_arrive_together_share_a_commit_and_the_folder_has_one_user() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings { data: Some(folder.path().into()), ..Settings::default() };
    let server = Server::start(1, settings.clone());
    let mut socket = server.connect();
    socket.write_all(&b"store\n".repeat(1000)).unwrap();
    assert!(BufReader::new(&socket).lines().take(1000).all(|line| line.unwrap() == "stored"));
    assert!((1..10).contains(&server.metric("commits_total")));
    assert_eq!(ask(&socket, "count"), "1000");

    let (policy, manifest, input, sealed_key) = Default::default();
    let start = Start { duty: Duty::Serve, threads: 1, policy, manifest, input, sealed_key };
    let second = Reactor::start(settings, &start, Extras::default()).err().unwrap().to_string();
    assert!(second.contains("another process is using it"), "{second}");
}

#[test]
fn a_stop_loses_no_reply_to_a_client_whose_input_is_unread() {
    let server = Server::start(1, Settings::default());
    let (mut socket, lines) = (server.connect(), b"123456789\n".repeat(6400));
    socket.set_write_timeout(Some(Duration::from_millis(300))).unwrap();
    while socket.write_all(&lines).is_ok() {}
    let read = server.metric("received_bytes_total");
    server.reactor.stop();
    let mut replies = Vec::new();
    socket.read_to_end(&mut replies).unwrap();
    assert!(replies.len() as u64 >= read - 9);
}

#[test]
fn a_stranger_that_never_stops_talking_is_timed_out_all_the_same() {
    let short = Settings { handshake_timeout: Duration::from_millis(200), ..Settings::default() };
    let server = Server::start(1, short);
    let mut stranger = server.connect();
    assert_eq!(ask(&stranger, "stranger"), "noted");
    let (chatter, started) = ("greeting\n".repeat(1 << 16), std::time::Instant::now());
    while stranger.write_all(chatter.as_bytes()).is_ok() {
        assert!(started.elapsed() < PATIENCE);
    }
    assert_eq!(server.metric("connections_timed_out_total"), 1);
}

#[test]
fn a_client_is_served_before_a_crowd_of_handshakes_that_came_first() {
    let patient = Settings { handshake_timeout: PATIENCE, ..Settings::default() };
    let server = Server::start(1, patient);
    let (mut client, crowd) =
        (server.connect(), Vec::from_iter((0..300).map(|_| server.connect())));
    crowd.iter().for_each(|stranger| assert_eq!(ask(stranger, "stranger"), "noted"));
    client.write_all(b"pause\n").unwrap();
    server.heard.recv().unwrap();
    crowd.iter().for_each(|mut stranger| stranger.write_all(b"greeting\n").unwrap());
    client.write_all(b"greetings\n").unwrap();
    PAUSE.wait();
    let before: usize = BufReader::new(&client).lines().next().unwrap().unwrap().parse().unwrap();
    assert!(before <= 8, "{before}");
    while ask(&client, "greetings") != "300" {}
}
