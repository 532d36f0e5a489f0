//! What the aggregation server and its clients agree on. `docs/reference/aggregate-protocol.md` gives the layouts.

mod parts;
mod reply;
mod request;
mod secrets;
mod series;
mod settings;

pub use parts::{Id, Name, Part, Stream};
pub use reply::{Outcome, Rejection, Status};
pub use request::Request;
pub use secrets::{Credential, Secret, Token};
pub use series::{
    Design, Entry, Key, MOST_KEYS, MOST_ROWS_AT_ONCE, MOST_SERIES, Period, Person, Series,
    SeriesRequest, Taken,
};
pub use settings::{Input, Manifest};

/// The server's first frame.
pub const GREETING: &[u8] = b"samovar aggregate 1";

/// The legacy image's first line.
pub const LEGACY_GREETING: &str = "READY";

/// What the server prints before its port.
pub const READY: &str = "Aggregation server started on port";

/// The names in the certificates of both images. No client's trust rests on them.
pub const HOST_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// The most values in one request.
pub const LARGEST_BATCH: usize = 4096;

/// The most requests that a connection may leave unanswered.
pub const MOST_UNANSWERED: usize = 16;

/// The most streams of one server, closed ones included.
pub const MOST_STREAMS: usize = 1024;

/// The longest request, in bytes.
pub const LONGEST_REQUEST: usize = 1 + size_of::<Id>() + LARGEST_BATCH * size_of::<f64>();

/// The longest reply, in bytes.
pub const LONGEST_REPLY: usize = 256 << 10;

/// Why some bytes or some text are not what they should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl Invalid {
    fn layout() -> Self {
        Self("it does not have the layout of `samovar aggregate 1`".into())
    }
}
