//! The signal by which a server tells the program that started it that it is ready.

use std::io::{self, Write};
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

/// The stream on which a server gives its [`Ready`] signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Announce {
    /// The signal goes to standard output.
    Stdout,
    /// The signal goes to standard error, among the entries of the log.
    Stderr,
}

/// Says that a server is ready, and where it can be reached. It is written once, as a line of JSON:
///
/// ```text
/// {"ready":{"address":"127.0.0.1:8443","admin":null}}
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ready {
    /// Where the server accepts its first kind of connection, if it listens at all.
    pub address: Option<SocketAddr>,
    /// Where it serves health and metrics, if it does.
    pub admin: Option<SocketAddr>,
}

impl Ready {
    /// The signal's line starts with this text, and no entry of the log contains it.
    pub const MARK: &str = r#"{"ready":"#;

    /// Gives the signal in one write, so that servers can share a stream.
    pub fn announce(&self, on: Announce) {
        let line = self.line();
        let _ = match on {
            Announce::Stdout => io::stdout().write_all(line.as_bytes()),
            Announce::Stderr => io::stderr().write_all(line.as_bytes()),
        };
    }

    /// Returns the signal in a line of a server's output, if the line holds one.
    pub fn in_line(line: &[u8]) -> Option<Self> {
        let (_, rest) = str::from_utf8(line).ok()?.split_once(Self::MARK)?;
        serde_json::from_str(rest.trim_end().strip_suffix('}')?).ok()
    }

    fn line(&self) -> String {
        let fields = serde_json::to_string(self).expect("addresses are text");
        format!("{}{fields}}}\n", Self::MARK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signal_is_a_line_of_json_that_reads_back() {
        let ready = Ready { address: Some(([127, 0, 0, 1], 8443).into()), admin: None };
        let line = ready.line();
        assert_eq!(line, "{\"ready\":{\"address\":\"127.0.0.1:8443\",\"admin\":null}}\n");
        assert_eq!(Ready::in_line(line.as_bytes()), Some(ready));
        assert_eq!(Ready::in_line(b"server 0 of 1 is ready\n"), None);
    }
}
