//! `sealed_file`, and the making of its file.

use std::io::Write;

use samovar_enclave::Host;
use samovar_enclave::timing::Failure;
use samovar_trust::attest::Policy;
use samovar_trust::{Enclave, Error, SealTo};

use crate::Mitigations;
use crate::calls::Handler;
use crate::defences::Lines;
use crate::files::{Expected, read};
use crate::protocol::{FILE_BYTES, WORK_ADDS};

const LABEL: &[u8] = b"samovar boundary file";

/// The file's bytes, and more than sealing adds to them.
const SEALED_ROOM: usize = FILE_BYTES + 256;

fn this_enclave() -> Result<Enclave, Error> {
    Enclave::new(Policy::default(), &[])
}

/// Prints the start of a file, sealed to this image.
pub(crate) fn seal(host: &mut dyn Host, path: &str) -> Result<(), Failure> {
    let mut buffer = vec![0; FILE_BYTES];
    let sealed =
        this_enclave()?.seal(SealTo::Measurement, LABEL, read(host, path, &mut buffer)?)?;
    let mut output = std::io::stdout();
    output.write_all(&sealed)?;
    Ok(output.flush()?)
}

pub(crate) struct SealedFile {
    mitigations: Mitigations,
    file: Expected,
    enclave: Enclave,
    buffer: Box<Lines<SEALED_ROOM>>,
}

impl SealedFile {
    pub(crate) fn new(mitigations: Mitigations, file: Expected) -> Result<Self, Failure> {
        Ok(Self { mitigations, file, enclave: this_enclave()?, buffer: Lines::zeroed() })
    }

    /// Prints what is wrong with the file, if anything is.
    pub(crate) fn examine(mut self, host: &mut dyn Host) {
        let Err(failure) = self.handle(host, 0) else { return };
        match failure.downcast_ref() {
            Some(Error::Foreign) => {
                println!("it was altered, or sealed by another image, back end or machine");
            }
            Some(Error::NotSealed) => println!("it is not a sealed file"),
            _ => println!("{failure}"),
        }
    }
}

impl Handler for SealedFile {
    fn handle(&mut self, host: &mut dyn Host, request: u64) -> Result<u64, Failure> {
        let Self { mitigations, file, enclave, buffer } = self;
        mitigations.stop_speculation();
        let sealed = read(host, &file.path, buffer)?;
        mitigations.flush(sealed);
        let mut content = enclave.unseal(SealTo::Measurement, LABEL, sealed)?;
        file.consume(&content, *mitigations)?;
        // The mitigation decides how it is wiped, so its own wipe is not left to run as well.
        mitigations.wipe(&mut std::mem::take(&mut *content));
        mitigations.wipe(sealed);
        Ok(request.wrapping_add(WORK_ADDS))
    }
}
