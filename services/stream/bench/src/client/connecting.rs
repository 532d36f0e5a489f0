//! Opens the connections.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection};
use samovar_attest::tls::refusal_in;
use samovar_command::text::one_line;
use samovar_command::{Error, Result};
use samovar_lab::latency::Latencies;

use super::link::Link;
use super::{INTERRUPT_POLL, Interrupt, Trust};

/// Enough to keep both sides busy. More would only wait in line, and count that as handshake time.
const HANDSHAKES_AT_ONCE: usize = 8;
/// Descriptors for all that is no connection.
const OTHER_FILES: u64 = 32;

/// A server.
pub struct Target {
    /// Its name or address.
    pub host: String,
    /// Its port.
    pub port: u16,
    /// What its certificate is judged by.
    pub trust: Arc<Trust>,
    /// How long it may keep silent while an answer is due.
    pub timeout: Duration,
}

/// Connections whose handshakes are done.
pub struct Clients {
    pub(super) poll: Poll,
    pub(super) events: Events,
    pub(super) buffer: Vec<u8>,
    /// Each at the index of its token.
    pub(super) links: Vec<Link>,
    pub(super) timeout: Duration,
    pub(super) handshakes: Latencies,
    pub(super) connecting: Duration,
}

impl Clients {
    /// Opens `count` connections, or none.
    pub fn connect(target: &Target, count: usize, interrupt: Interrupt<'_>) -> Result<Self> {
        allow_files(count)?;
        let host = target.host.trim_matches(['[', ']']);
        let name = ServerName::try_from(host.to_owned()).map_err(|_| {
            Error::usage(format!("{host:?} is no host name or address; give the port with --port"))
        })?;
        let config = target.trust.config().map_err(Error::failed)?;
        let addresses = (host, target.port).to_socket_addrs();
        let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
        for address in addresses.map_err(|cause| explain(target, &cause))? {
            let mut clients = Self::new(target.timeout).map_err(Error::failed)?;
            match clients.open(address, &name, &config, count, interrupt) {
                Ok(()) => return Ok(clients),
                // Only an address at which nobody answers is a reason to try the next.
                Err(cause) if is_unreachable(&cause) => outcome = Err(cause),
                Err(cause) => return interrupt().and(Err(explain(target, &cause))),
            }
        }
        outcome.map_err(|cause| explain(target, &cause))
    }

    fn new(timeout: Duration) -> io::Result<Self> {
        Ok(Self {
            poll: Poll::new()?,
            events: Events::with_capacity(1024),
            buffer: vec![0; 64 << 10],
            links: Vec::new(),
            timeout,
            handshakes: Latencies::default(),
            connecting: Duration::ZERO,
        })
    }

    fn open(
        &mut self,
        address: SocketAddr,
        name: &ServerName<'static>,
        config: &Arc<ClientConfig>,
        count: usize,
        interrupt: Interrupt<'_>,
    ) -> io::Result<()> {
        let origin = Instant::now();
        let (mut starts, mut done, mut progress) = (Vec::new(), 0, origin);
        while done < count {
            // The first goes alone, so that a server that is refused is troubled only once.
            let at_once = if done == 0 { 1 } else { HANDSHAKES_AT_ONCE };
            while self.links.len() < count.min(done + at_once) {
                starts.push(Some(Instant::now()));
                self.start(address, name, config)?;
            }
            self.wait()?;
            interrupt().map_err(io::Error::other)?;
            for event in &self.events {
                let (link, start) =
                    (&mut self.links[event.token().0], &mut starts[event.token().0]);
                link.receive(event, &mut self.buffer, &mut Vec::new())?;
                link.send(&[])?;
                if let Some(start) = start.take_if(|_| !link.tls.is_handshaking()) {
                    (done, progress) = (done + 1, Instant::now());
                    self.handshakes.record(progress - start);
                }
            }
            if done < count && progress.elapsed() > self.timeout {
                let cause = format!("it was silent for {:?} after {done} handshakes", self.timeout);
                return Err(io::Error::other(cause));
            }
        }
        self.connecting = origin.elapsed();
        Ok(())
    }

    fn start(
        &mut self,
        address: SocketAddr,
        name: &ServerName<'static>,
        config: &Arc<ClientConfig>,
    ) -> io::Result<()> {
        let mut socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        let both = Interest::READABLE | Interest::WRITABLE;
        self.poll.registry().register(&mut socket, Token(self.links.len()), both)?;
        let mut tls =
            ClientConnection::new(config.clone(), name.clone()).map_err(io::Error::other)?;
        // The depth of the pipeline bounds what is queued.
        tls.set_buffer_limit(None);
        self.links.push(Link { socket, tls });
        Ok(())
    }

    pub(super) fn wait(&mut self) -> io::Result<()> {
        match self.poll.poll(&mut self.events, Some(INTERRUPT_POLL)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
            outcome => outcome,
        }
    }
}

fn allow_files(connections: usize) -> Result<()> {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let needed = connections as u64 + OTHER_FILES;
    if current.is_none_or(|current| current >= needed) {
        return Ok(());
    }
    setrlimit(Resource::Nofile, Rlimit { current: Some(needed), maximum }).map_err(|_| {
        Error::usage(format!(
            "{connections} connections need {needed} open files; raise `ulimit -Hn` or use fewer"
        ))
    })
}

fn is_unreachable(cause: &io::Error) -> bool {
    use ErrorKind::{AddrNotAvailable, ConnectionRefused, HostUnreachable, NetworkUnreachable};
    let no_ipv6 = cause.raw_os_error() == Some(rustix::io::Errno::AFNOSUPPORT.raw_os_error());
    no_ipv6
        || [AddrNotAvailable, ConnectionRefused, HostUnreachable, NetworkUnreachable]
            .contains(&cause.kind())
}

fn explain(Target { host, port, .. }: &Target, cause: &io::Error) -> Error {
    let in_tls = cause.get_ref().and_then(|it| it.downcast_ref::<rustls::Error>());
    Error::failed(one_line(&match (refusal_in(cause), in_tls) {
        (Some(refusal), _) if refusal.check == samovar_attest::Check::Format => {
            format!("refused: {refusal}; to trust a certificate instead, give --cert")
        }
        (Some(refusal), _) => format!("refused: {refusal}"),
        (_, Some(rustls::Error::InvalidCertificate(why))) => format!(
            "refused: the certificate of {host}:{port} is not trusted ({why}); --cert must be \
             that X.509 v3 certificate or its issuer's, and still valid"
        ),
        _ => format!(
            "cannot connect to {host}:{port} ({cause}); check that a stream server runs there"
        ),
    }))
}
