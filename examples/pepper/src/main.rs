//! Mixes a secret, the "pepper", into passwords, so that a stolen table of hashes is of no use.
//! The pepper is made in the enclave, and is only ever stored sealed.

mod pepper;
mod server;

use std::error::Error;
use std::process::ExitCode;
use std::{env, hint, io};

use samovar_trust::Enclave;
use samovar_trust::attest::Policy;

use pepper::Pepper;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str =
    "usage: new > SEALED | hash PASSWORD < SEALED | serve HOST:PORT < SEALED | work N";

fn main() -> ExitCode {
    // A production image's panics print nothing, so errors are reported by hand.
    run().map_or_else(
        |error| {
            eprintln!("pepper: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result {
    // This service has no peers to trust and no settings to pin.
    let enclave = Enclave::new(Policy::default(), b"")?;
    // This enclave declares no files, so its sealed secret comes and goes by the standard streams.
    let stored = || Pepper::unseal(&enclave, &io::read_to_string(io::stdin())?);
    let args: Vec<_> = env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["new"] => println!("{}", Pepper::generate()?.seal(&enclave)?),
        ["hash", password] => println!("{}", stored()?.hash(password.as_bytes())),
        ["serve", address] => server::serve(&enclave, &stored()?, address)?,
        ["work", count] => {
            let pepper = Pepper::unseal(&enclave, &Pepper::generate()?.seal(&enclave)?)?;
            for password in 0..count.parse::<u64>().map_err(|_| USAGE)? {
                hint::black_box(pepper.hash(&password.to_le_bytes()));
            }
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}
