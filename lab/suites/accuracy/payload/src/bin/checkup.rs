//! What `samovar doctor` runs to try a machine, one step at a time. It holds no secret.

use std::error::Error;
use std::hint::black_box;
use std::process::ExitCode;
use std::thread;

use samovar_attest::Policy;
use samovar_trust::{Enclave, SealTo};

fn overflow(depth: u64) -> u64 {
    let frame = black_box([depth; 512]);
    if depth == u64::MAX { 0 } else { overflow(depth + 1) + black_box(frame)[0] }
}

fn step(words: &[&str]) -> Result<String, Box<dyn Error>> {
    let enclave = || Enclave::new(Policy::default(), b"");
    Ok(match words {
        ["echo", word] => word.to_string(),
        ["threads"] => {
            let threads = [1, 2, 3].map(|it: u32| thread::spawn(move || it * it));
            threads.into_iter().map(|it| it.join().unwrap_or(0)).sum::<u32>().to_string()
        }
        ["fault"] => overflow(0).to_string(),
        ["seal", word] => {
            hex::encode(enclave()?.seal(SealTo::Measurement, b"checkup", word.as_bytes())?)
        }
        ["unseal", sealed] => String::from_utf8(
            enclave()?.unseal(SealTo::Measurement, b"checkup", &hex::decode(sealed)?)?.to_vec(),
        )?,
        ["quote"] => hex::encode(enclave()?.quote(b"checkup")?),
        _ => return Err("no such step".into()),
    })
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    match step(&Vec::from_iter(words.iter().map(String::as_str))) {
        Ok(text) => println!("{text}"),
        Err(cause) => {
            eprintln!("{cause}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
