//! What the SGX `std` asks of Samovar's runner, beyond Fortanix's ABI.
//!
//! Another runner would end the enclave at an unknown usercall. So `std` first connects to
//! [`GREETING`], which fails harmlessly anywhere else. Requests then go through the usercall
//! `exchange`, as the function [`FUNCTION`].

use std::io::{self, ErrorKind};

use super::fields::{Reader, Writer};

/// The name of a stream that only Samovar's runner has.
pub const GREETING: &str = "samovar-runner-1";

/// The number of the usercall `exchange`.
pub const EXCHANGE: u64 = 0xd341_0002;

/// The host function that takes every [`Request`].
pub const FUNCTION: u32 = 0x10;

/// The room for a request and its reply together.
pub const BUFFER: usize = 64 << 10;

/// The most data that one request or reply carries.
pub const CHUNK: usize = 48 << 10;

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$each])* $variant,)* }

        impl $name {
            /// The one with this number. Signed images hold the numbers, so new ones go last.
            pub fn from_number(number: u64) -> Option<Self> {
                [$(Self::$variant),*].get(usize::try_from(number).ok()?).copied()
            }
        }
    };
}

numbered! {
    /// What is asked. Each says what its numbers and bytes are, and what comes back.
    Op {
        /// Returns how many threads can usefully run at once.
        Parallelism,
        /// Returns 1 if RDTSC is allowed in this enclave.
        Counter,
        /// Takes a name. Returns 1 and the variable's value, or 0.
        Variable,
        /// Takes the name of a variable that a debug image read and did not declare.
        Undeclared,
        /// Takes 0 to have Ctrl-C caught, or 1 to wait for the next.
        Interrupt,
        /// Takes a host's name. Returns its IP addresses, as fields of text.
        Resolve,
        /// Takes 1 for IPv6. Returns the descriptor of a new TCP socket.
        Socket,
        /// Takes a descriptor and an address.
        Bind,
        /// Takes a descriptor and a backlog.
        Listen,
        /// Takes a descriptor, a time-out in nanoseconds or 0, and an address. Returns 1 if a
        /// non-blocking socket is still connecting.
        Connect,
        /// Takes a descriptor, and 1 for the peer's address. Returns the address.
        Address,
        /// Takes a descriptor, a [`Setting`] and its value.
        Set,
        /// Takes a descriptor and a [`Setting`]. Returns its value.
        Get,
        /// Takes a descriptor. Fails with the socket's pending error, if it has one.
        TakeError,
        /// Takes a descriptor, and the sum of 1 for reading and 2 for writing.
        Shutdown,
        /// Takes a descriptor and a length. Returns bytes that stay to be read.
        Peek,
        /// For tests: returns the package's folder, and then the names and values of cargo's variables.
        Package,
        /// For tests: takes an offset and a path. Returns a chunk of the file, or of a folder's
        /// list, which has a name and then a size or `u64::MAX` for each entry.
        ReadPackage,
        /// Takes an offset. Returns a chunk of the journal, or nothing at its end.
        ReadJournal,
        /// Starts a new journal, which takes the appends from now on.
        BeginJournal,
        /// Takes bytes to append.
        AppendJournal,
        /// Makes the new journal durable, and puts it in the place of the old one in one step.
        InstallJournal,
        /// Makes all that was appended durable.
        SyncJournal,
    }
}

numbered! {
    /// An option of a socket. Times are in nanoseconds, and 0 means none.
    Setting {
        /// `O_NONBLOCK`.
        NonBlocking,
        /// `SO_RCVTIMEO`.
        ReadTimeout,
        /// `SO_SNDTIMEO`.
        WriteTimeout,
        /// `TCP_NODELAY`.
        NoDelay,
        /// `IP_TTL`.
        Ttl,
        /// `SO_LINGER`, as one more than its time.
        Linger,
        /// `IPV6_V6ONLY`.
        OnlyV6,
        /// `SO_REUSEADDR`.
        ReuseAddress,
        /// `SO_REUSEPORT`.
        ReusePort,
        /// `SO_KEEPALIVE`.
        KeepAlive,
        /// `TCP_KEEPIDLE`.
        KeepAliveTime,
        /// `TCP_KEEPINTVL`.
        KeepAliveInterval,
        /// `TCP_KEEPCNT`.
        KeepAliveRetries,
        /// `SO_SNDBUF`.
        SendBuffer,
        /// `SO_RCVBUF`.
        ReceiveBuffer,
        /// `IP_TOS`.
        TypeOfService,
    }
}

/// One question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request<'a> {
    /// What is asked.
    pub op: Op,
    /// Its numbers, and then zeros.
    pub numbers: [u64; 3],
    /// Its bytes.
    pub bytes: &'a [u8],
}

impl<'a> Request<'a> {
    /// A request with up to three `numbers`.
    pub fn new(op: Op, numbers: &[u64], bytes: &'a [u8]) -> Self {
        Self { op, numbers: std::array::from_fn(|at| numbers.get(at).copied().unwrap_or(0)), bytes }
    }

    /// Its bytes on the wire.
    pub fn encode(&self) -> Vec<u8> {
        let writer = Writer::default().number(self.op as u64);
        self.numbers.into_iter().fold(writer, Writer::number).bytes(self.bytes).0
    }

    /// `None` if the bytes are no request.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Reader(bytes);
        let op = Op::from_number(fields.number()?)?;
        let numbers = [fields.number()?, fields.number()?, fields.number()?];
        Some(Self { op, numbers, bytes: fields.bytes()? })
    }
}

/// What a request that succeeds returns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// Its number.
    pub value: u64,
    /// Its bytes.
    pub bytes: Vec<u8>,
}

/// The errors that keep their kind, by their number less one. Any other becomes the first.
const KINDS: [ErrorKind; 20] = {
    use ErrorKind::*;
    [
        Other,
        NotFound,
        PermissionDenied,
        ConnectionRefused,
        ConnectionReset,
        ConnectionAborted,
        NotConnected,
        AddrInUse,
        AddrNotAvailable,
        BrokenPipe,
        AlreadyExists,
        WouldBlock,
        InvalidInput,
        InvalidData,
        TimedOut,
        Unsupported,
        HostUnreachable,
        NetworkUnreachable,
        StorageFull,
        ResourceBusy,
    ]
};

/// The most characters of the host's own words that an error keeps.
const LONGEST_MESSAGE: usize = 400;

/// The bytes of a reply.
pub fn encode_reply(reply: &io::Result<Answer>) -> Vec<u8> {
    match reply {
        Ok(Answer { value, bytes }) => Writer::default().number(0).number(*value).bytes(bytes).0,
        Err(error) => {
            let kind = KINDS.iter().position(|it| *it == error.kind()).unwrap_or(0);
            Writer::default().number(kind as u64 + 1).number(0).bytes(error.to_string()).0
        }
    }
}

/// Reads a reply, which may be anything at all.
pub fn decode_reply(bytes: &[u8]) -> io::Result<Answer> {
    let mut fields = Reader(bytes);
    let mut parts = || Some((fields.number()?, fields.number()?, fields.bytes()?));
    let (status, value, bytes) = parts().filter(|it| it.2.len() <= CHUNK).ok_or_else(violation)?;
    let Some(kind) = status.checked_sub(1) else {
        return Ok(Answer { value, bytes: bytes.into() });
    };
    let kind = usize::try_from(kind).ok().and_then(|it| KINDS.get(it)).ok_or_else(violation)?;
    // The words go into the program's logs, where a line of the host's must not pass for its own.
    let words = String::from_utf8_lossy(bytes);
    let words = words.chars().filter(|it| !it.is_control()).take(LONGEST_MESSAGE);
    Err(io::Error::new(*kind, String::from_iter(words)))
}

/// The error for an answer that no honest host gives.
pub fn violation() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "the enclave's host gave an impossible answer")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_and_replies_survive_the_wire_and_cut_ones_are_refused() {
        let request = Request::new(Op::Connect, &[3, 9], b"[::1]:80");
        let answer = Answer { value: 7, bytes: b"seven".into() };
        let (asked, answered) = (request.encode(), encode_reply(&Ok(answer.clone())));
        assert_eq!(
            (Request::decode(&asked), decode_reply(&answered).unwrap()),
            (Some(request), answer)
        );
        assert!((0..asked.len()).all(|end| Request::decode(&asked[..end]).is_none()));
        assert!((0..answered.len()).all(|end| decode_reply(&answered[..end]).is_err()));
    }

    #[test]
    fn the_hosts_words_are_bounded_and_hold_no_control_characters() {
        let hostile = io::Error::new(ErrorKind::AddrInUse, "a\n\x1b[2J".repeat(500));
        let error = decode_reply(&encode_reply(&Err(hostile))).unwrap_err();
        assert_eq!((error.kind(), error.to_string()), (ErrorKind::AddrInUse, "a[2J".repeat(100)));
    }
}
