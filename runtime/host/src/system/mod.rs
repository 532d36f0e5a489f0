//! Answering what Samovar's `std` asks beyond Fortanix's ABI.

mod journal;
mod package;
mod sockets;

use std::io::{self, ErrorKind};
use std::net::ToSocketAddrs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use memchr::memmem;
use samovar_abi::HostError;
use samovar_command::text::one_line;
use samovar_image::Image;
use samovar_system::declared::{self, Entry};
use samovar_system::fields::{Reader, Writer};
use samovar_system::wire::{Answer, CHUNK, Op, Request, encode_reply};
use signal_hook::iterator::Signals;

use crate::enclave::Running;
use journal::Journal;

/// Libraries look at these in case a program runs on a terminal, and do well without them.
const OF_THE_TERMINAL: [&str; 9] =
    ["TERM", "COLORTERM", "COLUMNS", "LINES", "CI", "PATH", "HOME", "LANG", "PWD"];

/// The host's side of one enclave's settings and files.
pub(crate) struct System {
    package: Option<PathBuf>,
    journal: Mutex<Option<Journal>>,
    interrupts: Mutex<Option<Signals>>,
}

impl System {
    /// Takes the image's sealed folder, if it declares one, so that a program that cannot have it does not start.
    pub fn new(image: &Image, all_sealed: &Path, package: Option<PathBuf>) -> io::Result<Self> {
        let journal = declarations(image).find_map(|entry| match entry {
            Entry::Sealed(it) => Some(Journal::open(all_sealed, image, it.owner, it.to_signer)),
            _ => None,
        });
        Ok(Self { package, journal: journal.transpose()?.into(), interrupts: Mutex::default() })
    }
}

/// What an image's manifest declared. The host gives it no variable that is not among these.
pub fn declarations(image: &Image) -> impl Iterator<Item = Entry<'_>> {
    let mut regions = image.layout().regions.iter().filter_map(|it| it.content.bytes());
    let field = regions.find_map(|bytes| {
        Reader(&bytes[memmem::find(bytes, &declared::MARK)? + declared::MARK.len()..]).bytes()
    });
    declared::entries(field.unwrap_or_default())
}

/// Returns the length of the reply.
pub(crate) fn exchange(
    enclave: &Arc<Running>,
    request: &[u8],
    room: &mut [u8],
) -> Result<usize, HostError> {
    // A private copy, as the enclave's other threads can still write to the request.
    let request = request.to_vec();
    let unknown = || {
        io::Error::new(
            ErrorKind::Unsupported,
            "the image was built by a later Samovar; update this one",
        )
    };
    let reply = encode_reply(
        &Request::decode(&request).ok_or_else(unknown).and_then(|it| serve(enclave, it)),
    );
    room.get_mut(..reply.len()).ok_or(HostError::ReplyTooLong)?.copy_from_slice(&reply);
    Ok(reply.len())
}

fn serve(enclave: &Arc<Running>, request: Request) -> io::Result<Answer> {
    let (system, [first, ..]) = (&enclave.system, request.numbers);
    let text =
        || str::from_utf8(request.bytes).map_err(|_| io::Error::from(ErrorKind::InvalidInput));
    let package = || system.package.as_deref().ok_or(io::Error::from(ErrorKind::NotFound));
    match request.op {
        Op::Parallelism => Ok(number(parallelism(
            std::thread::available_parallelism()?.get(),
            enclave.events.len(),
        ) as u64)),
        Op::Counter => Ok(number(enclave.platform.allows_rdtsc().into())),
        Op::Variable => {
            let asked = Entry::FromHost(text()?);
            match declarations(&enclave.image).any(|it| it == asked) {
                true => variable(text()?),
                false => Err(ErrorKind::PermissionDenied.into()),
            }
        }
        Op::Undeclared => {
            mention(text()?);
            Ok(Answer::default())
        }
        Op::Interrupt => {
            let mut interrupts = system.interrupts.lock().unwrap_or_else(PoisonError::into_inner);
            let signals = match &mut *interrupts {
                Some(signals) => signals,
                none => none.insert(Signals::new([libc::SIGINT])?),
            };
            Ok(number((first != 0 && signals.forever().next().is_some()).into()))
        }
        // A name that the user has given to a stream must reach `connect_stream` as it is.
        Op::Resolve if enclave.streams.named(&format!("{}:{first}", text()?)).is_some() => {
            Err(io::Error::new(ErrorKind::NotFound, "it names a stream"))
        }
        Op::Resolve => {
            let addresses = (text()?, 0).to_socket_addrs()?.take(64);
            Ok(bytes(addresses.fold(Writer::default(), |all, it| all.bytes(it.ip().to_string())).0))
        }
        Op::Package => package::describe(package()?).map(bytes),
        Op::ReadPackage => package::read(package()?, text()?.as_ref(), first).map(bytes),
        Op::ReadJournal
        | Op::BeginJournal
        | Op::AppendJournal
        | Op::InstallJournal
        | Op::SyncJournal => {
            let journal = &mut *system.journal.lock().unwrap_or_else(PoisonError::into_inner);
            journal.as_mut().ok_or(ErrorKind::InvalidInput)?.serve(request).map(bytes)
        }
        _ => sockets::serve(enclave, request),
    }
}

fn number(value: u64) -> Answer {
    Answer { value, bytes: Vec::new() }
}

fn bytes(bytes: Vec<u8>) -> Answer {
    Answer { value: 0, bytes }
}

/// A pool of this size leaves half of the TCSs to the main thread and to threads that block.
fn parallelism(cores: usize, threads: usize) -> usize {
    cores.min((threads / 2).max(threads.min(3) - 1)).max(1)
}

fn variable(name: &str) -> io::Result<Answer> {
    let Some(value) = std::env::var_os(name).map(OsStringExt::into_vec) else {
        return Ok(number(0));
    };
    if value.len() > CHUNK {
        crate::warn(format_args!(
            "the enclave does not get {}, as it has over {CHUNK} bytes; send it over a stream",
            one_line(name)
        ));
        return Ok(number(0));
    }
    Ok(Answer { value: 1, bytes: value })
}

fn mention(name: &str) {
    if !OF_THE_TERMINAL.contains(&name) && std::env::var_os(name).is_some() {
        let name = one_line(name);
        crate::warn(format_args!(
            "the enclave reads {name}, which is set here and hidden from it; to pass it in, add \
             `env.{name} = {{ from-host = true }}` to [package.metadata.samovar]"
        ));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pool_fits_the_cores_and_leaves_threads_over() {
        let found = [(2, 1), (2, 2), (2, 3), (2, 16), (64, 4), (64, 16)]
            .map(|it| super::parallelism(it.0, it.1));
        assert_eq!(found, [1, 1, 2, 2, 2, 8]);
    }
}
