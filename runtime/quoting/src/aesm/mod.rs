//! A client of Intel's AESM service, which runs the real quoting enclave. It has been run against
//! a stand-in only.

mod causes;
mod messages;

use std::env;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use prost::Message;
use sgx_isa::{Report, Targetinfo};

use crate::{Error, Quoter};
use messages::{Answer, Request, Response};

const SOCKET: &str = "/var/run/aesmd/aesm.socket";

/// The first quote after a boot waits for AESM to reach its PCCS. By default AESM goes on trying for a
/// minute, and only then says what is wrong.
const TIMEOUT: Duration = Duration::from_secs(180);
const LARGEST_RESPONSE: u64 = 1 << 20;

/// The size of `sgx_att_key_id_ext_t`, and the place of its `algorithm_id`.
const KEY_ID_LEN: u32 = 256;
const ALGORITHM_AT: usize = 154;
const ECDSA_P256: u32 = 2;

/// AESM, behind its Unix socket.
#[derive(Clone, Debug)]
pub struct Aesm {
    /// The socket's path.
    pub socket: PathBuf,
}

impl Aesm {
    /// At `$SAMOVAR_AESM`, or else where Intel's package puts it.
    pub fn from_environment() -> Self {
        let socket = env::var_os("SAMOVAR_AESM").filter(|path| !path.is_empty());
        Self { socket: socket.unwrap_or(SOCKET.into()).into() }
    }

    fn ecdsa_key_id(&self) -> io::Result<Vec<u8>> {
        let count = self.ask(Request::KeyCount(messages::KeyCount {}), |it| it.key_count)?.value;
        let request = messages::KeyIds { buf_size: count.saturating_mul(KEY_ID_LEN) };
        let ids = self.ask(Request::KeyIds(request), |it| it.key_ids)?.value;
        let mut ids = ids.chunks_exact(KEY_ID_LEN as usize);
        let ecdsa = ids.find(|id| id[ALGORITHM_AT..].starts_with(&ECDSA_P256.to_le_bytes()));
        ecdsa.map(<[u8]>::to_vec).ok_or_else(|| io::Error::other("it has no ECDSA key"))
    }

    /// AESM makes its attestation key only on the second request, which asks for the key's hash.
    fn init_quote(&self) -> io::Result<Targetinfo> {
        let att_key_id = self.ecdsa_key_id()?;
        let ask = |buf_size: Option<u64>| {
            let (att_key_id, b_pub_key_id) = (att_key_id.clone(), buf_size.is_some());
            let request = messages::InitQuote { att_key_id, b_pub_key_id, buf_size };
            self.ask(Request::InitQuote(request), |it| it.init_quote)
        };
        let target = ask(Some(ask(None)?.pub_key_id_size))?.target_info;
        Targetinfo::try_copy_from(&target).ok_or_else(|| io::Error::other("it sent no TARGETINFO"))
    }

    fn get_quote(&self, report: &Report) -> io::Result<Vec<u8>> {
        let att_key_id = self.ecdsa_key_id()?;
        let request = messages::QuoteSize { att_key_id: att_key_id.clone() };
        let buf_size = self.ask(Request::QuoteSize(request), |it| it.quote_size)?.value;
        let report = AsRef::<[u8]>::as_ref(report).to_vec();
        let request = messages::Quote { report, att_key_id, buf_size };
        let mut quote = self.ask(Request::Quote(request), |it| it.quote)?.value;
        // AESM returns its whole buffer. The quote ends where its own length field says.
        let stated =
            quote.get(432..).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes);
        quote.truncate(436 + stated.ok_or_else(|| io::Error::other("it sent no quote"))? as usize);
        Ok(quote)
    }

    /// One request a connection. Each message follows its length.
    fn ask<A: Answer>(&self, request: Request, pick: fn(Response) -> Option<A>) -> io::Result<A> {
        let mut socket = UnixStream::connect(&self.socket)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        let mut message = Vec::new();
        request.encode(&mut message);
        let len = u32::try_from(message.len()).expect("requests are short");
        socket.write_all(&[&len.to_le_bytes()[..], &message].concat())?;

        let (mut len, mut message) = ([0; 4], Vec::new());
        socket.read_exact(&mut len)?;
        let len = u64::from(u32::from_le_bytes(len));
        if socket.take(len.min(LARGEST_RESPONSE)).read_to_end(&mut message)? as u64 != len {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let answer = pick(Response::decode(&*message)?)
            .ok_or_else(|| io::Error::other("it does not know the request"))?;
        match answer.error_code() {
            0 => Ok(answer),
            code => Err(io::Error::other(causes::Code(code))),
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::Aesm {
            socket: self.socket.clone(),
            remedy: causes::remedy(&cause),
            cause: cause.to_string(),
        }
    }
}

impl Quoter for Aesm {
    fn target(&self) -> Result<Targetinfo, Error> {
        self.init_quote().map_err(|cause| self.failed(cause))
    }

    fn quote(&self, report: &Report) -> Result<Vec<u8>, Error> {
        self.get_quote(report).map_err(|cause| self.failed(cause))
    }
}
