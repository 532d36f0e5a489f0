//! The original's aggregation server, with its line protocol. **It is not private**: it clips
//! nothing, its noise is predictable, and any client may set that noise to zero. So it is an image
//! of its own, and shares no mechanism with the private one.

mod commands;
mod tree;

use samovar_aggregate_protocol::{HOST_NAMES, LEGACY_GREETING};
use samovar_key_pair::Input;
use samovar_service::{Event, Failure, Kind, Lines, Outbox, Runtime, Service, Time, Tls, random};

use commands::BYE;
pub use commands::Session;

const CLIENTS: Kind = Kind(0);
const LONGEST_LINE: usize = 4096;
const MOST_SESSIONS: usize = 4096;

/// Room for those sessions, and for their unfinished lines and records.
pub const HEAP_SIZE: u64 = 80 << 20;

struct Server {
    address: String,
    session: Session,
}

impl Service for Server {
    fn on(&mut self, _: Time, event: Event<'_>, out: &mut Outbox) {
        let (connection, reply) = match event {
            Event::Started => return out.listen(CLIENTS, &self.address),
            Event::Listening { port, .. } => {
                return out.ready(&format!("TLS Server started on port {port}"));
            }
            Event::Opened { connection } => (connection, Some(LEGACY_GREETING.into())),
            Event::Data { connection, bytes } => {
                (connection, self.session.reply(&String::from_utf8_lossy(bytes)))
            }
            Event::Oversized { connection } => {
                (connection, Some(format!("ERROR|Line longer than {LONGEST_LINE} bytes")))
            }
            _ => return,
        };
        let Some(reply) = reply else { return };
        out.send(connection, format!("{reply}\n").as_bytes());
        if reply == BYE {
            out.close(connection);
        }
    }
}

/// The program. Its input says where to listen, and may give a certificate.
pub fn main(mut runtime: Runtime) -> Result<(), Failure> {
    let session = Session::new(u64::from_le_bytes(random()));
    let Input { address, key_pair } = Input::from_bytes(runtime.input())?;
    let server = Server { address, session };
    let server = Lines::new(server, CLIENTS, LONGEST_LINE).ending_also_at_carriage_returns();
    let server = match key_pair {
        Some(given) => given.load()?.around(server, CLIENTS),
        None => Tls::attested(server, CLIENTS, &runtime.credentials(&HOST_NAMES)?, None),
    };
    runtime.serve_one(server.with_most_sessions(MOST_SESSIONS))
}
