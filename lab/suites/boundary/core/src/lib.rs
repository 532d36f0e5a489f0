//! The trusted half of the `boundary` benchmark: what it costs to leave an enclave and come back,
//! and what defences against side channels add to that.
//!
//! An executable enclave is entered once and has no ECALL. Its equal is to resume from a usercall
//! that asks for the next request, which is one exit and one entry like any other.

mod calls;
mod crypto;
mod defences;
mod files;
mod matrix;
mod memory;
mod mitigations;
pub mod protocol;
mod sealed;
pub mod switchless;
mod transfer;

use std::str::FromStr;

use samovar_enclave::Host;
use samovar_enclave::timing::{Failure, measure};

use calls::{Ecall, Empty, Ocall, PingPong, Served};
use crypto::Crypto;
pub use files::checksum;
use files::{Expected, UntrustedFile};
pub use matrix::Test;
use memory::{Histogram, RandomAccess};
pub use mitigations::Mitigations;
use sealed::SealedFile;
use switchless::Switchless;
use transfer::Transfer;

/// Runs the case that the arguments name.
pub fn main(host: &mut dyn Host, args: &[String]) -> Result<(), Failure> {
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["round_trip"] => measure(host, &mut Empty::default()),
        ["switchless"] => {
            let mut workload = Switchless::new(host)?;
            measure(host, &mut workload)
        }
        ["payload", bytes] => measure(host, &mut Transfer::new(number(bytes)?)?),
        ["random_access", bytes] => measure(host, &mut RandomAccess::new(number(bytes)?)?),
        ["store_bypass"] => measure(host, &mut Histogram::new()),
        ["seal", path] => sealed::seal(host, path),
        ["examine", path, sum] => {
            SealedFile::new(Mitigations::NONE, expected(path, sum)?)?.examine(host);
            Ok(())
        }
        [test] => cell(host, test.parse()?, Mitigations::NONE, &[]),
        [test, mitigations, ref file @ ..] => cell(host, test.parse()?, mitigations.parse()?, file),
        [] => Err("name a case, such as ecall".into()),
    }
}

/// Runs one cell of the matrix.
fn cell(host: &mut dyn Host, test: Test, with: Mitigations, file: &[&str]) -> Result<(), Failure> {
    match (test, file) {
        (Test::Ecall, []) => measure(host, &mut Served::new(Ecall(with))),
        (Test::PureOcall, []) => measure(host, &mut Ocall::new(with)),
        (Test::PingPong, []) => measure(host, &mut Served::new(PingPong(with))),
        (Test::UntrustedFile, [path, sum]) => {
            measure(host, &mut Served::new(UntrustedFile::new(with, expected(path, sum)?)))
        }
        (Test::SealedFile, [path, sum]) => {
            measure(host, &mut Served::new(SealedFile::new(with, expected(path, sum)?)?))
        }
        (Test::Crypto, []) => measure(host, &mut Served::new(Crypto::new(with))),
        _ => Err("the file cases, and no others, take a path and a checksum".into()),
    }
}

fn expected(path: &str, checksum: &str) -> Result<Expected, Failure> {
    Ok(Expected { path: path.into(), checksum: number(checksum)? })
}

fn number<T: FromStr>(text: &str) -> Result<T, Failure> {
    text.parse().map_err(|_| format!("{text:?} is not a whole number in range").into())
}
