//! A client of the home: it watches on one connection, and presses the switch on another.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Ipv4Addr;

use samovar_attest::tls::{Clock, Verifier};
use samovar_client::{Attested, connect_attested};
use samovar_command::{Error, Result};
use samovar_events_devices::clock;

use samovar_events_deployer::Deployer;
use samovar_events_deployer::home::Site;
use samovar_events_node::PATIENCE;

type Stream = BufReader<Attested>;

pub(super) struct Browser {
    watching: Stream,
    posting: Stream,
    headers: String,
    is_on: bool,
}

impl Browser {
    pub fn open(deployer: &Deployer, site: &Site) -> Result<Self> {
        let verifier = Verifier::new(deployer.policy_for(&deployer.instance("web")?)?)
            .map_err(Error::failed)?;
        let (address, now) = ((Ipv4Addr::LOCALHOST, site.port), Clock::system());
        let connect = || {
            connect_attested(address, None, verifier.clone(), &now, PATIENCE).map(BufReader::new)
        };
        let open = || {
            let headers =
                format!("HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n", site.token);
            let mut browser =
                Self { watching: connect()?, posting: connect()?, headers, is_on: false };
            browser
                .watching
                .get_mut()
                .write_all(format!("GET /watch {}\r\n", browser.headers).as_bytes())?;
            read_until(&mut browser.watching, "switch_on").map(|()| browser)
        };
        open().map_err(failed)
    }

    /// The times at which it asked, and at which it saw the switch change.
    pub fn press(&mut self) -> Result<[u64; 2]> {
        self.is_on = !self.is_on;
        let (body, wanted) =
            (format!("{{\"enable\":{}}}", self.is_on), format!("\"switch_on\":{}", self.is_on));
        let request = format!(
            "POST /enable-switch {}Content-Length: {}\r\n\r\n{body}",
            self.headers,
            body.len()
        );
        let asked = clock();
        self.posting.get_mut().write_all(request.as_bytes()).map_err(failed)?;
        read_until(&mut self.watching, &wanted).map_err(failed)?;
        let seen = clock();
        // The status is in the first line, and again in the body.
        (0..2).try_for_each(|_| read_until(&mut self.posting, "200 OK")).map_err(failed)?;
        Ok([asked, seen])
    }
}

fn read_until(stream: &mut Stream, text: &str) -> io::Result<()> {
    let found = stream.lines().find(|line| line.as_ref().map_or(true, |it| it.contains(text)));
    found.unwrap_or(Err(io::ErrorKind::UnexpectedEof.into())).map(drop)
}

fn failed(cause: io::Error) -> Error {
    Error::failed(samovar_client::explain("the web module", &cause))
}
