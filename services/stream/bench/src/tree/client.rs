//! The load of the original's client: threads that each add their share of the values to one tree.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use rustls::{ClientConfig, ClientConnection, StreamOwned};
use samovar_command::text::one_line;
use samovar_command::{Error, Result};

use crate::client::Target;

const LONGEST_REPLY: u64 = 4096;
/// A right total is this many standard deviations off less than once in 10^14 times.
const TOLERANCE: f64 = 8.0;

struct Session(BufReader<StreamOwned<ClientConnection, TcpStream>>);

impl Session {
    fn open(target: &Target, config: &Arc<ClientConfig>) -> io::Result<Self> {
        let socket = TcpStream::connect((&*target.host, target.port))?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(target.timeout))?;
        let name = target.host.clone().try_into().map_err(io::Error::other)?;
        let tls = ClientConnection::new(config.clone(), name).map_err(io::Error::other)?;
        let mut session = Self(BufReader::new(StreamOwned::new(tls, socket)));
        session.expect("READY").map(|_| session)
    }

    /// The rest of the next line, which must begin with `start`.
    fn expect(&mut self, start: &str) -> io::Result<String> {
        let mut line = String::new();
        self.0.by_ref().take(LONGEST_REPLY).read_line(&mut line)?;
        let rest = line.trim_end().strip_prefix(start).map(String::from);
        rest.ok_or_else(|| io::Error::other(format!("it said {line:?} in place of {start}")))
    }

    fn ask(&mut self, command: &str, reply: &str) -> io::Result<String> {
        self.0.get_mut().write_all(format!("{command}\n").as_bytes())?;
        self.0.get_mut().flush()?;
        self.expect(reply)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.0.get_mut().conn.send_close_notify();
        let _ = self.0.get_mut().flush();
    }
}

/// Holds the session that starts each tree and reads its total.
pub(super) struct Client {
    target: Target,
    config: Arc<ClientConfig>,
    control: Session,
}

fn failed(cause: io::Error) -> Error {
    Error::failed(one_line(&format!("the tree's server failed: {cause}; see its log")))
}

impl Client {
    pub(super) fn connect(target: Target) -> Result<Self> {
        let config = target.trust.config().map_err(Error::failed)?;
        let control = Session::open(&target, &config).map_err(failed)?;
        Ok(Self { target, config, control })
    }

    /// Adds the values from 1 to `size` to a new tree, and checks the total. As in the original, each
    /// thread opens a new session and waits for every reply.
    pub(super) fn iterate(&mut self, size: u64, threads: usize, sigma: f64) -> Result<()> {
        self.control.ask(&format!("INIT|{size}|{sigma:.12}"), "OK").map_err(failed)?;
        let (target, config, share) = (&self.target, &self.config, size.div_ceil(threads as u64));
        let add_from = move |first: u64| {
            let mut session = Session::open(target, config)?;
            for value in first..=size.min(first + share - 1) {
                session.ask(&format!("ADD|{value}.000000000000"), "SUM|")?;
            }
            session.ask("QUIT", "BYE").map(drop)
        };
        std::thread::scope(|scope| {
            let start =
                |first| std::thread::Builder::new().spawn_scoped(scope, move || add_from(first));
            let workers = (0..size.div_ceil(share))
                .map(|it| 1 + it * share)
                .map(start)
                .collect::<io::Result<Vec<_>>>()?;
            workers.into_iter().try_for_each(|it| it.join().expect("a worker does not panic"))
        })
        .map_err(failed)?;
        let total = self.control.ask("GET", "SUM|").map_err(failed)?;
        let exact = size as f64 * (size as f64 + 1.0) / 2.0;
        let slack = TOLERANCE * sigma * f64::from(size.count_ones()).sqrt() + exact * 1e-12;
        if !total.parse().is_ok_and(|total: f64| (total - exact).abs() <= slack) {
            return Err(Error::failed(format!(
                "the tree's total is {total:?}, and should be near {exact}"
            )));
        }
        self.control.ask("RESET", "OK").map(drop).map_err(failed)
    }
}
